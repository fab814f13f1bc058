import { existsSync } from "node:fs";
import { settleRecordings } from "../../lib/actions/recording.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Choice } from "../../lib/events.ts";
import { askerOf, type Context } from "../../lib/runtime/context.ts";
import { branchFrom } from "../../lib/runtime/sessions.ts";
import { sessionFile } from "../../lib/session/session.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { headline } from "../../lib/support/text.ts";
import { formatAge } from "../../lib/support/time.ts";
import { reversalSince } from "../../lib/undo/restore/take-back.ts";
import { findTask, type Moment, momentsOf, type PastTask, pastTasks } from "../../lib/undo/tasks.ts";
import { byConsent, type Proposal } from "./proposal.ts";
import { continueHint, gitArg, proposeRestore, restoreArgs, restoreInput } from "./take-back.ts";

const input = restoreInput.and({
  "git?": "boolean",
  "task?": "string > 0",
  "checkpoint?": "string > 0",
  "scope?": "'files-only' | 'task-only' | 'files-and-task'",
});
type CheckpointInput = typeof input.infer;

const scopes: Choice[] = [
  { value: "files-only", label: "Files only", hint: "the conversation stays as it is" },
  { value: "task-only", label: "Conversation only", hint: "goes on in a new branch; no file changes" },
  { value: "files-and-task", label: "Files and conversation" },
];

async function choose(context: Context, what: string, choices: Choice[]): Promise<string> {
  const asker = askerOf(context);
  if (!asker)
    throw new CadetError(
      `Name the ${what}: \`task restore <task> <checkpoint> [scope] -f\`. See \`task checkpoints\`.`,
    );
  const choice = await asker.choose(`Which ${what}?`, choices, context.signal);
  if (choice === undefined) throw new CadetError("Nothing was restored.", "stopped");
  return choice;
}

/** Asks for whatever was not named. */
async function complete(given: CheckpointInput, context: Context): Promise<CheckpointInput> {
  if (given.task && given.checkpoint) return given;
  const { workspace } = context;
  const chooseTask = () =>
    choose(
      context,
      "task",
      pastTasks(workspace, 100).map(({ id, title, time }) => ({
        value: id,
        label: headline(title, 60),
        hint: formatAge(time),
      })),
    );
  const named = findTask(workspace, given.task);
  const task = given.task ? named : findTask(workspace, await chooseTask());
  const moments = momentsOf(workspace, task).map(({ id, label, effect }) => ({ value: id, label, hint: effect }));
  const checkpoint = await choose(context, "checkpoint", moments);
  const scope = given.scope ?? (task.saved && ((await choose(context, "scope", scopes)) as CheckpointInput["scope"]));
  return { ...given, task: task.id, checkpoint, scope };
}

function proposeFiles(task: PastTask, moment: Moment, given: CheckpointInput, context: Context): Promise<Proposal> {
  const { journal } = task;
  if (!journal) {
    throw new CadetError(`Task ${task.id} has no checkpoint of files: they were off, or have expired. Use task-only.`);
  }
  const title = `Restore task ${task.id} to checkpoint ${moment.id}`;
  const { reversal, takesLaterTasks } = reversalSince(context.workspace, journal, moment.actions, title);
  const laterTasks = takesLaterTasks ? ", and take back the tasks since" : "";
  const wanted = {
    question: `Put the files back to ${moment.label} ("${headline(task.title, 50)}")${laterTasks}?`,
    outcome: `Restored checkpoint ${moment.id} of task ${task.id}`,
    reversal,
    hint: "`undo` reverses what this did to the files.",
  };
  return proposeRestore(wanted, given, context);
}

async function propose(given: CheckpointInput, context: Context): Promise<Proposal> {
  const { workspace, runtime } = context;
  const { scope = "files-only" } = given;
  await settleRecordings(context);
  const task = findTask(workspace, given.task);
  const moment = momentsOf(workspace, task).find(({ id }) => id === given.checkpoint);
  if (!moment)
    throw new CadetError(`There is no checkpoint "${given.checkpoint}". \`task checkpoints ${task.id}\` lists them.`);
  if (scope === "files-only") return proposeFiles(task, moment, given, context);

  const { mark } = moment;
  if (!mark || !existsSync(sessionFile(workspace, mark.session))) {
    throw new CadetError(`Task ${task.id} has no saved conversation. Use files-only.`);
  }
  const files = scope === "files-and-task" ? await proposeFiles(task, moment, given, context) : undefined;
  return {
    question: files?.question ?? `Take the conversation back to checkpoint ${moment.id} (${moment.label})?`,
    detail: `${files?.detail ?? "No file changes."}\nThe conversation goes on in a new branch.`,
    changesFiles: files !== undefined,
    async carryOut() {
      const result = await files?.carryOut();
      const branched = `The conversation goes on from checkpoint ${moment.id} as session ${branchFrom(runtime, mark).id}.`;
      const lines = (...parts: (string | undefined)[]) => parts.filter(Boolean).join("\n");
      return {
        ...result,
        text: lines(result?.text, branched),
        note: lines(result?.note, continueHint(runtime)) || undefined,
      };
    },
  };
}

/** `task restore`, and `session restore`. */
export default defineCommand({
  about: "Go back to a checkpoint: its files, its conversation, or both. It asks for what is not named",
  input,
  args: {
    task: { help: "A task's id, or its start", positional: true },
    checkpoint: { help: "A number, start or end", positional: true },
    scope: { help: "files-only (the default), task-only or files-and-task", positional: true },
    git: gitArg,
    ...restoreArgs,
  },
  prepare: complete,
  ...byConsent<CheckpointInput>(propose),
});
