// This folder owns the Agent Client Protocol, through which an editor uses cadet.

import { isAbsolute } from "node:path";
import * as acp from "@agentclientprotocol/sdk";
import type { Context } from "../../lib/runtime/context.ts";
import { recentSessions } from "../../lib/session/history.ts";
import { describeError } from "../../lib/support/errors.ts";
import { untilAborted } from "../../lib/support/time.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { version } from "../../package.json";
import { openStream } from "../output/streams.ts";
import { type EditorSession, openSession, type SessionRequest } from "./session.ts";
import { authenticate, authMethodsFor } from "./sign-in.ts";

const maxListed = 100;

const capabilities: acp.AgentCapabilities = {
  loadSession: true,
  promptCapabilities: { image: true, embeddedContext: true },
  mcpCapabilities: { http: true, sse: true },
  sessionCapabilities: { list: {}, resume: {}, close: {} },
};

/** Gives the editor cadet's own sentence, where it would otherwise see only "Internal error". */
async function explained<T>(work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    throw error instanceof acp.RequestError ? error : new acp.RequestError(-32603, describeError(error));
  }
}

/** Serves the Agent Client Protocol on standard input and output, until the editor hangs up. */
export async function serve({ runtime, workspace, signal }: Context): Promise<void> {
  const sessions = new Map<string, EditorSession>();

  function find(id: string): EditorSession {
    const session = sessions.get(id);
    if (!session) throw new acp.RequestError(-32602, `Session ${id} is not open. Load it, or start a new one.`);
    return session;
  }
  async function close(id: string): Promise<void> {
    const session = sessions.get(id);
    sessions.delete(id);
    await session?.close();
  }
  const open = (request: SessionRequest, client: acp.AgentContext, replay = false) =>
    explained(async () => {
      if (!isAbsolute(request.cwd)) throw new acp.RequestError(-32602, "cwd must be an absolute path.");
      if (request.sessionId) await close(request.sessionId);
      const session = await openSession(runtime, request, client, replay);
      sessions.set(session.id, session);
      const configOptions = await session.options();
      // An editor cannot take updates for a session until it has this reply.
      setTimeout(session.announce);
      return { sessionId: session.id, modes: session.modes(), configOptions };
    });
  function list(cwd: string): acp.ListSessionsResponse {
    const saved = recentSessions(openWorkspace(cwd, workspace.home), maxListed);
    return {
      sessions: saved.map(({ id, title, time }) => ({
        sessionId: id,
        cwd,
        title,
        updatedAt: new Date(time).toISOString(),
      })),
    };
  }

  const stdout = openStream(1, () => connection.close());
  const decoder = new TextDecoder();
  const output = new WritableStream<Uint8Array>({
    write: (bytes) => stdout.write(decoder.decode(bytes, { stream: true })),
  });
  const connection = acp
    .agent({ name: "cadet" })
    .onRequest("initialize", ({ params }) => ({
      protocolVersion: acp.PROTOCOL_VERSION,
      agentInfo: { name: "cadet", version },
      agentCapabilities: capabilities,
      authMethods: authMethodsFor(params.clientCapabilities),
    }))
    .onRequest("authenticate", ({ params }) => explained(() => authenticate(runtime, params.methodId)))
    .onRequest("session/set_config_option", ({ params }) =>
      explained(() => find(params.sessionId).setOption(params.configId, params.value)),
    )
    .onRequest("session/new", ({ params, client }) => open(params, client))
    .onRequest("session/load", ({ params, client }) => open(params, client, true))
    .onRequest("session/resume", ({ params, client }) => open(params, client))
    .onRequest("session/list", ({ params }) => explained(() => list(params.cwd ?? workspace.cwd)))
    .onRequest("session/close", ({ params }) => close(params.sessionId).then(() => ({})))
    .onRequest("session/set_mode", ({ params }) => find(params.sessionId).setMode(params.modeId))
    .onRequest("session/prompt", (request) =>
      explained(() => find(request.params.sessionId).prompt(request.params.prompt, request.signal)),
    )
    .onNotification("session/cancel", ({ params }) => sessions.get(params.sessionId)?.cancel())
    .connect(acp.ndJsonStream(output, Bun.stdin.stream()));

  try {
    await untilAborted(connection.closed, signal);
  } finally {
    await Promise.all([...sessions.keys()].map(close));
  }
}
