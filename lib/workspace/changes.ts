import { readFileSync, readlinkSync, rmdirSync } from "node:fs";
import { dirname } from "node:path";
import type { FileChange } from "../events.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { isWithin } from "../support/files.ts";
import { keepEnds, plural, someOf } from "../support/text.ts";
import { displayPath, reachedDirectly, statInPlace, statName, type Workspace } from "./workspace.ts";
import { type PlannedChange, type StagedWrite, writeFor } from "./write.ts";

export type { PlannedChange };

function isAsPlanned({ path, before, wasLink = false }: PlannedChange): boolean {
  const stats = statInPlace(path);
  if (!stats || stats.isDirectory()) return !before;
  if (!before || stats.isSymbolicLink() !== wasLink) return false;
  return (wasLink ? readlinkSync(path, "buffer") : readFileSync(path)).equals(before);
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

/** Deletions go first, since a folder may take a file's name. New files are next, since they may still fill the disk. */
const commitOrder = ({ before, after }: PlannedChange) => (after ? (before ? 2 : 1) : 0);

interface PendingChange {
  change: PlannedChange;
  write: StagedWrite;
  oldMode?: number;
  isCommitted?: boolean;
}

function takeBack(workspace: Workspace, { change, write, oldMode, isCommitted }: PendingChange): void {
  if (!isCommitted) {
    write.discard?.();
    return;
  }
  const { path, before, after, wasLink } = change;
  const reversal = writeFor({ path, before: after, after: before, isLink: wasLink, mode: oldMode });
  reversal.stage?.();
  reversal.commit();
  if (!before) removeEmptyParents(workspace, path);
}

/** Takes back all that was begun, and gives the error to report. */
function rollBack(workspace: Workspace, begun: PendingChange[], failed: PlannedChange, error: unknown): CadetError {
  const cause = describeError(Object.assign(error as Error, { path: displayPath(workspace, failed.path) }));
  const left: string[] = [];
  for (const pending of begun.toReversed()) {
    try {
      takeBack(workspace, pending);
    } catch {
      left.push(displayPath(workspace, pending.change.path));
    }
  }
  const outcome = left.length > 0 ? `${someOf(left)} could not be put back: try undo.` : "Nothing was changed.";
  return new CadetError(`${cause} ${outcome}`);
}

/** Writes every change or none. It is synchronous, so no write of this process can fall between check and write. */
export function applyChanges(workspace: Workspace, changes: PlannedChange[]): void {
  for (const change of changes) {
    if (!isAsPlanned(change)) {
      throw new CadetError(
        `${displayPath(workspace, change.path)} changed meanwhile, so nothing was written. Read it again.`,
      );
    }
  }
  const begun: PendingChange[] = [];
  function attempt(change: PlannedChange, step: () => void): void {
    try {
      step();
    } catch (error) {
      throw rollBack(workspace, begun, change, error);
    }
  }
  for (const change of changes.toSorted((a, b) => commitOrder(a) - commitOrder(b))) {
    attempt(change, () => {
      const mode = statName(change.path)?.mode;
      const write = writeFor(change);
      begun.push({ change, write, oldMode: mode && mode & 0o7777 });
      write.stage?.();
    });
  }
  for (const pending of begun) {
    attempt(pending.change, pending.write.commit);
    pending.isCommitted = true;
  }
  for (const { path, after } of changes) if (!after && reachedDirectly(path)) removeEmptyParents(workspace, path);
}

/** A diff as a step shows it. */
export function boundedDiff(diff: string, limit = 20_000): string {
  return keepEnds(diff, limit, (dropped) => `${plural(dropped, "character")} of the diff not shown`);
}

/** Line counts and a diff of one change. `limit` bounds the diff, which an approval must show whole. */
export async function describeChange(workspace: Workspace, change: PlannedChange, limit?: number): Promise<FileChange> {
  const { diffContents } = await import("./diff.ts");
  const { text, added, removed } = diffContents(change.before, change.after);
  return { path: displayPath(workspace, change.path), added, removed, diff: boundedDiff(text, limit) };
}
