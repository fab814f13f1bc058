import { statSync } from "node:fs";
import type { Action, ActionContext, Context, Runtime } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { defineService } from "../runtime/services.ts";
import { isCredentialFile } from "../security/credential-files.ts";
import { readBytesIfPresent } from "../support/files.ts";
import { headline } from "../support/text.ts";
import type { RecordedAction } from "../undo/action.ts";
import type { Recorder } from "../undo/recorder.ts";
import { createRecorder } from "../undo/recorder.ts";
import { fileSizeLimit } from "../workspace/text-file.ts";
import { displayPath } from "../workspace/workspace.ts";
import { markSeen } from "./files.ts";

const recordersOf = defineService(
  "undo",
  (_runtime: Runtime) => new Map<string, Recorder>(),
  (recorders) => Promise.all([...recorders.values()].map((recorder) => recorder.close())),
);

export function recorderOf({ runtime, workspace }: Context): Recorder {
  return recordersOf(runtime).getOrInsertComputed(workspace.root, () =>
    createRecorder(workspace, runtime.settings, runtime.front.emit, isCredentialFile),
  );
}

/** What a command did to a file, as a formatter does, is no reason to refuse the same agent's next edit. */
function acceptAsSeen(context: Context, path: string): void {
  if (!context.actor.seen.has(path)) return;
  const stats = statSync(path, { throwIfNoEntry: false });
  const readable = stats?.isFile() && stats.size <= fileSizeLimit(context.settings);
  markSeen(context, path, readable ? readBytesIfPresent(path) : undefined);
}

/**
 * Runs work between checkpoints, as part of the task, and notes the files that it changed. It is also for what changes
 * files on the task's behalf without being an action: a check, a hook. With `paths`, only those are looked at.
 */
export function checkpointed<T>(
  context: Context & Pick<ActionContext, "step">,
  { label, paths, background }: Pick<RecordedAction, "label" | "paths" | "background">,
  work: () => Promise<T>,
  execution: CommandResult["execution"] = {},
): Promise<T> {
  const { runtime, task, step } = context;
  const { session, secrets } = runtime;
  const action = {
    task: { id: task.id, title: task.title },
    label: headline(secrets.redact(label), 120),
    mark: session && { session: session.id, offset: session.offset },
    step,
    paths,
    background,
  };
  return recorderOf(context).record(action, work, (changed, checkpoint) => {
    execution.checkpoint = checkpoint;
    for (const path of changed) {
      task.changedFiles.add(path);
      acceptAsSeen(context, path);
    }
  });
}

/** Runs an action, between checkpoints if it may change files. */
export function recorded(
  action: Action,
  context: ActionContext,
  run: () => Promise<CommandResult>,
  execution: CommandResult["execution"],
): Promise<CommandResult> {
  const { access, name, tool, readOnly, irreversible } = action;
  const paths = access.flatMap((each) => (each.kind === "write" ? each.path : []));
  // A person's own commit is no task to undo, and should not wait for a checkpoint.
  const hasEffect = access.some(({ kind }) => kind === "effect") && !(irreversible && context.caller === "person");
  const reachesAnything = hasEffect || access.some(({ kind }) => kind === "shell");
  if (readOnly || (paths.length === 0 && !reachesAnything)) return run();

  const subjects = access.map((each) =>
    "command" in each ? each.command : "path" in each ? displayPath(context.workspace, each.path) : "",
  );
  const background = access.some((each) => each.kind === "shell" && each.background);
  const label = [tool ?? name, ...new Set(subjects)].join(" ");
  return checkpointed(context, { label, background, paths: reachesAnything ? undefined : paths }, run, execution);
}
