// MCP's stdio transport over a child from lib/process. Every local server is started here.

import { type JSONRPCMessage, serializeMessage, type Transport } from "@modelcontextprotocol/client";
import type { ServerLaunch } from "../../actions/server-launch.ts";
import { launchServer } from "../../actions/server-launch.ts";
import { type PipedProcess, startPiped } from "../../process/piped.ts";
import type { Launch } from "../../process/spawn.ts";
import type { Runtime } from "../../runtime/context.ts";
import { lastChars } from "../../support/cut.ts";
import { CadetError } from "../../support/errors.ts";
import { fieldsOf, isRecord, parseObject } from "../../support/json.ts";
import { once } from "../../support/scoped.ts";
import { formatBytes } from "../../support/text.ts";
import { within } from "../../support/time.ts";

/** How long a server has to leave by itself, and how long its output is still read after it has. */
export const exitGraceMs = 300;
const maxMessageChars = 64 * 1024 * 1024;
const maxStderrChars = 2000;

/** The client knows a local server's transport by its having `pid` and `stderr`. */
export interface StdioTransport extends Transport, Pick<ServerLaunch, "recordFor"> {
  pid?: number;
  /** The end of the server's standard error, which usually says why it died. */
  stderr: string;
  /** Why cadet hung up on the server, if it did. */
  failure?: CadetError;
}

/** Skips log lines and repairs malformed messages. The client would drop such an answer, and then wait for it. */
function messageIn(line: string): JSONRPCMessage | undefined {
  const { id, method, params, result, error, jsonrpc } = parseObject(line.trim()) ?? {};
  if (!jsonrpc) return undefined;
  const envelope = { jsonrpc: "2.0", ...(id != null && { id }) };
  if (typeof method === "string") return { ...envelope, method, ...(isRecord(params) && { params }) } as JSONRPCMessage;
  if (error == null)
    return { ...envelope, result: isRecord(result) ? result : { content: result ?? [] } } as JSONRPCMessage;
  const { code, message = JSON.stringify(error), data } = fieldsOf(error);
  return {
    ...envelope,
    error: { code: Number.isInteger(code) ? code : -32603, message: String(message), data },
  } as JSONRPCMessage;
}

async function readMessages({ stdout }: PipedProcess, transport: StdioTransport): Promise<void> {
  const decoder = new TextDecoder();
  let unfinished = "";
  for await (const chunk of stdout) {
    const [first, ...others] = decoder.decode(chunk, { stream: true }).split("\n");
    const lines = [unfinished + first, ...others];
    unfinished = lines.pop() as string;
    for (const message of lines.flatMap((line) => messageIn(line) ?? [])) transport.onmessage?.(message);
    if (unfinished.length <= maxMessageChars) continue;
    transport.failure = new CadetError(`It sent over ${formatBytes(maxMessageChars)} at once. Ask it for less.`);
    return transport.close();
  }
}

async function readErrors({ stderr }: PipedProcess, transport: StdioTransport): Promise<void> {
  const decoder = new TextDecoder();
  for await (const chunk of stderr) {
    transport.stderr = lastChars(transport.stderr + decoder.decode(chunk, { stream: true }), maxStderrChars);
  }
}

export function stdioTransport(runtime: Runtime, launch: Pick<Launch, "argv" | "cwd" | "env">): StdioTransport {
  const launching = once(() => launchServer(runtime, launch.argv));
  let starting: Promise<PipedProcess> | undefined;
  const transport: StdioTransport = {
    pid: undefined,
    stderr: "",
    recordFor: async (recording) => (await launching()).recordFor(recording),
    async start() {
      starting = launching().then(({ spawn }) => startPiped(launch, spawn));
      const child = await starting;
      transport.pid = child.pid;
      const drained = Promise.allSettled([readMessages(child, transport), readErrors(child, transport)]);
      child.exited.then(() => within(exitGraceMs, drained)).then(() => transport.onclose?.());
    },
    async send(message) {
      // A server that has died is reported by `onclose`, with what it printed.
      await (await starting)?.write(serializeMessage(message)).catch(() => {});
    },
    async close() {
      const child = await starting?.catch(() => undefined);
      if (!child) return;
      child.closeInput();
      await within(exitGraceMs, child.exited);
      // A launcher such as npx may exit and leave the server itself running.
      await child.stop();
    },
  };
  return transport;
}
