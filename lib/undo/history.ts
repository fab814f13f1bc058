// Reads journals back, of either version, and knows which of them have been taken back.

import { CadetError } from "../support/errors.ts";
import { isUnder } from "../support/files.ts";
import { damagedFile, readJsonLines } from "../support/json-lines.ts";
import { firstRootOf } from "../workspace/identity.ts";
import type { Workspace } from "../workspace/workspace.ts";
import {
  type ConversationMark,
  type JournalFile,
  type JournalHeader,
  type JournalRecord,
  journalFiles,
  journalVersion,
} from "./store/journal.ts";
import type { Change, Version } from "./version.ts";

/** One action, and so also the moment just before it. */
export interface Checkpoint {
  /** Counts from 1 within the task. */
  id: number;
  at: number;
  label: string;
  /** The id of the model's step. */
  step?: string;
  mark?: ConversationMark;
  changes: Change[];
  /** How many of the journal's changes came before it. */
  position: number;
  ended: boolean;
  /** Its changes were found by comparing the project before and after it, so some may be another writer's. */
  scanned: boolean;
  /** Why its changes are not all recorded. */
  gap?: string;
  /** The folders of installed packages and the build caches that it changed. */
  regenerable: string[];
  /** The files that a world model's rules read, as they were before it. */
  seen: Map<string, Version | undefined>;
}

export interface Journal extends JournalHeader {
  file: JournalFile;
  startedAt: number;
  /** Version 1 only. */
  baseline?: string;
  /** Gives a path that this journal names as it is now, if the project has moved. */
  relocate(path: string): string;
  checkpoints: Checkpoint[];
  /** In the order that they began. Those without an action are someone else's. */
  changes: (Change & { action?: number })[];
}

/** Why a checkpoint's changes are not all known, if they are not. A scan happens only once its action has ended. */
export function gapOf({ gap, ended, scanned }: Checkpoint): string | undefined {
  return gap ?? (scanned && !ended ? "it was cut short, or is still running" : undefined);
}

function applyRecords(journal: Journal, records: JournalRecord[], version: number): void {
  const { relocate } = journal;
  const checkpoints = new Map<number | undefined, Checkpoint>();
  const latest = new Map<string, Change>();
  function add(action: number | undefined, change: Change): void {
    const added = { ...change, action };
    checkpoints.get(action)?.changes.push(added);
    journal.changes.push(added);
    latest.set(change.path, added);
  }
  function addBefore(action: number, path: string, before: Version | undefined, again = false): void {
    const earlier = latest.get(path);
    if (earlier && again) earlier.unsettled = true;
    else {
      if (earlier?.unsettled) Object.assign(earlier, { after: before, unsettled: false });
      add(action, { path, before, after: before, unsettled: true });
    }
  }

  for (const record of records) {
    const checkpoint = "action" in record ? checkpoints.get(record.action) : undefined;
    switch (record.type) {
      case "begin": {
        const { action: id, at, label, step, mark } = record;
        const [position, scanned] = [journal.changes.length, version === 1];
        const blank = { changes: [], ended: false, regenerable: [], seen: new Map() };
        checkpoints.set(id, { id, at, label, step, mark, position, scanned, ...blank });
        break;
      }
      case "before":
        addBefore(record.action, relocate(record.path), record.version, record.again);
        break;
      case "after": {
        const { version: after, unsettled, ignored } = record;
        Object.assign(latest.get(relocate(record.path)) ?? {}, { after, unsettled, ignored });
        break;
      }
      case "changes":
        for (const change of record.changes) {
          if (change.before?.repository) change.before.repository = relocate(change.before.repository);
          add(record.action, { ...change, path: relocate(change.path) });
        }
        break;
      case "scan":
        if (checkpoint) checkpoint.scanned = true;
        break;
      case "regenerable":
        checkpoint?.regenerable.push(relocate(record.path));
        break;
      case "gap":
        if (checkpoint) checkpoint.gap ??= record.reason;
        break;
      case "seen":
        checkpoint?.seen.set(relocate(record.path), record.version);
        break;
      case "baseline":
        journal.baseline = record.hash;
        break;
      case "end":
        if (checkpoint) Object.assign(checkpoint, { ended: true, gap: checkpoint.gap ?? record.uncovered });
        break;
    }
  }
  journal.checkpoints = [...checkpoints.values()];
}

export function readJournal(workspace: Workspace, file: JournalFile): Journal | undefined {
  const [header, ...records] = readJsonLines<JournalRecord>(file.path);
  if (header?.type !== "journal") return undefined;
  if (header.version !== 1 && header.version !== journalVersion) {
    throw new CadetError(`${file.path} was written by another version of cadet. Use that version, or remove the file.`);
  }
  const { type: _type, version, root = firstRootOf(workspace), at = file.sequence, ...fields } = header;
  const relocate = (path: string) =>
    root !== workspace.root && isUnder(root, path) ? workspace.root + path.slice(root.length) : path;
  // Version 1 names one reversed journal, not a list.
  const reverses = [fields.reverses ?? []].flat();
  const journal: Journal = { ...fields, reverses, file, startedAt: at, relocate, checkpoints: [], changes: [] };
  try {
    applyRecords(journal, records, version);
  } catch {
    throw damagedFile(file.path);
  }
  return journal;
}

/** Newest first, each read only when it is asked for. */
export function* journals(workspace: Workspace): Generator<Journal> {
  for (const file of journalFiles(workspace)) {
    const journal = readJournal(workspace, file);
    if (journal) yield journal;
  }
}

export function findJournal(workspace: Workspace, task: string): Journal | undefined {
  const file = journalFiles(workspace).find(({ id }) => id === task);
  return file && readJournal(workspace, file);
}

export function ownChanges(journal: Journal, from = 0): Change[] {
  return journal.changes.slice(from).filter(({ action }) => action !== undefined);
}

/** Whether a restore ran to its end, with no file that it failed to write. */
export const isFinished = ({ checkpoints }: Journal): boolean =>
  checkpoints.length > 0 && checkpoints.every(({ ended, gap }) => ended && !gap);

/** The journals that have not been taken back, newest first. */
export function* journalsInEffect(workspace: Workspace): Generator<Journal> {
  const reversedUpTo = new Map<string, number>();
  for (const journal of journals(workspace)) {
    if ((reversedUpTo.get(journal.id) ?? -1) >= journal.changes.length) continue;
    // After a restore that stopped half way, the same command finishes it.
    for (const id of isFinished(journal) && !journal.partial ? (journal.reverses ?? []) : []) {
      reversedUpTo.getOrInsert(id, journal.changeCount ?? Number.POSITIVE_INFINITY);
    }
    yield journal;
  }
}
