// Shows a restore before it happens and reports it afterwards. lib/undo decides what it does.

import { type } from "arktype";
import type { Context, Runtime } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { isUnder } from "../../lib/support/files.ts";
import { printablePath } from "../../lib/support/path-bytes.ts";
import { columns, formatCount, headline, plural, someOf } from "../../lib/support/text.ts";
import { splitAtGitFolder } from "../../lib/undo/changes.ts";
import type { Obstacle, RestoreStep } from "../../lib/undo/restore/plan.ts";
import { planTakeBack, type RestoreChoices, type Reversal, type TakeBack } from "../../lib/undo/restore/take-back.ts";
import { isFolder } from "../../lib/undo/version.ts";
import { displayPath, type Workspace } from "../../lib/workspace/workspace.ts";
import { forceArg, type Proposal } from "./proposal.ts";

export const restoreInput = type({ "force?": "boolean", "conflicts?": "'skip' | 'overwrite'" });
export type RestoreInput = typeof restoreInput.infer;
export const restoreArgs = {
  force: forceArg,
  conflicts: { help: "Skip or overwrite the files that someone else has changed too, instead of stopping" },
};
export const gitArg = { help: "Also put back HEAD, the branches, the index and the stash" };

const maxRows = 40;

export function table(rows: string[][]): string {
  const more = rows.length > maxRows ? `\n  and ${formatCount(rows.length - maxRows)} more` : "";
  return columns(rows.slice(0, maxRows).map(([first, ...rest]) => [`  ${first}`, ...rest])) + more;
}

export function continueHint({ front }: Runtime): string | undefined {
  return front.kind === "cli" ? 'Go on with `cadet --continue "<request>"`.' : undefined;
}

const section = (title: string, rows: string[][]) => (rows.length > 0 ? `${title}\n${table(rows)}` : "");
const paragraphs = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join("\n");
const isOfFile = ({ wanted, found }: RestoreStep) => [wanted, found].some((side) => side && !isFolder(side));
const nameOf = (workspace: Workspace, path: string) => printablePath(displayPath(workspace, path));

/** The files among some steps. All that is in a `.git` folder counts as that one folder. */
function filesOf(steps: RestoreStep[]): RestoreStep[] {
  const byPath = new Map<string, RestoreStep>();
  for (const step of steps.filter(isOfFile)) {
    const [gitFolder] = splitAtGitFolder(step.path) ?? [];
    const path = gitFolder ?? step.path;
    if (!byPath.get(path)?.wanted) byPath.set(path, { ...step, path });
  }
  return [...byPath.values()];
}

/** Folders are listed only when no file is. */
function stepRows(workspace: Workspace, steps: RestoreStep[], [restore, remove]: [string, string]): string[][] {
  return (steps.some(isOfFile) ? filesOf(steps) : steps).map(({ path, wanted, found }) => [
    wanted ? restore : remove,
    nameOf(workspace, path) + (isFolder(wanted ?? found) ? "/" : ""),
  ]);
}

const obstacleRows = (workspace: Workspace, obstacles: Obstacle[]) =>
  obstacles.map(({ path, reason }) => [nameOf(workspace, path), reason]);

function refuseIfUnsafe(workspace: Workspace, { gitDepartures, conflicts }: TakeBack, choices: RestoreChoices): void {
  if (gitDepartures.length > 0) {
    throw new CadetError(
      `Nothing was restored, because the task ${someOf(gitDepartures)}, and its files alone would not match that.\n` +
        "Add --git to put HEAD, the branches, the index and the stash back too.",
    );
  }
  const inGit = conflicts.filter(({ path }) => choices.git && splitAtGitFolder(path));
  if (inGit.length > 0 && choices.conflicts !== "overwrite") {
    const moved = section("Nothing was restored, because git's state has moved since:", obstacleRows(workspace, inGit));
    throw new CadetError(`${moved}\nUse git itself, or take back single files with --path.`);
  }
  if (conflicts.length > 0 && !choices.conflicts) {
    throw new CadetError(
      `${section("Nothing was restored, because that would lose changes that are not cadet's:", obstacleRows(workspace, conflicts))}\n` +
        "Add --conflicts skip to restore only the other files, or --conflicts overwrite to restore these too.",
    );
  }
}

function remarksOn(workspace: Workspace, { regenerable, gitRemains, isGuessed }: TakeBack): string {
  const folders = someOf(regenerable.map((path) => `${nameOf(workspace, path)}/`));
  return paragraphs(
    regenerable.length > 0 &&
      `Installed packages and build caches are not saved. These changed, and stay so: ${folders}`,
    gitRemains.length > 0 &&
      `The task's ${gitRemains.join(" and ")} remain. The same command with --git takes them back too.`,
    isGuessed &&
      "Commands' changes were found by a scan, which cannot tell who wrote. What you saved while one ran is among them.",
  );
}

export interface TakingBack {
  question: string;
  /** What was done, in the past tense. */
  outcome: string;
  reversal: Reversal;
  /** How to reverse it. */
  hint?: string;
}

export async function proposeRestore(wanted: TakingBack, choices: RestoreChoices, context: Context): Promise<Proposal> {
  const { workspace, task } = context;
  const plan = await planTakeBack(context, wanted.reversal, choices);
  refuseIfUnsafe(workspace, plan, choices);
  const rows = (obstacles: Obstacle[]) => obstacleRows(workspace, obstacles);
  const [overwritten, skipped] = choices.conflicts === "overwrite" ? [plan.conflicts, []] : [[], plan.conflicts];
  const spared = filesOf(plan.spared).map(({ path }) => ({
    path,
    reason: "it may be the last copy of what cannot come back",
  }));
  const missing = [
    ...rows(plan.impossible),
    ...plan.gaps.map(({ label, reason }) => [`changes by "${headline(label, 40)}"`, reason]),
  ];

  function carryOut(): CommandResult {
    const { done, failed, keptFolders } = plan.carryOut();
    const files = filesOf(done).map(({ path }) => path);
    for (const path of files) task.changedFiles.set(path, undefined);
    task.revision++;
    const holdsCache = (folder: string) => plan.regenerable.some((path) => isUnder(folder, path));
    const kept = keptFolders
      .filter((path) => !holdsCache(path) && !splitAtGitFolder(path))
      .map((path) => ({ path, reason: "other files are in this folder" }));
    const lacking = section("The restore is incomplete. Not restored:", [...missing, ...rows(failed)]);
    const names = (obstacles: { path: string }[]) => obstacles.map(({ path }) => nameOf(workspace, path));
    return {
      text: paragraphs(
        `${wanted.outcome}: ${files.length > 0 ? plural(files.length, "file") : "no file"} changed.`,
        table(stepRows(workspace, done, ["restored", "removed"])),
        section("Left as is:", rows([...skipped, ...spared, ...kept])),
        remarksOn(workspace, plan),
      ),
      note: done.length > 0 ? wanted.hint : undefined,
      ...(lacking ? { status: "failed", error: lacking } : {}),
      data: {
        restored: names(filesOf(done)),
        skipped: names([...skipped, ...spared]),
        notRestored: names([...plan.impossible, ...failed]),
      },
    };
  }

  const detail = paragraphs(
    table(stepRows(workspace, plan.steps, ["restore", "remove"])),
    section("Overwritten:", rows(overwritten)),
    section("Left as is:", rows([...skipped, ...spared])),
    section("Cannot be restored:", missing),
    remarksOn(workspace, plan),
  );
  return { question: wanted.question, detail: detail || "No file would change.", changesFiles: true, carryOut };
}

export function nothingTo(verb: string, { settings }: Context): CadetError {
  const off = settings["checkpoints.enabled"] ? "" : " Checkpoints are off: see checkpoints.enabled.";
  return new CadetError(`There is nothing to ${verb} in this project.${off}`);
}
