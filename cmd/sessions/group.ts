// The commands that work on saved conversations. Their logic is in lib/session.

import type { CommandGroup } from "../../lib/runtime/context.ts";

export const sessions: CommandGroup = {
  title: "Sessions",
  commands: [
    {
      name: "session",
      summary: "List, resume, fork, export or remove sessions",
      model: "unlisted",
      load: () => import("./session.ts"),
    },
    { name: "usage", summary: "Show tokens and cost by day, model and project", load: () => import("./usage.ts") },
    { name: "resume", summary: "Carry on an interrupted run", load: () => import("./resume.ts") },
    {
      name: "compact",
      summary: "Shorten the conversation, or set when that happens",
      model: "unlisted",
      load: () => import("./compact.ts"),
    },
  ],
};
