// A project's store holds `tasks/<name>.jsonl`, one journal for each task or restore, and `content/<name>/`, the file
// content that it saved. Both are only appended to, so there is no lock for a killed process to leave behind.

import { join, sep } from "node:path";
import { describeError, errorCode } from "../../support/errors.ts";
import { makePrivateDir, namesInFolder } from "../../support/files.ts";
import { appendJsonLine } from "../../support/json-lines.ts";
import { noteProjectIdentity } from "../../workspace/identity.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { Change, Version } from "../version.ts";

export const journalVersion = 2;

export interface JournalHeader {
  id: string;
  title: string;
  /** `undo` takes back a task, and `redo` an `undo`. A `restore` goes back to a checkpoint, and is undone like a task. */
  kind: "task" | "undo" | "redo" | "restore";
  /** The journals that this one takes back. */
  reverses?: string[];
  /** How many changes the reversed task had by then. A job may add more. */
  changeCount?: number;
  /** It takes back only some paths. */
  partial?: boolean;
  /** What an undo left as it was, though an option would have taken that back too. */
  left?: ("refs" | "conflicts")[];
}

/** Where a conversation stood. */
export interface ConversationMark {
  session: string;
  offset: number;
}

export type JournalRecord =
  /** `root` is where the project was, so that paths can follow it when it moves. */
  | ({ type: "journal"; version: number; root?: string; at?: number } & JournalHeader)
  | { type: "begin"; action: number; at: number; label: string; step?: string; mark?: ConversationMark }
  /** Written before the path changes. `again` says that it is as this journal last saw it. */
  | { type: "before"; action: number; path: string; version?: Version; again?: boolean }
  /** Completes the path's latest `before`. */
  | ({ type: "after"; version?: Version } & Pick<Change, "path" | "unsettled" | "ignored">)
  /** The action's changes are found by comparing the project before and after it, and come as `changes`. */
  | { type: "scan"; action: number }
  /** Without an action, which only version 1 has, the changes are someone else's. */
  | { type: "changes"; action?: number; changes: Change[] }
  /** The action changed something in a folder of installed packages or a build cache, which is not saved. */
  | { type: "regenerable"; action: number; path: string }
  /** Some of the action's changes could not be recorded. */
  | { type: "gap"; action: number; reason: string }
  /** A file as it was before an action, kept because a world model's rule read it. */
  | { type: "seen"; action: number; path: string; version?: Version }
  /** Version 1 only: the object that lists the whole project as it was. */
  | { type: "baseline"; hash: string }
  | { type: "end"; action: number; uncovered?: string };

/** All that a thread needs to write to a journal or to read its content. */
export type StorePlace = Pick<Workspace, "home" | "stateDir">;

export interface JournalFile {
  id: string;
  /** The time that it began, or just after the journal before it if the clock says otherwise. */
  sequence: number;
  name: string;
  path: string;
}

export function storeFolder({ stateDir }: Pick<Workspace, "stateDir">): string {
  return join(stateDir, "checkpoints");
}

/** A system's message would name the file that was being copied, or none. */
export function describeStoreError(error: unknown): string {
  const isFull = ["ENOSPC", "EDQUOT"].includes(errorCode(error) ?? "");
  return isFull ? "the disk that holds cadet's folder is full." : describeError(error);
}

/** Newest first. */
export function* journalFiles(place: Pick<Workspace, "stateDir">): Generator<JournalFile> {
  const folder = join(storeFolder(place), "tasks");
  for (const fileName of namesInFolder(folder).sort().reverse()) {
    const [, name, sequence, id] = /^((\d+)-(.+))\.jsonl$/.exec(fileName) ?? [];
    if (name && id) yield { id, sequence: Number(sequence), name, path: folder + sep + fileName };
  }
}

export function appendRecord({ path }: JournalFile, record: JournalRecord): void {
  appendJsonLine(path, record);
}

export function startJournal(workspace: Workspace, header: JournalHeader): JournalFile {
  const [latest] = journalFiles(workspace);
  const sequence = Math.max(Date.now(), (latest?.sequence ?? 0) + 1);
  const name = `${sequence}-${header.id}`;
  const path = join(makePrivateDir(join(storeFolder(workspace), "tasks")), `${name}.jsonl`);
  const file = { id: header.id, sequence, name, path };
  appendRecord(file, { type: "journal", version: journalVersion, root: workspace.root, at: Date.now(), ...header });
  noteProjectIdentity(workspace);
  return file;
}
