import { journalsInEffect, ownChanges } from "../../lib/undo/history.ts";
import { findTask } from "../../lib/undo/tasks.ts";
import { type Change, sameVersion } from "../../lib/undo/version.ts";
import { displayPath, type Workspace } from "../../lib/workspace/workspace.ts";

/** The files whose change by a task, or by the latest one, an undo or a rewind has taken back for now. */
export function undoneFiles(workspace: Workspace, task?: string): string[] {
  const { journal } = findTask(workspace, task);
  if (!journal) return [];
  const changesByPath = Map.groupBy(ownChanges(journal), ({ path }) => path);
  // A rewind names no task. It may have gone back only to a later moment, at which the task's work was there.
  const removesWork = ({ path, after }: Change) =>
    changesByPath.get(path)?.every((own) => !sameVersion(own.after, after));

  const undone: Change[][] = [];
  for (const later of journalsInEffect(workspace)) {
    if (later.file.sequence <= journal.file.sequence) break;
    if (later.reverses?.includes(journal.id)) undone.push(ownChanges(later));
    else if (later.kind === "restore") undone.push(ownChanges(later).filter(removesWork));
  }
  return undone.flat().map(({ path }) => displayPath(workspace, path));
}
