import { settleRecordings } from "../../lib/actions/recording.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { impliedSessionId } from "../../lib/runtime/sessions.ts";
import { modelReadRefusal } from "../../lib/security/paths.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { columns, someOf } from "../../lib/support/text.ts";
import { diffChanges } from "../../lib/undo/diff.ts";
import { findJournal, type Journal, ownChanges } from "../../lib/undo/history.ts";
import { findTask, journalsOfSession } from "../../lib/undo/tasks.ts";
import { displayPath, type Workspace, worktreeWorkspace } from "../../lib/workspace/workspace.ts";

export interface DiffChoice {
  task?: string;
  session?: boolean;
  /** Only the counts of lines. */
  stat?: boolean;
}

/** A task that ran in a worktree has its journal there. */
function chosenJournals({ task: written, session }: DiffChoice, context: Context): [Workspace, Journal[]] {
  const { workspace, runtime, task, caller } = context;
  if (session) {
    const id = impliedSessionId(runtime);
    return [workspace, id ? journalsOfSession(workspace, id) : []];
  }
  // A model asks what it has changed so far.
  const { id, saved } = caller === "model" && !written ? { id: task.id } : findTask(workspace, written);
  const place = saved?.worktree && !workspace.worktree ? worktreeWorkspace(workspace, saved.worktree) : workspace;
  const journal = findJournal(place, id);
  if (!journal) throw new CadetError(`Task ${id} has no checkpoints: they were off, or have expired.`);
  return [place, [journal]];
}

/** What a task, or a whole session, changed: as a patch for `git apply`, and file by file. */
export async function diffOfTasks(choice: DiffChoice, context: Context): Promise<CommandResult> {
  const { caller } = context;
  await settleRecordings(context);
  const [workspace, journals] = chosenJournals(choice, context);
  const changes = journals.flatMap((journal) => ownChanges(journal));
  const files = diffChanges(workspace, changes)
    .filter(({ path }) => caller === "person" || !modelReadRefusal(context, path))
    .map((file) => ({ ...file, patch: choice.stat ? "" : file.patch() }))
    .toArray();
  const omissions = [
    ...Map.groupBy(
      files.filter(({ withheld }) => withheld),
      ({ withheld }) => withheld,
    ),
  ].map(
    ([reason, group]) =>
      `The patch leaves out ${someOf(group.map(({ path }) => displayPath(workspace, path)))}: ${reason}.`,
  );
  const counts = () =>
    files.map(({ path, lines }) => [displayPath(workspace, path), lines ? `+${lines.added} -${lines.removed}` : ""]);
  return {
    text: choice.stat ? columns(counts()) : files.map(({ patch }) => patch).join(""),
    format: choice.stat ? "plain" : "diff",
    note: files.length === 0 ? "No file was changed." : omissions.join("\n") || undefined,
    data: files.map(({ path, kind, lines, hunks }) => ({
      path: displayPath(workspace, path),
      kind,
      added: 0,
      removed: 0,
      ...lines,
      diff: hunks,
    })),
  };
}
