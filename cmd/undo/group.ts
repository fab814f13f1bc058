// The commands that show and take back past tasks. Their logic is in lib/undo.

import type { CommandGroup } from "../../lib/runtime/context.ts";

export const undo: CommandGroup = {
  title: "Undo",
  commands: [
    { name: "undo", summary: "Take back a task's changes", changes: true, load: () => import("./undo.ts") },
    { name: "redo", summary: "Reverse the last undo", changes: true, load: () => import("./redo.ts") },
    { name: "task", summary: "List, show, diff, resume or restore past tasks", load: () => import("./task.ts") },
  ],
};
