import { dirname } from "node:path";
import type { Settings } from "../../settings/schema.ts";
import { CadetError } from "../../support/errors.ts";
import { isLoopback } from "../../support/http.ts";
import { didYouMean } from "../../support/suggest.ts";
import { profileRegion } from "../accounts/aws-region.ts";
import type { ProtocolName } from "../endpoint.ts";
import { isCredentialName } from "../http.ts";
import { ProviderError } from "../model.ts";
import type { Connector } from "./connector.ts";
import { connectors, findConnector, variablesOf } from "./table.ts";

/** What a run was told about providers. */
export interface ProviderSetup {
  settings: Settings;
  /** cadet's own folder, for the catalog's cache and account tokens. */
  home: string;
  /** `--ai-endpoint` and `--provider-key`. They apply to the provider in the settings only. */
  endpoint?: string;
  key?: string;
}

/** A connector with the user's choices applied. */
export interface Connection {
  connector: Connector;
  home: string;
  /** Its entry in `ai.providerOptions`. `baseURL` is present when the address is not the connector's own. */
  options: Record<string, string | undefined>;
  /** The variable that gave `baseURL`, if one did. */
  addressVariable?: string;
  /** `isToken` marks a Bearer token, where the connector's keys go in another header. */
  key?: { value: string; source: string; isToken?: boolean };
  /** The user's own, as they were written. */
  headers: Record<string, string>;
}

const protocolNames: ProtocolName[] = ["chat", "responses", "messages", "gemini", "converse"];

/** Names that people know a provider by, where its id is another. */
const knownAs: Record<string, string> = {
  ...Object.fromEntries(
    ["ollama", "lmstudio", "lm-studio", "llama.cpp", "llamacpp", "vllm"].map((name) => [name, "local"]),
  ),
  claude: "anthropic",
  gemini: "google",
  bedrock: "amazon-bedrock",
  copilot: "github-copilot",
  codex: "chatgpt",
  grok: "xai",
};

export function connectorNamed(id: string): Connector {
  const connector = findConnector(id);
  if (connector) return connector;
  const ids = connectors.map((known) => known.id);
  const meant = ids.find((known) => known === knownAs[id.toLowerCase()]);
  if (meant) {
    const address = meant === "local" ? " Add --ai-endpoint URL if its server is not on the usual port." : "";
    throw new CadetError(
      `There is no provider "${id}". In cadet it is "${meant}", as in --provider ${meant}.${address}`,
    );
  }
  throw new CadetError(
    `There is no provider "${id}".${didYouMean(id, ids)} Run \`cadet models providers\` to list them.`,
  );
}

/** An address in the environment. One that already has all or the start of the vendor's path does not get it twice. */
function addressInEnvironment({ addressVariables = {} }: Connector): { variable: string; address: string } | undefined {
  for (const [variable, path] of Object.entries(addressVariables)) {
    const given = process.env[variable]?.trim().replace(/\/+$/, "");
    if (!given) continue;
    const written = [path, dirname(path)].find((start) => given.endsWith(start)) ?? "";
    return { variable, address: given + path.slice(written.length) };
  }
  return undefined;
}

function headersInEnvironment({ headersVariable = "" }: Connector): Record<string, string> {
  const lines = (process.env[headersVariable] ?? "").matchAll(/^([^:\n]+):(.*)$/gm);
  return Object.fromEntries([...lines].map(([, name = "", value = ""]) => [name.trim(), value.trim()]));
}

export function connectionTo(connector: Connector, { settings, home, endpoint, key }: ProviderSetup): Connection {
  const { id, tokenVariable } = connector;
  const chosen = settings["ai.provider"].toLowerCase() === id;
  const options = settings["ai.providerOptions"][id] ?? {};
  const baseURL = (chosen && endpoint) || options.baseURL || (id === "local" && settings["ai.localEndpoint"]);
  const exported = baseURL ? undefined : addressInEnvironment(connector);
  const saved = { source: "saved key", value: settings["ai.providerApiKeys"][id] };
  // A gateway's token is often exported on top of the vendor's key, so it comes first.
  const variables = [...new Set([tokenVariable ?? [], variablesOf(connector)].flat())].map((name) => ({
    source: `env ${name}`,
    value: process.env[name],
    isToken: name === tokenVariable,
  }));
  // An exported address goes with the exported key, and not with one that was saved for the vendor.
  const keys = [
    { source: "--provider-key", value: chosen ? key : undefined },
    ...(exported ? [...variables, saved] : [saved, ...variables]),
  ];
  return {
    connector,
    home,
    options: { ...options, baseURL: baseURL || exported?.address },
    addressVariable: exported?.variable,
    key: keys.map((found) => ({ ...found, value: found.value?.trim() ?? "" })).find(({ value }) => value),
    headers: { ...headersInEnvironment(connector), ...settings["ai.providerHeaders"][id] },
  };
}

/** The addresses to probe for a local server. Ollama's own variable may lack the scheme, the host or the port. */
export function localAddresses(settings: Settings): string[] {
  const host = process.env.OLLAMA_HOST?.trim().replace(/^(?=:\d)/, "127.0.0.1");
  if (!host) return settings["ai.localServers"];
  const hasScheme = host.includes("://");
  const url = URL.parse(hasScheme ? host : `http://${host}`);
  if (!url) throw new CadetError(`OLLAMA_HOST is "${host}", which is not an address. Write it as 127.0.0.1:11434.`);
  if (!hasScheme && !/:\d+(\/|$)/.test(host)) url.port = "11434";
  if (url.hostname === "0.0.0.0" || url.hostname === "[::]") url.hostname = "127.0.0.1";
  const address = url.href.replace(/\/$/, "");
  return [address, ...settings["ai.localServers"].filter((other) => other !== address && !other.endsWith(":11434"))];
}

/** Like `connectionTo`, with what has to be looked up: a local server that is running, or an AWS profile's region. */
export async function findConnection(
  connector: Connector,
  setup: ProviderSetup,
  signal: AbortSignal,
): Promise<Connection> {
  const connection = connectionTo(connector, setup);
  const { options } = connection;
  const hasRegion = options.region || connector.options?.region?.variables.some((name) => process.env[name]);
  if (connector.auth === "aws" && !hasRegion) {
    return { ...connection, options: { ...options, region: await profileRegion(options.profile) } };
  }
  if (connector.id !== "local" || connection.options.baseURL) return connection;
  const { findLocalServers } = await import("../local-servers.ts");
  const [server] = await findLocalServers(localAddresses(setup.settings), signal);
  return { ...connection, options: { ...connection.options, baseURL: server?.root } };
}

export function optionValue({ connector, options }: Connection, name: string): string | undefined {
  const { variables = [], fallback } = connector.options?.[name] ?? {};
  return [options[name], ...variables.map((variable) => process.env[variable]), fallback].find(Boolean)?.trim();
}

export function baseUrlOf(connection: Connection): string {
  const { connector, options } = connection;
  if (options.baseURL) {
    const url = parseAddress(options.baseURL, connection.addressVariable);
    // Local servers announce their root, and serve the API one level down.
    if (connector.id === "local" && url.pathname === "/") url.pathname = "/v1";
    return url.href.replace(/\/+$/, "");
  }
  return connector.baseUrl.replace(/\{(\w+)\}/g, (_, name: string) => {
    const value = optionValue(connection, name);
    if (value && isAddressPart(value)) return value;
    const { label, variables = [] } = connector.options?.[name] ?? {};
    const cause = value ? `"${value}" is not a valid ${label}` : `${connector.name} needs its ${label}`;
    const setting = `ai.providerOptions.${connector.id}.${name}`;
    throw new ProviderError(`${cause}. Set ${variables[0]}, or run \`cadet config ${setting} <value>\`.`, "refused");
  });
}

/** Anything else could move the request, and its key, to another host or path. */
export function isAddressPart(value: string): boolean {
  return /^[\w-]+$/.test(value);
}

export function parseAddress(address: string, variable?: string): URL {
  const url = URL.parse(address.trim());
  if (url && /^https?:$/.test(url.protocol)) return url;
  throw new CadetError(
    `${variable ?? `"${address}"`} is not a server address. Write it in full, such as http://localhost:11434/v1.`,
  );
}

export function onLoopback({ options, addressVariable }: Connection): boolean {
  return options.baseURL !== undefined && isLoopback(parseAddress(options.baseURL, addressVariable));
}

/** The `local` connector also reaches any compatible service, and one behind TLS elsewhere is not a local server. */
export function isLocalServer(connection: Connection): boolean {
  return connection.connector.id === "local" && (onLoopback(connection) || baseUrlOf(connection).startsWith("http:"));
}

export function usesAccount({ auth }: Connector): boolean {
  return auth === "copilot" || auth === "chatgpt";
}

export function usesEntra({ connector, options }: Connection): boolean {
  return connector.auth === "azure" && options.auth?.toLowerCase() === "entra";
}

export const hasKeyInHeaders = ({ headers }: Connection): boolean => Object.keys(headers).some(isCredentialName);

export function protocolsOf({ protocol, routes = {} }: Connector): ProtocolName[] {
  return [protocol, ...(Object.keys(routes) as ProtocolName[])];
}

/** `published` is the protocol that the catalog or the provider gives for the model. */
export function protocolFor({ connector, options }: Connection, model: string, published?: ProtocolName): ProtocolName {
  if (options.protocol) {
    const forced = protocolNames.find((name) => name === options.protocol?.toLowerCase());
    if (forced) return forced;
    const setting = `ai.providerOptions.${connector.id}.protocol`;
    throw new CadetError(`${setting} is "${options.protocol}". Use one of ${protocolNames.join(", ")}.`);
  }
  const spoken = protocolsOf(connector);
  if (published && spoken.includes(published)) return published;
  return spoken.find((name) => connector.routes?.[name]?.test(model)) ?? connector.protocol;
}

/** A gateway's address for one protocol. The base may have been copied with another protocol's path on it. */
export function protocolAddress({ paths = {}, rewrites }: Connector, baseUrl: string, protocol: ProtocolName): string {
  const replaced = Object.entries(rewrites?.[protocol] ?? {});
  const url = new URL(replaced.reduce((address, [from, to]) => address.replace(from, to), baseUrl));
  const base = url.pathname.replace(/\/$/, "");
  const copied = Object.values(paths).find((path) => base.endsWith(path)) ?? "";
  url.pathname = base.slice(0, base.length - copied.length) + (paths[protocol] ?? "");
  return url.href;
}
