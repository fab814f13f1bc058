// A resume point counts on work that is already done. This finds out how much of that has been taken back since.

import type { ResumePoint } from "../session/log.ts";
import { netChanges } from "../undo/changes.ts";
import { findJournal, type Journal, journalsInEffect, ownChanges } from "../undo/history.ts";
import type { Workspace } from "../workspace/workspace.ts";

const pathsOf = (journal: Journal): Set<string> => new Set(netChanges(ownChanges(journal)).map(({ path }) => path));

/** Whether a restore took back any of a task's changes. One that names no task is judged by its paths alone. */
function takesBack(restore: Journal, task: Journal): boolean {
  const isOfOthers = restore.reverses?.length && !restore.reverses.includes(task.id);
  return !isOfOthers && restore.file.sequence > task.file.sequence && !pathsOf(restore).isDisjointFrom(pathsOf(task));
}

/** Gives a test of whether a task has lost work since the point's run began. */
function takenBackSince(workspace: Workspace, { starts = [], takenBack = [] }: ResumePoint): (task: string) => boolean {
  const began = findJournal(workspace, starts[0]?.task ?? "")?.file.sequence ?? 0;
  const restores: Journal[] = [];
  for (const journal of journalsInEffect(workspace)) {
    if (journal.file.sequence <= began) break;
    if (journal.kind === "undo" || journal.kind === "restore") restores.push(journal);
  }
  return (task) => {
    const journal = findJournal(workspace, task);
    return takenBack.includes(task) || (journal !== undefined && restores.some((it) => takesBack(it, journal)));
  };
}

export function lostEarlierLines(workspace: Workspace, point: ResumePoint): boolean {
  return point.earlierLines?.some(takenBackSince(workspace, point)) ?? false;
}

/** The point, moved back to before the first work that was taken back. Nothing if all of its work stands. */
export function rewindPoint(workspace: Workspace, point: ResumePoint): ResumePoint | undefined {
  const { starts = [] } = point;
  const isTakenBack = takenBackSince(workspace, point);
  const start = starts.find(({ task }) => isTakenBack(task));
  if (!start) return undefined;
  // What the run only came to have later, such as the name of its record, stays.
  const progress = { ...point.progress, ...start.progress, takenBack: true };
  return { ...point, progress, starts: starts.slice(0, starts.indexOf(start)) };
}
