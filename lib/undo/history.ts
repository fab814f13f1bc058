import { CadetError } from "../support/errors.ts";
import type { Workspace } from "../workspace/workspace.ts";
import {
  type JournalFile,
  type JournalHeader,
  type JournalRecord,
  journalFiles,
  journalVersion,
  type Mark,
  readRecords,
} from "./store.ts";
import { type Change, isFolder, sameVersion } from "./version.ts";

/** One action, and so also the moment just before it. */
export interface Checkpoint {
  /** Counts from 1 within the task. */
  id: number;
  at: number;
  label: string;
  /** The id of the model's step. */
  step?: string;
  mark?: Mark;
  changes: Change[];
  /** Why its changes are not all recorded. */
  uncovered?: string;
  /** How many of the journal's changes came before it. */
  position: number;
}

export interface Journal extends JournalHeader {
  startedAt: number;
  baseline?: string;
  checkpoints: Checkpoint[];
  /** In the order that they happened. Those without an action are someone else's. */
  changes: (Change & { action?: number })[];
}

function apply(journal: Journal, record: JournalRecord): void {
  if (record.type === "baseline") {
    journal.baseline = record.hash;
  } else if (record.type === "begin") {
    const { action: id, at, label, step, mark } = record;
    const uncovered = "it was cut short, or is still running";
    journal.checkpoints.push({ id, at, label, step, mark, uncovered, changes: [], position: journal.changes.length });
  } else if (record.type !== "journal") {
    const checkpoint = journal.checkpoints.findLast(({ id }) => id === record.action);
    if (record.type === "end" && checkpoint) checkpoint.uncovered = record.uncovered;
    for (const change of record.type === "changes" ? record.changes : []) {
      checkpoint?.changes.push(change);
      journal.changes.push({ ...change, action: record.action });
    }
  }
}

export function readJournal(file: JournalFile): Journal | undefined {
  const [header, ...records] = readRecords(file);
  if (header?.type !== "journal") return undefined;
  if (header.version !== journalVersion) {
    throw new CadetError(`${file.path} was written by another version of cadet. Use that version, or remove the file.`);
  }
  const { id, title, kind, reverses } = header;
  const journal: Journal = { id, title, kind, reverses, startedAt: file.startedAt, checkpoints: [], changes: [] };
  for (const record of records) apply(journal, record);
  return journal;
}

/** Newest first, each read only when it is asked for. */
export function* journals(workspace: Workspace): Generator<Journal> {
  for (const file of journalFiles(workspace)) {
    const journal = readJournal(file);
    if (journal) yield journal;
  }
}

export function findJournal(workspace: Workspace, task: string): Journal | undefined {
  const file = journalFiles(workspace).find(({ id }) => id === task);
  return file && readJournal(file);
}

export function ownChanges(journal: Journal, from = 0): Change[] {
  return journal.changes.slice(from).filter(({ action }) => action !== undefined);
}

export interface NetChange extends Change {
  /** Someone else changed the path between two of the changes. */
  interleaved: boolean;
}

/** One change for each path, from its first version to its last. Paths that end as they began are left out. */
export function netChanges(changes: Change[]): NetChange[] {
  const net = new Map<string, NetChange>();
  for (const { path, before, after } of changes) {
    const earlier = net.get(path);
    const interleaved = earlier !== undefined && (earlier.interleaved || !sameVersion(earlier.after, before));
    net.set(path, { path, before: earlier ? earlier.before : before, after, interleaved });
  }
  return [...net.values()].filter(({ before, after }) => !sameVersion(before, after));
}

/** Whether a file or link is involved. Folders are restored too, but nobody counts them as changed files. */
export function concernsFile({ before, after }: Change): boolean {
  return [before, after].some((version) => version && !isFolder(version));
}

export function changedFiles(changes: Change[]): string[] {
  return netChanges(changes).flatMap((change) => (concernsFile(change) ? change.path : []));
}

function isComplete({ checkpoints }: Journal): boolean {
  return checkpoints.every(({ uncovered }) => !uncovered);
}

/** The journals that changed something, or may have, and have not been taken back. Newest first. */
export function* standing(workspace: Workspace): Generator<Journal> {
  const reversed = new Set<string>();
  for (const journal of journals(workspace)) {
    if (reversed.has(journal.id)) continue;
    // After a restore that stopped half way, the same command finishes it.
    if (journal.reverses && isComplete(journal)) reversed.add(journal.reverses);
    if (!isComplete(journal) || netChanges(ownChanges(journal)).length > 0) yield journal;
  }
}
