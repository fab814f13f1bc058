import {
  chmodSync,
  constants,
  copyFileSync,
  lchownSync,
  lstatSync,
  mkdirSync,
  renameSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  truncateSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { CadetError, describeError, errorCode } from "../../support/errors.ts";
import { uniqueId } from "../../support/files.ts";
import { pathToBytes } from "../../support/path-bytes.ts";
import { reachedDirectly, type Workspace } from "../../workspace/workspace.ts";
import { isBytecodeCache } from "../coverage.ts";
import { keptFile, readStored, unshareKept } from "../store/content.ts";
import { appendRecord, describeStoreError, type JournalHeader, startJournal } from "../store/journal.ts";
import { childrenOf, directStat, isFile, isFolder, isLink, statEntry, timeOf, type Version } from "../version.ts";
import { WriteLog } from "../write-log.ts";
import type { Obstacle, RestoreStep } from "./plan.ts";

const permissions = ({ mode }: Pick<Version, "mode">): number => mode & 0o7777;

/** Starts the journal of a restore, whose one action saves each path before it is touched. */
export function beginRestore(workspace: Workspace, header: Omit<JournalHeader, "id">, maxFileBytes: number) {
  const journal = startJournal(workspace, { ...header, id: uniqueId() });
  appendRecord(journal, { type: "begin", action: 1, at: Date.now(), label: header.title });
  const target = { place: workspace, journal, action: 1, roots: [], taskStartedAt: Date.now(), maxFileBytes };
  const log = new WriteLog(target, "restore");
  /** A restore that is `incomplete` does not count as having taken its task back, so it can be run again. */
  function end(incomplete?: string): void {
    log.settle();
    appendRecord(journal, { type: "end", action: 1, uncovered: incomplete });
  }
  return { log, end };
}

/** Only an administrator can give a file away. For anyone else it stays theirs. */
function restoreOwner(path: string | Buffer, { owner }: Version): void {
  try {
    if (owner) lchownSync(path, ...owner);
  } catch (error) {
    if (errorCode(error) !== "EPERM") throw error;
  }
}

/** Python's compiled files are not recorded. Left alone in a folder, they would keep it importable. */
function removeFolder(path: string): void {
  const [child, ...others] = childrenOf(path);
  if (child && others.length === 0 && isBytecodeCache(child)) rmSync(pathToBytes(child), { recursive: true });
  rmdirSync(pathToBytes(path));
}

/** Makes room for a step's outcome, where a rename cannot simply replace what is there. */
function clear({ path, found, wanted }: RestoreStep): void {
  if (isFolder(found) && !isFolder(wanted)) removeFolder(path);
  else if (found && !isFolder(found) && (!wanted || isFolder(wanted))) unlinkSync(pathToBytes(path));
}

function copyLargeFile(source: string | Buffer, target: string | Buffer, version: Version, time: number): void {
  // A file that its owner could not read was kept as it was, by a link.
  if (!(version.mode & 0o400)) chmodSync(source, 0o400);
  copyFileSync(source, target, constants.COPYFILE_FICLONE);
  chmodSync(target, 0o600);
  truncateSync(target, version.size);
  // Its time is part of how it is known.
  utimesSync(target, new Date(), time / 1000);
}

function placeFile(workspace: Workspace, { path, found, bytes: given }: RestoreStep, wanted: Version): void {
  const target = pathToBytes(path);
  // The name is the same each time, so a restore that is repeated after a kill clears it away.
  const temporary = pathToBytes(join(dirname(path), `.cadet-${Bun.hash(path).toString(16)}.tmp`));
  const time = timeOf(wanted);
  const bytes = given ?? readStored(workspace, wanted);
  if (!bytes && time === undefined) throw new CadetError("its checkpoint is damaged");
  const isAnotherUsers = process.getuid?.() !== 0 && wanted.owner !== undefined;
  if (bytes && isFile(wanted) && isFile(found) && (wanted.inode === found?.ino || isAnotherUsers)) {
    // A rename would cut the file off from its other names, or change its owner.
    unshareKept(workspace, path, lstatSync(target));
    writeFileSync(target, bytes);
    if (found?.mode !== wanted.mode) chmodSync(target, permissions(wanted));
    return;
  }
  rmSync(temporary, { force: true });
  try {
    if (!bytes) copyLargeFile(keptFile(workspace, wanted) ?? target, temporary, wanted, time as number);
    else if (isLink(wanted)) symlinkSync(bytes, temporary);
    else writeFileSync(temporary, bytes, { mode: 0o600 });
    restoreOwner(temporary, wanted);
    if (isFile(wanted)) chmodSync(temporary, permissions(wanted));
    renameSync(temporary, target);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw error;
  }
}

function place(workspace: Workspace, step: RestoreStep, readyFolders: Set<string>): void {
  const { path, wanted } = step;
  if (!wanted) return;
  if (!readyFolders.has(dirname(path))) {
    if (!reachedDirectly(path)) throw new CadetError("a link has taken the place of its folder");
    mkdirSync(pathToBytes(dirname(path)), { recursive: true });
    readyFolders.add(dirname(path));
  }
  if (!isFolder(wanted)) placeFile(workspace, step, wanted);
  else if (!isFolder(step.found)) {
    mkdirSync(pathToBytes(path), { recursive: true });
    restoreOwner(pathToBytes(path), wanted);
  }
}

export interface Restored {
  done: RestoreStep[];
  failed: Obstacle[];
  /** Folders that stay, since they hold files that are no part of the restore. */
  keptFolders: string[];
}

function refuseIfChanged(steps: RestoreStep[]): void {
  const stat = directStat();
  for (const { path, found } of steps) {
    const now = stat(path);
    if (now?.ino !== found?.ino || (!isFolder(now) && now?.ctimeMs !== found?.ctimeMs)) {
      throw new CadetError(`${path} changed just now, so nothing was restored. Try again.`);
    }
  }
}

function savingFirst<T>(save: () => T): T {
  try {
    return save();
  } catch (error) {
    const cause = describeStoreError(error);
    throw new CadetError(`Nothing was restored, because the files as they are now could not be saved first: ${cause}`);
  }
}

/** Lets their owner write in the folders that the steps change or lie in. Gives the modes that they had. */
function openFolders(steps: RestoreStep[]): [folder: string, mode: number][] {
  const folders = new Set(
    steps.flatMap(({ path, found }) => (isFolder(found) ? [dirname(path), path] : dirname(path))),
  );
  const stat = directStat();
  const opened: [string, number][] = [];
  for (const folder of folders) {
    const stats = stat(folder);
    if (!stats?.isDirectory() || (stats.mode & 0o700) === 0o700) continue;
    try {
      chmodSync(pathToBytes(folder), permissions(stats) | 0o700);
      opened.push([folder, permissions(stats)]);
    } catch {
      // It is another user's. Each step in it that fails is reported.
    }
  }
  return opened;
}

/** Saves what is there in a journal of its own, and only then changes files, so that a kill loses nothing. */
export function applyRestore(
  workspace: Workspace,
  planned: RestoreStep[],
  header: Omit<JournalHeader, "id">,
  maxFileBytes: number,
): Restored {
  const steps = planned.toSorted((a, b) => (a.path < b.path ? -1 : 1));
  refuseIfChanged(steps);
  const { log, end } = savingFirst(() => beginRestore(workspace, header, maxFileBytes));
  const failures = new Map<RestoreStep, unknown>();
  const forEach = (ordered: RestoreStep[], act: (step: RestoreStep) => void) => {
    for (const step of ordered) {
      try {
        if (!failures.has(step)) act(step);
      } catch (error) {
        failures.set(step, error);
      }
    }
  };
  const saved = new Map<RestoreStep, Version | undefined>();
  const stat = directStat();
  for (const step of steps) {
    const before = savingFirst(() => log.beforeChange(step.path, "remove", () => stat(step.path)));
    if (before?.unsaved) failures.set(step, new CadetError(`it cannot be saved first: ${before.unsaved}`));
    saved.set(step, before);
  }

  const readyFolders = new Set<string>();
  // A folder is open for writing while it is worked in, and gets its own mode last.
  const opened = openFolders(steps);
  forEach(steps.toReversed(), clear);
  forEach(steps, (step) => place(workspace, step, readyFolders));

  // If something could not be brought back, a file that was just removed may have been its last copy.
  const isLoss = [...failures.keys()].some(({ wanted }) => wanted && !isFolder(wanted));
  forEach(isLoss ? steps.filter(({ wanted }) => !wanted) : [], (step) => {
    place(workspace, { path: step.path, wanted: saved.get(step) }, new Set());
    throw new CadetError("it may be the last copy of something that was not restored");
  });
  const planFor = new Set(steps.map(({ path }) => path));
  for (const [folder, mode] of opened.toReversed()) if (!planFor.has(folder)) chmodSync(pathToBytes(folder), mode);
  forEach(steps.toReversed(), ({ path, wanted }) => {
    if (wanted && isFolder(wanted) && statEntry(path)?.mode !== wanted.mode)
      chmodSync(pathToBytes(path), permissions(wanted));
  });

  const restored: Restored = { done: steps.filter((step) => !failures.has(step)), failed: [], keptFolders: [] };
  for (const [{ path, wanted }, error] of failures) {
    if (errorCode(error) !== "ENOTEMPTY") restored.failed.push({ path, reason: describeError(error) });
    else if (wanted) restored.failed.push({ path, reason: "a folder with other files in it is in its place" });
    else restored.keptFolders.push(path);
  }
  end(restored.failed.length > 0 ? "some files failed" : undefined);
  return restored;
}
