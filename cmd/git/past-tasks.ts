import type { Runtime } from "../../lib/runtime/context.ts";
import { recentTasks, type SavedTask } from "../../lib/session/history.ts";
import type { Mark } from "../../lib/session/session.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { headline, someOf } from "../../lib/support/text.ts";
import { changedFiles, findJournal, type Journal, journals } from "../../lib/undo/history.ts";
import { journalFiles } from "../../lib/undo/store.ts";
import { displayPath, type Workspace } from "../../lib/workspace/workspace.ts";

/** A model's task has a conversation. It, or a direct command, has a journal if it tried to change something. */
export interface PastTask {
  id: string;
  title: string;
  time: number;
  saved?: SavedTask;
  journal?: Journal;
}

/** Newest first. */
export function pastTasks(workspace: Workspace, limit: number): Omit<PastTask, "journal">[] {
  const tasks = new Map<string, PastTask>();
  for (const { id, title, startedAt } of journals(workspace)
    .filter(({ kind }) => kind === "task")
    .take(limit)) {
    tasks.set(id, { id, title, time: startedAt });
  }
  for (const saved of recentTasks(workspace, limit))
    tasks.set(saved.id, { id: saved.id, title: saved.title, time: saved.time, saved });
  return [...tasks.values()].sort((a, b) => b.time - a.time).slice(0, limit);
}

export function findTask(workspace: Workspace, written?: string): PastTask {
  const start = written ?? pastTasks(workspace, 1)[0]?.id;
  if (!start) throw new CadetError("This project has no task yet.");
  const conversations = recentTasks(workspace, 2, ({ id }) => id?.startsWith(start));
  const recorded = journalFiles(workspace).filter(({ id }) => id.startsWith(start));
  const [id, ...others] = new Set([...conversations, ...recorded].map(({ id }) => id));
  if (!id || others.length > 0) {
    throw new CadetError(
      `${id ? `"${start}" fits several tasks` : `There is no task "${start}"`}. \`task list\` shows their ids.`,
    );
  }
  const [saved, journal] = [conversations[0], findJournal(workspace, id)];
  return {
    id,
    title: saved?.title ?? journal?.title ?? "",
    time: saved?.time ?? journal?.startedAt ?? 0,
    saved,
    journal,
  };
}

/** A checkpoint, as a person names it. */
export interface Moment {
  id: string;
  label: string;
  /** What the action that followed it changed. */
  files: string[];
  effect: string;
  mark?: Mark;
  /** How many of the task's actions came before it. */
  actions: number;
}

export function momentsOf(workspace: Workspace, { saved, journal }: PastTask): Moment[] {
  const checkpoints = journal?.checkpoints ?? [];
  const edge = (id: string, label: string, actions: number, offset?: number): Moment => ({
    id,
    label,
    files: [],
    effect: "",
    mark: saved && { session: saved.session, offset },
    actions,
  });
  const between = checkpoints.map(({ id, label, mark, changes, uncovered }, actions) => {
    const files = changedFiles(changes).map((path) => displayPath(workspace, path));
    const effect = uncovered ? `not recorded: ${uncovered}` : files.length > 0 ? `changed ${someOf(files, 3)}` : "";
    return { id: String(id), label: `before ${headline(label, 50)}`, files, effect, mark, actions };
  });
  return [
    edge("start", "before the task", 0, saved?.start),
    ...between,
    edge("end", "after the task", checkpoints.length, saved?.end),
  ];
}

export function continueHint({ front }: Runtime): string | undefined {
  return front.kind === "cli" ? 'Go on with `cadet --continue "<request>"`.' : undefined;
}
