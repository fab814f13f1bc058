import {
  accessSync,
  chmodSync,
  constants,
  mkdirSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  rmSync,
  type Stats,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { dirname } from "node:path";
import type { FileChange } from "../events.ts";
import { CadetError } from "../support/errors.ts";
import { isWithin, writeAtomic } from "../support/files.ts";
import { keepEnds, plural } from "../support/text.ts";
import { listFolder, walkTree } from "./tree.ts";
import { displayPath, reachedDirectly, statInPlace, statName, type Workspace } from "./workspace.ts";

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

function isAsPlanned({ path, before, wasLink = false }: PlannedChange): boolean {
  const stats = statInPlace(path);
  if (!stats || stats.isDirectory()) return !before;
  if (!before || stats.isSymbolicLink() !== wasLink) return false;
  return (wasLink ? readlinkSync(path, "buffer") : readFileSync(path)).equals(before);
}

function belongsToOthers({ uid, gid }: Stats): boolean {
  return uid !== (process.getuid?.() ?? uid) || gid !== (process.getgid?.() ?? gid);
}

/** Removes a folder that holds only folders. It fails if there is a file. */
function removeEmptyTree(folder: string): void {
  const below = [...walkTree(folder, listFolder)].flatMap(({ folders }) => folders);
  for (const each of [folder, ...below].reverse()) rmdirSync(each);
}

function writeChange({ path, after: content, mode, isLink }: PlannedChange): void {
  const existing = statName(path);
  if (!content) {
    rmSync(path, { force: true });
  } else if (isLink || !existing?.isFile()) {
    if (existing?.isDirectory()) removeEmptyTree(path);
    else if (existing) rmSync(path);
    mkdirSync(dirname(path), { recursive: true });
    if (isLink) symlinkSync(Buffer.from(content), path);
    else writeFileSync(path, content, { mode, flag: "wx" });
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
  for (const change of changes) {
    if (!isAsPlanned(change)) {
      throw new CadetError(
        `${displayPath(workspace, change.path)} changed meanwhile, so nothing was written. Read it again.`,
      );
    }
  }
  const reversals: PlannedChange[] = [];
  try {
    // Deletions go first, since a folder may take a file's name, or a file a folder's.
    for (const change of changes.toSorted((a, b) => Number(!b.after) - Number(!a.after))) {
      const { path, before, wasLink } = change;
      const mode = statName(path)?.mode;
      writeChange(change);
      reversals.unshift({ path, after: before, isLink: wasLink, mode: mode && mode & 0o7777 });
    }
  } catch (error) {
    for (const reversal of reversals) {
      writeChange(reversal);
      if (!reversal.after) removeEmptyParents(workspace, reversal.path);
    }
    throw error;
  }
  for (const { path, after } of changes) if (!after && reachedDirectly(path)) removeEmptyParents(workspace, path);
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
