import type { Runtime } from "../../runtime/context.ts";
import { describeError } from "../../support/errors.ts";
import { plural } from "../../support/text.ts";
import { untilAborted } from "../../support/time.ts";
import { listTools } from "./connection.ts";
import type { Server } from "./definition.ts";

/** Connects to a server, which also brings its stored tool list up to date, and says how that went. */
export async function checkServer(
  runtime: Runtime,
  server: Server,
  signal: AbortSignal,
): Promise<{ status: string; tools?: number }> {
  if (!server.enabled) return { status: server.forbiddenBy ? `Turned off by ${server.forbiddenBy}.` : "Disabled." };
  try {
    const tools = (await untilAborted(listTools(runtime, server), signal)).tools?.length ?? 0;
    return { status: `Connected: ${plural(tools, "tool")}.`, tools };
  } catch (error) {
    signal.throwIfAborted();
    return { status: describeError(error) };
  }
}
