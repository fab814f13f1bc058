// Undo's policy: which changes a restore takes back, and when it refuses. Commands only show what this decides.

import type { Settings } from "../../settings/schema.ts";
import { isUnder } from "../../support/files.ts";
import { headline } from "../../support/text.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { netChanges } from "../changes.ts";
import { isBytecodeCache } from "../coverage.ts";
import {
  type Checkpoint,
  findJournal,
  gapOf,
  isFinished,
  type Journal,
  journals,
  journalsInEffect,
  ownChanges,
} from "../history.ts";
import type { JournalHeader } from "../store/journal.ts";
import { type Change, megabyte, sameVersion } from "../version.ts";
import { applyRestore, type Restored } from "./apply.ts";
import { changesAt } from "./chosen-paths.ts";
import { withGitConflicts } from "./git-conflicts.ts";
import { sortChanges } from "./git-state.ts";
import { type Obstacle, planRestore, type RestoreStep, withoutRemovals } from "./plan.ts";

/** Some changes to take back, and the journal that will say so. */
export interface Reversal {
  header: Omit<JournalHeader, "id">;
  changes: Change[];
  /** The actions that made them. */
  checkpoints: Checkpoint[];
  /** The changes are a restore's own, so all of them go back, whatever they did to git. */
  isOfRestore?: boolean;
}

export interface RestoreChoices {
  conflicts?: "skip" | "overwrite";
  /** Only these absolute paths, and what is under them. */
  paths?: string[];
  git?: boolean;
}

export interface TakeBack {
  steps: RestoreStep[];
  /** Files that someone else has changed too. Unless a choice was made about them, the restore must not go on. */
  conflicts: Obstacle[];
  /** What the changes did to git. Unless `git` was chosen, the restore must not go on. */
  gitDepartures: string[];
  impossible: Obstacle[];
  /** Actions whose changes are not all known. */
  gaps: { label: string; reason: string }[];
  /** What stays only because it may be the last copy of something that cannot come back. */
  spared: RestoreStep[];
  regenerable: string[];
  /** What the changes did to git, and that stays because `git` was not chosen. */
  gitRemains: string[];
  /** Some changes were found by a scan, which cannot tell who made them. */
  isGuessed: boolean;
  carryOut(): Restored;
}

const isTask = ({ kind }: Journal): boolean => kind === "task" || kind === "restore";

export function reversalOfTask(journal: Journal): Reversal {
  const { id, title, kind, checkpoints } = journal;
  return {
    header: { kind: "undo", title: `"${headline(title, 70)}"`, reverses: [id], changeCount: journal.changes.length },
    changes: ownChanges(journal),
    checkpoints,
    isOfRestore: kind === "restore",
  };
}

/** `journals` are a session's tasks and the restores among them, oldest first. */
export function reversalOfSession(journals: Journal[]): Reversal {
  const tasks = journals.filter(isTask);
  return {
    header: { kind: "undo", title: "the session's changes", reverses: tasks.map(({ id }) => id) },
    changes: journals.flatMap((journal) => ownChanges(journal)),
    checkpoints: tasks.filter(({ kind }) => kind === "task").flatMap(({ checkpoints }) => checkpoints),
  };
}

/** The tasks that have not been undone, newest first. Those that changed nothing are among them. */
export const tasksInEffect = (workspace: Workspace): IteratorObject<Journal> =>
  journalsInEffect(workspace).filter(isTask);

/** The task that was just undone, if these choices take back what that undo left of it. */
export function taskToFinishUndoing(workspace: Workspace, { git, conflicts }: RestoreChoices): Journal | undefined {
  const [latest] = journalsInEffect(workspace);
  const [id, ...others] = latest?.reverses ?? [];
  const finishes = latest?.left?.some((what) => (what === "refs" ? git : conflicts === "overwrite"));
  return finishes && id && others.length === 0 ? findJournal(workspace, id) : undefined;
}

export function changedAnything(journal: Journal): boolean {
  const { checkpoints } = journal;
  return netChanges(ownChanges(journal)).length > 0 || checkpoints.some((it) => gapOf(it) || it.regenerable.length > 0);
}

/** The last undo, together with any earlier try at it that was cut short. */
export function reversalOfLastUndo(workspace: Workspace): Reversal | undefined {
  const tries: Journal[] = [];
  for (const journal of journalsInEffect(workspace)) {
    const [last] = tries;
    if (last && !(journal.kind === "undo" && !isFinished(journal) && Bun.deepEquals(journal.reverses, last.reverses)))
      break;
    if (journal.kind === "undo") tries.push(journal);
  }
  const [last] = tries;
  if (!last) return undefined;
  return {
    header: { kind: "redo", title: last.title, reverses: tries.map(({ id }) => id) },
    changes: tries.toReversed().flatMap((journal) => ownChanges(journal)),
    checkpoints: [],
    isOfRestore: true,
  };
}

/** Going back to a moment takes back the rest of its task, and all that cadet did afterwards. */
export function reversalSince(workspace: Workspace, task: Journal, actionsKept: number, title: string) {
  const later: Journal[] = [];
  for (const journal of journals(workspace)) {
    if (journal.id === task.id) break;
    later.unshift(journal);
  }
  const rest = task.checkpoints.slice(actionsKept);
  const reversal: Reversal = {
    header: { kind: "restore", title },
    changes: [...ownChanges(task, rest[0]?.position ?? task.changes.length), ...later.flatMap((it) => ownChanges(it))],
    checkpoints: [...rest, ...later.filter(({ kind }) => kind === "task").flatMap(({ checkpoints }) => checkpoints)],
  };
  return { reversal, takesLaterTasks: later.some((it) => isTask(it) && changedAnything(it)) };
}

/** Leaves out a folder that was only ever temporary, as cargo's `target` is before it gets its name. */
function regenerableFolders({ changes, checkpoints }: Reversal): string[] {
  const temporary = new Set(changes.flatMap(({ path, before, after }) => (before || after ? [] : path)));
  return [...new Set(checkpoints.flatMap(({ regenerable }) => regenerable))].filter((path) => !temporary.has(path));
}

export async function planTakeBack(
  { workspace, settings }: { workspace: Workspace; settings: Settings },
  reversal: Reversal,
  choices: RestoreChoices,
): Promise<TakeBack> {
  const { header, checkpoints, isOfRestore } = reversal;
  const { paths } = choices;
  const sorted = isOfRestore ? undefined : await sortChanges(workspace, reversal.changes);
  const regenerable = regenerableFolders(reversal);
  // A program records the first few things that it puts in such a folder, before the folder is known for one.
  const isPartOfCache = ({ path, before }: Change) => !before && regenerable.some((folder) => isUnder(folder, path));
  const named = new Set(
    checkpoints.flatMap(({ changes, regenerable }) => (regenerable.length > 0 ? [] : changes.map(({ path }) => path))),
  );
  const all = (
    sorted ? [...sorted.always, ...(choices.git ? sorted.gitState : [])] : netChanges(reversal.changes)
  ).filter((change) => named.has(change.path) || !isPartOfCache(change));
  const wanted = paths ? changesAt(all, paths, reversal.changes) : all;
  const replaced = paths ? [] : (sorted?.replaced ?? []);
  const fileByFile = await planRestore(workspace, wanted);
  const plan = await withGitConflicts(workspace, fileByFile, wanted, { replaced, history: reversal.changes });

  const gaps = checkpoints.flatMap((checkpoint) => {
    const reason = gapOf(checkpoint);
    return reason ? { label: checkpoint.label, reason } : [];
  });
  const overwrites = choices.conflicts === "overwrite";
  const chosen = [...plan.steps, ...(overwrites ? plan.conflicts.flatMap(({ steps }) => steps) : [])];
  const mayHaveLostSomething = plan.impossible.length > 0 || (gaps.length > 0 && !paths);
  const { steps, spared } = mayHaveLostSomething ? withoutRemovals(chosen) : { steps: chosen, spared: [] };
  const isWhole = !paths;
  const gitRemains = choices.git ? [] : (sorted?.remains ?? []);
  const left: JournalHeader["left"] = [];
  if (gitRemains.length > 0) left.push("refs");
  if (plan.conflicts.length > 0 && !overwrites) left.push("conflicts");
  return {
    ...plan,
    steps,
    spared,
    gaps: isWhole ? gaps : [],
    regenerable: isWhole ? regenerable.filter((folder) => !isBytecodeCache(folder)) : [],
    gitDepartures: isWhole && !choices.git ? (sorted?.departures ?? []) : [],
    gitRemains,
    isGuessed: checkpoints.some(
      ({ scanned, changes }) => scanned && changes.some((it) => !sameVersion(it.before, it.after)),
    ),
    carryOut: () =>
      applyRestore(
        workspace,
        steps,
        isWhole ? { ...header, left } : { ...header, partial: true },
        settings["checkpoints.maxFileMb"] * megabyte,
      ),
  };
}
