import { appendFileSync, existsSync, readdirSync, utimesSync } from "node:fs";
import { join } from "node:path";
import { makePrivateDir, readBytesIfPresent, writeAtomic } from "../support/files.ts";
import { blobHash } from "../workspace/git/blob.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { seal, unseal } from "./seal.ts";
import type { Baseline, Change } from "./version.ts";

/*
 * A project's store is `objects/<hash>`, each one content sealed, and `tasks/<time>-<id>.jsonl`, each one task's
 * journal. An object appears by rename and a journal has one writer, so there is no lock for a killed process to leave.
 */

export const journalVersion = 1;

export interface JournalHeader {
  id: string;
  title: string;
  /** `redo` takes back an `undo`, and `undo` takes back a task. */
  kind: "task" | "undo" | "redo";
  /** The journal that this one took back. */
  reverses?: string;
}

/** Where a conversation stood. */
export interface Mark {
  session: string;
  offset: number;
}

export type JournalRecord =
  | ({ type: "journal"; version: number } & JournalHeader)
  /** The object that lists the whole project as it was, for a task that is observed. */
  | { type: "baseline"; hash: string }
  | { type: "begin"; action: number; at: number; label: string; step?: string; mark?: Mark }
  /** Without an action, the changes are someone else's. */
  | { type: "changes"; action?: number; changes: Change[] }
  /** `uncovered` says why the action's changes could not be recorded. */
  | { type: "end"; action: number; uncovered?: string };

export function storeFolder({ stateDir }: Pick<Workspace, "stateDir">): string {
  return join(stateDir, "checkpoints");
}

export function objectPath(workspace: Workspace, hash: string): string {
  return join(storeFolder(workspace), "objects", hash);
}

export function namesIn(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

export function putObject(workspace: Workspace, bytes: Uint8Array, hash = blobHash(bytes)): string {
  const path = objectPath(workspace, hash);
  // A sweep spares what is fresh, since the record that will name it may not be written yet.
  if (getObject(workspace, hash)) utimesSync(path, new Date(), new Date());
  else writeAtomic(path, seal(workspace, bytes));
  return hash;
}

/** An object's content, unless it is gone or damaged. */
export function getObject(workspace: Workspace, hash: string): Buffer | undefined {
  try {
    const sealed = readBytesIfPresent(objectPath(workspace, hash));
    const bytes = sealed && unseal(workspace, sealed);
    return bytes && blobHash(bytes) === hash ? bytes : undefined;
  } catch {
    return undefined;
  }
}

export function getBaseline(workspace: Workspace, hash: string): Baseline | undefined {
  const bytes = getObject(workspace, hash);
  return bytes && JSON.parse(bytes.toString());
}

export interface JournalFile {
  id: string;
  startedAt: number;
  path: string;
}

/** Newest first. */
export function journalFiles(workspace: Workspace): JournalFile[] {
  const folder = join(storeFolder(workspace), "tasks");
  return namesIn(folder)
    .sort()
    .reverse()
    .flatMap((name) => {
      const [, time, id] = /^(\d+)-(.+)\.jsonl$/.exec(name) ?? [];
      return id ? { id, startedAt: Number(time), path: join(folder, name) } : [];
    });
}

export interface JournalWriter {
  id: string;
  append(record: JournalRecord): void;
}

let lastStart = 0;

export function startJournal(workspace: Workspace, header: JournalHeader): JournalWriter {
  lastStart = Math.max(Date.now(), lastStart + 1);
  const path = join(makePrivateDir(join(storeFolder(workspace), "tasks")), `${lastStart}-${header.id}.jsonl`);
  // The leading newline keeps a record whole after one that a full disk cut short.
  const append = (record: JournalRecord) => appendFileSync(path, `\n${JSON.stringify(record)}`, { mode: 0o600 });
  append({ type: "journal", version: journalVersion, ...header });
  return { id: header.id, append };
}

/** A journal's whole records. One that a kill cut short is left out. */
export function readRecords({ path }: JournalFile): JournalRecord[] {
  return (readBytesIfPresent(path)?.toString() ?? "").split("\n").flatMap((line) => {
    try {
      return line ? (JSON.parse(line) as JournalRecord) : [];
    } catch {
      return [];
    }
  });
}
