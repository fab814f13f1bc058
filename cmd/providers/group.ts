import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const providers: CommandGroup = {
  title: "Providers",
  commands: [],
};
