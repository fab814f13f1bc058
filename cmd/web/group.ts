// The commands that fetch and search the web. Their logic is in lib/web.

import type { CommandGroup } from "../../lib/runtime/context.ts";

export const web: CommandGroup = {
  title: "Web",
  commands: [
    {
      name: "webfetch",
      summary: "Fetch a page as Markdown",
      model: { usage: "webfetch <url> [question]" },
      load: () => import("./webfetch.ts"),
    },
    {
      name: "websearch",
      summary: "Search the web",
      model: { usage: "websearch <query>" },
      load: () => import("./websearch.ts"),
    },
  ],
};
