// A task's side of undo's record: its journal, and the files that it has changed so far.

import { statSync } from "node:fs";
import { type Context, notify, type Runtime, type Task } from "../runtime/context.ts";
import { readBytesIfPresent } from "../support/files.ts";
import { scoped } from "../support/scoped.ts";
import { someOf } from "../support/text.ts";
import { isGitConfiguration, isVisible } from "../undo/changes.ts";
import { type JournalFile, startJournal } from "../undo/store/journal.ts";
import type { Change, Version } from "../undo/version.ts";
import { sameVersion, unreadVersion } from "../undo/version.ts";
import { fileSizeLimit } from "../workspace/text-file.ts";
import { stampOf } from "../workspace/tree.ts";
import { displayPath, statName } from "../workspace/workspace.ts";
import { markSeen } from "./files.ts";

const taskRecordOf = scoped((_task: Task) => ({
  /** By project, since a worker may have a work tree of its own. */
  journals: new Map<string, JournalFile>(),
  firstVersions: new Map<string, Version | undefined>(),
  warnings: new Set<string>(),
}));

/** The ids of the tasks that have a journal, oldest first. */
export const recordedTasksOf = scoped((_runtime: Runtime) => new Set<string>());

export function journalOf({ task, workspace, runtime }: Context): JournalFile {
  const header = { id: task.id, title: task.title, kind: "task" as const };
  const journal = taskRecordOf(task).journals.getOrInsertComputed(workspace.root, () =>
    startJournal(workspace, header),
  );
  recordedTasksOf(runtime).add(task.id);
  return journal;
}

/** A file that the task changed, as it was before the task. Nothing if it was not there. */
export const versionBefore = (task: Task, path: string): Version | undefined =>
  taskRecordOf(task).firstVersions.get(path);

/** Files that a background program keeps writing, and that are no part of its work. */
export const isLogFile = (path: string): boolean => /\.(log|pid)$|[\\/]nohup\.out$/.test(path);

/** Makes this the last task for `undo`, even if it goes on to change nothing, or never reaches its model. */
export function registerTask(context: Context): void {
  try {
    if (context.settings["checkpoints.enabled"]) journalOf(context);
  } catch {
    // A task that only reads needs no store. A change is refused when it comes.
  }
}

export function warnOnceInTask(context: Context, text: string): void {
  const { warnings } = taskRecordOf(context.task);
  if (!warnings.has(text)) notify(context, "warning", text);
  warnings.add(text);
}

/** What a command did to a file, as a formatter does, is no reason to refuse the same agent's next edit. */
function acceptAsSeen(context: Context, path: string): void {
  if (!context.actor.seen.has(path)) return;
  const stats = statSync(path, { throwIfNoEntry: false });
  const readable = stats?.isFile() && stats.size <= fileSizeLimit(context.settings);
  markSeen(context, path, readable ? readBytesIfPresent(path) : undefined);
}

/** Brings the task up to date with changes, whenever they become known. */
export function addToTask(context: Context, changes: Change[]): void {
  const { task, workspace, runtime } = context;
  const { firstVersions } = taskRecordOf(task);
  const real = changes.filter(({ before, after }) => !sameVersion(before, after));
  runtime.secrets.noteWritten(real.map(({ path }) => path));
  for (const change of changes) {
    const { path } = change;
    const sinceStart = { ...change, before: firstVersions.getOrInsert(path, change.before) };
    if (isVisible(sinceStart) || isGitConfiguration(sinceStart)) task.changedFiles.set(path, change.after?.hash);
    else if (!change.ignored || sameVersion(sinceStart.before, change.after)) task.changedFiles.delete(path);
  }
  for (const { path } of real) acceptAsSeen(context, path);
  for (const { path } of real.filter(isGitConfiguration)) {
    warnOnceInTask(
      context,
      `A command changed git's configuration, ${displayPath(workspace, path)}. \`undo\` restores it.`,
    );
  }
  for (const [reason, lost] of Map.groupBy(
    real.filter(({ before }) => before?.unsaved),
    ({ before }) => before?.unsaved,
  )) {
    warnOnceInTask(
      context,
      `Undo cannot restore ${someOf(lost.map(({ path }) => displayPath(workspace, path)))}: ${reason}.`,
    );
  }
}

/** Without checkpoints, only the changes to named files are known. */
export async function unrecorded<T>(context: Context, paths: string[], work: () => Promise<T>): Promise<T> {
  const { task } = context;
  const before = paths.map(stampOf);
  for (const path of paths) {
    const stats = statName(path);
    taskRecordOf(task).firstVersions.getOrInsert(path, stats && unreadVersion(stats));
  }
  return work().finally(() => {
    for (const [index, path] of paths.entries()) {
      if (stampOf(path) !== before[index]) task.changedFiles.set(path, stampOf(path));
    }
  });
}
