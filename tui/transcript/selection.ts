import { head, type Row, textOf, widthOf } from "../text/rows.ts";
import type { Transcript } from "./transcript.ts";
import { comparePlaces, type Place } from "./viewport.ts";

export interface Point extends Place {
  column: number;
}

export interface Selection {
  anchor: Point;
  pointer: Point;
}

function ordered({ anchor, pointer }: Selection): [Point, Point] {
  return (comparePlaces(anchor, pointer) || anchor.column - pointer.column) <= 0
    ? [anchor, pointer]
    : [pointer, anchor];
}

/** The selected part of a row and the column where it starts. Absent when the row is outside the selection. */
export function selectedPart(
  selection: Selection,
  place: Place,
  { gutter, spans }: Row,
): { text: string; column: number } | undefined {
  const [start, end] = ordered(selection);
  if (comparePlaces(place, start) < 0 || comparePlaces(place, end) > 0) return undefined;
  const [text, margin] = [textOf(spans), widthOf(gutter)];
  const before = comparePlaces(place, start) === 0 ? head(text, start.column - margin) : "";
  const through = comparePlaces(place, end) === 0 ? Bun.sliceAnsi(text, 0, Math.max(0, end.column + 1 - margin)) : text;
  return { text: through.slice(before.length), column: margin + Bun.stringWidth(before) };
}

/** The selection as text, without gutters, and with wrapped lines whole again. */
export function selectedText(selection: Selection, transcript: Transcript): string {
  const [start, end] = ordered(selection);
  const parts: string[] = [];
  for (let entry = start.entry; entry <= end.entry; entry++) {
    for (const [row, content] of transcript.rows(entry).entries()) {
      const part = selectedPart(selection, { entry, row }, content);
      if (part) parts.push(parts.length > 0 ? (content.joint ?? "\n") : "", part.text);
    }
  }
  return parts.join("").trimEnd();
}
