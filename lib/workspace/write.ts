/*
 * Writes one planned change in two steps. Staging takes the disk space that a new content needs and keeps the old
 * content whole, so a full disk is met before any file is lost. Committing then makes the change.
 */

import {
  accessSync,
  chmodSync,
  closeSync,
  constants,
  mkdirSync,
  openSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  truncateSync,
  writeFileSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { errorCode } from "../support/errors.ts";
import { uniqueId } from "../support/files.ts";
import { listFolder, walkTree } from "./tree.ts";
import { statName } from "./workspace.ts";

/** One file's change, worked out in full before anything is written. Absent content means no file. */
export interface PlannedChange {
  path: string;
  before?: Uint8Array;
  after?: Uint8Array;
  /** Permission bits to set. An existing file otherwise keeps its own. */
  mode?: number;
  /** The content on that side is the target of a symbolic link. */
  wasLink?: boolean;
  isLink?: boolean;
}

export interface StagedWrite {
  /** It may fail when the disk is full. */
  stage?(): void;
  commit(): void;
  /** Leaves the file as it was, after staging or after a step that failed. */
  discard?(): void;
}

function writeAt(path: string, bytes: Uint8Array, position: number): void {
  const descriptor = openSync(path, "r+");
  try {
    for (let done = 0; done < bytes.length; ) {
      done += writeSync(descriptor, bytes, done, bytes.length - done, position + done);
    }
  } finally {
    closeSync(descriptor);
  }
}

/** For a file that a rename would cut off from its other names, or give another owner. It grows first. */
function overwriting(path: string, before: Uint8Array, after: Uint8Array, newMode?: number): StagedWrite {
  let isOverwritten = false;
  return {
    stage: () => writeAt(path, after.subarray(before.length), before.length),
    commit() {
      isOverwritten = true;
      writeAt(path, after.subarray(0, before.length), 0);
      truncateSync(path, after.length);
      if (newMode !== undefined) chmodSync(path, newMode);
    },
    discard() {
      if (statName(path)?.size !== before.length) truncateSync(path, before.length);
      if (isOverwritten) writeAt(path, before, 0);
    },
  };
}

function replacing(path: string, after: Uint8Array, mode: number): StagedWrite {
  const temporary = join(dirname(path), `.cadet-${uniqueId()}.tmp`);
  return {
    stage() {
      accessSync(path, constants.W_OK);
      writeFileSync(temporary, after, { mode: 0o600, flag: "wx" });
      chmodSync(temporary, mode);
    },
    commit: () => renameSync(temporary, path),
    discard: () => rmSync(temporary, { force: true }),
  };
}

/** Removes a folder that holds only folders. It fails if there is a file. */
function removeEmptyTree(folder: string): void {
  const below = [...walkTree(folder, listFolder)].flatMap(({ folders }) => folders);
  for (const each of [folder, ...below].reverse()) rmdirSync(each);
}

function create(path: string, content: Uint8Array, isLink?: boolean, mode?: number): void {
  try {
    if (isLink) symlinkSync(Buffer.from(content), path);
    else writeFileSync(path, content, { mode, flag: "wx" });
  } catch (error) {
    // A file that was there is another program's. Any other is the part that fitted on the disk.
    if (errorCode(error) !== "EEXIST" && statName(path)) rmSync(path);
    throw error;
  }
}

/** A new file or link, which may take the place of a link, of a file that becomes one, or of an emptied folder. */
function creating({ path, before, wasLink, mode, isLink }: PlannedChange, after: Uint8Array): StagedWrite {
  const oldMode = statName(path)?.mode;
  let madeFolder: string | undefined;
  return {
    commit() {
      if (statName(path)?.isDirectory()) removeEmptyTree(path);
      else if (before) rmSync(path);
      madeFolder = mkdirSync(dirname(path), { recursive: true });
      create(path, after, isLink, mode);
    },
    discard() {
      if (before && !statName(path)) create(path, before, wasLink, oldMode);
      if (madeFolder) removeEmptyTree(madeFolder);
    },
  };
}

function belongsToOthers({ uid, gid }: Stats): boolean {
  return uid !== (process.getuid?.() ?? uid) || gid !== (process.getgid?.() ?? gid);
}

/** How to write a change. Nothing is written yet. */
export function writeFor(change: PlannedChange): StagedWrite {
  const { path, before, after, mode, isLink } = change;
  if (!after) return { commit: () => rmSync(path, { force: true }) };
  const existing = statName(path);
  if (isLink || !before || !existing?.isFile()) return creating(change, after);
  const oldMode = existing.mode & 0o7777;
  return existing.nlink > 1 || belongsToOthers(existing)
    ? overwriting(path, before, after, mode === oldMode ? undefined : mode)
    : replacing(path, after, mode ?? oldMode);
}
