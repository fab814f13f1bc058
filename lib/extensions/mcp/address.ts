// Turns a server's definition into the command or the address that reaches it, with its variables filled in.

import { readFileSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import type { Runtime } from "../../runtime/context.ts";
import { CadetError, describeError } from "../../support/errors.ts";
import { absolutePath, decodeText, expandHome } from "../../support/files.ts";
import { fieldsOf, isRecord, stringsOf } from "../../support/json.ts";
import { keptSecret } from "../claude-setup.ts";
import { locationVariables, optionVariable } from "../setup-files.ts";
import { warnOnce } from "../sources.ts";
import type { Server } from "./definition.ts";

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
export function serverAddress(runtime: Runtime, server: Server): LocalAddress | RemoteAddress {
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
