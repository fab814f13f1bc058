import { existsSync } from "node:fs";
import { join } from "node:path";
import { noUsage } from "../events.ts";
import { latestRequest, withoutOutline } from "../session/conversation.ts";
import { addToHistory, latestSessionIn, namedSessions } from "../session/history.ts";
import { readSession, type SessionState } from "../session/log.ts";
import {
  branchSession,
  createSession,
  findSession,
  type Mark,
  reopenSession,
  type Session,
  sessionFile,
} from "../session/session.ts";
import { CadetError } from "../support/errors.ts";
import { readVersioned, writeVersioned } from "../support/json.ts";
import { headline } from "../support/text.ts";
import { mainCheckout } from "../workspace/workspace.ts";
import type { Context, Runtime } from "./context.ts";
import { switchMode } from "./mode.ts";

const turnsShown = 20;

/** The session that tasks are written to, begun on first use. */
export function currentSession(runtime: Runtime): Session {
  runtime.session ??= createSession(runtime.workspace, runtime.secrets.redact);
  return runtime.session;
}

/** Puts another session, or none, in the place of the current one. */
export function switchSession(runtime: Runtime, session: Session | undefined): void {
  runtime.session?.close();
  runtime.session = session;
  runtime.usage = session?.state.usage ?? noUsage();
  runtime.mainActor.seen.clear();
  // A conversation that was planning must not start changing files because it was resumed.
  if (session?.state.mode === "plan") switchMode(runtime, "plan");
  const turns = (session?.messages ?? []).flatMap((message) => {
    const said =
      message.role === "user" ? message.kind === "task" : message.role === "assistant" && message.calls.length === 0;
    return said && message.role !== "tool" ? { role: message.role, text: withoutOutline(message.text) } : [];
  });
  runtime.front.emit({ type: "session", session: session?.id, turns: turns.slice(-turnsShown) });
}

/** Makes the current session this project's latest, which is the one that `--continue` takes. */
export function markLatest(runtime: Runtime, name?: string): void {
  const { id, messages, offset } = currentSession(runtime);
  addToHistory(runtime.workspace, {
    session: id,
    title: headline(latestRequest(messages)?.text ?? ""),
    name,
    time: Date.now(),
    start: offset,
  });
}

function latestSessionId({ workspace }: Runtime): string | undefined {
  // A new worktree has no session yet, and goes on from the main checkout's.
  return latestSessionIn(workspace) ?? (workspace.worktree && latestSessionIn(workspace.worktree.main));
}

/** Goes on in place with a saved session: the one named, else this project's latest. */
export function resumeSession(runtime: Runtime, written?: string): Session {
  const id = written === undefined ? latestSessionId(runtime) : findSession(runtime.workspace, written);
  if (!id) throw new CadetError("This project has no session to continue. Start one by giving cadet a task.");
  if (id !== runtime.session?.id) switchSession(runtime, reopenSession(runtime.workspace, runtime.secrets.redact, id));
  return currentSession(runtime);
}

/** Goes on in a new session that begins as another stood at a mark. */
export function branchFrom(runtime: Runtime, mark: Mark): Session {
  const branch = branchSession(runtime.workspace, runtime.secrets.redact, mark);
  switchSession(runtime, branch);
  const source = branch.messages.length > 0 && namedSessions(runtime.workspace).find(({ id }) => id === mark.session);
  markLatest(runtime, source ? source.name : undefined);
  return currentSession(runtime);
}

/** Whether the process will exit after this one command. */
const isOneShot = ({ front, scripted }: Runtime): boolean => front.kind === "cli" && !scripted;

/** Refuses a person's command whose effect would end with the process. `instead` says what to type. */
export function requireLastingEffect({ runtime, caller }: Context, instead: string): void {
  if (caller === "person" && isOneShot(runtime))
    throw new CadetError(`That would last only until this command exits. ${instead}`);
}

/** A one-shot command has no session of its own, so what it says of "the session" means the project's latest. */
export function impliedSessionId(runtime: Runtime): string | undefined {
  return runtime.session?.id ?? (isOneShot(runtime) ? latestSessionId(runtime) : undefined);
}

/** A session's state, read without taking the session from a process that has it open. */
export function sessionStateOf({ session, workspace }: Runtime, id: string | undefined): SessionState {
  if (id === undefined) return {};
  return id === session?.id ? session.state : readSession(sessionFile(workspace, id)).state;
}

export const impliedState = (runtime: Runtime): SessionState => sessionStateOf(runtime, impliedSessionId(runtime));

const latestPlanFile = ({ workspace }: Runtime): string => join(mainCheckout(workspace).stateDir, "latest-plan.json");

/** Saves a plan in the current session, or with `null` marks it as carried out. It is now the project's latest. */
export function setProposal(runtime: Runtime, proposal: SessionState["proposal"]): void {
  const session = currentSession(runtime);
  session.update({ proposal });
  writeVersioned(latestPlanFile(runtime), { session: session.id });
}

/** The session whose plan `act` means. Other one-shot commands may have begun sessions since the plan was made. */
export function sessionWithPlan(runtime: Runtime): string | undefined {
  const implied = impliedSessionId(runtime);
  // A session that is not the latest was asked for by its id.
  if (!isOneShot(runtime) || implied !== latestSessionId(runtime) || sessionStateOf(runtime, implied).proposal)
    return implied;
  const id = readVersioned<{ session: string }>(latestPlanFile(runtime))?.session;
  return id && existsSync(sessionFile(runtime.workspace, id)) ? id : implied;
}

/** The implied session, opened for writing. A new one when there is none. */
export function impliedSession(runtime: Runtime): Session {
  const id = impliedSessionId(runtime);
  if (id) return resumeSession(runtime, id);
  markLatest(runtime);
  return currentSession(runtime);
}
