// Works out how the difference between two trees changes the files of a checkout, as a merge would, and changes nothing.

import { mkdtempSync, readFileSync, readlinkSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateDir } from "../../support/files.ts";
import type { PlannedChange } from "../changes.ts";
import { reachedDirectly, statInPlace, type Workspace } from "../workspace.ts";
import { git, gitList, tryGit } from "./git.ts";

/** What is at a path. `undefined` stands for nothing. */
interface Version {
  bytes: Buffer;
  isLink: boolean;
  isExecutable: boolean;
}

/** The checkout's files as they would be after the merges so far. */
export type Overlay = Map<string, Version | undefined>;

const submoduleMode = "160000";

function versionAt(path: string): Version | undefined {
  const stats = statInPlace(path);
  if (stats?.isSymbolicLink()) return { bytes: readlinkSync(path, "buffer"), isLink: true, isExecutable: false };
  return stats?.isFile()
    ? { bytes: readFileSync(path), isLink: false, isExecutable: (stats.mode & 0o100) !== 0 }
    : undefined;
}

const hasSameContent = (a?: Version, b?: Version): boolean =>
  a && b ? a.isLink === b.isLink && a.bytes.equals(b.bytes) : a === b;

const isSame = (a?: Version, b?: Version): boolean => hasSameContent(a, b) && a?.isExecutable === b?.isExecutable;

async function changedEntries(checkout: Workspace, from: string, to: string) {
  const fields = await gitList(checkout, ["diff-tree", "-r", "-z", "--no-renames", from, to]);
  return Array.from({ length: fields.length / 2 }, (_, index) => {
    const [oldMode = "", newMode = ""] = (fields[2 * index] ?? "").slice(1).split(" ");
    return { name: fields[2 * index + 1] ?? "", oldMode, newMode };
  });
}

/** Writes some of a tree's files into a folder as git would check them out, with their line endings and filters. */
async function extract(checkout: Workspace, tree: string, names: string[], folder: string): Promise<void> {
  const env = { GIT_INDEX_FILE: `${folder}.index` };
  await git(checkout, ["-c", "core.sparseCheckout=false", "read-tree", tree], { env });
  const stdin = names.map((name) => `${name}\0`).join("");
  await git(checkout, ["checkout-index", "--stdin", "-z", `--prefix=${folder}/`], { env, stdin });
}

/** Both sides' changes to a text file in one, or `undefined` when they clash. */
async function mergeText(checkout: Workspace, scratch: string, versions: Version[]): Promise<Buffer | undefined> {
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
  [ours, base, theirs]: (Version | undefined)[],
): Promise<Version | undefined | "conflict"> {
  if (isSame(ours, base) || isSame(ours, theirs)) return theirs;
  if (!ours || !theirs) return hasSameContent(ours, base) ? theirs : "conflict";
  const isExecutable = theirs.isExecutable === base?.isExecutable ? ours.isExecutable : theirs.isExecutable;
  if (hasSameContent(ours, base) || hasSameContent(ours, theirs)) return { ...theirs, isExecutable };
  if (hasSameContent(theirs, base)) return { ...ours, isExecutable };
  if (!base || [ours, base, theirs].some(({ isLink }) => isLink)) return "conflict";
  const bytes = await mergeText(checkout, scratch, [ours, base, theirs]);
  return bytes ? { bytes, isLink: false, isExecutable } : "conflict";
}

/** Merges what changed from one tree to another into an overlay of the checkout, and gives the names that conflict. */
export async function mergeInto(overlay: Overlay, checkout: Workspace, from: string, to: string): Promise<string[]> {
  const entries = await changedEntries(checkout, from, to);
  if (entries.length === 0) return [];
  const scratch = mkdtempSync(join(makePrivateDir(checkout.stateDir), "merge-"));
  try {
    const [oldFiles, newFiles] = [join(scratch, "old"), join(scratch, "new")];
    const present = (mode: "oldMode" | "newMode") =>
      entries.filter((entry) => Number(entry[mode])).map(({ name }) => name);
    await extract(checkout, from, present("oldMode"), oldFiles);
    await extract(checkout, to, present("newMode"), newFiles);

    const conflicts: string[] = [];
    for (const { name, oldMode, newMode } of entries) {
      const path = join(checkout.root, name);
      const ours = overlay.has(path) ? overlay.get(path) : versionAt(path);
      const versions = [ours, versionAt(join(oldFiles, name)), versionAt(join(newFiles, name))];
      const canMerge = ![oldMode, newMode].includes(submoduleMode) && reachedDirectly(path);
      const merged = canMerge ? await mergeVersions(checkout, scratch, versions) : "conflict";
      if (merged === "conflict") conflicts.push(name);
      else overlay.set(path, merged);
    }
    return conflicts;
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
