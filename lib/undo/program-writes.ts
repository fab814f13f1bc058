// Works out which paths a program's call is about to change, and has the log save those that undo covers.
// Each function gives the paths that were saved, and throws if they cannot be.

import { basename, dirname } from "node:path";
import type { FileOperation } from "../process/intercept/operations.ts";
import { splitAtGitFolder } from "./changes.ts";
import { noteNames } from "./hard-links.ts";
import { childrenOf, statEntry, wasBornBefore } from "./version.ts";
import { type Intent, losesName, type WriteLog } from "./write-log.ts";

/** A program can reach deeper, one folder at a time. */
const maxPathBytes = 4095;

function beforeCovered(log: WriteLog, path: string, intent: Intent, mustBeNew = false): string[] {
  const { coverage } = log;
  const root = coverage.rootOf(path);
  if (root === undefined) return [];
  let regenerable = coverage.regenerableAround(dirname(path), root);
  if (!regenerable && !losesName(intent)) regenerable = coverage.noteCreation(path, root);
  const stats = regenerable ? undefined : statEntry(path);
  if (stats?.isDirectory()) regenerable = coverage.regenerableAround(path, root);
  if (mustBeNew && stats) return [];
  if (regenerable) log.mention({ type: "regenerable", path: regenerable });
  else if (Buffer.byteLength(path) > maxPathBytes && Buffer.byteLength(basename(path)) < 256) {
    log.mention({ type: "gap", reason: "it changed files whose paths are too long to save" });
  } else {
    log.beforeChange(path, intent, () => stats);
    return [path];
  }
  return [];
}

function beforeLink(log: WriteLog, from: string, to: string): string[] {
  const made = beforeCovered(log, to, "keep", true);
  const inode = made.length > 0 && log.coverage.rootOf(from) !== undefined ? statEntry(from)?.ino : undefined;
  if (inode === undefined || splitAtGitFolder(to)) return made;
  // A write through the new name, which is saved already, would change the old one unseen.
  const names = [...made, ...beforeCovered(log, from, "move")];
  noteNames(inode, names);
  return names;
}

/** What tasks have moved out of the covered folders. It was saved then, so it is no stranger if it comes back. */
const movedOut = new Set<string>();

function beforeMove(log: WriteLog, from: string, to: string, intentAtTarget: Intent): string[] {
  const { coverage, target } = log;
  if (coverage.noteRename(from, to)) {
    const fromRoot = coverage.rootOf(from);
    const vacated = fromRoot && coverage.regenerableAround(from, fromRoot);
    if (vacated) log.mention({ type: "regenerable", path: vacated });
    log.mention({ type: "regenerable", path: to });
    return [];
  }
  const source = beforeCovered(log, from, "move");
  const isTargetCovered = coverage.liesInCoveredFolder(to);
  const stats = source.length > 0 || isTargetCovered ? statEntry(from) : undefined;
  const identity = stats && `${target.journal.id} ${stats.ino} ${stats.birthtimeMs}`;
  if (identity && !isTargetCovered) movedOut.add(identity);
  const comesFromOutside =
    identity && source.length === 0 && !movedOut.has(identity) && wasBornBefore(stats, target.taskStartedAt);
  const replaced = comesFromOutside && !statEntry(to) ? [to] : beforeCovered(log, to, intentAtTarget);
  if (comesFromOutside) log.beforeMovedHere(to, stats);
  const children = stats?.isDirectory() ? childrenOf(from) : [];
  const inside = children.flatMap((child) => beforeMove(log, child, to + child.slice(from.length), "remove"));
  return [...source, ...replaced, ...inside];
}

/** `mv a b` first tries a rename that fails if `b` is there, and only then looks whether that is a folder. */
function beforeRename(log: WriteLog, from: string, to: string, mustBeNew = false): string[] {
  const present = log.coverage.liesInCoveredFolder(to) && statEntry(to);
  const willFail = present && (mustBeNew || present.isDirectory() !== statEntry(from)?.isDirectory());
  return willFail ? [] : beforeMove(log, from, to, "remove");
}

export function beforeOperation(log: WriteLog, operation: FileOperation): string[] {
  switch (operation.kind) {
    case "read":
      return [];
    case "remove":
      return beforeCovered(log, operation.path, "remove");
    case "write":
      return beforeCovered(log, operation.path, "overwrite");
    case "append":
    case "chmod":
      return beforeCovered(log, operation.path, "keep");
    case "create":
    case "mkdir":
      return beforeCovered(log, operation.path, "keep", true);
    case "link":
      return beforeLink(log, operation.from, operation.path);
    case "rename":
      return beforeRename(log, operation.from, operation.path, operation.mustBeNew);
    case "exchange": {
      const { from, path } = operation;
      return [...beforeMove(log, from, path, "move"), ...beforeMove(log, path, from, "move")];
    }
  }
}

/** Saves a path with all that is under it, as far as that is covered. */
export function beforeTree(log: WriteLog, path: string): void {
  if (beforeCovered(log, path, "move").length === 0 || !statEntry(path)?.isDirectory()) return;
  for (const child of childrenOf(path)) beforeTree(log, child);
}
