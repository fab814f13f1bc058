// lib/undo/restore takes changes back. This file works out how, and changes nothing in the project.

import { statSync } from "node:fs";
import { dirname } from "node:path";
import type { Workspace } from "../../workspace/workspace.ts";
import { type NetChange, splitAtGitFolder } from "../changes.ts";
import { readAllBorrowed } from "../scan/borrowed.ts";
import { isStored, keptFile } from "../store/content.ts";
import { directStat, isAtVersion, isFolder, movedHere, timeOf, type Version } from "../version.ts";

export interface Obstacle {
  path: string;
  reason: string;
}

export interface RestoreStep {
  path: string;
  /** What the path is to become. Absent when it is to be removed. */
  wanted?: Version;
  /** Content that came from git and not from the store. */
  bytes?: Buffer;
  /** What was there when the plan was made, if anything. */
  found?: { mode: number; ctimeMs: number; ino: number };
}

/** Steps that would lose someone else's work. */
export interface Conflict extends Obstacle {
  steps: RestoreStep[];
}

export interface RestorePlan {
  steps: RestoreStep[];
  conflicts: Conflict[];
  impossible: Obstacle[];
}

/** A large file is kept by a link, so a write through another of its names changes the kept one too. */
function isKeptFileIntact(file: string, version: Version): boolean {
  const { size, mtimeMs } = statSync(file);
  if (version.isPrefix) return size >= version.size;
  return size === version.size && (timeOf(version) ?? Math.round(mtimeMs)) === Math.round(mtimeMs);
}

function whyLost(workspace: Workspace, { wanted, bytes }: RestoreStep, isUntouched: boolean): string | undefined {
  if (wanted?.unsaved) return wanted.unsaved;
  if (!wanted || isFolder(wanted) || bytes) return undefined;
  if (wanted.repository) return "git no longer holds its exact bytes";
  if (wanted.isPrefix && !wanted.stored) return isUntouched ? undefined : "it is too large to copy, and changed since";
  if (!isStored(workspace, wanted)) return "its checkpoint is gone";
  const kept = keptFile(workspace, wanted);
  return kept && !isKeptFileIntact(kept, wanted)
    ? "it is too large to copy, and was written to after it moved"
    : undefined;
}

/** `git status` rewrites the index, and a log only grows. git-conflicts.ts looks for work in the index. */
const changesByItself = (path: string): boolean =>
  /(^|\/)(index$|logs\/(?!refs\/stash))/.test(splitAtGitFolder(path)?.[1] ?? "");

function whyConflict({ path, interleaved, wasMovedOver }: NetChange, isAsLeft: boolean): string | undefined {
  if (changesByItself(path)) return undefined;
  if (!isAsLeft) return "changed since";
  if (wasMovedOver) return `${movedHere}, and may have no other copy`;
  return interleaved ? "also changed by someone else meanwhile" : undefined;
}

export async function planRestore(workspace: Workspace, changes: NetChange[]): Promise<RestorePlan> {
  const plan: RestorePlan = { steps: [], conflicts: [], impossible: [] };
  const stat = directStat();
  const firstOfInode = new Map<number, Version>();
  const open = changes
    .map((change) => {
      const [{ before }, stats] = [change, stat(change.path)];
      // Hard links are one file. Under its second name it was saved after the write through its first.
      return { ...change, stats, before: before?.inode ? firstOfInode.getOrInsert(before.inode, before) : before };
    })
    .filter(({ path, stats, before }) => !isAtVersion(path, stats, before))
    .sort((a, b) => (a.path < b.path ? -1 : 1));
  const borrowed = await readAllBorrowed(
    workspace,
    open.flatMap(({ before }) => before ?? []),
  );

  for (const change of open) {
    const { path, before: wanted, after, unsettled, interleaved, stats } = change;
    const found = stats && { mode: stats.mode, ctimeMs: stats.ctimeMs, ino: stats.ino };
    const step = { path, wanted, found, bytes: wanted && borrowed.get(wanted) };
    const isAsLeft = unsettled || (isFolder(stats) && isFolder(after)) || isAtVersion(path, stats, after);
    const holdsPrefix = isAsLeft && !interleaved && stats !== undefined && stats.size >= (wanted?.size ?? 0);
    const lost = whyLost(workspace, step, holdsPrefix);
    const conflict = whyConflict(change, isAsLeft);
    if (lost) plan.impossible.push({ path, reason: lost });
    else if (conflict) plan.conflicts.push({ path, reason: conflict, steps: [step] });
    else plan.steps.push(step);
  }
  return plan;
}

/** Leaves out the removals, except those that stand where something must come back. */
export function withoutRemovals(steps: RestoreStep[]): { steps: RestoreStep[]; spared: RestoreStep[] } {
  const files = new Set(steps.flatMap(({ path, wanted }) => (wanted && !isFolder(wanted) ? path : [])));
  const isInTheWay = (path: string): boolean =>
    path !== dirname(path) && (files.has(dirname(path)) || isInTheWay(dirname(path)));
  const { spared = [], taken = [] } = Object.groupBy(steps, ({ path, wanted }) =>
    wanted || isInTheWay(path) ? "taken" : "spared",
  );
  return { steps: taken, spared };
}
