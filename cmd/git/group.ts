import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const git: CommandGroup = {
  title: "Git and undo",
  commands: [
    { name: "undo", summary: "Take back the last task's changes", changes: true, load: () => import("./undo.ts") },
    { name: "redo", summary: "Reverse the last undo", changes: true, load: () => import("./redo.ts") },
  ],
};
