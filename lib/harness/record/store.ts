// lib/harness/record is a run's record on disk: the hash-chained ledger, and the files that are views of it.

import { join } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { namesInFolder, readTextIfPresent } from "../../support/files.ts";
import { parseObject } from "../../support/json.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { mainCheckout } from "../../workspace/workspace.ts";
import { readChain } from "./chain.ts";
import { type EntryOf, type LedgerEntry, recordVersion } from "./entries.ts";
import { fileNamesOf, type Summary, sideFiles, summaryOf } from "./views.ts";

export const ledgerFile = "ledger.jsonl";

export interface RunFolder {
  name: string;
  path: string;
}

/** Records go in the project, or with cadet's own state when the project must not or cannot be written. */
export function runsFolders(workspace: Workspace): [inProject: string, aside: string] {
  const { root, stateDir } = mainCheckout(workspace);
  return [join(root, ".cadet", "runs"), join(stateDir, "runs")];
}

export function readSummary({ path }: RunFolder): Summary | undefined {
  const read = (version: number) => readTextIfPresent(join(path, fileNamesOf(version).summary));
  const value = parseObject(read(recordVersion) ?? read(1) ?? "");
  const isWhole = typeof value?.entries === "number" && typeof value.startedAt === "string";
  return isWhole ? (value as unknown as Summary) : undefined;
}

/** Newest first. A name tells only the second, so summaries decide within one. */
export function listRuns(workspace: Workspace): RunFolder[] {
  const runs = runsFolders(workspace).flatMap((folder) =>
    namesInFolder(folder)
      .filter((name) => /^\d{8}-\d{6}-\w+$/.test(name))
      .map((name) => ({ name, path: join(folder, name) })),
  );
  const order = (a = "", b = "") => Number(a < b) - Number(a > b);
  const second = ({ name }: RunFolder) => name.slice(0, 15);
  return runs.sort(
    (a, b) => order(second(a), second(b)) || order(readSummary(a)?.startedAt, readSummary(b)?.startedAt),
  );
}

/** The run with this name, or with a name that begins or ends so. With no name, the latest. */
export function findRun(workspace: Workspace, given = ""): RunFolder {
  const wanted = given.toLowerCase().replace(/\/$/, "").split("/").at(-1) ?? "";
  const runs = listRuns(workspace);
  const [run, other] = runs.filter(({ name }) => name.startsWith(wanted) || name.endsWith(wanted));
  if (runs.length === 0) throw new CadetError('This project has no runs. `cadet agent "<task>"` makes one.');
  if (!run) throw new CadetError(`There is no run "${given}". \`cadet runs\` lists them.`);
  if (other && wanted) throw new CadetError(`"${given}" could be ${run.name} or ${other.name}. Give more of the name.`);
  return run;
}

export interface StoredRun extends RunFolder {
  /** The entries up to the first that is not sound. */
  entries: readonly LedgerEntry[];
  /** How the record differs from what was written, if it does. */
  problem?: string;
}

const sameText = (a: string, b: string): boolean => a.replaceAll("\r", "").trim() === b.replaceAll("\r", "").trim();

function disagreement(path: string, entries: LedgerEntry[], summary: Summary): string | undefined {
  const count = summary.entries;
  const summaryFile = fileNamesOf(summary.version).summary;
  if (entries.length < count)
    return `Entry ${entries.length} is missing: the ledger was cut short of its ${count} entries.`;
  const expected = summaryOf(entries.slice(0, count));
  if (expected.head !== summary.head) return `Entry ${count - 1} is not the last entry that ${summaryFile} records.`;
  if (!Bun.deepEquals(expected, summary)) return `${summaryFile} was changed: it does not agree with the ledger.`;
  // The ledger is written first, so it may be ahead of the other files until the run has ended.
  if (summary.status === "unfinished") return undefined;
  if (entries.length > count) return `Entry ${count} was added after the run ended.`;
  const stale = [...sideFiles(entries)].find(
    ([name, text]) => !sameText(text, readTextIfPresent(join(path, name)) ?? ""),
  );
  return stale && `${stale[0]} was changed: it does not agree with the ledger.`;
}

/** Reads a record, and checks its chain and its files against each other. */
export function readRun(run: RunFolder): StoredRun {
  const summary = readSummary(run);
  const { entries, problem, torn } = readChain(readTextIfPresent(join(run.path, ledgerFile)) ?? "");
  const [start] = entries;
  if (start?.type === "start" && start.version !== 1 && start.version !== recordVersion)
    throw new CadetError(`${run.path} was written by another version of cadet. Read it with that version.`);
  const killedMidWrite = torn && summary?.status === "unfinished" && entries.length >= summary.entries;
  if (problem && !killedMidWrite) return { ...run, entries, problem };
  if (!summary) return { ...run, entries, problem: "The summary is missing or damaged." };
  return { ...run, entries, problem: disagreement(run.path, entries, summary) };
}

export function startOf({ name, entries, problem }: StoredRun): EntryOf<"start"> {
  const [start] = entries;
  if (start?.type === "start") return start;
  throw new CadetError(`The record of ${name} cannot be read. ${problem ?? "Entry 0 is missing."}`);
}
