import { closeSync, existsSync, openSync, readFileSync, writeSync } from "node:fs";
import type { Status } from "../support/errors.ts";
import { makePrivateDir } from "../support/files.ts";
import { parseObject } from "../support/json.ts";
import { appendJsonLine, parseJsonLines, readJsonLines, readTail } from "../support/json-lines.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { mainCheckout } from "../workspace/workspace.ts";
import { historyFile, sessionFile } from "./session.ts";

/** A task in a project's history file, from which sessions are listed without opening their logs. */
export interface SavedTask {
  id: string;
  session: string;
  title: string;
  time: number;
  /** Byte offsets in the session's log. A task with no end is running, or was killed. */
  start: number;
  end?: number;
  status?: Status;
  /** The worktree that it ran in, if any. */
  worktree?: string;
}

export interface SavedSession {
  id: string;
  /** Its latest task. */
  title: string;
  time: number;
  status?: Status;
}

/** A session that was opened without a task has an entry with no `id`, so that it becomes the latest. */
type HistoryEntry = Omit<SavedTask, "id"> & {
  id?: string;
  /** Names the session from here on. */
  name?: string;
};

/** A later entry for a task supersedes the earlier. */
export function addToHistory(workspace: Workspace, entry: HistoryEntry): void {
  makePrivateDir(mainCheckout(workspace).stateDir);
  appendJsonLine(historyFile(workspace), { version: 1, ...entry, worktree: workspace.worktree?.name });
}

/** The newest entry for each of the latest keys, newest first. A session whose log was deleted has none. */
function latestBy(
  workspace: Workspace,
  key: "id" | "session",
  limit: number,
  wanted: (entry: HistoryEntry) => boolean,
): HistoryEntry[] {
  const file = historyFile(workspace);
  if (!existsSync(file)) return [];
  const latest = new Map<string, HistoryEntry>();
  function collect(bytes: Buffer): number {
    // Each entry begins with a newline, so what precedes the first is only the end of an entry.
    const text = bytes.toString("utf8", Math.max(0, bytes.indexOf("\n")));
    for (const entry of parseJsonLines<HistoryEntry>(text, file).reverse()) {
      const name = entry[key];
      if (name && !latest.has(name) && wanted(entry) && existsSync(sessionFile(workspace, entry.session)))
        latest.set(name, entry);
      if (latest.size >= limit) return 0;
    }
    return -1;
  }
  readTail(file, collect);
  return [...latest.values()];
}

/** The latest session of this very checkout or worktree, since another's describes files that are not here. */
export function latestSessionIn(workspace: Workspace): string | undefined {
  return latestBy(workspace, "session", 1, ({ worktree }) => worktree === workspace.worktree?.name)[0]?.session;
}

export function recentTasks(workspace: Workspace, limit: number, wanted = (_task: SavedTask) => true): SavedTask[] {
  return latestBy(workspace, "id", limit, (entry) => wanted(entry as SavedTask)) as SavedTask[];
}

export function recentSessions(workspace: Workspace, limit: number): SavedSession[] {
  return latestBy(workspace, "session", limit, () => true).map(({ session, title, time, status }) => ({
    id: session,
    title,
    time,
    status,
  }));
}

/** Overwrites these sessions' lines with spaces. Replacing the file could lose a line that another cadet is adding. */
export function eraseFromHistory(workspace: Workspace, sessions: Set<string>): void {
  if (sessions.size === 0) return;
  const handle = openSync(historyFile(workspace), "r+");
  try {
    let offset = 0;
    // In Latin-1 a character is a byte, so lengths are offsets.
    for (const line of readFileSync(handle, "latin1").split("\n")) {
      if (sessions.has(parseObject(line)?.session as string)) writeSync(handle, " ".repeat(line.length), offset);
      offset += line.length + 1;
    }
  } finally {
    closeSync(handle);
  }
}

export interface NamedSession extends SavedSession {
  /** What the user called it, else its first request. Empty while it has neither. */
  name: string;
  /** The title of each of its requests, oldest first. */
  requests: string[];
}

/** The project's sessions, the latest first. It reads the whole history, since a name comes from a session's start. */
export function namedSessions(workspace: Workspace, limit = Number.POSITIVE_INFINITY): NamedSession[] {
  const sessions = new Map<string, NamedSession>();
  const tasks = new Set<string>();
  for (const { id, session, title, time, status, name } of readJsonLines<HistoryEntry>(historyFile(workspace))) {
    const { name: earlierName, requests = [] } = sessions.get(session) ?? {};
    if (id && !tasks.has(id)) requests.push(title);
    if (id) tasks.add(id);
    // Deleting first moves it to the end of the order.
    sessions.delete(session);
    sessions.set(session, { id: session, title, time, status, name: name ?? (earlierName || title), requests });
  }
  return [...sessions.values()]
    .reverse()
    .values()
    .filter(({ id }) => existsSync(sessionFile(workspace, id)))
    .take(limit)
    .toArray();
}
