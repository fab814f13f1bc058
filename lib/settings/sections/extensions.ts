import { setting } from "../setting.ts";

export const extensionSettings = {
  "extensions.claudeHome": setting(
    "boolean",
    true,
    "Use the hooks, permissions, variables and plugins in your ~/.claude/settings.json.",
  ),
  "hooks.enabled": setting("boolean", true, "Run hooks."),
  "hooks.timeoutSeconds": setting("0 < number <= 86400", 600, "Time limit of a hook that sets none."),
  "mcp.enabled": setting("Record<string, boolean>", {}, "MCP servers turned on or off, by name."),
  "mcp.startupSeconds": setting(
    "0 <= number <= 600",
    5,
    "How long a task waits for the tool list of a new MCP server.",
  ),
  "mcp.timeoutSeconds": setting(
    "0 < number <= 86400",
    120,
    "How long an MCP server may stay silent when it is called.",
  ),
  "mcp.maxPromptTokens": setting(
    "number.integer >= 0",
    10_000,
    "Room for MCP tools in each request. The model looks up a server's tools when they do not fit.",
  ),
  "plugins.enabled": setting("Record<string, boolean>", {}, "Plugins turned on or off, by name."),
};
