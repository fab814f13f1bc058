import type { CommandGroup } from "../../lib/runtime/context.ts";

export const sessions: CommandGroup = {
  title: "Sessions",
  commands: [
    {
      name: "session",
      summary: "List, start, resume, fork or restore sessions",
      model: "unlisted",
      load: () => import("./session.ts"),
    },
    { name: "resume", summary: "Carry on an interrupted run", load: () => import("./resume.ts") },
    {
      name: "compact",
      summary: "Shorten the conversation, or set when that happens",
      model: "unlisted",
      load: () => import("./compact.ts"),
    },
  ],
};
