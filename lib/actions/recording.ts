// Joins actions to undo's record: each task has a journal, and each action that may change something a checkpoint in it.

import { statSync } from "node:fs";
import type { FileChange } from "../events.ts";
import { type Action, type ActionContext, type Context, notify, type Runtime, type Task } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { failure } from "../runtime/result.ts";
import { defineService } from "../runtime/services.ts";
import { readBytesIfPresent } from "../support/files.ts";
import { scoped } from "../support/scoped.ts";
import { headline, keepEnds, plural, someOf } from "../support/text.ts";
import { isGitConfiguration, isVisible, netChanges } from "../undo/changes.ts";
import type { Recorder } from "../undo/recorder.ts";
import { type JournalFile, startJournal } from "../undo/store/journal.ts";
import type { Change, Version } from "../undo/version.ts";
import { sameVersion, unreadVersion } from "../undo/version.ts";
import { fileSizeLimit } from "../workspace/text-file.ts";
import { stampOf } from "../workspace/tree.ts";
import { displayPath, statName } from "../workspace/workspace.ts";
import { markSeen } from "./files.ts";
import { actionLabel } from "./label.ts";

const recordersOf = defineService(
  "undo",
  (_runtime: Runtime) => new Map<string, Promise<Recorder>>(),
  (recorders) => Promise.all([...recorders.values()].map(async (recorder) => (await recorder).close())),
);

export function recorderOf(context: Context): Promise<Recorder> {
  const { runtime, workspace, settings } = context;
  return recordersOf(runtime).getOrInsertComputed(`${workspace.root} ${settings["security.addDirs"]}`, async () => {
    const [{ Recorder }, { recordedFolders }] = await Promise.all([
      import("../undo/recorder.ts"),
      import("../security/writable.ts"),
    ]);
    return new Recorder(workspace, runtime.settings, recordedFolders(context));
  });
}

/** Has all that jobs and other running programs have done so far recorded, and taken into their tasks. */
export async function settleRecordings({ runtime }: Pick<Context, "runtime">): Promise<void> {
  if (runtime.services.has("undo"))
    for (const recorder of recordersOf(runtime).values()) await (await recorder).settle();
}

const taskRecordOf = scoped((_task: Task) => ({
  /** By project, since a worker may have a work tree of its own. */
  journals: new Map<string, JournalFile>(),
  firstVersions: new Map<string, Version | undefined>(),
  warnings: new Set<string>(),
}));

/** The ids of the tasks that have a journal, oldest first. */
export const recordedTasksOf = scoped((_runtime: Runtime) => new Set<string>());

function journalOf({ task, workspace, runtime }: Context): JournalFile {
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

/** What a running program keeps writing to as a matter of course. */
export const isLogFile = (path: string): boolean => /\.(log|pid)$|[\\/]nohup\.out$/.test(path);

/** Makes this the last task for `undo`, even if it goes on to change nothing, or never reaches its model. */
export function registerTask(context: Context): void {
  try {
    if (context.settings["checkpoints.enabled"]) journalOf(context);
  } catch {
    // A task that only reads needs no store. A change is refused when it comes.
  }
}

function warnOnce(context: Context, text: string): void {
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
function takeIn(context: Context, changes: Change[]): void {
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
    warnOnce(context, `A command changed git's configuration, ${displayPath(workspace, path)}. \`undo\` restores it.`);
  }
  for (const [reason, lost] of Map.groupBy(
    real.filter(({ before }) => before?.unsaved),
    ({ before }) => before?.unsaved,
  )) {
    warnOnce(
      context,
      `Undo cannot restore ${someOf(lost.map(({ path }) => displayPath(workspace, path)))}: ${reason}.`,
    );
  }
}

/** Without checkpoints, only the changes to named files are known. */
async function unrecorded<T>(context: Context, paths: string[], work: () => Promise<T>): Promise<T> {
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

interface Checkpoint {
  label: string;
  /** The files that the work itself writes. */
  paths?: string[];
  /** What the check changes does not make its own result stale. */
  isCheck?: boolean;
}

export interface Checkpointed<T> {
  value: T;
  /** Absent when checkpoints are off. */
  checkpoint?: number;
  changes: Change[];
}

/**
 * Runs work as one checkpoint of the task. It is also for what changes files on the task's behalf without being an
 * action, such as a hook. A program that it starts is recorded through
 * the context that it is given.
 */
export async function checkpointed<T, Given extends Context & Pick<ActionContext, "step">>(
  context: Given,
  { label, paths = [], isCheck }: Checkpoint,
  work: (context: Given & Pick<ActionContext, "recording">) => Promise<T>,
): Promise<Checkpointed<T>> {
  const { runtime, task, step, settings } = context;
  function noteChange(): void {
    if (!isCheck) task.revision++;
  }
  if (!settings["checkpoints.enabled"]) {
    return { value: await unrecorded(context, paths, () => work(context)).finally(noteChange), changes: [] };
  }
  const { session, secrets } = runtime;
  const changes: Change[] = [];
  let hasEnded = false;
  const recording = (await recorderOf(context)).begin(() => journalOf(context), task.startedAt, {
    label: headline(secrets.redact(label), 120),
    mark: session && { session: session.id, offset: session.offset },
    step,
    onChanges(more, changedMore) {
      if (!hasEnded) for (const change of more) changes.push(change);
      const isWork = ({ path, before, after }: Change) => !sameVersion(before, after) && !(hasEnded && isLogFile(path));
      if (more.some(isWork) || (changedMore && !hasEnded)) noteChange();
      takeIn(context, more);
    },
    onGap(reason) {
      noteChange();
      warnOnce(
        context,
        `What shell commands change cannot be undone: ${reason}. What the file tools change still can.`,
      );
    },
  });
  const run = () => work({ ...context, recording });
  try {
    return {
      value: await (paths.length > 0 ? recording.writing(paths, run) : run()),
      checkpoint: recording.target.action,
      changes,
    };
  } finally {
    await recording.end();
    hasEnded = true;
  }
}

/** A step shows the diffs of this many files, if each is no larger than this. Any others are only named. */
const shownDiffs = { files: 20, bytes: 256 * 1024, chars: 20_000, named: 200 };

async function describeChanges({ workspace }: Context, changes: Change[]): Promise<FileChange[] | undefined> {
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
    diff: keepEnds(hunks, shownDiffs.chars, (dropped) => `${plural(dropped, "character")} of the diff not shown`),
  }));
}

/** Runs an action, as a checkpoint if it may change files. */
export async function recorded(
  action: Action,
  context: ActionContext,
  run: (context: ActionContext) => Promise<CommandResult>,
): Promise<CommandResult> {
  const { access, readOnly, irreversible } = action;
  const paths = access.flatMap((each) => (each.kind === "write" ? each.path : []));
  // A person's own commit is no task to undo.
  const hasEffect = access.some(({ kind }) => kind === "effect") && !(irreversible && context.caller === "person");
  const isCheck = access.some(({ kind }) => kind === "check");
  const startsProgram = hasEffect || isCheck || access.some(({ kind }) => kind === "shell");
  if (readOnly || (paths.length === 0 && !startsProgram)) return { ...(await run(context)), execution: {} };

  const label = actionLabel(action, context.workspace);
  // A program that fails may still have changed files. A file tool that fails has not.
  const runToResult = (given: ActionContext) => run(given).catch((error) => failure(error, given));
  const { value, checkpoint, changes } = await checkpointed(
    context,
    { label, paths, isCheck },
    startsProgram ? runToResult : run,
  );
  // A program may also have changed what no file shows, such as a database.
  if (startsProgram && !isCheck) context.task.revision++;
  const shown = value.changes ?? (startsProgram ? await describeChanges(context, changes) : undefined);
  return { ...value, changes: shown, execution: { checkpoint } };
}
