import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const work: CommandGroup = {
  title: "Shell and background work",
  commands: [],
};
