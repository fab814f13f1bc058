import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const extensions: CommandGroup = {
  title: "Extensions",
  commands: [],
};
