import { columns, plural } from "../support/text.ts";
import { certificateText } from "./advice.ts";
import { excerpt } from "./commit.ts";
import { describeNote, entryRow, unrefutedNotes } from "./describe.ts";
import { type HarnessRun, heldSteps } from "./state.ts";

const maxPartChars = 4000;

export function rulesText({ evaluation: { model } }: HarnessRun): string {
  return [...model.sources].map(([revision, source]) => `// Revision ${revision}\n${source}`).join("\n");
}

export const latestEntries = ({ ledger }: HarnessRun, count: number): string =>
  columns(ledger.entries.slice(-count).map(entryRow));

/** Where the run stands, for a model that has not seen it all: after a hand-over, a compaction or a resume. */
export function briefing(run: HarnessRun): string {
  const notes = unrefutedNotes(run.ledger.entries).map((note) => `- entry ${note.index}: ${describeNote(note)}`);
  const held = heldSteps(run).length;
  const parts = [
    certificateText(run),
    rulesText(run),
    notes.length > 0 && `Beliefs and notes:\n${notes.join("\n")}`,
    `Latest ledger entries:\n${latestEntries(run, 8)}`,
    held > 0 && `Held, until you call \`proceed\`: ${plural(held, "step")}.`,
  ];
  const limit = Math.min(maxPartChars, (run.context.actor.resultChars ?? Number.POSITIVE_INFINITY) / 4);
  return parts.flatMap((part) => (part ? excerpt(part, limit) : [])).join("\n\n");
}
