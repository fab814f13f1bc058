import { type } from "arktype";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { isCredentialFile } from "../../lib/security/credential-files.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { columns, formatCount, headline, plural } from "../../lib/support/text.ts";
import { type Checkpoint, concernsFile, type Journal, ownChanges, standing } from "../../lib/undo/history.ts";
import { applyRestore, type Obstacle, planRestore } from "../../lib/undo/restore.ts";
import type { JournalHeader } from "../../lib/undo/store.ts";
import { type Change, isFolder, policyOf } from "../../lib/undo/version.ts";
import { displayPath, type Workspace } from "../../lib/workspace/workspace.ts";
import { forceArg, type Proposal } from "./proposal.ts";

export const restoreInput = type({ "force?": "boolean", "conflicts?": "'skip' | 'overwrite'" });
export type RestoreInput = typeof restoreInput.infer;
export const restoreArgs = {
  force: forceArg,
  conflicts: { help: "Skip or overwrite the files that someone else has changed too, instead of stopping" },
};

const maxRows = 40;

export function table(rows: string[][]): string {
  const more = rows.length > maxRows ? `\n  and ${formatCount(rows.length - maxRows)} more` : "";
  return columns(rows.slice(0, maxRows).map(([first, ...rest]) => [`  ${first}`, ...rest])) + more;
}

const section = (title: string, rows: string[][]) => (rows.length > 0 ? `${title}\n${table(rows)}` : "");
const paragraphs = (...parts: string[]) => parts.filter(Boolean).join("\n");

/** Folders are listed only when no file is. */
function stepRows(workspace: Workspace, steps: Change[], [restore, remove]: [string, string]): string[][] {
  const shown = steps.some(concernsFile) ? steps.filter(concernsFile) : steps;
  return shown.map(({ path, before, after }) => [
    after ? restore : remove,
    displayPath(workspace, path) + (isFolder(after ?? before) ? "/" : ""),
  ]);
}

export interface TakingBack {
  question: string;
  /** What was done, in the past tense. */
  outcome: string;
  header: Omit<JournalHeader, "id">;
  changes: Change[];
  /** The actions that made them. */
  checkpoints: Checkpoint[];
  /** How to reverse it. */
  hint?: string;
}

export async function proposeRestore(wanted: TakingBack, input: RestoreInput, context: Context): Promise<Proposal> {
  const { workspace, settings } = context;
  const policy = policyOf(settings, isCredentialFile);
  const { steps, conflicts, impossible } = await planRestore(workspace, policy, wanted.changes);
  const rows = (obstacles: Obstacle[]) => obstacles.map(({ path, reason }) => [displayPath(workspace, path), reason]);
  if (conflicts.length > 0 && !input.conflicts) {
    throw new CadetError(
      `${section("Nothing was restored, because that would lose changes that are not cadet's:", rows(conflicts))}\n` +
        "Add --conflicts skip to restore only the other files, or --conflicts overwrite to restore these too.",
    );
  }
  const [overwritten, skipped] = input.conflicts === "overwrite" ? [conflicts, []] : [[], conflicts];
  const unrecorded = wanted.checkpoints.flatMap(({ label, uncovered }) =>
    uncovered ? [[`changes by "${headline(label, 40)}"`, uncovered]] : [],
  );
  const missing = [...rows(impossible), ...unrecorded];

  function carryOut(): CommandResult {
    const { done, failed, keptFolders } = applyRestore(workspace, policy, [...steps, ...overwritten], wanted.header);
    const files = done.filter(concernsFile).map(({ path }) => path);
    for (const path of files) context.task.changedFiles.add(path);
    const kept = keptFolders.map((path) => ({ path, reason: "other files are in this folder" }));
    const lacking = section("The restore is incomplete. Not restored:", [...missing, ...rows(failed)]);
    const summary = `${wanted.outcome}: ${files.length > 0 ? plural(files.length, "file") : "no file"} changed.`;
    const names = (obstacles: Obstacle[]) => obstacles.map(({ path }) => displayPath(workspace, path));
    return {
      text: paragraphs(
        summary,
        table(stepRows(workspace, done, ["restored", "removed"])),
        section("Left as is:", rows([...skipped, ...kept])),
      ),
      note: done.length > 0 ? wanted.hint : undefined,
      ...(lacking ? { status: "failed", error: lacking } : {}),
      data: {
        restored: files.map((path) => displayPath(workspace, path)),
        skipped: names(skipped),
        notRestored: names([...impossible, ...failed]),
      },
    };
  }

  const detail = paragraphs(
    table(stepRows(workspace, steps, ["restore", "remove"])),
    section("Overwritten:", rows(overwritten)),
    section("Left as is:", rows(skipped)),
    section("Cannot be restored:", missing),
  );
  return { question: wanted.question, detail: detail || "No file would change.", changesFiles: true, carryOut };
}

/** Takes back the newest journal of a kind that still stands. */
export function proposeReversal(kind: "undo" | "redo", input: RestoreInput, context: Context): Promise<Proposal> {
  const fits = (journal: Journal) => journal.kind === (kind === "undo" ? "task" : "undo");
  const journal = standing(context.workspace).find(fits);
  if (!journal) {
    const off = context.settings["checkpoints.enabled"] ? "" : " Checkpoints are off: see checkpoints.enabled.";
    throw new CadetError(`There is nothing to ${kind} in this project.${off}`);
  }
  const [verb, done] = kind === "undo" ? ["Undo", "Undid"] : ["Bring back", "Brought back"];
  // An undo's title names what it took back.
  const title = kind === "undo" ? `"${headline(journal.title, 70)}"` : journal.title;
  const wanted = {
    question: `${verb} ${title}?`,
    outcome: `${done} ${title}`,
    header: { kind, title, reverses: journal.id },
    changes: ownChanges(journal),
    checkpoints: journal.checkpoints,
    hint: kind === "undo" ? "`redo` reverses this." : undefined,
  };
  return proposeRestore(wanted, input, context);
}
