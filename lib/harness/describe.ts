import { headline } from "../support/text.ts";
import { describeFinding } from "./certificate.ts";
import { type EntryOf, type LedgerEntry, ofType } from "./record/entries.ts";
import { somePaths } from "./world-model/judge.ts";

const passed = (ok: boolean): string => (ok ? "ok" : "failed");

function describeOutcome({ of, ok, changed, finding, output }: EntryOf<"outcome">): string {
  if (!finding) return `entry ${of} was not carried out: ${headline(output)}`;
  const effect = changed ? `changed ${somePaths(changed) || "nothing"}` : "changes not recorded";
  const fate = finding.rule ? describeFinding(finding) : "no world model";
  return `entry ${of} ${passed(ok)}, ${effect}; ${finding.verdict === "mismatch" ? "SURPRISE, " : ""}${fate}`;
}

export function describeNote({ text, evidence, refutes, waive }: EntryOf<"note">): string {
  const cites = [
    evidence?.length && `evidence: ${evidence.join(", ")}`,
    refutes !== undefined && `refutes entry ${refutes}`,
    waive !== undefined && `waives entry ${waive}`,
  ].filter(Boolean);
  return cites.length > 0 ? `${text} (${cites.join("; ")})` : text;
}

/** The notes that no later one refutes. */
export function unrefutedNotes(entries: readonly LedgerEntry[]): EntryOf<"note">[] {
  const notes = ofType(entries, "note");
  const refuted = new Set(notes.map(({ refutes }) => refutes));
  return notes.filter(({ index }) => !refuted.has(index));
}

function gist(entry: LedgerEntry): string {
  switch (entry.type) {
    case "start":
      return entry.task;
    case "resume":
      return `with ${entry.model}`;
    case "read":
      return `${entry.label}: ${passed(entry.ok)}`;
    case "action":
      return entry.label;
    case "outcome":
      return describeOutcome(entry);
    case "refusal":
      return `${entry.label}: ${entry.why}`;
    case "external":
      return `changed ${somePaths(entry.changed)}`;
    case "model":
      return `revision ${entry.revision}, ${entry.state}${entry.repaired.length > 0 ? `, repairs entry ${entry.repaired.join(", ")}` : ""}`;
    case "note":
      return describeNote(entry);
    case "check":
      return `${entry.command}: ${passed(entry.ok)}`;
    case "plateau":
      return entry.handedTo ? `handed to ${entry.handedTo}` : "nobody to hand the run to";
    case "end":
      return `${entry.status}: ${entry.text}`;
  }
}

/** An entry as the cells of one line. */
export const entryRow = (entry: LedgerEntry): string[] => [String(entry.index), entry.type, headline(gist(entry), 200)];
