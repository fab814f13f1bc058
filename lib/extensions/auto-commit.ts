import { join } from "node:path";
import { type } from "arktype";
import { actWithGit, pathspecs, pathspecsOnStdin } from "../actions/git.ts";
import { settleRecordings } from "../actions/recording.ts";
import type { ActionContext } from "../runtime/context.ts";
import { type Context, notify, type Runtime } from "../runtime/context.ts";
import { readOnlyReason } from "../runtime/mode.ts";
import type { CommandResult } from "../runtime/result.ts";
import { succeeded } from "../runtime/result.ts";
import { defineService } from "../runtime/services.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { readTextIfPresent, withLock, writeAtomic } from "../support/files.ts";
import { someOf } from "../support/text.ts";
import { within } from "../support/time.ts";
import { findCommittable } from "../undo/committable.ts";
import { findJournal, ownChanges } from "../undo/history.ts";
import { megabyte } from "../undo/version.ts";
import { currentBranch, describeLastCommit } from "../workspace/git/repository.ts";

/** The tasks that wait for the next commit at an interval, and when the first of them ended. It outlives the process. */
const savedWaiting = type("string.json.parse").to({ version: "1", since: "number", tasks: "string[]" });
type Waiting = typeof savedWaiting.infer;

/** How long closing waits for a commit that a timer has begun, before it stops it. */
const finishMs = 10_000;

const commitStateOf = defineService(
  "autoCommit",
  (_runtime: Runtime) => ({
    running: 0,
    timer: undefined as Timer | undefined,
    committing: Promise.resolve(),
    closing: new AbortController(),
  }),
  async ({ timer, committing, closing }) => {
    clearTimeout(timer);
    await within(finishMs, committing);
    closing.abort();
  },
);

function commitByTimer(context: ActionContext): void {
  const { running, closing } = commitStateOf(context.runtime);
  // A task that is running when the time comes makes the commit at its end.
  if (running === 0) void tryCommit({ ...context, signal: closing.signal }, []);
}

function messageFor({ settings }: Context, titles: string[]): string {
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000);
  const values = { date: local.toISOString().slice(0, 19).replace("T", " "), task: titles.join("; ") };
  return settings["git.commitMessageTemplate"].replace(
    /\{(date|task)\}/g,
    (_, name: keyof typeof values) => values[name],
  );
}

async function commitTasks(context: ActionContext, tasks: string[]): Promise<void> {
  const { workspace, settings } = context;
  const journals = tasks.flatMap((task) => findJournal(workspace, task) ?? []);
  const changes = journals.flatMap((journal) => ownChanges(journal));
  if (changes.length === 0) return;
  if (!(await currentBranch(workspace))) throw new CadetError("no branch is checked out.");
  const { names, untracked, leftOut } = await findCommittable(
    workspace,
    settings["checkpoints.maxFileMb"] * megabyte,
    changes,
  );
  if (leftOut.length > 0) {
    notify(
      context,
      "warning",
      `Auto-commit left out ${someOf(leftOut)}: credentials, or changes that are not the task's.`,
    );
  }
  if (names.length === 0) return;

  const onUntracked = (...args: string[]) =>
    untracked.length > 0 && actWithGit(context, [...args, ...pathspecsOnStdin], pathspecs(untracked));
  const message = messageFor(
    context,
    journals.map(({ title }) => title),
  );
  await onUntracked("add", "--intent-to-add");
  try {
    await actWithGit(
      context,
      ["commit", "--quiet", "--only", `--message=${message}`, ...pathspecsOnStdin],
      pathspecs(names),
    );
  } catch (error) {
    await onUntracked("rm", "--quiet", "--cached");
    throw error;
  }
  notify(context, "success", (await describeLastCommit(workspace)).text);
}

function readWaiting(file: string): Waiting {
  const saved = readTextIfPresent(file);
  if (!saved) return { version: 1, since: Date.now(), tasks: [] };
  const waiting = savedWaiting(saved);
  if (!(waiting instanceof type.errors)) return waiting;
  throw new CadetError(`${file} is damaged, or from another version of cadet. Remove it.`);
}

/** Commits the waiting tasks once the first has waited an interval: now, by a timer, or after a later task. */
async function commitWhenDue(context: ActionContext, finished: string[]): Promise<void> {
  const { workspace, settings, runtime } = context;
  const file = join(workspace.stateDir, "auto-commit.json");
  const state = commitStateOf(runtime);
  const due = await withLock(file, () => {
    const waiting = readWaiting(file);
    waiting.tasks.push(...finished);
    const remainingMs = waiting.since + settings["git.autoCommitIntervalMinutes"] * 60_000 - Date.now();
    writeAtomic(file, remainingMs > 0 && waiting.tasks.length > 0 ? JSON.stringify(waiting) : "");
    if (remainingMs <= 0) return waiting.tasks;
    clearTimeout(state.timer);
    if (waiting.tasks.length > 0) state.timer = setTimeout(commitByTimer, remainingMs, context).unref();
    return [];
  });
  await commitTasks(context, due);
}

/** A commit that fails leaves the work in place, and does not fail the task. */
function tryCommit(context: ActionContext, finished: string[]): Promise<void> {
  const { settings, runtime } = context;
  const state = commitStateOf(runtime);
  const commit = settings["git.commitTrigger"] === "interval" ? commitWhenDue : commitTasks;
  state.committing = state.committing
    .then(() => (settings["git.autoCommitEnabled"] && !readOnlyReason(context) ? commit(context, finished) : undefined))
    .catch((error) => notify(context, "warning", `Auto-commit failed: ${describeError(error)}`));
  return state.committing;
}

/** Runs a task and, if it succeeds, commits what it changed, at once or at the next interval. */
export async function withAutoCommit<T extends CommandResult>(context: Context, work: () => Promise<T>): Promise<T> {
  const { runtime, settings, workspace, task } = context;
  if (!settings["git.enabled"] || !workspace.isRepository) return work();
  if (!settings["checkpoints.enabled"]) {
    notify(
      context,
      "warning",
      "Auto-commit is off, because without checkpoints it cannot tell a task's changes from yours.",
    );
    return work();
  }
  const state = commitStateOf(runtime);
  await state.committing;
  state.running++;
  const outcome = await work().finally(() => state.running--);
  // Nobody looks at this commit, and a model can edit its hooks: they are confined, and get no provider key.
  const unattended: ActionContext = { ...context, caller: "model", confined: true };
  await settleRecordings(context);
  if (!context.signal.aborted)
    await tryCommit(unattended, succeeded(outcome) && task.changedFiles.size > 0 ? [task.id] : []);
  return outcome;
}
