// The one owner of the check: it runs it, and knows whether its last result still holds.

import { whyScanning } from "../../actions/interception-limits.ts";
import { settleRecordings } from "../../actions/recording.ts";
import { runShell } from "../../actions/shell.ts";
import { isLogFile } from "../../actions/task-changes.ts";
import { dispatch } from "../../dispatch/dispatch.ts";
import { hasLiveGroups } from "../../process/groups.ts";
import { type CheckRun, type Command, type Context, deriveContext, type TaskCheck } from "../../runtime/context.ts";
import { type CommandResult, succeeded } from "../../runtime/result.ts";
import { displayPath } from "../../workspace/workspace.ts";
import { asStep, resultText } from "../steps.ts";
import { changedCheckFiles, workOf } from "./check-files.ts";
import { hashOfScript, scriptsOf } from "./check-scripts.ts";

/** Gives the task its check, and from then on protects the check's scripts. */
export function setCheck(context: Context, command: string): TaskCheck {
  context.task.check ??= {
    command,
    scripts: scriptsOf(command, context),
    changedFiles: [],
    changedByLines: new Set(),
    outputs: new Map(),
  };
  return context.task.check;
}

function commandFor({ command, scripts }: TaskCheck): Command {
  return {
    input: Object.assign((data: unknown) => data, { toJsonSchema: () => ({}) }),
    args: {},
    access: () => [{ kind: "check", command }],
    run(_input, context): CommandResult | Promise<CommandResult> {
      // Where the kernel cannot stop a write to a script, this notices it.
      const altered = [...scripts].find(([path, hash]) => hashOfScript(path) !== hash)?.[0];
      if (!altered) return runShell(command, context);
      const shown = displayPath(context.workspace, altered);
      return {
        text: `${shown} is part of the check, and was changed during this run. Put it back as it was.`,
        status: "failed",
      };
    },
  };
}

/** Runs the check as a step of the task. */
export async function runCheck(context: Context, check: TaskCheck): Promise<CheckRun> {
  const { task, settings } = context;
  await settleRecordings(context);
  const { revision } = task;
  const work = new Set(workOf(task));
  const label = `check ${context.runtime.secrets.redact(check.command)}`;
  const result = await asStep(context, { command: "check", label }, (step) =>
    dispatch(
      { name: "check", command: commandFor(check), input: {}, step },
      deriveContext(context, { caller: "model" }),
    ),
  );
  context.signal.throwIfAborted();
  check.outputs = new Map(task.changedFiles.entries().filter(([path]) => !work.has(path)));
  const seesEveryWrite = settings["checkpoints.enabled"] && !whyScanning(context);
  const untilRequest = seesEveryWrite || !hasLiveGroups() ? undefined : task.usage.requests;
  check.last = {
    passed: succeeded(result),
    output: resultText(result),
    revision,
    files: new Map(task.changedFiles),
    untilRequest,
  };
  check.onRun?.(check.last);
  return check.last;
}

/** The check's result for the task as it is now. It runs only if it has not passed since the last change. */
export async function currentCheck(context: Context, check: TaskCheck): Promise<CheckRun> {
  const { task } = context;
  await settleRecordings(context);
  const { last } = check;
  const holds =
    last?.passed &&
    last.revision === task.revision &&
    (last.untilRequest ?? task.usage.requests) === task.usage.requests;
  return holds ? last : runCheck(context, check);
}

/** Brings the list of the check's own files that the task changed up to date. */
export function noteChangedCheckFiles(context: Context, check: TaskCheck): string[] {
  check.changedFiles = [...check.changedByLines.union(new Set(changedCheckFiles(check, context)))];
  return check.changedFiles;
}

/**
 * To call once every program has been stopped. A server that the check needs is gone by then, so the check runs again
 * only if the work itself has changed since it passed.
 */
export async function checkAfterStopping(context: Context, check: TaskCheck): Promise<CheckRun> {
  const { task, settings } = context;
  await settleRecordings(context);
  const { last } = check;
  const paths = new Set([...(last?.files.keys() ?? []), ...task.changedFiles.keys()]);
  const differs = (path: string) =>
    last?.files.has(path) !== task.changedFiles.has(path) || last?.files.get(path) !== task.changedFiles.get(path);
  const hasChanged = settings["checkpoints.enabled"]
    ? paths.values().some((path) => !isLogFile(path) && differs(path))
    : last?.revision !== task.revision;
  if (!last || hasChanged) return runCheck(context, check);
  last.revision = task.revision;
  return last;
}
