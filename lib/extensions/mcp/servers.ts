import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import { parseEnv } from "node:util";
import type { Runtime } from "../../runtime/context.ts";
import { fieldsOf, stringsOf } from "../../security/claude-settings.ts";
import { CadetError, describeError } from "../../support/errors.ts";
import { absolutePath, decodeText, expandHome, readTextIfPresent } from "../../support/files.ts";
import { type Fields, isRecord } from "../../support/json.ts";
import { scoped } from "../../support/scoped.ts";
import { didYouMean } from "../../support/suggest.ts";
import { keptSecret } from "../claude-setup.ts";
import {
  hostServers,
  locationVariables,
  optionVariable,
  parseSetup,
  type SetupFile,
  setupFiles,
} from "../setup-files.ts";
import { warnOnce } from "../sources.ts";
import { noteUnsupported, otherKeys } from "../unsupported.ts";
import type { Server } from "./definition.ts";
import { forbiddenBy, serverName, unsupportedKeys } from "./definition.ts";

// This folder owns MCP: the servers that are configured (this file), talking with them, and offering their tools.

export interface LocalAddress {
  type: "stdio";
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export interface RemoteAddress {
  type: "http" | "sse";
  url: string;
  headers: Record<string, string>;
  oauth: {
    clientId?: string;
    clientSecret?: string;
    clientMetadataUrl?: string;
    callbackPort?: string;
    scope?: string;
  };
}

/** The servers in a file of Claude Code, Cursor, VS Code, Codex or opencode, or of a plugin. */
export function definitionsIn(file: SetupFile): Fields {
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
  const listed = definitionsIn(file);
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
      add(definitionsIn(file), file);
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

/** Expands `${NAME}`, `${NAME:-default}`, Cursor's and VS Code's `${env:NAME}`, and opencode's `{env:NAME}`. */
export function expandVariables(text: string, lookUp: (name: string) => string | undefined): string {
  return text.replace(
    /(?:\$\{(?:env:)?|\{env:)(\w+|input:[\w-]+|user_config\.\w+)(?::-([^{}]*))?\}/g,
    (_, written, fallback) => {
      const name = written.startsWith("user_config.") ? optionVariable(written.slice("user_config.".length)) : written;
      const value = fallback === undefined ? lookUp(name) : lookUp(name) || fallback;
      if (value !== undefined) return value;
      throw new CadetError(`It needs the variable ${name}, which is not set in the environment.`);
    },
  );
}

/** How to reach a server. The secrets that it is given are kept out of requests and logs from then on. */
export function addressOf(runtime: Runtime, server: Server): LocalAddress | RemoteAddress {
  const { definition, file } = server;
  const { folder } = file ?? { folder: runtime.workspace.root };
  const locations = locationVariables(runtime.workspace, file ?? { folder });
  const known = new Map(
    Object.entries({ ...runtime.environment.everywhere, ...locations, workspaceFolder: folder, userHome: homedir() }),
  );
  const guarded = (name: string, value: string) => keptSecret(runtime, name, value);
  function variable(name: string): string | undefined {
    const value = known.get(name) ?? process.env[name];
    return typeof value === "string" ? guarded(name, value) : undefined;
  }
  const text = (value: unknown) => (file ? expandVariables(String(value), variable) : String(value));
  const named = (name: unknown) => text(`\${${name}}`);
  // Many servers work without their optional key, so one that is not set is left out.
  function entryOf(key: string, item: unknown, read: typeof text): [string, string][] {
    try {
      return [[key, guarded(key, read(item))]];
    } catch (error) {
      warnOnce(runtime, `The MCP server ${server.name} goes without ${key}. ${describeError(error)}`);
      return [];
    }
  }
  const table = (value: unknown, read = text) =>
    Object.fromEntries(Object.entries(fieldsOf(value)).flatMap(([key, item]) => entryOf(key, item, read)));

  const {
    type = definition.transport,
    command,
    args,
    url = definition.serverUrl,
    bearer_token_env_var: bearer,
  } = definition;
  if (typeof url === "string") {
    if (!/^https?:$/.test(URL.parse(text(url))?.protocol ?? "")) throw new CadetError(`${url} is not an HTTP address.`);
    const headers = {
      ...table(definition.headers ?? definition.http_headers),
      ...table(definition.env_http_headers, named),
      ...(typeof bearer === "string" && { Authorization: guarded("token", `Bearer ${named(bearer)}`) }),
    };
    const { client_id, scopes, ...oauth } = table(definition.oauth);
    const scope = (scopes ?? stringsOf(definition.scopes).join(" ")).replaceAll(",", " ") || undefined;
    return {
      type: type === "sse" ? "sse" : "http",
      url: text(url),
      headers,
      oauth: { clientId: client_id, scope, ...oauth },
    };
  }
  const [program, ...words] = [command ?? [], args ?? []].flat().map(text);
  if (!command || !program) throw new CadetError('Its definition needs a "command" or a "url".');
  const passed = [definition.env_vars ?? []].flat().map((entry) => String(isRecord(entry) ? entry.name : entry));
  const envFiles = stringsOf(definition.envFile).map((path) => decodeText(readFileSync(resolve(folder, text(path)))));
  const env = {
    ...table(parseEnv(envFiles.join("\n")), String),
    ...Object.fromEntries(passed.filter(variable).map((name) => [name, named(name)])),
    ...table(definition.env ?? definition.environment),
  };
  const cwd = absolutePath(folder, text(definition.cwd ?? "."));
  return { type: "stdio", command: expandHome(program), args: words, env: { ...locations, ...env }, cwd };
}
