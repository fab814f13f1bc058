// How an editor's user gives cadet a provider, and the error that sends them there.

import * as acp from "@agentclientprotocol/sdk";
import { personContext } from "../../lib/dispatch/submit.ts";
import { connectionTo } from "../../lib/providers/connectors/connection.ts";
import { authState } from "../../lib/providers/connectors/status.ts";
import { findCandidates } from "../../lib/providers/discovery.ts";
import type { Context, Front, Runtime } from "../../lib/runtime/context.ts";
import { closeRuntime } from "../../lib/runtime/runtime.ts";
import { activeSelection, setupOf } from "../providers/setup.ts";

const inTerminal: acp.AuthMethod = {
  type: "terminal",
  id: "setup",
  name: "Set up a provider",
  description: "Choose a provider and a model, then enter a key or sign in",
  args: ["--login"],
};

const alreadySaved: acp.AuthMethod = {
  id: "saved",
  name: "Use the saved provider",
  description: "First run `cadet auth` in a terminal",
};

/** The protocol allows a terminal method only for an editor that says it can run one. */
export function authMethodsFor(capabilities?: acp.ClientCapabilities): acp.AuthMethod[] {
  return capabilities?.auth?.terminal ? [inTerminal, alreadySaved] : [alreadySaved];
}

/** For work on an editor's behalf that is no task, and so is neither shown nor saved. */
export const backgroundContext = (runtime: Runtime): Context =>
  personContext(runtime, "", { signal: new AbortController().signal });

/** Why no model could answer, as far as that can be told without asking one. */
async function missingSetup(context: Context): Promise<string | undefined> {
  const setup = setupOf(context);
  const active = await activeSelection(context);
  // With several providers to choose from, the first prompt asks which.
  if (typeof active === "string") return (await findCandidates(setup, context.signal)).length > 1 ? undefined : active;
  const { connector } = active;
  // A cloud machine's own identity leaves no trace to check.
  if (connector.auth === "aws" || connector.auth === "google") return undefined;
  const { ready, text } = await authState(connectionTo(connector, setup));
  return ready ? undefined : `${connector.name}: ${text}. Run \`cadet login ${connector.id}\`.`;
}

/** Throws the protocol's "authentication required", on which an editor offers the methods above. */
export async function requireProvider(runtime: Runtime): Promise<void> {
  const problem = await missingSetup(backgroundContext(runtime));
  if (problem) throw acp.RequestError.authRequired(undefined, problem);
}

/** A runtime of its own reads the settings afresh, and so sees a setup that was made since the editor connected. */
export async function authenticate(launcher: Runtime, methodId: string): Promise<acp.AuthenticateResponse> {
  if (methodId !== alreadySaved.id)
    throw new acp.RequestError(-32602, `There is no method "${methodId}". Use "saved".`);
  const front: Front = { kind: "host", emit() {}, asker: () => undefined };
  const runtime = await launcher.openAnother({ front, cwd: launcher.workspace.cwd });
  await requireProvider(runtime).finally(() => closeRuntime(runtime));
  return {};
}
