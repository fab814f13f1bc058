import { addUsage, noUsage, type Usage } from "../../events.ts";
import type { Status } from "../../support/errors.ts";
import { headline } from "../../support/text.ts";
import { type Certificate, type LedgerEntry, ofType, recordVersion } from "./entries.ts";

// Every other file of a record is a view of its ledger, so each can be checked by making it again.

export interface Summary {
  version: number;
  task: string;
  worker?: number;
  startedAt: string;
  /** An `unfinished` run is still going, or was killed. */
  status: Status | "unfinished";
  /** The answer, or why there is none. */
  text?: string;
  certificate?: Certificate["state"];
  escalations: number;
  usage: Usage;
  entries: number;
  /** The last entry's hash. */
  head: string;
}

function changesTo({ escalations, usage }: Summary, entry: LedgerEntry): Partial<Summary> {
  switch (entry.type) {
    case "start":
      return { version: entry.version, task: headline(entry.task, 200), worker: entry.worker, startedAt: entry.time };
    case "resume":
      return { status: "unfinished", text: undefined, certificate: undefined };
    case "plateau":
      return { escalations: escalations + (entry.handedTo ? 1 : 0) };
    case "end": {
      const { status, text, certificate } = entry;
      return { status, text, certificate: certificate.state, usage: addUsage(usage, entry.usage) };
    }
    default:
      return {};
  }
}

export function withEntry(summary: Summary, entry: LedgerEntry): Summary {
  return { ...summary, ...changesTo(summary, entry), entries: entry.index + 1, head: entry.hash };
}

export function summaryOf(entries: readonly LedgerEntry[]): Summary {
  const blank = { task: "", startedAt: "", status: "unfinished", escalations: 0, entries: 0, head: "" } as const;
  return entries.reduce(withEntry, { version: recordVersion, ...blank, usage: noUsage() });
}

/** Version 1 used the usual endings, and so a project's linters and formatters took its records for their own files. */
export function fileNamesOf(version: number): { summary: string; notes: string; modelEnding: string } {
  return version === 1
    ? { summary: "summary.json", notes: "notes.md", modelEnding: "js" }
    : { summary: "summary.jsonl", notes: "notes.txt", modelEnding: "txt" };
}

/** The world models, beliefs and notes, by file name. A belief is a note that cites the ledger. */
export function sideFiles(entries: readonly LedgerEntry[]): Map<string, string> {
  const version = ofType(entries, "start")[0]?.version ?? recordVersion;
  const names = fileNamesOf(version);
  const notes = ofType(entries, "note");
  const beliefs = notes
    .filter(({ evidence, refutes, waive }) => evidence?.length || refutes !== undefined || waive !== undefined)
    .map(({ index, text, evidence, refutes, waive }) => ({
      version,
      index,
      text,
      evidence,
      refutes,
      waive,
    }));
  return new Map([
    ["beliefs.jsonl", beliefs.map((belief) => `${JSON.stringify(belief)}\n`).join("")],
    [names.notes, notes.map(({ index, text }) => `- (entry ${index}) ${text.replaceAll("\n", "\n  ")}\n`).join("")],
    ...ofType(entries, "model").map(
      ({ revision, source }) => [`models/${revision}.${names.modelEnding}`, `${source}\n`] as const,
    ),
  ]);
}
