import { CadetError } from "../../support/errors.ts";
import { aboutPlaceholder, placeholder } from "../../support/placeholder.ts";
import { once } from "../../support/scoped.ts";
import { splitLines } from "../diff.ts";
import { nearestLines } from "../replace.ts";
import type { Hunk, HunkLine } from "./parse.ts";

const byteOrderMark = "\xef\xbb\xbf";
const withoutMark = (line: string) => (line.startsWith(byteOrderMark) ? line.slice(3) : line);
const asUtf8 = (bytes: string) => Buffer.from(bytes, "latin1").toString();

function trimEndOf(line: string, characters: string): string {
  let end = line.length;
  while (end > 0 && characters.includes(line[end - 1] as string)) end--;
  return line.slice(0, end);
}

/** From strict to forgiving. Indentation always counts, because it can be meaning. */
const normalizers: ((line: string) => string)[] = [
  (line) => line,
  (line) => trimEndOf(withoutMark(line), "\r\n"),
  (line) => trimEndOf(withoutMark(line), "\r\n \t"),
];

const linesWithout = (hunk: Hunk, without: HunkLine["mark"]) =>
  hunk.lines.filter(({ mark }) => mark !== without).map(({ text }) => text);

const matchesAt = (lines: string[], wanted: string[], start: number) =>
  wanted.every((line, index) => lines[start + index] === line);

/** A file's lines normalized in one way, and where runs of lines occur in them. */
function indexLines(lines: string[]) {
  const places = once(() => Map.groupBy(lines.keys(), (index) => lines[index] as string));
  return {
    has: (wanted: string[], start: number) => matchesAt(lines, wanted, start),
    /** Only the places of the rarest wanted line are tried, so many hunks do not each scan the file. */
    startsOf(wanted: string[]): number[] {
      const found = wanted.map((line, offset) => ({ offset, at: places().get(line) ?? [] }));
      const { offset, at } = found.reduce((rarest, next) => (next.at.length < rarest.at.length ? next : rarest));
      return at.map((place) => place - offset).filter((start) => matchesAt(lines, wanted, start));
    },
  };
}

interface HunkLocation {
  start: number;
  exact: boolean;
}

/** Finds hunks in one file. `drift` is how far the hunk before lay from its line number. */
function locator(lines: string[], name: string) {
  const indexes: ReturnType<typeof indexLines>[] = [];
  let [drift, previous] = [0, 0];

  function choose(starts: number[], hunk: Hunk, label: string): number {
    const [only, ...others] = starts as [number, ...number[]];
    if (others.length === 0) return only;
    if (hunk.start !== undefined && hunk.counted) {
      const distance = (start: number) => Math.abs(start - (hunk.start ?? 0) - drift);
      return others.reduce((best, start) => (distance(start) <= distance(best) ? start : best), only);
    }
    const opening = hunk.heading ? lines.findIndex((line) => line.trim() === hunk.heading) : -1;
    const later = starts.filter((start) => start >= Math.max(opening, previous));
    if (later[0] !== undefined && (opening !== -1 || later.length === 1)) return later[0];
    const places = starts.slice(0, 20).map((start) => start + 1);
    throw new CadetError(`${label} fits ${name} at lines ${places.join(", ")}. Give it more lines of context.`);
  }

  function search(hunk: Hunk, label: string): HunkLocation {
    const old = linesWithout(hunk, "+");
    if (old.length === 0) {
      if (lines.length === 0) return { start: 0, exact: true };
      if (hunk.start === undefined || !hunk.counted || hunk.start + drift > lines.length) {
        throw new CadetError(`${label} does not show where in ${name} it goes. Give it lines of context.`);
      }
      return { start: hunk.start + drift, exact: hunk.verbatim };
    }
    for (const [level, normalize] of normalizers.entries()) {
      indexes[level] ??= indexLines(lines.map(normalize));
      const [indexed, wanted] = [indexes[level], old.map(normalize)];
      const expected = hunk.start === undefined ? [] : [hunk.start + drift, hunk.start];
      const start = expected.find((place) => indexed.has(wanted, place));
      if (start !== undefined) return { start, exact: level === 0 };
      const starts = indexed.startsOf(wanted);
      if (starts.length > 0) return { start: choose(starts, hunk, label), exact: level === 0 };
    }
    const [text, applied] = [lines.join(""), linesWithout(hunk, "-").join("")];
    const hint = applied.trim() && text.includes(applied) ? " It may have been applied already." : "";
    if (old.some((line) => line.includes(placeholder))) {
      throw new CadetError(`${label} does not match ${name}, so nothing was changed. ${aboutPlaceholder}`);
    }
    const nearest = nearestLines(asUtf8(text), asUtf8(old.join("")));
    const next = nearest ? `Copy its context and removed lines exactly from:\n${nearest}` : "Read the file again.";
    throw new CadetError(`${label} does not match ${name}, so nothing was changed.${hint} ${next}`);
  }

  return (hunk: Hunk, label: string): HunkLocation => {
    const found = search(hunk, label);
    // Lines added at either end of their context leave that context in place, so it would match a second time.
    const [first, last] = [hunk.lines[0]?.mark, hunk.lines.at(-1)?.mark];
    const marks = new Set(hunk.lines.map(({ mark }) => mark));
    if ((first === "+" || last === "+") && marks.has(" ") && !marks.has("-")) {
      const lead = hunk.lines.findIndex(({ mark }) => mark === " ");
      if (matchesAt(lines, linesWithout(hunk, "-"), found.start - lead)) {
        throw new CadetError(`${label} is already in ${name}, so nothing was changed. Leave it out.`);
      }
    }
    if (hunk.start !== undefined && hunk.counted) drift = found.start - hunk.start;
    previous = found.start + 1;
    return found;
  };
}

/** One run of removed and added lines, placed in the original file. */
interface LineEdit {
  start: number;
  end: number;
  added: string[];
}

const endingNear = (lines: string[], at: number) =>
  [lines[at], lines[at - 1], lines[at - 2]].find((line) => line?.endsWith("\n"))?.endsWith("\r\n") ? "\r\n" : "\n";

function editsOf(hunk: Hunk, { start, exact }: HunkLocation, lines: string[]): LineEdit[] {
  const edits: LineEdit[] = [];
  let at = start;
  for (const [index, { mark, text }] of hunk.lines.entries()) {
    if (mark !== " " && (hunk.lines[index - 1]?.mark ?? " ") === " ") edits.push({ start: at, end: at, added: [] });
    const edit = edits.at(-1) as LineEdit;
    if (mark === "+") edit.added.push(exact ? text : text.replace(/\r?\n$/, endingNear(lines, edit.start)));
    else at++;
    if (mark === "-") edit.end = at;
  }
  return edits;
}

/** Applies hunks, in any order, to a file's bytes. Lines given only as context stay as they are. */
export function applyHunks(content: Buffer, hunks: Hunk[], name: string): Buffer {
  const original = content.toString("latin1");
  // Git's diffs include a file's byte-order mark. A model's do not, because `read` hides it.
  const mentioned = hunks.some((hunk) => hunk.lines.find(({ mark }) => mark !== "+")?.text.startsWith(byteOrderMark));
  const lines = splitLines(mentioned ? original : withoutMark(original));
  const locate = locator(lines, name);
  const edits = hunks.flatMap((hunk, index) => editsOf(hunk, locate(hunk, `Hunk ${index + 1}`), lines));
  edits.sort((a, b) => a.start - b.start || a.end - b.end);

  const parts: string[][] = [];
  let copied = 0;
  for (const { start, end, added } of edits) {
    if (start < copied) throw new CadetError(`Two hunks change line ${start + 1} of ${name}. Join them into one.`);
    parts.push(lines.slice(copied, start), added);
    copied = end;
  }
  const result = [...parts.flat(), ...lines.slice(copied)];
  const ending = endingNear(lines, lines.length - 1);
  let text = result.map((line, index) => (line.endsWith("\n") || !result[index + 1] ? line : line + ending)).join("");
  const statesEnd = hunks.some((hunk) => hunk.lines.some((line) => !line.text.endsWith("\n")));
  if (!statesEnd && lines.at(-1)?.endsWith("\n") === false) text = text.replace(/\r?\n$/, "");
  const keepsMark = !mentioned && original.startsWith(byteOrderMark);
  return Buffer.from(keepsMark ? byteOrderMark + withoutMark(text) : text, "latin1");
}
