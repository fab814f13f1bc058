// Reads a whole setup without starting any of it, for `doctor`.

import { homedir } from "node:os";
import { join } from "node:path";
import { loadAgents } from "../prompts/agents.ts";
import { startingInstructions } from "../prompts/instructions.ts";
import { loadSkills } from "../prompts/skills.ts";
import { loadWorkflows } from "../prompts/workflows.ts";
import type { Runtime } from "../runtime/context.ts";
import { readTextIfPresent } from "../support/files.ts";
import { plural } from "../support/text.ts";
import { applyClaudeSettings } from "./claude-setup.ts";
import { readHooks } from "./hooks/hooks.ts";
import { configuredServers } from "./mcp/servers.ts";
import { setupFiles } from "./setup-files.ts";
import { enabledPlugins, sourcesOf } from "./sources.ts";
import { noteUnsupportedOfAgent } from "./sub-agents.ts";
import { noteUnsupported, unsupportedLines } from "./unsupported.ts";
import { noteUnsupportedSettings } from "./unsupported-settings.ts";

/** Files in the home folder whose servers cadet does not start by itself. */
function noteOtherServers(runtime: Runtime): void {
  for (const path of [".claude.json", ".codex/config.toml", ".cursor/mcp.json"].map((name) => join(homedir(), name))) {
    const hasServers = /"mcpServers":\s*\{\s*"|\[mcp_servers/.test(readTextIfPresent(path) ?? "");
    if (hasServers && !runtime.options.mcpConfigs?.includes(path))
      noteUnsupported(runtime, path, [
        "its MCP servers (name it with --mcp-config, or copy them with `cadet mcp add`)",
      ]);
  }
}

/** What the setup holds, and a line for each file with parts that cadet does not use. Throws as a task would. */
export function surveySetup(runtime: Runtime): { found: string; unsupported: string[] } {
  const sources = sourcesOf(runtime);
  applyClaudeSettings(runtime);
  noteUnsupportedSettings(runtime);
  noteOtherServers(runtime);
  startingInstructions(sources, new Set());
  const agents = loadAgents(sources);
  for (const agent of agents) noteUnsupportedOfAgent(runtime, agent);
  const counts = {
    skill: loadSkills(sources).length,
    workflow: loadWorkflows(sources).length,
    "sub-agent": agents.length,
    hook: readHooks(runtime, setupFiles(runtime, "hooks")).length,
    "MCP server": configuredServers(runtime).length,
    plugin: enabledPlugins(runtime).length,
  };
  const found = Object.entries(counts).flatMap(([noun, count]) => (count > 0 ? plural(count, noun) : []));
  return { found: found.join(", ") || "none", unsupported: unsupportedLines(runtime) };
}
