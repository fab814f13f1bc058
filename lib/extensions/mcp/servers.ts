import { homedir } from "node:os";
import { basename, resolve } from "node:path";
import type { Runtime } from "../../runtime/context.ts";
import { isSecretName } from "../../security/redaction/names.ts";
import { CadetError, describeError } from "../../support/errors.ts";
import { expandHome } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import { didYouMean } from "../../support/suggest.ts";
import { type Fields, hostServers, locationVariables, parseSetup, type SetupFile, setupFiles } from "../setup-files.ts";
import { warnOnce } from "../sources.ts";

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
  oauth: { clientId?: string; clientSecret?: string; clientMetadataUrl?: string; callbackPort?: string };
}

export interface Server {
  name: string;
  enabled: boolean;
  /** As written, with no variable expanded. */
  definition: Fields;
  /** Absent for a server that the editor supplied. */
  file?: SetupFile;
}

/** Providers allow only these characters in the name of a tool. */
export const serverName = (written: string): string => written.replace(/[^\w-]/g, "_");

/** The servers in a file of Claude Code, Cursor, VS Code, Codex or opencode, or of a plugin. */
export function definitionsIn(file: SetupFile): Fields {
  const content = parseSetup(file);
  const listed = content.mcpServers ?? content.servers ?? content.mcp_servers ?? content.mcp;
  if (isRecord(listed)) return listed;
  return listed === undefined && basename(file.path).endsWith("mcp.json") ? content : {};
}

/** Every server that is configured, sorted by name. */
export function configuredServers(runtime: Runtime): Server[] {
  const servers = new Map<string, Server>();
  function add(definitions: Fields, file?: SetupFile): void {
    for (const [written, definition] of Object.entries(definitions)) {
      if (!isRecord(definition)) continue;
      const name = serverName(written);
      const byDefault = definition.enabled !== false && definition.disabled !== true;
      const chosen = runtime.settings["mcp.enabled"][name];
      servers.set(name, { name, definition, file, enabled: typeof chosen === "boolean" ? chosen : byDefault });
    }
  }
  for (const file of setupFiles(runtime, "servers")) {
    try {
      add(definitionsIn(file), file);
    } catch (error) {
      warnOnce(runtime, describeError(error));
    }
  }
  add(hostServers(runtime));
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
  return text.replace(/(?:\$\{(?:env:)?|\{env:)(\w+|input:[\w-]+)(?::-([^{}]*))?\}/g, (_, name, fallback) => {
    const value = fallback === undefined ? lookUp(name) : lookUp(name) || fallback;
    if (value !== undefined) return value;
    throw new CadetError(`It needs the variable ${name}, which is not set in the environment.`);
  });
}

/** How to reach a server. The secrets that it is given are kept out of requests and logs from then on. */
export function addressOf(runtime: Runtime, { definition, file }: Server): LocalAddress | RemoteAddress {
  const { workspace, secrets } = runtime;
  const locations = locationVariables(workspace, file?.plugin);
  const known = new Map(Object.entries({ ...locations, workspaceFolder: workspace.root, userHome: homedir() }));
  function guarded(name: string, value: string): string {
    if (isSecretName(name) && value.length >= 12) secrets.add(value.replace(/^(Bearer|Basic|token) +/i, ""));
    return value;
  }
  function variable(name: string): string | undefined {
    const value = known.get(name) ?? process.env[name];
    return typeof value === "string" ? guarded(name, value) : undefined;
  }
  const text = (value: unknown) => (file ? expandVariables(String(value), variable) : String(value));
  const named = (name: unknown) => text(`\${${name}}`);
  const table = (value: unknown, read = text) =>
    Object.fromEntries(
      Object.entries(isRecord(value) ? value : {}).map(([key, item]) => [key, guarded(key, read(item))]),
    );

  const { type, command, args, url = definition.serverUrl, bearer_token_env_var: bearer } = definition;
  if (typeof url === "string") {
    if (!/^https?:$/.test(URL.parse(text(url))?.protocol ?? "")) throw new CadetError(`${url} is not an HTTP address.`);
    const headers = {
      ...table(definition.headers ?? definition.http_headers),
      ...table(definition.env_http_headers, named),
      ...(typeof bearer === "string" && { Authorization: guarded("token", `Bearer ${named(bearer)}`) }),
    };
    return { type: type === "sse" ? "sse" : "http", url: text(url), headers, oauth: table(definition.oauth) };
  }
  const [program, ...words] = [command ?? [], args ?? []].flat().map(text);
  if (!command || !program) throw new CadetError('Its definition needs a "command" or a "url".');
  const passed = [definition.env_vars ?? []].flat().map(String);
  const env = {
    ...Object.fromEntries(passed.filter(variable).map((name) => [name, named(name)])),
    ...table(definition.env ?? definition.environment),
  };
  const cwd = resolve(workspace.root, expandHome(text(definition.cwd ?? ".")));
  return { type: "stdio", command: expandHome(program), args: words, env: { ...locations, ...env }, cwd };
}
