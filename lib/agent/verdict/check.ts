// The one owner of the check: it runs it, and knows whether its last result still holds.

import { basename } from "node:path";
import { delegationOf, whyScanning } from "../../actions/interception-limits.ts";
import { settleRecordings } from "../../actions/recording.ts";
import { runShell } from "../../actions/shell.ts";
import { isLogFile } from "../../actions/task-changes.ts";
import { dispatch } from "../../dispatch/dispatch.ts";
import { detachedPrograms, hasLiveGroups } from "../../process/groups.ts";
import { canSeeServers, hasAnyStopped, watchServers } from "../../process/servers.ts";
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
  const mayHaveServers = canSeeServers && (hasLiveGroups() || detachedPrograms().length > 0);
  // A container's port belongs to Docker's own processes.
  const endWatch = mayHaveServers ? watchServers(!delegationOf(context.runtime).hasHappened) : () => [];
  const result = await asStep(context, { command: "check", label }, (step) =>
    dispatch(
      { name: "check", command: commandFor(check), input: {}, step },
      deriveContext(context, { caller: "model" }),
    ),
  );
  const servers = endWatch();
  context.signal.throwIfAborted();
  task.writtenSinceCheck.clear();
  check.outputs = new Map(task.changedFiles.entries().filter(([path]) => !work.has(path)));
  const seesEveryWrite = settings["checkpoints.enabled"] && !whyScanning(context);
  const untilRequest = seesEveryWrite || !hasLiveGroups() ? undefined : task.usage.requests;
  check.last = {
    passed: succeeded(result),
    output: resultText(result),
    revision,
    files: new Map(task.changedFiles),
    untilRequest,
    servers,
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

/** Whether the files that the task is judged by differ from those that a run of the check left. */
function hasWorkChanged({ files, revision }: CheckRun, { task, settings }: Context): boolean {
  if (!settings["checkpoints.enabled"]) return revision !== task.revision;
  const differs = (path: string) =>
    files.has(path) !== task.changedFiles.has(path) || files.get(path) !== task.changedFiles.get(path);
  return [...files.keys(), ...task.changedFiles.keys()].some((path) => !isLogFile(path) && differs(path));
}

/** Whether anything else may have changed that the check could read: an ignored file, a cache, a log that it names. */
function mayHaveChangedMore({ untilRequest }: CheckRun, { command }: TaskCheck, { task }: Context): boolean {
  const isNamedLog = (path: string) => !path.endsWith(".pid") && command.includes(basename(path));
  return (
    untilRequest !== undefined || task.writtenSinceCheck.values().some((path) => !isLogFile(path) || isNamedLog(path))
  );
}

/**
 * To call once every program has been stopped, since a program may change files as it stops. A check that used a
 * server which is now gone cannot pass again, so it is repeated only if the work itself has changed.
 */
export async function checkAfterStopping(context: Context, check: TaskCheck): Promise<CheckRun> {
  const { task } = context;
  await settleRecordings(context);
  const { last } = check;
  if (!last || hasWorkChanged(last, context)) return runCheck(context, check);
  if (mayHaveChangedMore(last, check, context) && canSeeServers && !hasAnyStopped(last.servers))
    return runCheck(context, check);
  last.revision = task.revision;
  return last;
}
