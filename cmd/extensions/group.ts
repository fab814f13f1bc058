// The commands that manage instructions, skills, MCP servers, plugins and trust. Their logic is in lib/extensions.

import type { CommandGroup } from "../../lib/runtime/context.ts";

export const extensions: CommandGroup = {
  title: "Extensions",
  discover: async (runtime) => (await import("./workflows.ts")).workflowEntries(runtime),
  commands: [
    {
      name: "context",
      summary: "Show, create or reload the project's instructions",
      load: () => import("./context.ts"),
    },
    {
      name: "skills",
      summary: "List skills and workflows, or show one",
      model: "unlisted",
      load: () => import("./skills.ts"),
    },
    {
      name: "memory",
      summary: "Keep notes about this project for later sessions",
      model: { usage: "memory add <note>" },
      load: () => import("./memory.ts"),
    },
    {
      name: "mcp",
      summary: "Manage and call MCP servers",
      model: "unlisted",
      load: () => import("./mcp.ts"),
    },
    {
      name: "plugins",
      summary: "Manage bundles of skills, workflows, hooks and MCP servers",
      load: () => import("./plugins.ts"),
    },
    {
      name: "trust",
      summary: "Review and accept this project's settings, hooks and MCP servers",
      load: () => import("./trust.ts"),
    },
    {
      name: "acp",
      summary: "Serve an editor over the Agent Client Protocol",
      load: () => import("./acp.ts"),
    },
  ],
};
