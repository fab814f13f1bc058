import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const shell: CommandGroup = {
  title: "Interactive shell",
  commands: [],
};
