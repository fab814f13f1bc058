// A project's state is kept under a name made from its path. When its folder is renamed or moved, the state follows:
// the folder's inode and time of birth stay the same, and lead to the old name.

import { existsSync, lstatSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { readTextIfPresent, writeAtomic } from "../support/files.ts";
import { parseObject } from "../support/json.ts";

interface ProjectState {
  root: string;
  stateDir: string;
}

function identityOf(folder: string): string | undefined {
  // A link that was left at the old name is not the folder.
  const stats = lstatSync(folder, { throwIfNoEntry: false });
  // Inodes are used again, so without a time of birth a new folder could pass for a removed one.
  return stats?.birthtimeMs ? `${stats.ino}-${stats.birthtimeMs}` : undefined;
}

function pointerFile({ root, stateDir }: ProjectState): string | undefined {
  const identity = identityOf(root);
  return identity && join(dirname(dirname(stateDir)), "folders", `${identity}.json`);
}

const firstRootFile = (stateDir: string): string => join(stateDir, "first-root");

function writePointer(file: string, { root, stateDir }: ProjectState): void {
  writeAtomic(file, JSON.stringify({ version: 1, root, stateDir }));
}

export function noteProjectIdentity(project: ProjectState): void {
  const file = pointerFile(project);
  if (file && !existsSync(file)) writePointer(file, project);
}

/** Gives a project that has no state yet the state that it had under another path. */
export function followMove(project: ProjectState): void {
  if (existsSync(project.stateDir)) {
    // The state may be an earlier release's, which left no pointer. In a read-only folder it stays without one.
    Promise.try(noteProjectIdentity, project).catch(() => {});
    return;
  }
  const file = pointerFile(project);
  const { root, stateDir } = parseObject((file && readTextIfPresent(file)) ?? "") ?? {};
  if (!file || typeof root !== "string" || typeof stateDir !== "string" || !existsSync(stateDir)) return;
  // A bind mount shows one folder under two paths.
  if (identityOf(root) === identityOf(project.root) || dirname(stateDir) !== dirname(project.stateDir)) return;
  try {
    if (!existsSync(firstRootFile(stateDir))) writeAtomic(firstRootFile(stateDir), root);
    renameSync(stateDir, project.stateDir);
    writePointer(file, project);
  } catch {
    // Another cadet has just moved it, or cadet's folder is read-only and nothing could be recorded anyway.
  }
}

/** Where the project was before its first move, for records that do not say where they were made. */
export function firstRootOf({ root, stateDir }: ProjectState): string {
  return readTextIfPresent(firstRootFile(stateDir)) ?? root;
}
