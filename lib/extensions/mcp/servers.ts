import { basename } from "node:path";
import type { Runtime } from "../../runtime/context.ts";
import { CadetError, describeError } from "../../support/errors.ts";
import { absolutePath, readTextIfPresent } from "../../support/files.ts";
import { type Fields, fieldsOf, isRecord } from "../../support/json.ts";
import { scoped } from "../../support/scoped.ts";
import { didYouMean } from "../../support/suggest.ts";
import { hostServers, parseSetup, type SetupFile, setupFiles } from "../setup-files.ts";
import { warnOnce } from "../sources.ts";
import { noteUnsupported, otherKeys } from "../unsupported.ts";
import type { Server } from "./definition.ts";
import { forbiddenBy, serverName, unsupportedKeys } from "./definition.ts";

// This folder owns MCP: the servers that are configured (this file), talking with them, and offering their tools.

/** The servers in a file of Claude Code, Cursor, VS Code, Codex or opencode, or of a plugin. */
export function serversIn(file: SetupFile): Fields {
  const content = parseSetup(file);
  const listed = content.mcpServers ?? content.servers ?? content.mcp_servers ?? content.mcp;
  if (isRecord(listed)) return listed;
  // A plugin's manifest may list tables among the names of files.
  if (Array.isArray(listed) && file.plugin) return Object.assign({}, ...listed.filter(isRecord));
  return listed === undefined && basename(file.path).endsWith("mcp.json") ? content : {};
}

/** The keys beside the servers in Codex's and opencode's files. */
function otherSettingsIn(file: SetupFile): string[] {
  if (file.plugin || !/(config\.toml|opencode\.jsonc?)$/.test(file.path)) return [];
  return otherKeys(parseSetup(file), ["$schema", "mcp", "mcp_servers"]);
}

/** Read once, since it may be a pipe, or a file that a model could then change. */
const filesForThisRun = scoped(({ options, workspace }: Runtime): SetupFile[] =>
  (options.mcpConfigs ?? []).map((given) => {
    const isInline = given.trimStart().startsWith("{");
    const path = isInline ? "--mcp-config" : absolutePath(workspace.cwd, given);
    const text = isInline ? given : readTextIfPresent(path);
    if (text === undefined)
      throw new CadetError(`--mcp-config takes a file or JSON text, and ${given} does not exist.`);
    return { path, text, scope: "user", folder: workspace.cwd };
  }),
);

function definitionsForThisRun(file: SetupFile): Fields {
  const listed = serversIn(file);
  const definitions = Object.keys(listed).length > 0 ? listed : parseSetup(file);
  const isServer = (definition: unknown) => ["command", "url", "serverUrl"].some((key) => key in fieldsOf(definition));
  if (definitions === listed || Object.values(definitions).some(isServer)) return definitions;
  if (isRecord(definitions.mcpServers)) return {};
  throw new CadetError(`${file.path} lists no servers. Write {"mcpServers": {"name": {"command": "…"}}}.`);
}

/** Every server that is configured, sorted by name. Of two with one name the later counts, unless both are plugins'. */
export function configuredServers(runtime: Runtime): Server[] {
  const servers = new Map<string, Server>();
  function add(definitions: Fields, file?: SetupFile, forThisRun = false): void {
    for (const [written, definition] of Object.entries(definitions)) {
      if (!isRecord(definition)) continue;
      const rival = servers.get(serverName(written))?.file?.plugin;
      const isTaken = file?.plugin && rival && rival.name !== file.plugin.name;
      const name = serverName(isTaken ? `plugin_${file.plugin?.name}_${written}` : written);
      const byDefault = definition.enabled !== false && definition.disabled !== true;
      const chosen = runtime.settings["mcp.enabled"][name];
      const server: Server = {
        name,
        definition,
        file,
        forThisRun,
        enabled: typeof chosen === "boolean" ? chosen : byDefault,
      };
      server.forbiddenBy = forbiddenBy(runtime, server);
      server.enabled &&= !server.forbiddenBy;
      if (file)
        noteUnsupported(
          runtime,
          file.path,
          unsupportedKeys(server).map((key) => `${key} of the server ${written}`),
        );
      servers.set(name, server);
    }
  }
  for (const file of setupFiles(runtime, "servers")) {
    try {
      add(serversIn(file), file);
      noteUnsupported(runtime, file.path, otherSettingsIn(file));
    } catch (error) {
      warnOnce(runtime, describeError(error));
    }
  }
  add(hostServers(runtime));
  for (const file of filesForThisRun(runtime)) add(definitionsForThisRun(file), file, true);
  return [...servers.values()].sort((a, b) => (a.name < b.name ? -1 : 1));
}

export function findServer(runtime: Runtime, name: string): Server {
  const servers = configuredServers(runtime);
  const server = servers.find((candidate) => candidate.name === serverName(name));
  if (server) return server;
  const names = servers.map((candidate) => candidate.name);
  throw new CadetError(
    `There is no MCP server "${name}".${didYouMean(name, names)} See \`mcp list\`; a project's servers count only after \`trust\`.`,
  );
}

/** The command line or the address, for display. */
export function targetOf({ command, args, url, serverUrl }: Fields): string {
  return [command ?? url ?? serverUrl, args].flat().join(" ").trim();
}
