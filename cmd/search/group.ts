/* The commands that find files and text. Their logic is in lib/workspace/search and lib/workspace/index. */

import type { CommandGroup } from "../../lib/runtime/context.ts";

export const search: CommandGroup = {
  title: "Search",
  commands: [
    {
      name: "grep",
      summary: "Find lines that match a regular expression",
      model: { tool: "grep", description: "Search file contents with ripgrep. Skips ignored files." },
      load: () => import("./grep.ts"),
    },
    {
      name: "glob",
      summary: "Find files by name",
      model: { tool: "glob", description: "Find files by name. Skips ignored files." },
      load: () => import("./glob.ts"),
    },
    {
      name: "search",
      summary: "Find the files that best match some words",
      model: { usage: "search <words>: ranked files, definitions first" },
      load: () => import("./search.ts"),
    },
    {
      name: "index",
      summary: "Bring the search index up to date",
      model: "unlisted",
      load: () => import("./index.ts"),
    },
  ],
};
