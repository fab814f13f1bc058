// Runs each action that may change something as a checkpoint in its task's journal.

import type { Action, ActionContext, Context, Runtime } from "../runtime/context.ts";
import { hasAccess } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { failure } from "../runtime/result.ts";
import { defineService } from "../runtime/services.ts";
import { headline } from "../support/text.ts";
import type { Recorder } from "../undo/recorder.ts";
import type { Change } from "../undo/version.ts";
import { sameVersion } from "../undo/version.ts";
import { actionLabel } from "./label.ts";
import { describeChanges } from "./step-changes.ts";
import { addToTask, isLogFile, journalOf, unrecorded, warnOnceInTask } from "./task-changes.ts";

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

interface CheckpointRequest {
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
 * action, such as a hook. A program that it starts is recorded through the context that it is given.
 */
export async function checkpointed<T, Given extends Context & Pick<ActionContext, "step">>(
  context: Given,
  { label, paths = [], isCheck }: CheckpointRequest,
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
      const written = more.filter(({ before, after }) => !sameVersion(before, after)).map(({ path }) => path);
      // A running job writes its log and its build cache all the time, so no check could ever hold against those.
      if (hasEnded ? !written.every(isLogFile) : written.length > 0 || changedMore) noteChange();
      for (const path of written) task.writtenSinceCheck.add(path);
      if (changedMore) task.writtenSinceCheck.add(context.workspace.root);
      addToTask(context, more);
    },
    onGap(reason) {
      noteChange();
      warnOnceInTask(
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

/** Runs an action, as a checkpoint if it may change files. */
export async function recorded(
  action: Action,
  context: ActionContext,
  run: (context: ActionContext) => Promise<CommandResult>,
): Promise<CommandResult> {
  const { access, readOnly, irreversible } = action;
  const paths = access.flatMap((each) => (each.kind === "write" ? each.path : []));
  // A person's own commit is no task to undo.
  const hasEffect = hasAccess(action, "effect") && !(irreversible && context.caller === "person");
  const isCheck = hasAccess(action, "check");
  const startsProgram = hasEffect || hasAccess(action, "check", "shell");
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
