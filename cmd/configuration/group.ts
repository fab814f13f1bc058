import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const configuration: CommandGroup = {
  title: "Configuration",
  commands: [],
};
