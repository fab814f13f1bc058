import { basename, dirname, join } from "node:path";
import { settleRecordings } from "../../lib/actions/recording.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { impliedSessionId } from "../../lib/runtime/sessions.ts";
import { CadetError } from "../../lib/support/errors.ts";
import type { Journal } from "../../lib/undo/history.ts";
import { type Discard, planDiscard } from "../../lib/undo/restore/discard.ts";
import type { Reversal } from "../../lib/undo/restore/take-back.ts";
import {
  changedAnything,
  planTakeBack,
  reversalOfSession,
  reversalOfTask,
  tasksInEffect,
  taskToFinishUndoing,
} from "../../lib/undo/restore/take-back.ts";
import { findTask, journalsOfSession } from "../../lib/undo/tasks.ts";
import { megabyte } from "../../lib/undo/version.ts";
import { requireRepository } from "../../lib/workspace/git/repository.ts";
import type { Workspace } from "../../lib/workspace/workspace.ts";
import { displayPath, resolvePath } from "../../lib/workspace/workspace.ts";
import { byConsent, type Proposal } from "./proposal.ts";
import { gitArg, nothingTo, proposeRestore, restoreArgs, restoreInput, table } from "./take-back.ts";

const input = restoreInput.and({
  "task?": "string > 0",
  "path?": "(string > 0)[]",
  "session?": "boolean",
  "git?": "boolean",
  "commit?": "boolean",
  "edits?": "boolean",
});
type UndoInput = typeof input.infer;

function namedJournal(workspace: Workspace, written: string): Journal {
  const { id, journal } = findTask(workspace, written);
  if (!journal) throw new CadetError(`Task ${id} has no checkpoints: they were off, or have expired.`);
  if (journal.kind === "undo" || journal.kind === "redo")
    throw new CadetError(`${id} is a restore, not a task. Use \`redo\`.`);
  return journal;
}

/** A script that undoes a task which failed at once must not lose the good one before it. */
function proposeNothing(last: Journal, context: Context): Proposal {
  const { header } = reversalOfTask(last);
  const worktree = context.workspace.worktree ? undefined : findTask(context.workspace, last.id).saved?.worktree;
  const text = `The last task, ${header.title}, changed nothing${worktree ? ` outside the worktree ${worktree}` : ""}, so nothing was undone.`;
  async function carryOut(): Promise<CommandResult> {
    (await planTakeBack(context, reversalOfTask(last), {})).carryOut();
    return {
      text,
      note: "`undo` again goes on to the task before.",
      data: { restored: [], skipped: [], notRestored: [] },
    };
  }
  return { question: `Pass over ${header.title}?`, detail: "It changed nothing.", changesFiles: true, carryOut };
}

async function proposeUndo(given: UndoInput, context: Context): Promise<Proposal> {
  const { workspace } = context;
  await settleRecordings(context);
  const last = given.task
    ? namedJournal(workspace, given.task)
    : (taskToFinishUndoing(workspace, given) ?? tasksInEffect(workspace).find(() => true));
  if (!last) throw nothingTo("undo", context);
  const isEmpty = !given.task && !changedAnything(last);
  // A person is told which task it is, and can say no.
  const journal = isEmpty && !given.force ? tasksInEffect(workspace).find(changedAnything) : last;
  if (!journal) throw nothingTo("undo", context);
  if (isEmpty && given.force && !given.path) return proposeNothing(last, context);

  return proposeReversal(reversalOfTask(journal), isEmpty ? "The last task changed nothing. " : "", given, context);
}

async function proposeSessionUndo(given: UndoInput, context: Context): Promise<Proposal> {
  if (given.task) throw new CadetError("Name a task, or pass --session, not both.");
  await settleRecordings(context);
  const session = impliedSessionId(context.runtime);
  const journals = session ? journalsOfSession(context.workspace, session) : [];
  if (journals.length === 0) throw nothingTo("undo", context);
  return proposeReversal(reversalOfSession(journals), "", given, context);
}

function proposeReversal(reversal: Reversal, preface: string, given: UndoInput, context: Context): Promise<Proposal> {
  const { workspace } = context;
  const { title } = reversal.header;
  const question = `${preface}Undo ${title}?`;
  // A link is named as itself, not as what it leads to.
  const paths = given.path?.map((path) => join(resolvePath(workspace, dirname(path)), basename(path)));
  return proposeRestore(
    { question, outcome: `Undid ${title}`, reversal, hint: "`redo` reverses this." },
    { ...given, paths },
    context,
  );
}

async function proposeDiscard(what: Discard, context: Context): Promise<Proposal> {
  const { workspace, settings } = context;
  requireRepository(context);
  const { subject, paths, head, run } = await planDiscard(
    workspace,
    settings["checkpoints.maxFileMb"] * megabyte,
    what,
  );
  const detail = table(paths.map((path) => [displayPath(workspace, path)]));
  async function carryOut() {
    await run();
    for (const path of paths) context.task.changedFiles.set(path, undefined);
    const commit = what.commit ? ` After that, \`git reset ${head}\` brings back the commit.` : "";
    return { text: `Discarded ${subject}.\n${detail}`.trimEnd(), note: `\`redo\` brings back the files.${commit}` };
  }
  return { question: `Discard ${subject}?`, detail, changesFiles: true, carryOut };
}

export default defineCommand({
  about: "Run it again for the task before. With -c or -e it resets git instead.",
  input,
  args: {
    task: { help: "A task's id, or its start. The last task by default; later ones are kept", positional: true },
    path: { help: "Take back only this file or folder. Repeatable" },
    session: { help: "Take back all of the session's tasks" },
    git: gitArg,
    commit: { help: "Discard the last commit and its changes, keeping uncommitted work", alias: "c" },
    edits: { help: "Discard all uncommitted changes to tracked files, yours too", alias: "e" },
    ...restoreArgs,
  },
  ...byConsent<UndoInput>((given, context) => {
    if (!given.commit && !given.edits) return (given.session ? proposeSessionUndo : proposeUndo)(given, context);
    if (given.task || given.path || given.session || given.git)
      throw new CadetError("-c and -e reset git as a whole. They take no task, --path, --session or --git.");
    return proposeDiscard(given, context);
  }),
});
