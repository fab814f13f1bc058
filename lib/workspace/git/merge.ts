// Works out how the difference between two trees changes the files of a checkout, as a merge would, and changes nothing.

import { mkdirSync, mkdtempSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { makePrivateDir, relativeName } from "../../support/files.ts";
import type { PlannedChange } from "../changes.ts";
import { reachedDirectly, statInPlace, type Workspace } from "../workspace.ts";
import { blobHash } from "./blob.ts";
import { git, gitList, tryGit } from "./git.ts";

/** What is at a path. `undefined` stands for nothing. */
interface FileContent {
  bytes: Buffer;
  isLink: boolean;
  isExecutable: boolean;
}

/** The checkout's files as they would be after the merges so far. */
export type Overlay = Map<string, FileContent | undefined>;

const submoduleMode = "160000";

function versionAt(path: string): FileContent | undefined {
  const stats = statInPlace(path);
  if (stats?.isSymbolicLink()) return { bytes: readlinkSync(path, "buffer"), isLink: true, isExecutable: false };
  return stats?.isFile()
    ? { bytes: readFileSync(path), isLink: false, isExecutable: (stats.mode & 0o100) !== 0 }
    : undefined;
}

const hasSameContent = (a?: FileContent, b?: FileContent): boolean =>
  a && b ? a.isLink === b.isLink && a.bytes.equals(b.bytes) : a === b;

const isSame = (a?: FileContent, b?: FileContent): boolean =>
  hasSameContent(a, b) && a?.isExecutable === b?.isExecutable;

/** A changed file. It has no old name if it is new, and no new name if it was deleted. */
interface TreeChange {
  oldName?: string;
  newName?: string;
  isSubmodule: boolean;
}

const emptyBlobs = [blobHash(Buffer.of()), blobHash(Buffer.of(), "sha256")];

/** Reads what a diff prints with `--raw -z`. */
function parseEntries(output: string): TreeChange[] {
  const records = output.matchAll(/:(\d+) (\d+) (\w+) \w+ (?:R\d+\0([^\0]+)|\w)\0([^\0]+)\0/g);
  return [...records].flatMap(([, oldMode, newMode, oldBlob = "", renamedFrom, name]): TreeChange | TreeChange[] => {
    const oldName = Number(oldMode) ? (renamedFrom ?? name) : undefined;
    const newName = Number(newMode) ? name : undefined;
    const isSubmodule = [oldMode, newMode].includes(submoduleMode);
    // All empty files are alike, which is no sign that one became another.
    if (!renamedFrom || !emptyBlobs.includes(oldBlob)) return { oldName, newName, isSubmodule };
    return [
      { oldName, isSubmodule },
      { newName, isSubmodule },
    ];
  });
}

const renameOptions = ["--raw", "-z", "--find-renames"];

/** Writes some of a tree's files into a folder as git would check them out, with their line endings and filters. */
async function extract(checkout: Workspace, tree: string, names: string[], folder: string): Promise<void> {
  const env = { GIT_INDEX_FILE: `${folder}.index` };
  await git(checkout, ["-c", "core.sparseCheckout=false", "read-tree", tree], { env });
  const stdin = names.map((name) => `${name}\0`).join("");
  await git(checkout, ["checkout-index", "--stdin", "-z", `--prefix=${folder}/`], { env, stdin });
}

/** Both sides' changes to a text file in one, or `undefined` when they clash. */
async function mergeText(checkout: Workspace, scratch: string, versions: FileContent[]): Promise<Buffer | undefined> {
  const files = versions.map(({ bytes }, index) => {
    const file = join(scratch, `side-${index}`);
    writeFileSync(file, bytes);
    return file;
  });
  const { exitCode, stdout } = await tryGit(checkout, ["merge-file", "--stdout", ...files]);
  return exitCode === 0 ? stdout : undefined;
}

async function mergeVersions(
  checkout: Workspace,
  scratch: string,
  [ours, base, theirs]: (FileContent | undefined)[],
): Promise<FileContent | undefined | "conflict"> {
  if (isSame(ours, base) || isSame(ours, theirs)) return theirs;
  if (!ours || !theirs) return hasSameContent(ours, base) ? theirs : "conflict";
  const isExecutable = theirs.isExecutable === base?.isExecutable ? ours.isExecutable : theirs.isExecutable;
  if (hasSameContent(ours, base) || hasSameContent(ours, theirs)) return { ...theirs, isExecutable };
  if (hasSameContent(theirs, base)) return { ...ours, isExecutable };
  if (!base || [ours, base, theirs].some(({ isLink }) => isLink)) return "conflict";
  const bytes = await mergeText(checkout, scratch, [ours, base, theirs]);
  return bytes ? { bytes, isLink: false, isExecutable } : "conflict";
}

/** One merge of the changes since the tree `from`. */
interface MergeState {
  checkout: Workspace;
  overlay: Overlay;
  from: string;
  /** A temporary folder. Its `old` and `new` hold the changed files of the two trees. */
  scratch: string;
}

function ourVersion({ checkout, overlay }: MergeState, name: string): FileContent | undefined {
  const path = join(checkout.root, name);
  return overlay.has(path) ? overlay.get(path) : versionAt(path);
}

/** The new name of each file that the checkout has renamed, whether or not git has been told. */
async function ourRenames(
  merge: MergeState,
  entries: TreeChange[],
): Promise<Map<string | undefined, string | undefined>> {
  const { checkout, overlay, from, scratch } = merge;
  function has(name: string): boolean {
    const path = join(checkout.root, name);
    return Boolean(overlay.has(path) ? overlay.get(path) : statInPlace(path));
  }
  if (entries.every(({ oldName, newName }) => !oldName || has(oldName) || (newName && has(newName)))) return new Map();

  const oldNames = new Set(await gitList(checkout, ["ls-tree", "-r", "-z", "--name-only", from]));
  const gone = [...oldNames].filter((name) => !has(name));
  await extract(checkout, from, gone, join(scratch, "gone"));
  const largest = gone.reduce((most, name) => Math.max(most, statInPlace(join(scratch, "gone", name))?.size ?? 0), 0);
  const names = new Set([
    ...(await gitList(checkout, ["ls-files", "-z", "--cached", "--others", "--exclude-standard"])),
    ...overlay.keys().map((path) => relativeName(checkout.root, path)),
  ]);
  for (const name of names.difference(oldNames).difference(new Set(entries.map(({ newName }) => newName)))) {
    // Git takes two files for one when they share half of the larger, so a much larger one need not be read.
    if ((statInPlace(join(checkout.root, name))?.size ?? 0) > 2 * largest) continue;
    const version = ourVersion(merge, name);
    if (!version?.bytes.length || version.isLink) continue;
    const copy = join(scratch, "added", name);
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, version.bytes);
  }
  const place = { root: scratch, home: checkout.home };
  const { stdout } = await tryGit(place, ["diff", "--no-index", ...renameOptions, "--diff-filter=R", "gone", "added"]);
  const inFolder = (path?: string) => path?.slice(path.indexOf("/") + 1);
  return new Map(parseEntries(stdout.toString()).map(({ oldName, newName }) => [inFolder(oldName), inFolder(newName)]));
}

/** Merges one file into the overlay, unless it conflicts. `ourName` is given if the checkout has renamed it. */
async function mergeEntry(
  merge: MergeState,
  { oldName, newName, isSubmodule }: TreeChange,
  ourName?: string,
): Promise<boolean> {
  const { checkout, overlay, scratch } = merge;
  if (isSubmodule || (ourName && newName !== oldName)) return false;
  const target = ourName ?? newName ?? (oldName as string);
  // A file that the other side renamed is still under its old name here, unless that work has been applied before.
  const source = oldName && ourVersion(merge, oldName) ? oldName : target;
  if (![source, target].every((name) => reachedDirectly(join(checkout.root, name)))) return false;
  const extracted = (side: string, name?: string) => (name ? versionAt(join(scratch, side, name)) : undefined);
  const versions = [ourVersion(merge, source), extracted("old", oldName), extracted("new", newName)];
  const merged = await mergeVersions(checkout, scratch, versions);
  if (merged === "conflict") return false;
  const inTheWay = source !== target && ourVersion(merge, target);
  if (inTheWay && !isSame(inTheWay, merged)) return false;
  overlay.set(join(checkout.root, source), undefined).set(join(checkout.root, target), merged);
  return true;
}

/** Merges what changed from one tree to another into an overlay of the checkout, and gives the names that conflict. */
export async function mergeInto(overlay: Overlay, checkout: Workspace, from: string, to: string): Promise<string[]> {
  const entries = parseEntries(await git(checkout, ["diff-tree", "-r", ...renameOptions, from, to]));
  if (entries.length === 0) return [];
  const scratch = mkdtempSync(join(makePrivateDir(checkout.stateDir), "merge-"));
  try {
    const names = (side: "oldName" | "newName") => entries.flatMap((entry) => entry[side] ?? []);
    await extract(checkout, from, names("oldName"), join(scratch, "old"));
    await extract(checkout, to, names("newName"), join(scratch, "new"));
    const merge = { checkout, overlay, from, scratch };
    const renames = await ourRenames(merge, entries);

    const conflicts: (string | undefined)[] = [];
    for (const entry of entries) {
      const ourName = renames.get(entry.oldName);
      if (!(await mergeEntry(merge, entry, ourName))) conflicts.push(entry.oldName, entry.newName, ourName);
    }
    return [...new Set(conflicts)].filter((name) => name !== undefined);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

/** The changes that make the checkout's files as an overlay has them. */
export function changesOf(overlay: Overlay): PlannedChange[] {
  return [...overlay].flatMap(([path, after]) => {
    const before = versionAt(path);
    if (isSame(before, after)) return [];
    const keepsMode = !after || after.isLink || after.isExecutable === (before?.isExecutable ?? false);
    const mode = keepsMode ? undefined : after.isExecutable ? 0o755 : 0o644;
    return { path, before: before?.bytes, after: after?.bytes, wasLink: before?.isLink, isLink: after?.isLink, mode };
  });
}
