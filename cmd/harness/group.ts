// `agent`, and the commands that read its records. Their logic is in lib/harness.

import type { CommandGroup } from "../../lib/runtime/context.ts";

export const harness: CommandGroup = {
  title: "Runs with evidence",
  commands: [
    { name: "agent", summary: "Do a task, and keep a record that can be verified", load: () => import("./agent.ts") },
    { name: "runs", summary: "List, read and verify the records of agent runs", load: () => import("./runs.ts") },
  ],
};
