// Searches the transcript, from its end upward. A match inside a closed step opens that step.

import { newField } from "../dialogs/questions.ts";
import type { Shell } from "../state.ts";
import { textOf, widthOf } from "../text/rows.ts";
import type { Entry } from "../transcript/entries.ts";
import type { Selection } from "../transcript/selection.ts";
import type { Transcript } from "../transcript/transcript.ts";
import type { Place } from "../transcript/viewport.ts";

function searchedText(entry: Entry | undefined): string {
  if (!entry || entry.kind === "welcome") return "";
  if (entry.kind === "todos") return entry.todos.map(({ text }) => text).join("\n");
  if (entry.kind === "aside") return `${entry.label}\n${entry.detail}`;
  if (entry.kind !== "step") return entry.text;
  return [entry.label, entry.reason, entry.output, ...(entry.outcome?.changes ?? []).map(({ diff }) => diff)].join(
    "\n",
  );
}

/** The first match on each row of an entry. One that wraps is shown by the row on which it starts. */
function matchesOnRows(transcript: Transcript, entry: number, query: string): Selection[] {
  const rows = transcript.rows(entry);
  return rows.flatMap(({ gutter, spans }, row) => {
    const text = textOf(spans);
    const next = rows[row + 1];
    const whole = next?.joint === undefined ? text : text + next.joint + textOf(next.spans);
    const at = whole.toLowerCase().indexOf(query);
    if (at === -1 || at >= text.length) return [];
    const point = (end: number) => ({ entry, row, column: widthOf(gutter) + Bun.stringWidth(text.slice(0, end)) });
    const pointer = point(at + query.length);
    return { anchor: point(at), pointer: { ...pointer, column: pointer.column - 1 } };
  });
}

function matchesIn(transcript: Transcript, entry: number, query: string): Selection[] {
  // Markdown's marks are not on the screen, so they must not keep words apart.
  const text = searchedText(transcript.entry(entry)).toLowerCase();
  if (!text.includes(query) && !text.replace(/[*`]/g, "").includes(query)) return [];
  const shown = matchesOnRows(transcript, entry, query);
  if (shown.length > 0 || transcript.slots[entry]?.open) return shown;
  transcript.toggle(entry);
  return matchesOnRows(transcript, entry, query);
}

/** The nearest match above (-1) or below (1) a place. */
function nextMatch(transcript: Transcript, query: string, from: Place, direction: 1 | -1): Selection | undefined {
  for (let { entry } = from; entry >= 0 && entry <= transcript.slots.length; entry += direction) {
    const isBeyond = ({ anchor }: Selection) => entry !== from.entry || (anchor.row - from.row) * direction > 0;
    const match = matchesIn(transcript, entry, query)
      .filter(isBeyond)
      .at(direction < 0 ? -1 : 0);
    if (match) return match;
  }
  return undefined;
}

export async function openFind({ dialogs, conversation }: Shell): Promise<void> {
  const { transcript, viewport } = conversation.shown;
  const field = newField(dialogs);
  const wasOpen = transcript.slots.map(({ open }) => open);
  let remark = "";

  function seek(from: Place | undefined, direction: 1 | -1): void {
    const query = field.editor.text.toLowerCase();
    const previous = conversation.selection?.anchor.entry;
    const match = query
      ? nextMatch(transcript, query, from ?? { entry: transcript.slots.length, row: 0 }, direction)
      : undefined;
    remark = match || !query ? "" : from ? `none ${direction < 0 ? "above" : "below"}` : "no match";
    if (match || !from) conversation.selection = match;
    const isLeft = previous !== undefined && previous !== conversation.selection?.anchor.entry;
    if (isLeft && transcript.slots[previous]?.open && !wasOpen[previous]) transcript.toggle(previous);
    if (match) viewport.reveal(match.anchor);
  }
  function edit(change: () => void): void {
    const before = field.editor.text;
    change();
    if (field.editor.text !== before) seek(undefined, -1);
  }

  conversation.selection = undefined;
  await dialogs.open(() => ({
    title: "Find in the transcript",
    docked: true,
    compact: true,
    closed: field.closed,
    paste: (text) => edit(() => field.paste(text)),
    key(chord, key) {
      if (["return", "up", "ctrl+f"].includes(chord)) seek(conversation.selection?.anchor, -1);
      else if (chord === "down") seek(conversation.selection?.anchor, 1);
      else edit(() => field.editor.key(key));
    },
    view(width) {
      const { row, column } = field.row(width, "Type to search");
      return {
        rows: [row],
        caret: { row: 0, column },
        hints: [...(remark ? [remark] : []), "↑ older", "↓ newer", "esc close"],
      };
    },
  }));
  conversation.selection = undefined;
}
