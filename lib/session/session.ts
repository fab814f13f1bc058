// This folder owns saved conversations: each session's append-only log, the project's history, and the log files.

import { closeSync, existsSync, ftruncateSync, openSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { CadetError, describeError } from "../support/errors.ts";
import { namesInFolder, readTextIfPresent, timestampedId } from "../support/files.ts";
import { mapStrings } from "../support/json.ts";
import type { Redact } from "../support/placeholder.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { mainCheckout } from "../workspace/workspace.ts";
import { claimSession } from "./claim.ts";
import { type Conversation, resultsForUnanswered } from "./conversation.ts";
import {
  readHeader,
  readSession,
  type SessionContent,
  type SessionRecord,
  type SessionState,
  sessionVersion,
} from "./log.ts";

/** A conversation that is written to its log as it happens, by this process alone. */
export interface Session extends Conversation {
  readonly state: Readonly<SessionState>;
  /** The length of the log, in bytes. A branch can later start from it. */
  readonly offset: number;
  update(state: SessionState): void;
  record(record: SessionRecord): void;
  close(): void;
}

/** A moment of a saved conversation. Without an offset, its end. */
export interface Mark {
  session: string;
  offset?: number;
}

export const sessionsDir = ({ home }: Workspace): string => join(home, "sessions");

export const sessionFile = (workspace: Workspace, id: string): string => join(sessionsDir(workspace), `${id}.jsonl`);

export const historyFile = (workspace: Workspace): string => join(mainCheckout(workspace).stateDir, "history.jsonl");

/** The id of the one saved session that an id, or its start or end, names. */
export function findSession(workspace: Workspace, written: string): string {
  if (/^[\w-]+$/.test(written) && existsSync(sessionFile(workspace, written))) return written;
  const files = namesInFolder(sessionsDir(workspace));
  const ids = files.filter((name) => name.endsWith(".jsonl")).map((name) => name.slice(0, -".jsonl".length));
  const [id, ...others] = ids.filter((id) => written !== "" && (id.startsWith(written) || id.endsWith(written)));
  if (id && others.length === 0) return id;
  const problem = id ? `"${written}" fits ${others.length + 1} sessions` : `There is no session "${written}"`;
  throw new CadetError(`${problem}. \`cadet session list\` shows their ids.`);
}

function open(workspace: Workspace, id: string, redact: Redact, load: () => Omit<SessionContent, "header">): Session {
  const release = claimSession(sessionsDir(workspace), id);
  let content: ReturnType<typeof load>;
  try {
    content = load();
  } catch (error) {
    release();
    throw error;
  }
  const handle = openSync(sessionFile(workspace, id), "a", 0o600);
  if (content.length > 0) ftruncateSync(handle, content.length);

  function record(entry: SessionRecord): void {
    const line = Buffer.from(`${JSON.stringify(entry)}\n`);
    try {
      writeFileSync(handle, line);
    } catch (error) {
      // A full disk leaves part of the line, and the next record would make that damage permanent.
      ftruncateSync(handle, content.length);
      throw new CadetError(`${sessionFile(workspace, id)} could not be written: ${describeError(error)}`);
    }
    content.length += line.length;
  }
  return {
    id,
    record,
    get messages() {
      return content.messages;
    },
    get state() {
      return content.state;
    },
    get offset() {
      return content.length;
    },
    append(message) {
      record({ type: "message", message });
      content.messages.push(message);
    },
    saveChanges: (changes) => record({ type: "changes", changes: mapStrings(changes, redact) }),
    replace(messages) {
      record({
        type: "context",
        reason: content.messages.length > 0 ? "compaction" : "fork",
        messages,
        state: content.state,
      });
      content.messages = messages;
    },
    update(changes) {
      const state = mapStrings(changes, redact);
      record({ type: "state", state });
      content.state = { ...content.state, ...state };
    },
    close() {
      closeSync(handle);
      release();
    },
  };
}

export function createSession(workspace: Workspace, redact: Redact, source?: Mark): Session {
  const session = open(workspace, timestampedId(), redact, () => ({ messages: [], state: {}, length: 0 }));
  session.record({
    type: "session",
    version: sessionVersion,
    id: session.id,
    project: mainCheckout(workspace).root,
    time: Date.now(),
    forkedFrom: source?.session,
    forkedAt: source?.offset,
  });
  return session;
}

function readInProject(workspace: Workspace, { session, offset }: Mark): SessionContent {
  const content = readSession(sessionFile(workspace, session), offset);
  // The project's folder may have been renamed since, and its history has followed it.
  const isListed = () => readTextIfPresent(historyFile(workspace))?.includes(`"session":"${session}"`);
  if (content.header.project === mainCheckout(workspace).root || isListed()) return content;
  throw new CadetError(`Session ${session} belongs to the project ${content.header.project}. Run cadet there.`);
}

/** Goes on with a saved session in place. */
export function reopenSession(workspace: Workspace, redact: Redact, id: string): Session {
  const session = open(workspace, id, redact, () => readInProject(workspace, { session: id }));
  for (const result of resultsForUnanswered(session.messages)) session.append(result);
  return session;
}

/** A new session that begins as another stood at a mark. The source is only read. */
export function branchSession(workspace: Workspace, redact: Redact, mark: Mark): Session {
  const { messages, state, length } = readInProject(workspace, mark);
  const session = createSession(workspace, redact, { session: mark.session, offset: length });
  session.update(state);
  session.replace([...messages, ...resultsForUnanswered(messages)]);
  return session;
}

/** A session and those that it was branched from, each with the time until which its tasks belong to this one. */
export function lineageOf(workspace: Workspace, id: string): Map<string, number> {
  const lineage = new Map<string, number>();
  let [session, until]: [string | undefined, number] = [id, Number.POSITIVE_INFINITY];
  while (session && !lineage.has(session) && existsSync(sessionFile(workspace, session))) {
    lineage.set(session, until);
    ({ forkedFrom: session, time: until } = readHeader(sessionFile(workspace, session)));
  }
  return lineage;
}
