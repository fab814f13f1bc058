import type { CommandGroup } from "../../lib/dispatch/command.ts";

export const ai: CommandGroup = {
  title: "AI",
  commands: [
    { name: "chat", summary: "Do a task, or answer a question", load: () => import("./chat.ts") },
    {
      name: "fail",
      summary: "End a task or script as failed",
      model: { usage: "fail <reason>: end the task as failed" },
      load: () => import("./fail.ts"),
    },
  ],
};
