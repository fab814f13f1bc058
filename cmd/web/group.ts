import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const web: CommandGroup = {
  title: "Web",
  commands: [],
};
