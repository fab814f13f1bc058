// The keys of a server's definition that say how to use it, in the spellings of the agents whose files cadet reads.

import { basename } from "node:path";
import type { Runtime } from "../../runtime/context.ts";
import { matchesWildcards } from "../../security/rules.ts";
import type { Fields } from "../../support/json.ts";
import { fieldsOf, stringsOf } from "../../support/json.ts";
import { claudeSettingsOf } from "../claude-setup.ts";
import type { SetupFile } from "../setup-files.ts";

export interface Server {
  name: string;
  enabled: boolean;
  /** As written, with no variable expanded. */
  definition: Fields;
  /** Absent for a server that the editor supplied. */
  file?: SetupFile;
  /** It came from `--mcp-config`. */
  forThisRun?: boolean;
  /** The settings file that turns it off, whatever cadet's own settings say. */
  forbiddenBy?: string;
}

/** Providers allow only these characters in the name of a tool. */
export const serverName = (written: string): string => written.replace(/[^\w-]/g, "_");

const knownKeys = [
  ..."type transport name description enabled disabled required alwaysLoad".split(" "),
  ..."command args cwd env environment env_vars envFile".split(" "),
  ..."url serverUrl headers http_headers env_http_headers bearer_token_env_var oauth scopes".split(" "),
  ..."enabled_tools disabled_tools includeTools excludeTools disabledTools tools".split(" "),
  ..."timeout startup_timeout_sec startup_timeout_ms tool_timeout_sec".split(" "),
];

const knownOauthKeys = [
  "clientId",
  "client_id",
  "clientSecret",
  "clientMetadataUrl",
  "callbackPort",
  "scope",
  "scopes",
];

/** Of Codex's approval modes, only `prompt` is used, since the others would allow more. */
function isUsed(key: string, value: unknown, known: string[]): boolean {
  const isEmpty = Array.isArray(value) && value.length === 0;
  return known.includes(key) || isEmpty || (key.endsWith("approval_mode") && value === "prompt");
}

export function unsupportedKeys({ definition }: Server): string[] {
  const unused = (fields: unknown, known: string[], prefix = "") =>
    Object.entries(fieldsOf(fields)).flatMap(([key, value]) => (isUsed(key, value, known) ? [] : prefix + key));
  return [
    ...unused(definition, knownKeys),
    ...unused(definition.oauth, knownOauthKeys, "oauth."),
    ...Object.values(fieldsOf(definition.tools)).flatMap((tool) => unused(tool, ["enabled"], "tools.*.")),
  ];
}

/** Whether Codex's file wants a person asked about each call of a tool. */
export function alwaysAsks({ definition }: Server, tool: string): boolean {
  const mode = fieldsOf(fieldsOf(definition.tools)[tool]).approval_mode ?? definition.default_tools_approval_mode;
  return mode === "prompt";
}

export const isCodexServer = ({ file }: Server): boolean => file?.path.endsWith(".toml") ?? false;

/** Whether a definition's lists of tools let one be used. */
export function allowsTool({ definition }: Server, tool: string): boolean {
  const listsNames = Array.isArray(definition.tools) && definition.tools.every((item) => typeof item === "string");
  const only = definition.enabled_tools ?? definition.includeTools ?? (listsNames ? definition.tools : undefined);
  const never = [definition.disabled_tools, definition.excludeTools, definition.disabledTools].flatMap(stringsOf);
  const isListed = only === undefined || stringsOf(only).some((name) => name === tool || name === "*");
  return isListed && !never.includes(tool) && fieldsOf(fieldsOf(definition.tools)[tool]).enabled !== false;
}

/** The first that is a usable number of milliseconds. */
function firstDuration(...candidates: number[]): number {
  return Math.min(candidates.find((ms) => ms > 0) ?? 0, 86_400_000);
}

/** How long a server may stay silent. Claude Code ignores a `timeout` under a second, which was meant as seconds. */
export function callTimeoutMs({ settings }: Runtime, { definition }: Server): number {
  const timeout = Number(definition.timeout);
  return firstDuration(
    Number(definition.tool_timeout_sec) * 1000,
    timeout >= 1000 ? timeout : 0,
    settings["mcp.timeoutSeconds"] * 1000,
  );
}

/** How long a task waits for a server's first list of tools. One that the run depends on gets as long as a call. */
export function startupWaitMs(runtime: Runtime, server: Server): number {
  const { startup_timeout_sec: seconds, startup_timeout_ms: ms, required } = server.definition;
  const usual =
    required === true || server.forThisRun
      ? callTimeoutMs(runtime, server)
      : runtime.settings["mcp.startupSeconds"] * 1000;
  return firstDuration(Number(seconds) * 1000, Number(ms), usual);
}

function matchesEntry({ name, definition }: Server, entry: unknown): boolean {
  const { serverName: named = entry, serverCommand, serverUrl } = fieldsOf(entry);
  if (typeof named === "string") return serverName(named) === name;
  if (typeof serverUrl === "string") return matchesWildcards(serverUrl, String(definition.url));
  return Bun.deepEquals(serverCommand, [definition.command, definition.args ?? []].flat());
}

/** The settings file of Claude Code's that rules a server out, if one does. This needs no trust. */
export function forbiddenBy(runtime: Runtime, server: Server): string | undefined {
  const isIn = (list: unknown) => [list ?? []].flat().some((entry) => matchesEntry(server, entry));
  const isProjects = server.file?.scope === "project" && basename(server.file.path) === ".mcp.json";
  return claudeSettingsOf(runtime).find(
    ({ content: { deniedMcpServers, disabledMcpjsonServers, allowedMcpServers } }) =>
      isIn(deniedMcpServers) ||
      (isProjects && isIn(disabledMcpjsonServers)) ||
      (Array.isArray(allowedMcpServers) && !isIn(allowedMcpServers)),
  )?.path;
}
