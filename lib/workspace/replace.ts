import { shorten } from "../support/cut.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { aboutPlaceholder, placeholder } from "../support/placeholder.ts";
import { countLines, sharedEnds, toLf } from "../support/text.ts";
import type { PlannedChange } from "./changes.ts";
import { convertFirst, editable, loadExistingFile, type Project, possiblyMidCharacter } from "./text-file.ts";
import { displayPath } from "./workspace.ts";

export interface Replacement {
  oldText: string;
  newText: string;
  all?: boolean;
}

/** The line ending in use at a position: that of its own line, else of the line before. */
export function endingAt(text: string, position: number): string {
  const after = text.indexOf("\n", position);
  const newline = after === -1 ? text.lastIndexOf("\n") : after;
  return text[newline - 1] === "\r" ? "\r\n" : "\n";
}

/** Maps positions in the LF form of a text, asked for in rising order, back to the text itself. */
function originalPositions(text: string): (position: number) => number {
  let skipped = 0;
  let next = text.indexOf("\r\n");
  return (position) => {
    for (; next !== -1 && next - skipped < position; next = text.indexOf("\r\n", next + 2)) skipped++;
    return position + skipped;
  };
}

const maxListedMatches = 20;
const maxNearestChars = 400;

/** Every match, or else enough of them, overlapping too, to show that the text is not unique. */
function positionsOf(needle: string, haystack: string, all = false): number[] {
  const found: number[] = [];
  const stride = all ? needle.length : 1;
  for (let at = haystack.indexOf(needle); at !== -1; at = haystack.indexOf(needle, at + stride)) {
    if (found.push(at) > maxListedMatches && !all) break;
  }
  return found;
}

/** The real lines that come closest to text that was not found, numbered as `read` shows them. */
export function nearestLines(text: string, wanted: string): string {
  const words = (line: string) =>
    line
      .slice(0, maxNearestChars)
      .toLowerCase()
      .match(/[\p{L}\p{N}_]+|\S/gu) ?? [];
  const lines = toLf(text).split("\n");
  const wantedLines = toLf(wanted).trimEnd().split("\n").slice(0, 30);
  const vocabulary = new Set(wantedLines.flatMap(words));
  const exact = new Set(wantedLines.map((line) => line.trim()));
  const scores = lines.map((line) => {
    const own = words(line);
    const shared = own.filter((word) => vocabulary.has(word)).join("").length;
    return (shared * shared * (exact.has(line.trim()) ? 2 : 1)) / (own.join("").length || 1);
  });
  let best = { start: 0, score: 0 };
  let score = 0;
  for (const [index, lineScore] of scores.entries()) {
    score += lineScore - (scores[index - wantedLines.length] ?? 0);
    if (score > best.score + 1e-6) best = { start: Math.max(0, index - wantedLines.length + 1), score };
  }
  if (best.score === 0) return "";
  const first = Math.max(0, best.start - 1);
  const shown = lines.slice(first, best.start + wantedLines.length + 1);
  return shown
    .map((line, index) => `${first + index + 1}\t${shorten(line, maxNearestChars).toWellFormed()}`)
    .join("\n");
}

function missError(text: string, oldText: string, name: string): CadetError {
  if (oldText.includes(placeholder))
    return new CadetError(`The text to replace is not in ${name}. ${aboutPlaceholder}`);
  const nearest = nearestLines(text, oldText);
  const squeeze = (value: string) => value.replace(/\s+/g, "");
  if (!text.isWellFormed() && /\P{ASCII}/u.test(oldText)) {
    return new CadetError(
      `${name} is not UTF-8, so only its ASCII text can be matched. Leave the rest out of the old text. ${convertFirst}`,
    );
  }
  const hint = squeeze(text).includes(squeeze(oldText)) ? " It differs only in whitespace." : "";
  const next = nearest ? `Copy it exactly from the nearest lines:\n${nearest}` : "Read the file again.";
  return new CadetError(`The text to replace is not in ${name}.${hint} ${next}`);
}

function linesAt(text: string, positions: number[]): string {
  const lines = positions.slice(0, maxListedMatches).map((at) => countLines(text.slice(0, at + 1)));
  return lines.join(", ");
}

/** A letter and its accent are one code point or two, and look the same. The file's own way is used for both texts. */
function inFormOf(text: string, { oldText, newText }: Replacement): [string, string] {
  const [from, to] = [toLf(oldText.toWellFormed()), toLf(newText.toWellFormed())];
  const form = text.includes(from) ? undefined : ["NFC", "NFD"].find((each) => text.includes(from.normalize(each)));
  return form ? [from.normalize(form), to.normalize(form)] : [from, to];
}

/** Replaces exact text, taking CRLF and LF as the same. Everything that the change does not cover stays as it is. */
export function replaceText(text: string, replacement: Replacement, name: string): { text: string; count: number } {
  const haystack = toLf(text);
  const [oldText, newText] = inFormOf(haystack, replacement);
  if (oldText === "")
    throw new CadetError("The text to replace is empty. To create or replace a whole file, use write.");
  if (oldText === newText)
    throw new CadetError("The old and the new text are the same, so there is nothing to change.");
  const matches = positionsOf(oldText, haystack, replacement.all);
  if (matches.length === 0) throw missError(text, oldText, name);
  if (matches.length > 1 && !replacement.all) {
    const times = matches.length > maxListedMatches ? `over ${maxListedMatches}` : matches.length;
    throw new CadetError(
      `The text occurs ${times} times in ${name}, at lines ${linesAt(haystack, matches)}. ` +
        "Include more of its surroundings, or replace all.",
    );
  }
  const ends = matches.flatMap((at) => [at, at + oldText.length]);
  const unsure = possiblyMidCharacter(haystack, ends);
  if (unsure.length > 0) {
    throw new CadetError(
      `${name} is not UTF-8, and the match on line ${linesAt(haystack, unsure.slice(0, 1))} may be part of a character, ` +
        `so nothing was changed. Replace one place at a time, with text that starts further along. ${convertFirst}`,
    );
  }

  // Lines given only as context are left alone, so that they keep their own endings.
  const { head, tail } = sharedEnds(oldText, newText);
  const inserted = newText.slice(head, newText.length - tail);

  const original = originalPositions(text);
  let result = "";
  let [copied, lineEnd, ending] = [0, 0, "\n"];
  for (const at of matches) {
    const start = original(at + head);
    result += text.slice(copied, start);
    // One long line may hold a great many matches, and its end is looked for once.
    if (start >= lineEnd) [lineEnd, ending] = [text.indexOf("\n", start) + 1 || text.length, endingAt(text, start)];
    result += inserted.replaceAll("\n", ending);
    copied = original(at + oldText.length - tail);
  }
  return { text: result + text.slice(copied), count: matches.length };
}

/** The change that some replacements make to one file. Each sees the result of those before it. */
export function planReplacements(project: Project, path: string, replacements: Replacement[]): PlannedChange {
  const name = displayPath(project.workspace, path);
  const before = loadExistingFile(project, path);
  const file = editable(before, name);
  let { text } = file;
  for (const [index, replacement] of replacements.entries()) {
    try {
      text = replaceText(text, replacement, name).text;
    } catch (error) {
      if (replacements.length === 1) throw error;
      throw new CadetError(
        `Edit ${index + 1} of ${replacements.length} failed, so none was made. ${describeError(error)}`,
      );
    }
  }
  return { path, before, after: file.encode(text) };
}
