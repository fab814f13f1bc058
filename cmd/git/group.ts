import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const git: CommandGroup = {
  title: "Git and undo",
  commands: [],
};
