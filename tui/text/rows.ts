import type { Theme } from "../../lib/settings/themes.ts";
import { firstChars } from "../../lib/support/cut.ts";
import { stripControlCharacters } from "../../lib/support/text.ts";

/** Colours are named, and looked up when drawn, so a change of theme lays nothing out again. */
export type Tone = keyof Theme | "text" | "faint";

export type Shade = "raised" | "added" | "removed" | "addedWord" | "removedWord" | "selected";

export interface Style {
  tone?: Tone;
  /** A colour of its own, for a preview of another theme. */
  color?: string;
  bold?: boolean;
  italic?: boolean;
  underline?: boolean;
  strike?: boolean;
  /** A background of its own, in place of its row's. */
  shade?: Shade;
}

export interface Span extends Style {
  text: string;
}

/** One line of the screen. */
export interface Row {
  spans: Span[];
  /** Indentation and markers before the text, which a selection leaves out. */
  gutter?: Span[];
  /** Present when the row continues the one above: the text that the wrap took out. */
  joint?: string;
  shade?: Shade;
  /** The shade covers only this many cells of the gutter, the last ones. Without it, it spans the row. */
  margin?: number;
  /** An empty row with this half raised, as padding for the shaded row beside it. */
  half?: "upper" | "lower";
}

export const blank: Row = { spans: [] };

export const span = (text: string, tone?: Tone, style?: Style): Span => ({ text, tone, ...style });

export const muted = (text: string): Span => span(text, "muted");

export const bold = (text: string, tone?: Tone): Span => span(text, tone, { bold: true });

export const row = (...spans: Span[]): Row => ({ spans });

export const spaces = (count: number): Span => span(" ".repeat(Math.max(0, count)));

export const widthOf = (spans: Span[] = []): number => spans.reduce((sum, { text }) => sum + Bun.stringWidth(text), 0);

export const textOf = (spans: Span[]): string => spans.map(({ text }) => text).join("");

export const clamp = (value: number, least: number, most: number): number => Math.max(least, Math.min(most, value));

/** Any text as a single line with no control characters. */
export const oneLine = (text: string): string =>
  stripControlCharacters(firstChars(text, 1000)).replace(/\s+/g, " ").trim();

/** The start of a text that fits in so many cells. It never splits a character. */
export function head(text: string, width: number): string {
  const cut = Bun.sliceAnsi(text, 0, Math.max(0, width));
  return Bun.stringWidth(cut) > width ? Bun.sliceAnsi(text, 0, Math.max(0, width - 1)) : cut;
}

/** Cuts spans to a width, ending in an ellipsis when something was lost. */
export function fit(spans: Span[], width: number): Span[] {
  if (widthOf(spans) <= width) return spans;
  const kept: Span[] = [];
  let room = width - 1;
  for (const part of spans) {
    if (room < 0) break;
    const size = Bun.stringWidth(part.text);
    kept.push(size <= room ? part : { ...part, text: `${head(part.text, room)}…` });
    room -= size;
  }
  return kept;
}

/** Puts spans at both ends of a width. The left ones give way. */
export function spread(left: Span[], right: Span[], width: number): Span[] {
  const kept = fit(left, width - (right.length > 0 ? widthOf(right) + 2 : 0));
  return [...kept, spaces(width - widthOf(kept) - widthOf(right)), ...right];
}

export const pad = (spans: Span[], width: number): Span[] => spread(spans, [], width);

/** Joins parts with a separator, dropping the last ones until the rest fit. The first always stays. */
export function asManyAsFit(parts: (Span[] | undefined | false)[], width: number, separator = muted(" · ")): Span[] {
  const joined: Span[] = [];
  for (const part of parts) {
    if (!part) continue;
    const next = joined.length > 0 ? [separator, ...part] : part;
    if (joined.length > 0 && widthOf(joined) + widthOf(next) > width) break;
    joined.push(...next);
  }
  return fit(joined, width);
}

/** Puts `first` before the first row, and as much space before the others. */
export function hang(first: Span[], rows: Row[]): Row[] {
  const rest = [spaces(widthOf(first))];
  return rows.map((line, index) => ({ ...line, gutter: [...(index === 0 ? first : rest), ...(line.gutter ?? [])] }));
}

export const indent = (count: number, rows: Row[]): Row[] => hang([spaces(count)], rows);

const tabWidth = 4;

/** Splits spans at line breaks, and turns tabs into spaces. */
export function splitLines(spans: Span[]): Span[][] {
  let line: Span[] = [];
  let column = 0;
  const lines = [line];
  for (const part of spans) {
    for (const piece of part.text.split(/([\n\t])/)) {
      if (piece === "\n") {
        line = [];
        column = 0;
        lines.push(line);
      } else if (piece) {
        const text = piece === "\t" ? " ".repeat(tabWidth - (column % tabWidth)) : piece;
        column += Bun.stringWidth(text);
        line.push({ ...part, text });
      }
    }
  }
  return lines;
}

/** Where a row that starts at `start` ends. Only a bounded stretch is measured, so a huge line wraps in linear time. */
function rowEnd(text: string, start: number, width: number, atWords: boolean): number {
  const stretch = text.slice(start, start + width * 8 + 32);
  const fitting = head(stretch, width).length || Bun.sliceAnsi(stretch, 0, 1).length || stretch.length;
  if (!atWords || start + fitting >= text.length) return start + fitting;
  const space = stretch.lastIndexOf(" ", fitting);
  // A word too long for any row, as in Chinese, starts where it is and is not pushed down first.
  const word = stretch.slice(space + 1).split(" ", 1)[0] ?? "";
  return start + (space > 0 && Bun.stringWidth(word) <= width ? space : fitting);
}

function wrapLine(spans: Span[], width: number, atWords: boolean): Row[] {
  if (widthOf(spans) <= width) return [{ spans }];
  const text = textOf(spans);
  const rows: Row[] = [];
  let [start, index, offset] = [0, 0, 0];
  let joint: string | undefined;
  while (start < text.length) {
    const end = rowEnd(text, start, width, atWords);
    const taken: Span[] = [];
    for (let part = spans[index]; part && offset < end; part = spans[++index]) {
      const piece = part.text.slice(Math.max(0, start - offset), end - offset);
      if (piece) taken.push({ ...part, text: piece });
      if (offset + part.text.length > end) break;
      offset += part.text.length;
    }
    rows.push({ spans: taken, joint });
    joint = atWords && text[end] === " " ? " " : "";
    start = end + joint.length;
  }
  return rows;
}

/** Wraps prose between words. */
export function wrap(spans: Span[], width: number): Row[] {
  return splitLines(spans).flatMap((line) => wrapLine(line, Math.max(2, width), true));
}

/** Wraps code between words, and indents what continues a line. */
export function wrapCode(spans: Span[], width: number): Row[] {
  return splitLines(spans).flatMap((line) => {
    if (widthOf(line) <= width) return [{ spans: line }];
    const margin = Math.min(textOf(line).search(/[^ +-]|$/) + 2, Math.floor(Math.max(0, width) / 4));
    const rows = wrapLine(line, Math.max(2, width - margin), true);
    return [...rows.slice(0, 1), ...indent(margin, rows.slice(1))];
  });
}

/** Wraps program output at the last cell, keeping every space. */
export function wrapExact(spans: Span[], width: number): Row[] {
  return splitLines(spans).flatMap((line) => wrapLine(line, Math.max(2, width), false));
}

/** A short form of a large count, such as 5.6k. */
export function compactCount(count: number): string {
  if (count < 1000) return String(Math.round(count));
  const [size, unit] = count < 999_500 ? [1000, "k"] : [1_000_000, "M"];
  return `${Number((count / size).toFixed(count < size * 100 ? 1 : 0))}${unit}`;
}
