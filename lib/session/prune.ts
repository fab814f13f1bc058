// Removes sessions, and the saved input, archives and run records that only they needed.

import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { namesInFolder, readTextIfPresent } from "../support/files.ts";
import { filesUnder } from "../workspace/tree.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { statName } from "../workspace/workspace.ts";
import { claimSession, openSessions } from "./claim.ts";
import { eraseFromHistory, recentSessions } from "./history.ts";
import { sessionFile, sessionsDir } from "./session.ts";

export interface Pruning {
  sessions: string[];
  /** Artifacts and run records, as absolute paths. */
  leftovers: string[];
  /** Sessions that would have gone, but that a cadet has open. */
  inUse: string[];
  bytes: number;
}

/** Which sessions go: those that are named, or those last used before a time, apart from the latest few. */
export type PruneRule = { ids: string[] } | { before: number; keep: number };

const changedAt = (path: string): number => statName(path)?.mtimeMs ?? 0;

function sizeOf(path: string): number {
  const files = statName(path)?.isDirectory() ? [...filesUnder(path)] : [path];
  return files.reduce((sum, file) => sum + (statName(file)?.size ?? 0), 0);
}

const timestampedIds = /\d{8}-\d{6}-[\da-f]{8}/g;

/** The artifacts and records that these sessions mention, by name, and their own ids. */
function namesUsedBy(workspace: Workspace, sessions: string[]): Set<string> {
  const names = new Set(sessions);
  for (const id of sessions) {
    const text = readTextIfPresent(sessionFile(workspace, id)) ?? "";
    for (const [, name = ""] of text.matchAll(/(?:artifacts[\\/]+|"record":")([\w-]+(?:\.\w+)*)/g)) names.add(name);
  }
  return names;
}

/** A file belongs to a session that mentions it, or whose id is in its name. */
const isUsed = (path: string, names: Set<string>): boolean =>
  [basename(path), ...(basename(path).match(timestampedIds) ?? [])].some((name) => names.has(name));

/** Works out what a rule removes from a project, and changes nothing. `records` are the folders of its run records. */
export function planPruning(workspace: Workspace, rule: PruneRule, records: string[]): Pruning {
  const all = recentSessions(workspace, Number.POSITIVE_INFINITY);
  const isChosen = (id: string, index: number) =>
    "ids" in rule ? rule.ids.includes(id) : index >= rule.keep && changedAt(sessionFile(workspace, id)) < rule.before;
  const chosen = all.map(({ id }) => id).filter(isChosen);
  const open = openSessions(sessionsDir(workspace));
  const sessions = chosen.filter((id) => !open.has(id));
  const going = new Set(sessions);
  const kept = all.filter(({ id }) => !going.has(id));

  // No session mentions what workers save, so such a file goes only if it is older than every session that stays.
  const oldestKept = kept.reduce((time, { id }) => Math.min(time, startOf(id)), Number.POSITIVE_INFINITY);
  const unownedBefore = "ids" in rule ? 0 : Math.min(rule.before, oldestKept);
  const files = [
    ...namesInFolder(workspace.artifactsDir).map((name) => join(workspace.artifactsDir, name)),
    ...records,
  ];
  const released = namesUsedBy(workspace, files.length > 0 ? sessions : []);
  const candidates = files.filter((path) => isUsed(path, released) || changedAt(path) < unownedBefore);
  // A fork still refers to what its source saved.
  const needed = namesUsedBy(workspace, candidates.length > 0 ? kept.map(({ id }) => id) : []);
  const leftovers = candidates.filter((path) => !isUsed(path, needed));

  const paths = [...sessions.map((id) => sessionFile(workspace, id)), ...leftovers];
  const bytes = paths.reduce((sum, path) => sum + sizeOf(path), 0);
  return { sessions, leftovers, inUse: chosen.filter((id) => open.has(id)), bytes };
}

/** When a session began, from its id. */
function startOf(id: string): number {
  return Date.parse(id.replace(/^(\d{4})(\d\d)(\d\d)-(\d\d)(\d\d)(\d\d).*/, "$1-$2-$3T$4:$5:$6Z")) || 0;
}

export function prune(workspace: Workspace, { sessions, leftovers }: Pruning): void {
  for (const id of sessions) {
    // The claim fails, and so ends the pruning, if the session was resumed while the user was being asked.
    const release = claimSession(sessionsDir(workspace), id);
    rmSync(sessionFile(workspace, id), { force: true });
    rmSync(join(workspace.home, "logs", "sessions", `${id}.log`), { force: true });
    release();
  }
  eraseFromHistory(workspace, new Set(sessions));
  for (const path of leftovers) rmSync(path, { recursive: true, force: true });
}
