import { firstChars, lastChars } from "./cut.ts";

export function plural(count: number, noun: string, many = `${noun}s`): string {
  return `${formatCount(count)} ${count === 1 ? noun : many}`;
}

/** Groups digits without `Intl`, whose first use costs milliseconds. */
export function formatCount(count: number): string {
  return String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ",");
}

export function formatBytes(bytes: number): string {
  const power = Math.min(3, Math.floor(Math.log2(Math.max(1, bytes)) / 10));
  return power === 0 ? `${bytes} B` : `${(bytes / 1024 ** power).toFixed(1)} ${"KMG"[power - 1]}B`;
}

export const toLf = (text: string): string => text.replaceAll("\r\n", "\n");

export function countLines(text: string): number {
  let lines = text === "" || text.endsWith("\n") ? 0 : 1;
  for (let at = text.indexOf("\n"); at !== -1; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

/** How many characters, or lines, two versions share at their start, and how many of the rest at their end. */
export function sharedEnds(a: string | string[], b: string | string[]): { head: number; tail: number } {
  const shorter = Math.min(a.length, b.length);
  let head = 0;
  while (head < shorter && a[head] === b[head]) head++;
  let tail = 0;
  while (tail < shorter - head && a.at(-1 - tail) === b.at(-1 - tail)) tail++;
  return { head, tail };
}

/** A list of names that stays one line long. */
export function someOf(names: string[], most = 5): string {
  const rest = names.length - most;
  return names.slice(0, most).join(", ") + (rest > 0 ? ` and ${formatCount(rest)} more` : "");
}

/** For a character class: Chinese, Japanese and Korean letters and punctuation, which touch a word with no space. */
export const cjkRanges = "\u2014-\u2026\u3001-\u9fff\uac00-\ud7af\uff01-\uff9f";

/** The first line, cut to fit a label. */
export function headline(text: string, width = 80): string {
  const trimmed = text.trim();
  const line = trimmed.slice(0, width + 1).split(/\r?\n/, 1)[0] ?? "";
  return line.length === trimmed.length && line.length <= width ? line : `${firstChars(line, width - 1)}…`;
}

/** Keeps the start and the end, where commands put what matters, around a note on what was dropped. */
export function keepEnds(text: string, limit: number, note: (dropped: number) => string): string {
  if (text.length <= limit) return text;
  const half = Math.floor(limit / 2);
  const [start, end] = [firstChars(text, half), lastChars(text, half)];
  return `${start}\n[${note(text.length - start.length - end.length)}]\n${end}`;
}

/** Text from a program or a model, made unable to move the cursor, retitle the window or reorder a line. */
export function stripControlCharacters(text: string): string {
  return Bun.stripANSI(text)
    .replace(/\r\n?/g, "\n")
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, "");
}

/** Like `stripControlCharacters`, but shows each control character, for text that a person is asked to approve. */
export function showControlCharacters(text: string): string {
  return text
    .replaceAll("\r\n", "\n")
    .replace(/[^\P{Cc}\n\t]|[\u202a-\u202e\u2066-\u2069]/gu, (control) => `\\u{${control.charCodeAt(0).toString(16)}}`);
}

/** Rows as aligned columns. The last column is never padded, so it may be long. */
export function columns(rows: string[][]): string {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [index, cell] of row.entries()) widths[index] = Math.max(widths[index] ?? 0, Bun.stringWidth(cell));
  }
  const pad = (cell: string, index: number) => cell + " ".repeat((widths[index] ?? 0) - Bun.stringWidth(cell));
  return rows.map((row) => row.map(pad).join("  ").trimEnd()).join("\n");
}

/** About four characters make a token in every common tokenizer. */
export const charsPerToken = 4;

export function estimateTokens(text: string): number {
  return Math.ceil(text.length / charsPerToken);
}
