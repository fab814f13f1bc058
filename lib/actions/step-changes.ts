// What a program changed, in the form in which a step's event shows it.

import type { FileChange } from "../events.ts";
import type { Context } from "../runtime/context.ts";
import { isVisible, netChanges } from "../undo/changes.ts";
import type { Change } from "../undo/version.ts";
import { boundedDiff } from "../workspace/changes.ts";
import { displayPath } from "../workspace/workspace.ts";

/** A step shows the diffs of this many files, if each is no larger than this. Any others are only named. */
const shownDiffs = { files: 20, bytes: 256 * 1024, named: 200 };

export async function describeChanges({ workspace }: Context, changes: Change[]): Promise<FileChange[] | undefined> {
  const visible = netChanges(changes).filter(isVisible).slice(0, shownDiffs.named);
  if (visible.length === 0) return undefined;
  const { diffChanges } = await import("../undo/diff.ts");
  const diffs = [
    ...diffChanges(workspace, visible.slice(0, shownDiffs.files), shownDiffs.bytes),
    ...diffChanges(workspace, visible.slice(shownDiffs.files), -1),
  ];
  return diffs.map(({ path, lines = { added: 0, removed: 0 }, hunks }) => ({
    path: displayPath(workspace, path),
    ...lines,
    diff: boundedDiff(hunks),
  }));
}
