import { existsSync } from "node:fs";
import {
  Client,
  type OAuthClientProvider,
  ProtocolError,
  SdkError,
  SdkErrorCode,
  SdkHttpError,
  SSEClientTransport,
  type StandardSchemaV1,
  StreamableHTTPClientTransport,
  type Transport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { version } from "../../../package.json";
import { firstByName } from "../../prompts/source.ts";
import type { Context, Runtime } from "../../runtime/context.ts";
import { defineService } from "../../runtime/services.ts";
import { withoutProviderKeys } from "../../security/command-environment.ts";
import { CadetError, describeError, errorCode } from "../../support/errors.ts";
import { httpFetch } from "../../support/http.ts";
import type { Fields } from "../../support/json.ts";
import { fieldsOf, stringsOf } from "../../support/json.ts";
import { keepEnds, stripControlCharacters } from "../../support/text.ts";
import { within } from "../../support/time.ts";
import { type LocalAddress, type RemoteAddress, serverAddress } from "./address.ts";
import { allowsTool, callTimeoutMs, isCodexServer, type Server, startupWaitMs } from "./definition.ts";
import { elicit } from "./elicitation.ts";
import { silentLogger, storedSignIn } from "./oauth.ts";
import { isSendable } from "./schema-check.ts";
import { exitGraceMs, type StdioTransport, stdioTransport } from "./stdio.ts";
import type { ServerTool } from "./tool-cache.ts";
import { saveListing, type ToolListing } from "./tool-cache.ts";

const maxTools = 2000;
const maxPages = 200;
const maxTextLength = 2000;

export interface McpConnection {
  client: Client;
  ready: Promise<void>;
  /** The call that the server's questions belong to. */
  caller?: Context;
  hasRefreshedTools?: boolean;
  /** Set for a local server. */
  local?: StdioTransport;
  close(): Promise<void>;
}

const connections = defineService(
  "mcpConnections",
  (_runtime: Runtime) => new Map<string, McpConnection>(),
  (open) => Promise.all([...open.values()].map(({ close }) => close())),
);

/** All that Codex passes to a server unasked. The other agents pass everything. */
const codexVariable = /^(HOME|LOGNAME|PATH|SHELL|USER|LANG|LC_ALL|TERM|TMPDIR|TZ|__CF_USER_TEXT_ENCODING)$/;

/** A schema that takes any result. The client's own would refuse a whole list for one odd tool. */
export const anyResult: StandardSchemaV1<unknown, Fields> = {
  "~standard": { version: 1, vendor: "cadet", validate: (value: unknown) => ({ value: fieldsOf(value) }) },
};

function remoteTransport({ type, url, headers }: RemoteAddress, authProvider?: OAuthClientProvider): Transport {
  const Remote = type === "sse" ? SSEClientTransport : StreamableHTTPClientTransport;
  return new Remote(new URL(url), { authProvider, requestInit: { headers }, fetch: httpFetch });
}

function localTransport(runtime: Runtime, server: Server, { command, args, cwd, env }: LocalAddress): StdioTransport {
  if (!existsSync(cwd)) throw new CadetError(`Its folder ${cwd} does not exist. Correct its "cwd".`);
  const all = { ...process.env, ...runtime.environment.everywhere } as Record<string, string>;
  const isNarrow = isCodexServer(server) && process.platform !== "win32";
  const passed = Object.entries(all).filter(([name]) => !isNarrow || codexVariable.test(name));
  const inherited = withoutProviderKeys(Object.fromEntries(passed), runtime.settings);
  return stdioTransport(runtime, { argv: [command, ...args], cwd, env: { ...inherited, ...env } });
}

async function closeTransport(transport: Transport | undefined): Promise<void> {
  if (transport instanceof StreamableHTTPClientTransport) {
    await within(exitGraceMs, transport.terminateSession()).catch(() => {});
  }
  await transport?.close();
}

export function openConnection(runtime: Runtime, server: Server, signIn?: OAuthClientProvider): McpConnection {
  const address = serverAddress(runtime, server);
  const provider = address.type === "stdio" ? undefined : (signIn ?? storedSignIn(runtime, address));
  const client = new Client(
    { name: "cadet", version },
    { capabilities: { elicitation: { form: { applyDefaults: true } } }, logger: silentLogger },
  );
  let transport: Transport | undefined;
  let local: StdioTransport | undefined;
  let closing: Promise<void> | undefined;
  async function start(): Promise<void> {
    if (address.type === "stdio") transport = local = localTransport(runtime, server, address);
    else transport = remoteTransport(address, provider);
    await client.connect(transport, {
      timeout: Math.max(callTimeoutMs(runtime, server), startupWaitMs(runtime, server)),
    });
  }
  const connection: McpConnection = {
    client,
    get local() {
      return local;
    },
    // Probing for the 2026 protocol starts a local server twice, so it is kept for servers that refuse the handshake.
    ready: start().catch(async (error) => {
      const refused = error instanceof ProtocolError || (error instanceof SdkHttpError && error.status === 400);
      if (!refused || closing) throw error;
      await client.close();
      client.setVersionNegotiation({ mode: "auto" });
      await start();
    }),
    close: () => {
      closing ??= closeTransport(transport);
      return closing;
    },
  };
  client.setRequestHandler("elicitation/create", ({ params }) => elicit(server.name, params, connection.caller));
  return connection;
}

/** What went wrong with a server, and what to do about it. */
function serverFailure(server: Server, thrown: unknown, local?: StdioTransport): CadetError {
  const [error, stderr] = [local?.failure ?? thrown, local?.stderr ?? ""];
  const said =
    stderr.trim() && ` It printed:\n${stripControlCharacters(stderr).trim().split("\n").slice(-8).join("\n")}`;
  const code = error instanceof SdkError ? error.code : errorCode(error);
  if (error instanceof UnauthorizedError || (error instanceof SdkHttpError && [401, 403].includes(error.status))) {
    return new CadetError(
      `${server.name} refused the request. Run \`cadet mcp login ${server.name}\`, or check its headers.`,
    );
  }
  if (code === "ENOENT")
    return new CadetError(`The program of ${server.name} was not found. Install it, or correct its command.`);
  if (code === "ECONNREFUSED" || code === "ENOTFOUND")
    return new CadetError(`${server.name} cannot be reached. Check its address, and that it is running.`);
  if (code === SdkErrorCode.ConnectionClosed)
    return new CadetError(`${server.name} stopped before it answered.${said}`);
  if (code === SdkErrorCode.RequestTimeout) {
    return new CadetError(`${server.name} did not answer in time. The limit is mcp.timeoutSeconds.${said}`);
  }
  return new CadetError(`${server.name} failed: ${clipped(stripControlCharacters(describeError(error)))}${said}`);
}

const keyOf = ({ name, definition }: Server): string => `${name} ${JSON.stringify(definition)}`;

/** Makes the next use of a server connect afresh. */
export async function disconnect(runtime: Runtime, server: Server): Promise<void> {
  await connections(runtime).get(keyOf(server))?.close();
  connections(runtime).delete(keyOf(server));
}

/** Runs work on the runtime's one connection to a server, which is opened first, or again if it was lost. */
export async function withConnection<T>(
  runtime: Runtime,
  server: Server,
  work: (connection: McpConnection) => Promise<T>,
): Promise<T> {
  const open = connections(runtime);
  const key = keyOf(server);
  const connection = open.get(key) ?? openConnection(runtime, server);
  const forget = () => void (open.get(key) === connection && open.delete(key));
  open.set(key, connection);
  let started = false;
  try {
    await connection.ready;
    started = true;
    connection.client.onclose = forget;
    return await work(connection);
  } catch (error) {
    // An HTTP refusal may mean that the server forgot the session, or that a new sign-in is needed.
    if (!started || error instanceof SdkHttpError || error instanceof UnauthorizedError) {
      await connection.close();
      forget();
    }
    throw serverFailure(server, error, connection.local);
  }
}

const clipped = (text: string): string => keepEnds(text.trim(), maxTextLength, () => "cut");

/** Every page of a server's list, as it was sent. */
async function listedBy(client: Client, timeout: number): Promise<Fields[]> {
  if (!client.getServerCapabilities()?.tools) return [];
  const listed: unknown[] = [];
  const cursors = new Set<string | undefined>([undefined]);
  for (const cursor of cursors) {
    const page = await client.request({ method: "tools/list", params: { cursor } }, anyResult, { timeout });
    listed.push(page.tools);
    if (page.nextCursor && cursors.size < maxPages) cursors.add(String(page.nextCursor));
  }
  return listed.flat().map(fieldsOf);
}

function toolFrom({ name, title, description, inputSchema }: Fields): ServerTool {
  const { $schema: _, ...schema } = fieldsOf(inputSchema);
  // OpenAI refuses an object's schema that has no `properties`.
  const parameters = { ...schema, type: schema.type ?? "object", properties: schema.properties ?? {} };
  return {
    name: String(name),
    description: clipped(stringsOf([description, title, name]).find(Boolean) ?? "").toWellFormed(),
    parameters,
    ...(!isSendable(parameters) && { isOdd: true }),
  };
}

/** Asks a server for its tools, and stores them for later sessions. */
export function listTools(runtime: Runtime, server: Server): Promise<ToolListing> {
  return withConnection(runtime, server, async ({ client }) => {
    const listed = await listedBy(client, callTimeoutMs(runtime, server));
    const named = listed.filter(({ name }) => typeof name === "string" && name !== "" && allowsTool(server, name));
    const tools = firstByName(named.map(toolFrom))
      .sort((a, b) => (a.name < b.name ? -1 : 1))
      .slice(0, maxTools);
    const listing = { tools, instructions: clipped(client.getInstructions() ?? "") || undefined };
    saveListing(runtime, server, listing);
    return { ...listing, askedAt: Date.now() };
  });
}
