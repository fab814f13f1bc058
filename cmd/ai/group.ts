import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const ai: CommandGroup = {
  title: "AI",
  commands: [],
};
