import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const work: CommandGroup = {
  title: "Shell and background work",
  commands: [
    {
      name: "bash",
      summary: "Run a shell command",
      model: {
        tool: "bash",
        description: "Run a bash command. Each starts afresh in the working folder, with no input or terminal.",
      },
      needs: "security.shell",
      load: () => import("./bash.ts"),
    },
    { name: "execute", summary: "Run the commands in a script file", load: () => import("./execute.ts") },
  ],
};
