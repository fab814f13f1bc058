// Finds what Claude Code's settings and the enabled plugins hold that cadet does not use.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Runtime } from "../runtime/context.ts";
import { commandsByClaudeTool, parseClaudeRule, translateRule } from "../security/claude-rules.ts";
import type { ClaudeSettings } from "../security/claude-settings.ts";
import { type Fields, fieldsOf, isRecord, stringsOf } from "../support/json.ts";
import { claudeSettingsOf } from "./claude-setup.ts";
import { enabledPlugins } from "./sources.ts";
import { noteUnsupported, otherKeys } from "./unsupported.ts";

const supportedKeys = [
  "$schema",
  "hooks",
  "disableAllHooks",
  "allowedHttpHookUrls",
  "env",
  "permissions",
  "sandbox",
  "enabledPlugins",
  "skillOverrides",
  "disableSkillShellExecution",
  "disabledMcpjsonServers",
  "allowedMcpServers",
  "deniedMcpServers",
  // A trusted project's servers are all on.
  "enableAllProjectMcpServers",
  "enabledMcpjsonServers",
];

const supportedPermissions = [
  "allow",
  "deny",
  "ask",
  "additionalDirectories",
  "defaultMode",
  "disableBypassPermissionsMode",
  "blockReadsOutsideWorkingDirectories",
  "blockWritesOutsideWorkingDirectories",
];

/** Variables that configure Claude Code itself. Those that choose its provider may hold its key, and are not passed on. */
const ownVariable =
  /^(ANTHROPIC_|CLAUDE_|DISABLE_|ENABLE_TOOL_SEARCH|MCP_\w*TIMEOUT|BASH_(DEFAULT|MAX)_|MAX_\w+_TOKENS)/;

const sandboxNetwork = "the sandbox's approval of each domain (curl, wget, nc, ssh and scp need a person instead)";

/** Rules that come to nothing. Those for a tool that cadet lacks are named together. */
function unusedRules(file: ClaudeSettings): string[] {
  const permissions = fieldsOf(file.content.permissions);
  const unused = ["deny", "ask", "allow"].flatMap((kind) =>
    stringsOf(permissions[kind]).filter((rule) => translateRule(rule, file, kind !== "allow").length === 0),
  );
  return unused.map((rule) => {
    const tool = parseClaudeRule(rule)?.tool;
    return tool && !Object.hasOwn(commandsByClaudeTool, tool) ? `rules for ${tool}` : `the rule ${rule}`;
  });
}

function unusedSandboxParts(sandbox: Fields): string[] {
  if (sandbox.enabled !== true) return [];
  return [
    sandboxNetwork,
    ...otherKeys(sandbox, ["enabled", "filesystem", "network"], "sandbox."),
    ...otherKeys(sandbox.filesystem, ["denyRead", "denyWrite"], "sandbox.filesystem."),
  ];
}

function unusedParts(file: ClaudeSettings): string[] {
  const { content, problem } = file;
  if (problem) return [`this file, which cannot be read (${problem})`];
  const mode = String(fieldsOf(content.permissions).defaultMode ?? "default");
  return [
    ...otherKeys(content, supportedKeys),
    ...otherKeys(content.permissions, supportedPermissions, "permissions."),
    ...(["default", "manual", "acceptEdits"].includes(mode) ? [] : [`permissions.defaultMode ${mode}`]),
    ...unusedRules(file),
    ...unusedSandboxParts(fieldsOf(content.sandbox)),
    ...Object.keys(fieldsOf(content.env)).flatMap((name) => (ownVariable.test(name) ? `env.${name}` : [])),
  ];
}

const manifestKeys = [
  ..."$schema name displayName version description author homepage repository license keywords category tags".split(
    " ",
  ),
  ..."skills commands workflows agents rules hooks mcpServers userConfig".split(" "),
];

const otherPluginParts = [".lsp.json", "output-styles", "themes", "monitors", "bin", "settings.json"];

function noteUnsupportedPluginParts(runtime: Runtime): void {
  for (const { folder, manifest } of enabledPlugins(runtime)) {
    const inline = ["skills", "commands", "agents"].filter((key) => isRecord(manifest[key]));
    const bundles = stringsOf(manifest.mcpServers).filter((path) => !path.endsWith(".json"));
    noteUnsupported(runtime, folder, [
      ...otherKeys(manifest, manifestKeys),
      ...inline.map((key) => `${key} written inside plugin.json`),
      ...bundles,
      ...otherPluginParts.filter((part) => existsSync(join(folder, part))),
    ]);
  }
}

export function noteUnsupportedSettings(runtime: Runtime): void {
  for (const file of claudeSettingsOf(runtime)) noteUnsupported(runtime, file.path, unusedParts(file));
  noteUnsupportedPluginParts(runtime);
  const cursorHooks = join(runtime.workspace.root, ".cursor/hooks.json");
  if (existsSync(cursorHooks)) noteUnsupported(runtime, cursorHooks, ["Cursor's hooks"]);
}
