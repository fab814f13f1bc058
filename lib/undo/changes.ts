// Sums up lists of changes.

import { sep } from "node:path";
import type { Version } from "./version.ts";
import { type Change, isFolder, movedHere, sameVersion } from "./version.ts";

export interface NetChange extends Change {
  /** Someone else changed the path between two of the changes. */
  interleaved: boolean;
  /** What was there gave way to something from outside, which may have no other copy. */
  wasMovedOver: boolean;
}

/** A path's first version. A large file is not copied when it is first touched, but a later change may have kept it. */
function firstVersion(first: Version | undefined, later: Version | undefined): Version | undefined {
  if (!first || first.stored || !(first.isPrefix || first.unsaved)) return first;
  if (later?.stored && sameVersion(first, later)) return later;
  if (!first.isPrefix || later?.isPrefix) return first;
  if (later?.stored?.length === 1) return { ...first, stored: later.stored };
  return { ...first, isPrefix: undefined, unsaved: later?.unsaved ?? "it was too large to copy" };
}

/** One change for each path, from its first version to its last. Paths that end as they began are left out. */
export function netChanges(changes: Change[]): NetChange[] {
  const net = new Map<string, NetChange>();
  for (const change of changes) {
    const earlier = net.get(change.path);
    const followsOn = !earlier || earlier.unsettled || sameVersion(earlier.after, change.before);
    net.set(change.path, {
      path: change.path,
      before: earlier ? firstVersion(earlier.before, change.before) : change.before,
      after: change.after,
      unsettled: change.unsettled,
      ignored: Boolean(change.ignored) && earlier?.ignored !== false,
      interleaved: !followsOn || earlier?.interleaved === true,
      wasMovedOver: earlier !== undefined && (earlier.wasMovedOver || change.before?.unsaved === movedHere),
    });
  }
  return [...net.values()].filter(({ before, after, unsettled }) => unsettled || !sameVersion(before, after));
}

/** Whether a file or link is involved. Folders are restored too, but nobody counts them as changed files. */
export function concernsFile({ before, after }: Change): boolean {
  return [before, after].some((version) => version && !isFolder(version));
}

/** Splits a path that lies in a `.git` folder into that folder and the rest, with `/`. */
export function splitAtGitFolder(path: string): [gitFolder: string, rest: string] | undefined {
  const marker = `${sep}.git${sep}`;
  const at = path.indexOf(marker);
  if (at === -1) return undefined;
  return [path.slice(0, at + marker.length - 1), path.slice(at + marker.length).replaceAll(sep, "/")];
}

/** Whether a change is to the work itself, as opposed to a folder, an ignored file or git's own data. */
export function isVisible(change: Change): boolean {
  const { path, before, after, ignored } = change;
  return concernsFile(change) && !sameVersion(before, after) && !ignored && !splitAtGitFolder(path);
}

/** Whether a change is to the configuration of a repository that was there before. It can name programs for git to run. */
export function isGitConfiguration({ path, before, after }: Change): boolean {
  const rest = splitAtGitFolder(path)?.[1] ?? "";
  return /^(modules\/.+\/)?config$/.test(rest) && Boolean(before && after) && !sameVersion(before, after);
}

export function changedFiles(changes: Change[]): string[] {
  return netChanges(changes).flatMap((change) => (isVisible(change) ? change.path : []));
}
