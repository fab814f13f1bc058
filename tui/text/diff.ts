// Draws a unified diff, wherever one is shown: with line numbers, syntax colour, and the changed words marked.

import { highlight, languageOf } from "./highlight.ts";
import { bold, muted, type Row, type Shade, type Span, spaces, span, splitLines, wrapCode, wrapExact } from "./rows.ts";
import { changedWords, marked } from "./word-diff.ts";

interface Line {
  sign: string;
  text: string;
  /** In the new file, or in the old for a removed line. */
  number: number;
}

/** The lines of a hunk, or one line of what stands between hunks. */
type Block = Line[] | string;

interface DiffOptions {
  /** The file, for a diff that has no header to name it. */
  path?: string;
  /** Show no more than this many unchanged lines beside a change. */
  context?: number;
}

/** So many lines are coloured at a time, which keeps the first page of a long diff quick. */
const linesPerBatch = 100;
const shades: Record<string, Shade> = { "+": "added", "-": "removed" };

function* blocksOf(lines: string[]): Generator<Block> {
  for (let index = 0; index < lines.length; ) {
    const line = lines[index++] as string;
    const header = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/.exec(line);
    if (!header) {
      yield line;
      continue;
    }
    let [oldNumber, newNumber] = [Number(header[1]), Number(header[3])];
    // Only a hunk's length tells a removed line that starts with `-- ` from the header of the next file.
    const [oldEnd, newEnd] = [oldNumber + Number(header[2] ?? 1), newNumber + Number(header[4] ?? 1)];
    const hunk: Line[] = [];
    for (; index < lines.length; index++) {
      const [sign, text] = [lines[index]?.[0] ?? " ", lines[index]?.slice(1) ?? ""];
      const isLeft = oldNumber < oldEnd || newNumber < newEnd;
      if (sign !== "\\" && !(isLeft && "+- ".includes(sign))) break;
      hunk.push({ sign, text, number: sign === "-" ? oldNumber : newNumber });
      if (sign === "-" || sign === " ") oldNumber++;
      if (sign === "+" || sign === " ") newNumber++;
    }
    yield hunk;
  }
}

/** Each side is coloured as a whole, so that a comment or string of several lines is. */
function coloured(lines: Line[], language: string): Map<Line, Span[]> {
  const spans = new Map<Line, Span[]>();
  for (const sign of ["-", "+"]) {
    const side = lines.filter((line) => line.sign === sign || line.sign === " ");
    if (sign === "-" && !side.some((line) => line.sign === sign)) continue;
    const highlighted = splitLines(highlight(side.map(({ text }) => text).join("\n"), language));
    for (const [index, line] of side.entries()) spans.set(line, highlighted[index] ?? []);
  }
  return spans;
}

/** Pairs each run of removed lines with the added lines after it, and marks the words in which a pair differs. */
function markWords(lines: Line[], spans: Map<Line, Span[]>): void {
  const signs = lines.map(({ sign }) => sign).join("");
  for (const { 1: removed = "", 2: added = "", index: start } of signs.matchAll(/(-+)\\?(\++)/g)) {
    let next = signs.indexOf("+", start);
    const end = next + added.length;
    for (const before of lines.slice(start, start + removed.length)) {
      // A line that was inserted before the edited one should not hide the edit.
      for (const [skipped, after] of lines.slice(next, Math.min(end, next + 4)).entries()) {
        const [old = [], fresh = []] = [spans.get(before), spans.get(after)];
        const ranges = changedWords(old, fresh);
        if (!ranges) continue;
        spans.set(before, marked(old, ranges.removed, "removedWord"));
        spans.set(after, marked(fresh, ranges.added, "addedWord"));
        next += skipped + 1;
        break;
      }
    }
  }
}

function lineRows({ sign, text, number }: Line, code: Span[] | undefined, digits: number, width: number): Row[] {
  const shade = shades[sign];
  const rows = wrapExact(code ?? [muted(text.trim())], width - digits - 3);
  const mark = span(`${sign === "\\" ? " " : sign} `, shade && (sign === "+" ? "success" : "error"));
  const numbered = [muted(`${(code ? String(number) : "").padStart(digits)} `), mark];
  return rows.map((row, index) => ({
    ...row,
    gutter: index === 0 ? numbered : [spaces(digits + 3)],
    shade,
    margin: digits + 3,
  }));
}

function* hunkRows(hunk: Line[], language: string, digits: number, width: number, context: number): Generator<Row> {
  const isNearChange = (index: number) =>
    context >= hunk.length ||
    hunk.slice(Math.max(0, index - context), index + context + 1).some(({ sign }) => sign in shades);
  let lastShown: number | undefined;
  for (let start = 0; start < hunk.length; start += linesPerBatch) {
    const batch = hunk.slice(start, start + linesPerBatch);
    const spans = coloured(batch, language);
    markWords(batch, spans);
    for (const [offset, line] of batch.entries()) {
      if (!isNearChange(start + offset)) continue;
      if (lastShown !== undefined && lastShown < start + offset - 1) yield gapRow(digits);
      lastShown = start + offset;
      yield* lineRows(line, spans.get(line), digits, width);
    }
  }
}

const gapRow = (digits: number): Row => ({ gutter: [muted("⋮".padStart(digits))], spans: [] });

/** The file that a header names: git's, or that of an approval. */
const pathIn = (line: string): string | undefined =>
  /^(?:\+\+\+|---) (?!\/dev\/null)([^\t]+)|^(.+) \((?:changed|new|deleted)[,)]/.exec(line)?.slice(1).find(Boolean);

/** A line outside any hunk: a header, or part of a diff that a model wrote without line numbers. */
function looseRows(line: string, width: number): Row[] {
  if (pathIn(line) || /^(diff|\+\+\+|---) /.test(line)) return wrapCode([bold(line)], width);
  const shade = shades[line[0] ?? ""];
  const text = shade
    ? span(line, shade === "added" ? "success" : "error")
    : line.startsWith("@@")
      ? muted(line)
      : span(line);
  return wrapCode([text], width).map((row) => ({ ...row, shade, margin: 1 }));
}

/** It lays out only as much as is taken from it. The text must hold no control characters. */
export function* diffRows(diff: string, width: number, options: DiffOptions = {}): Generator<Row> {
  const { context = Number.POSITIVE_INFINITY } = options;
  const blocks = [...blocksOf(diff.split("\n"))];
  const largest = blocks.reduce(
    (most, block) =>
      typeof block === "string" ? most : block.reduce((top, { number }) => Math.max(top, number), most),
    0,
  );
  const digits = Math.max(3, String(largest).length);
  let path = options.path ?? "";
  for (const [index, block] of blocks.entries()) {
    if (typeof block === "string") {
      path = pathIn(block) ?? path;
      yield* looseRows(block, width);
      continue;
    }
    if (Array.isArray(blocks[index - 1])) yield gapRow(digits);
    yield* hunkRows(block, languageOf(path), digits, width, context);
  }
}
