import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const sessions: CommandGroup = {
  title: "Sessions",
  commands: [],
};
