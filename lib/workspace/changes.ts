import {
  accessSync,
  chmodSync,
  constants,
  mkdirSync,
  rmdirSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import type { FileChange } from "../events.ts";
import { CadetError } from "../support/errors.ts";
import { isWithin, readBytesIfPresent, writeAtomic } from "../support/files.ts";
import { keepEnds, plural } from "../support/text.ts";
import { displayPath, type Workspace } from "./workspace.ts";

/** One file's change, worked out in full before anything is written. Absent content means no file. */
export interface PlannedChange {
  path: string;
  before?: Uint8Array;
  after?: Uint8Array;
  /** Permission bits to set. An existing file otherwise keeps its own. */
  mode?: number;
}

function sameBytes(a?: Uint8Array, b?: Uint8Array): boolean {
  return a && b ? Buffer.compare(a, b) === 0 : a === b;
}

function belongsToOthers({ uid, gid }: Stats): boolean {
  return uid !== (process.getuid?.() ?? uid) || gid !== (process.getgid?.() ?? gid);
}

function put(path: string, content: Uint8Array | undefined, mode?: number): void {
  const existing = statSync(path, { throwIfNoEntry: false });
  if (!content) {
    rmSync(path, { force: true });
  } else if (!existing) {
    mkdirSync(dirname(path), { recursive: true });
    writeFileSync(path, content, { mode, flag: "wx" });
  } else if (existing.nlink > 1 || belongsToOthers(existing)) {
    // A rename would cut the file off from its other names, or change its owner.
    writeFileSync(path, content);
    if (mode !== undefined && mode !== (existing.mode & 0o7777)) chmodSync(path, mode);
  } else {
    accessSync(path, constants.W_OK);
    writeAtomic(path, content, mode ?? existing.mode & 0o7777);
  }
}

/** Git keeps no empty folders, so those that a deletion empties go too. The starting folder stays. */
function removeEmptyParents({ root, cwd }: Workspace, path: string): void {
  for (let folder = dirname(path); isWithin(root, folder) && !isWithin(folder, cwd); folder = dirname(folder)) {
    try {
      rmdirSync(folder);
    } catch {
      return;
    }
  }
}

/** Writes every change or none. It is synchronous, so no other agent's write can fall between check and write. */
export function applyChanges(workspace: Workspace, changes: PlannedChange[]): void {
  for (const { path, before } of changes) {
    if (!sameBytes(readBytesIfPresent(path), before)) {
      throw new CadetError(`${displayPath(workspace, path)} changed meanwhile, so nothing was written. Read it again.`);
    }
  }
  const written: PlannedChange[] = [];
  try {
    for (const change of changes) {
      const mode = statSync(change.path, { throwIfNoEntry: false })?.mode;
      put(change.path, change.after, change.mode);
      written.unshift({ ...change, mode: mode && mode & 0o7777 });
    }
  } catch (error) {
    for (const { path, before, mode } of written) {
      put(path, before, mode);
      if (!before) removeEmptyParents(workspace, path);
    }
    throw error;
  }
  for (const { path, after } of changes) if (!after) removeEmptyParents(workspace, path);
}

const previewChars = 20_000;

/** Line counts and a diff of one change. `limit` bounds the diff, which an approval must show whole. */
export async function describeChange(
  workspace: Workspace,
  change: PlannedChange,
  limit = previewChars,
): Promise<FileChange> {
  const { diffContents } = await import("./diff.ts");
  const { text, added, removed } = diffContents(change.before, change.after);
  const diff = keepEnds(text, limit, (dropped) => `${plural(dropped, "character")} of the diff not shown`);
  return { path: displayPath(workspace, change.path), added, removed, diff };
}
