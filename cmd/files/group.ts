import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const files: CommandGroup = {
  title: "Files",
  commands: [],
};
