import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const search: CommandGroup = {
  title: "Search",
  commands: [],
};
