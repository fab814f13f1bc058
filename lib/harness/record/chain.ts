import { sha256 } from "../../support/files.ts";
import { isRecord, mapStrings, parseJson } from "../../support/json.ts";
import type { EntryBody, LedgerEntry } from "./entries.ts";

/** The entry that follows `last`. */
export function seal(body: EntryBody, last: LedgerEntry | undefined, redact: (text: string) => string): LedgerEntry {
  const unsealed = {
    index: last ? last.index + 1 : 0,
    time: new Date().toISOString(),
    ...mapStrings(body, redact),
    prev: last?.hash ?? "",
  };
  return { ...unsealed, hash: sha256(JSON.stringify(unsealed)) };
}

export interface Chain {
  /** The entries that are sound, from the first. */
  entries: LedgerEntry[];
  /** What is wrong with the one after them. */
  problem?: string;
  /** That one is the last, and only half written. */
  torn?: boolean;
}

function problemWithEntry(value: unknown, entries: LedgerEntry[]): string | undefined {
  if (!isRecord(value)) return "is not a whole entry";
  const { hash, ...unsealed } = value;
  if (hash !== sha256(JSON.stringify(unsealed))) return "was changed: its content does not give its hash";
  if (value.index !== entries.length) return `is missing or out of order: entry ${value.index} is in its place`;
  if (value.prev !== (entries.at(-1)?.hash ?? ""))
    return `does not follow entry ${entries.length - 1}: one of the two was rewritten`;
  return undefined;
}

export function readChain(text: string): Chain {
  const lines = text.split("\n").filter((line) => line.trim() !== "");
  const entries: LedgerEntry[] = [];
  for (const line of lines) {
    const value = parseJson(line);
    const flaw = problemWithEntry(value, entries);
    const torn = value === undefined && entries.length === lines.length - 1;
    if (flaw) return { entries, problem: `Entry ${entries.length} ${flaw}.`, torn };
    entries.push(value as LedgerEntry);
  }
  return { entries };
}
