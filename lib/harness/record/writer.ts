import { appendFileSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Context, notify } from "../../runtime/context.ts";
import { readOnlyReason } from "../../runtime/mode.ts";
import { CadetError, describeError } from "../../support/errors.ts";
import { makePrivateDir, timestampedId, writeAtomic } from "../../support/files.ts";
import { realPath } from "../../workspace/workspace.ts";
import { seal } from "./chain.ts";
import type { EntryBody, EntryOf, LedgerEntry } from "./entries.ts";
import { findRun, ledgerFile, type RunFolder, readRun, runsFolders } from "./store.ts";
import { fileNamesOf, sideFiles, summaryOf, withEntry } from "./views.ts";

export interface Ledger extends RunFolder {
  readonly entries: readonly LedgerEntry[];
  /** The entry is on disk when this returns. */
  append<Body extends EntryBody>(body: Body): EntryOf<Body["type"]>;
}

const lineOf = (entry: LedgerEntry): string => `${JSON.stringify(entry)}\n`;

function openLedger({ name, path }: RunFolder, entries: LedgerEntry[], { runtime }: Context): Ledger {
  let summary = summaryOf(entries);
  const written = new Map<string, string>();

  function write(entry: LedgerEntry): void {
    appendFileSync(join(path, ledgerFile), lineOf(entry), { mode: 0o600 });
    entries.push(entry);
    for (const [file, text] of ["start", "resume", "model", "note"].includes(entry.type) ? sideFiles(entries) : []) {
      if (written.get(file) !== text) writeAtomic(join(path, file), text);
      written.set(file, text);
    }
    summary = withEntry(summary, entry);
    const summaryFile = fileNamesOf(summary.version).summary;
    const text = `${JSON.stringify(summary)}\n`;
    // In mid-run the summary is small and never gets shorter, so one write replaces it, without a rename's disk flush.
    if (["start", "resume", "end"].includes(entry.type)) writeAtomic(join(path, summaryFile), text);
    else writeFileSync(join(path, summaryFile), text, { flag: "r+" });
  }

  function append<Body extends EntryBody>(body: Body): EntryOf<Body["type"]> {
    const entry = seal(body, entries.at(-1), runtime.secrets.redact);
    try {
      write(entry);
    } catch (error) {
      throw new CadetError(`The run cannot go on without its record: ${describeError(error)}`);
    }
    return entry as EntryOf<Body["type"]>;
  }
  return { name, path, entries, append };
}

function folderInProject(folder: string, name: string): string {
  if (realPath(folder) !== folder) throw new CadetError(`${folder} is a link to somewhere else.`);
  mkdirSync(folder, { recursive: true });
  if (!existsSync(join(folder, ".gitignore"))) writeFileSync(join(folder, ".gitignore"), "*\n", { flag: "wx" });
  return makePrivateDir(join(folder, name));
}

function newFolder(context: Context, name: string): string {
  const [inProject, aside] = runsFolders(context.workspace);
  try {
    // A record must outlast a worktree, whose run leaves the main checkout untouched.
    if (!readOnlyReason(context) && !context.workspace.worktree) return folderInProject(inProject, name);
  } catch (error) {
    notify(context, "info", `${describeError(error)} The run's record goes in ${aside}.`);
  }
  return makePrivateDir(join(aside, name));
}

export function newLedger(context: Context): Ledger {
  const name = timestampedId();
  const path = newFolder(context, name);
  makePrivateDir(join(path, "models"));
  return openLedger({ name, path }, [], context);
}

/** Carries on the chain of an interrupted run, so that an interruption renews nothing. */
export function reopenLedger(context: Context, name: string): Ledger {
  const run = readRun(findRun(context.workspace, name));
  if (run.problem)
    throw new CadetError(`The run ${name} cannot be resumed. ${run.problem} \`resume discard\` lets it go.`);
  // This drops a line that a kill left half written.
  writeAtomic(join(run.path, ledgerFile), run.entries.map(lineOf).join(""));
  return openLedger(run, [...run.entries], context);
}
