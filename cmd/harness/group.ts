import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const harness: CommandGroup = {
  title: "Runs with evidence",
  commands: [],
};
