// lib/agent/verdict decides whether a task is done, and so its exit code. Whatever ran, a model's loop, workers or a
// direct command, its outcome passes through `conclude` here.

import type { Denial } from "../../events.ts";
import { checkScriptsOf } from "../../runtime/access-policy.ts";
import type { Task } from "../../runtime/context.ts";
import { type Context, notify, type TaskCheck } from "../../runtime/context.ts";
import { type CommandResult, succeeded } from "../../runtime/result.ts";
import { scoped } from "../../support/scoped.ts";
import { someOf } from "../../support/text.ts";
import { untilAborted } from "../../support/time.ts";
import { displayPath } from "../../workspace/workspace.ts";
import { noticeSources } from "../notices.ts";

/** Gives the task the run's `--check`, unless it has one. The code for checks loads only then. */
export async function adoptCheck(
  context: Context,
  command = context.runtime.options.check,
): Promise<TaskCheck | undefined> {
  return command === undefined ? context.task.check : (await import("./check.ts")).setCheck(context, command);
}

/** Workers that the task started may still be changing files. */
export async function waitForWorkers({ runtime, task, signal }: Context): Promise<void> {
  for (const source of noticeSources(runtime.mainActor))
    await untilAborted(Promise.resolve(source.finished?.(task)), signal);
}

/** Also says so if the model was kept from a script of the check, which may have been the file to fix. */
export function checkFailure<Result extends CommandResult>(
  result: Result,
  { runtime, task, workspace }: Context,
): Result {
  const scripts = checkScriptsOf({ task }).map((path) => displayPath(workspace, path));
  const refusal = task.denied.find(
    ({ status, reason }) => status === "refused" && scripts.some((script) => reason.includes(script)),
  );
  const error = [`The check fails: ${task.check?.command}`, refusal?.reason].filter(Boolean).join("\n");
  return { ...result, status: "failed", reason: "check", error: runtime.secrets.redact(error) };
}

const namedFilesOf = scoped((_check: TaskCheck) => new Set<string>());
const namedDenialsOf = scoped((_task: Task) => new Set<string>());

async function heldToCheck<Result extends CommandResult>(result: Result, context: Context): Promise<Result> {
  const { check } = context.task;
  const isDenied = result.status === "blocked";
  if (!check || context.signal.aborted) return result;
  const { currentCheck, noteChangedCheckFiles } = await import("./check.ts");
  const needsRun = succeeded(result) || (isDenied && check.last?.revision !== context.task.revision);
  if (needsRun) await waitForWorkers(context);
  const passed = needsRun && (await currentCheck(context, check)).passed;

  const unnamed = noteChangedCheckFiles(context, check).filter((path) => !namedFilesOf(check).has(path));
  for (const path of unnamed) namedFilesOf(check).add(path);
  const names = someOf(
    unnamed.map((path) => displayPath(context.workspace, path)),
    20,
  );
  if (unnamed.length > 0) notify(context, "warning", `The task changed the check's own files: ${names}.`);
  return succeeded(result) && !passed ? checkFailure(result, context) : result;
}

function asBlocked<Result extends CommandResult>(result: Result, first: Denial | undefined): Result {
  if (!first || result.status === "stopped" || result.status === "blocked") return result;
  const hasAnswer = succeeded(result) || result.error !== undefined;
  const why = [first.reason, succeeded(result) ? undefined : (result.error ?? result.text)].filter(Boolean).join("\n");
  return { ...result, status: "blocked", ...(hasAnswer ? { error: why } : { text: why }) };
}

/** A task that was denied something is done only on evidence: it changed files, and the user's own check passes. */
async function heldToDenials<Result extends CommandResult>(result: Result, context: Context): Promise<Result> {
  const { task } = context;
  const blocked = task.denied.filter(({ status }) => status === "blocked");
  const irreversible = blocked.find((denial) => denial.irreversible);
  const mayBeProved = blocked.length > 0 && succeeded(result) && task.check !== undefined && !irreversible;
  if (!mayBeProved || (await import("./check-files.ts")).workOf(task).length === 0)
    return asBlocked(result, irreversible ?? blocked[0]);
  const unnamed = blocked.map(({ action }) => action).filter((action) => !namedDenialsOf(task).has(action));
  for (const action of unnamed) namedDenialsOf(task).add(action);
  if (unnamed.length > 0) notify(context, "warning", `The check passes without what was denied: ${someOf(unnamed)}.`);
  return result;
}

/** A sub-agent has no check of its own to show that it could do without what it was denied. */
export function withOwnDenials<Result extends CommandResult>(result: Result, { task, actor }: Context): Result {
  return asBlocked(
    result,
    task.denied.find(({ status, worker }) => status === "blocked" && worker === actor.worker),
  );
}

/** Under `--schema` a script parses whatever is printed, so only an answer that was validated may be. */
function heldToSchema<Result extends CommandResult>(result: Result, { runtime, task }: Context): Result {
  const wouldPrint = result.error !== undefined && result.data === undefined;
  return runtime.options.schema && task.usage.requests > 0 && wouldPrint
    ? { ...result, text: `${result.error}`, error: undefined }
    : result;
}

/** The outcome that the user is given. It may be called again on what it gave, and then repeats no work. */
export async function conclude<Result extends CommandResult>(result: Result, context: Context): Promise<Result> {
  return heldToSchema(await heldToDenials(await heldToCheck(result, context), context), context);
}

/** The last word of a process, once its jobs, hooks and servers have been stopped and can change nothing more. */
export async function concludeAfterStopping(result: CommandResult, context: Context): Promise<CommandResult> {
  const { check } = context.task;
  if (!check || !succeeded(result)) return result;
  const { passed } = await (await import("./check.ts")).checkAfterStopping(context, check);
  return passed ? result : heldToSchema(checkFailure(result, context), context);
}
