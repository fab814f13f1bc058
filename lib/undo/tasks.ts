import { recentTasks, type SavedTask } from "../session/history.ts";
import type { Mark } from "../session/session.ts";
import { lineageOf } from "../session/session.ts";
import { CadetError } from "../support/errors.ts";
import { headline, someOf } from "../support/text.ts";
import { displayPath, type Workspace } from "../workspace/workspace.ts";
import { changedFiles } from "./changes.ts";
import { findJournal, gapOf, type Journal, journals, ownChanges, readJournal } from "./history.ts";
import { journalFiles } from "./store/journal.ts";

/** A model's task has a conversation. It, or a direct command that changes files, has a journal while checkpoints are on. */
export interface PastTask {
  id: string;
  title: string;
  time: number;
  saved?: SavedTask;
  journal?: Journal;
}

const maxSessionTasks = 10_000;

/** Newest first. */
export function pastTasks(workspace: Workspace, limit: number): Omit<PastTask, "journal">[] {
  const tasks = new Map<string, PastTask>();
  for (const { id, title, startedAt } of journals(workspace)
    .filter(({ kind }) => kind === "task" || kind === "restore")
    .take(limit)) {
    tasks.set(id, { id, title, time: startedAt });
  }
  for (const saved of recentTasks(workspace, limit))
    tasks.set(saved.id, { id: saved.id, title: saved.title, time: saved.time, saved });
  // Journals are in the order that they began, whatever the clock said. A task with none is placed by its time.
  const sequences = new Map(journalFiles(workspace).map(({ id, sequence }) => [id, sequence]));
  const order = ({ id, time }: PastTask) => sequences.get(id) ?? time;
  return [...tasks.values()].sort((a, b) => order(b) - order(a)).slice(0, limit);
}

function idStartingWith(workspace: Workspace, start: string): string {
  const conversations = recentTasks(workspace, 2, ({ id }) => id?.startsWith(start));
  const recorded = journalFiles(workspace).filter(({ id }) => id.startsWith(start));
  const [id, ...others] = new Set([...conversations, ...recorded].map(({ id }) => id));
  if (!id || others.length > 0) {
    throw new CadetError(
      `${id ? `"${start}" fits several tasks` : `There is no task "${start}"`}. \`task list\` shows their ids.`,
    );
  }
  return id;
}

/** The task whose id starts with what was written, or else the latest. */
export function findTask(workspace: Workspace, written?: string): PastTask {
  const id = written === undefined ? pastTasks(workspace, 1)[0]?.id : idStartingWith(workspace, written);
  if (!id) throw new CadetError("This project has no task yet.");
  const [saved] = recentTasks(workspace, 1, (task) => task.id === id);
  const journal = findJournal(workspace, id);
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
  const between = checkpoints.flatMap((checkpoint, actions) => {
    const { id, label, mark, changes } = checkpoint;
    const uncovered = gapOf(checkpoint);
    if (label.startsWith("hook ") && changes.length === 0) return [];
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

/** The journals of a session's tasks, also from before it branched, and of the restores since the first. Oldest first. */
export function journalsOfSession(workspace: Workspace, session: string): Journal[] {
  const lineage = lineageOf(workspace, session);
  const tasks = recentTasks(workspace, maxSessionTasks, (task) => task.time <= (lineage.get(task.session) ?? 0));
  const ids = new Set(tasks.map(({ id }) => id));
  const found: Journal[] = [];
  for (const journal of journals(workspace)) {
    if (ids.size === 0) break;
    if (ids.delete(journal.id) || journal.kind !== "task") found.unshift(journal);
  }
  return found;
}

/** What a conversation's model must be told of restores since its last task, or it would count on changes that are gone. */
export function describeRestoresSince(workspace: Workspace, session: string, runningTask: string): string | undefined {
  const [previous] = recentTasks(workspace, 1, (task) => task.session === session && task.id !== runningTask);
  const files = [...journalFiles(workspace)];
  const newer = files.slice(
    0,
    Math.max(
      0,
      files.findIndex(({ id }) => id === previous?.id),
    ),
  );
  const lines = newer.toReversed().flatMap((file) => {
    const journal = file.id === runningTask ? undefined : readJournal(workspace, file);
    const paths = journal && journal.kind !== "task" ? changedFiles(ownChanges(journal)) : [];
    if (!journal || paths.length === 0) return [];
    const verb = { undo: `undid ${journal.title}`, redo: `brought back ${journal.title}` }[journal.kind as string];
    const names = someOf(
      paths.map((path) => displayPath(workspace, path)),
      20,
    );
    return `The user ${verb ?? "restored a checkpoint"}, which changed: ${names}.`;
  });
  return lines.length > 0 ? `${lines.join("\n")}\nRead those files again before you rely on them.` : undefined;
}
