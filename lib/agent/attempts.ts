// `--attempts` and `--atomic`: a run that fails is taken back, and may be tried again in a fresh conversation.

import { recordedTasksOf } from "../actions/task-changes.ts";
import { planWorkersRemoval } from "../actions/worktree.ts";
import { asPerson } from "../dispatch/submit.ts";
import { type AttemptResult, addUsage, noUsage, type ResultEvent, type Usage } from "../events.ts";
import { type Context, deriveContext, notify, type Runtime, type Task } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { failure } from "../runtime/result.ts";
import { setProposal, switchSession } from "../runtime/sessions.ts";
import type { Settings } from "../settings/schema.ts";
import { lastChars, shorten } from "../support/cut.ts";
import { CadetError, describeError, exitCodes, outOfBudget } from "../support/errors.ts";
import { uniqueId } from "../support/files.ts";
import { plural, someOf } from "../support/text.ts";
import { diffChanges } from "../undo/diff.ts";
import { findJournal, ownChanges } from "../undo/history.ts";
import { planTakeBack, reversalOfTask } from "../undo/restore/take-back.ts";
import { startJournal } from "../undo/store/journal.ts";
import { displayPath } from "../workspace/workspace.ts";
import { resumeHint } from "./resumable.ts";
import { amendSavedReports } from "./workers.ts";

export interface AttemptOrders {
  request: string;
  signal: AbortSignal;
  /** Absent for `--atomic` alone. */
  attempts?: number;
  atomic: boolean;
}

/** Takes back the given tasks, git's state too. One that cannot be taken back whole is left, and the reason given. */
async function takeBack(runtime: Runtime, tasks: string[], result: ResultEvent): Promise<string | undefined> {
  const { workspace, session } = runtime;
  const workers = await planWorkersRemoval(runtime);
  if (workers.changed.length > 0) {
    const names = someOf(workers.changed.map(({ name }) => name));
    return `Its changes could not be taken back, since there is other work in the worktree ${names}. See \`cadet worktree list\`.`;
  }
  for (const id of tasks.toReversed()) {
    const journal = findJournal(workspace, id);
    if (!journal) continue;
    const plan = await planTakeBack(runtime, reversalOfTask(journal), { git: true });
    const obstacles = [...plan.conflicts, ...plan.impossible];
    const failed = obstacles.length + plan.gaps.length > 0 ? obstacles : plan.carryOut().failed;
    const reasons = [
      ...failed.map(({ path, reason }) => `${displayPath(workspace, path)}: ${reason}`),
      ...plan.gaps.map(({ reason }) => reason),
    ];
    if (reasons.length > 0)
      return `Its changes could not be taken back (${someOf(reasons, 3)}). \`cadet undo ${id}\` shows the choices.`;
  }
  const shownReports = Array.isArray(result.data) ? result.data.filter((item) => item?.worktree && item.text) : [];
  await amendSavedReports(runtime, (saved) => workers.carryOut([result, ...shownReports, ...saved]));
  const point = session?.state.resume;
  if (point) session.update({ resume: { ...point, takenBack: [...(point.takenBack ?? []), ...tasks] } });
  return undefined;
}

const accountChars = { diff: 1500, output: 1500, answer: 500 };

/** Describes a failed attempt to the next one. It is short, so that the model does not copy the same approach. */
function accountOf(number: number, { workspace, secrets }: Runtime, task: Task, result: ResultEvent): string {
  const journal = findJournal(workspace, task.id);
  const files = diffChanges(workspace, journal ? ownChanges(journal) : [], 100_000).toArray();
  // A secret that has been cut in two would no longer be recognised.
  const diff = secrets.redact(files.map(({ path, hunks }) => `${displayPath(workspace, path)}\n${hunks}`).join("\n"));
  const output = task.check?.last?.passed === false && task.check.last.output;
  return [
    `Attempt ${number} ended with: ${shorten(result.text, accountChars.answer)}`,
    diff ? `It had changed:\n${shorten(diff, accountChars.diff)}` : "It had changed nothing.",
    output && `The check's output ended:\n${lastChars(output, accountChars.output)}`,
  ]
    .filter(Boolean)
    .join("\n");
}

/** The budgets that the attempts so far have left. Nothing when one of them is spent. */
function remainingBudgets(settings: Settings, spent: Usage, startedAt: number): Settings | undefined {
  const used = {
    "agent.maxSteps": spent.requests,
    "agent.maxCost": spent.cost ?? 0,
    "agent.maxSeconds": (Date.now() - startedAt) / 1000,
  };
  const limited = (Object.keys(used) as (keyof typeof used)[]).filter((name) => settings[name] > 0);
  const left = limited.map((name) => [name, settings[name] - used[name]] as const);
  return left.some(([, amount]) => amount <= 0) ? undefined : { ...settings, ...Object.fromEntries(left) };
}

function requireUsable({ settings, options }: Runtime, { attempts, request }: AttemptOrders): void {
  if (!settings["checkpoints.enabled"])
    throw new CadetError(
      "--attempts and --atomic take changes back, so they need checkpoints. Leave --no-checkpoints out.",
    );
  const hasCheck = options.check !== undefined || /^\/?agent\b.* (-c|--check)\b/s.test(request);
  if (attempts !== undefined && !hasCheck)
    throw new CadetError('--attempts needs --check to tell which one succeeded, as in --check "make test".');
}

/** Another try cannot help when the budget, the provider, the options or a missing approval is what ended this one. */
const isWorthRetrying = ({ reason }: ResultEvent): boolean =>
  ["check", "schema", "stuck", "gave_up"].includes(reason ?? "");

function withSentence(result: ResultEvent, sentence: string): ResultEvent {
  return result.error === undefined
    ? { ...result, text: `${result.text}\n${sentence}` }
    : { ...result, error: `${result.error}\n${sentence}` };
}

/** The result of a run that had attempts left, and was interrupted or ran out of budget before the next. */
function cutShort(result: ResultEvent, signal: AbortSignal): ResultEvent {
  const { text, status = result.status, reason } = failure(outOfBudget("none is left for another attempt"), { signal });
  return { ...withSentence(result, text), status, reason, exitCode: exitCodes[status] };
}

/** Ends the result of a run whose every attempt was taken back, by saying so. */
function afterLastAttempt(whole: ResultEvent, last: ResultEvent, count: number, { workspace }: Runtime): ResultEvent {
  const tried = count > 1 ? `None of ${plural(count, "attempt")} succeeded. ` : "";
  const journal = findJournal(workspace, last.task ?? "");
  const pointer = journal?.changes.length ? ` \`cadet task diff ${last.task}\` shows them.` : "";
  const fate =
    last.changedFiles.length > 0
      ? `The run's changes were taken back.${pointer}`
      : "The project's files are as they were.";
  // An unfinished run's note offers to carry on from work that is now gone.
  const note =
    last.status === "stopped" ? undefined : whole.note?.replace(resumeHint(workspace), "").trim() || undefined;
  return withSentence({ ...whole, note }, tried + fate);
}

export async function runAttempts(
  runtime: Runtime,
  orders: AttemptOrders,
  work: (context: Context) => Promise<CommandResult>,
): Promise<ResultEvent> {
  requireUsable(runtime, orders);
  const { request, signal, attempts: most = 1, atomic } = orders;
  const startedAt = Date.now();
  const attempts: AttemptResult[] = [];
  const accounts: string[] = [];
  let usage = noUsage();
  let settings = runtime.settings;

  for (let number = 1; ; number++) {
    if (most > 1) notify(runtime.front, "info", `Attempt ${number} of ${most}`);
    let task: Task | undefined;
    const result = await asPerson(runtime, request, { signal }, (context) => {
      task = context.task;
      const account = `Earlier attempts at this request failed, and their changes were taken back. Find another way.\n\n${accounts.slice(-3).join("\n\n")}`;
      if (number > 1) task.retry = { account, model: (number === most && settings["ai.escalateTo"]) || undefined };
      return work(deriveContext(context, { settings }));
    });
    usage = addUsage(usage, result.usage);
    const recorded = [...recordedTasksOf(runtime)];
    recordedTasksOf(runtime).clear();
    if (isWorthRetrying(result) && task) accounts.push(accountOf(number, runtime, task, result));

    // An interrupted attempt stays, so that `resume` can carry it on.
    const stays = result.status === "done" || (result.status === "stopped" && !atomic);
    const problem = stays ? undefined : await takeBack(runtime, recorded, result).catch(describeError);
    const takenBack = !stays && !problem;
    const { status, reason, model, changedFiles } = result;
    attempts.push({ task: result.task, status, reason, model, changedFiles, takenBack });
    const whole: ResultEvent = {
      ...result,
      usage,
      durationMs: Date.now() - startedAt,
      attempts: orders.attempts === undefined ? undefined : attempts,
      ...(!stays && { takenBack, changedFiles: takenBack ? [] : changedFiles }),
    };
    if (stays) return whole;
    if (problem) return withSentence(whole, problem);

    const next = remainingBudgets(runtime.settings, usage, startedAt);
    const wouldGoOn = number < most && isWorthRetrying(result);
    if (wouldGoOn && next && !signal.aborted) {
      notify(
        runtime.front,
        "warning",
        `Attempt ${number} failed, and was taken back. \`cadet task diff ${result.task}\` shows it.`,
      );
      settings = next;
      switchSession(runtime, undefined);
      if (task?.plan) setProposal(runtime, task.plan);
      runtime.mainActor = { seen: new Map() };
      runtime.front.rewindStdin?.();
      continue;
    }
    // A script's `|| cadet undo -f` must not go on to the task before this run.
    startJournal(runtime.workspace, { id: uniqueId(), title: `${task?.title} (taken back)`, kind: "task" });
    return afterLastAttempt(wouldGoOn ? cutShort(whole, signal) : whole, result, number, runtime);
  }
}
