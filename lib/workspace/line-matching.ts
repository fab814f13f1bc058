// Finds the lines that two versions of a text share. A minimal diff takes time quadratic in the number of changes, so
// a large change is first cut into parts that are small enough for one.

import { diffArrays } from "diff";

interface NumberedLine {
  text: string;
  /** Its place in its own version, from 0. */
  index: number;
}

type Match = [before: number, after: number];

const maxEditLength = 400;
/** Fewer unique lines than this may be ones that were moved, and would pull all the others out of step. */
const fewestAnchors = 8;

function minimalMatches(before: NumberedLine[], after: NumberedLine[]): Match[] | undefined {
  const texts = (lines: NumberedLine[]) => lines.map(({ text }) => text);
  let [from, to] = [0, 0];
  return diffArrays(texts(before), texts(after), { maxEditLength })?.flatMap(({ added, removed, count }) => {
    const match = (_: unknown, offset: number): Match => [
      (before[from + offset] as NumberedLine).index,
      (after[to + offset] as NumberedLine).index,
    ];
    const matches = added || removed ? [] : Array.from({ length: count }, match);
    if (!added) from += count;
    if (!removed) to += count;
    return matches;
  });
}

/** Each text's position among these lines, or -1 if it occurs several times. */
function positionsOf(lines: NumberedLine[]): Map<string, number> {
  const positions = new Map<string, number>();
  for (const [position, { text }] of lines.entries()) positions.set(text, positions.has(text) ? -1 : position);
  return positions;
}

/** The longest run of these matches that is in order on the second side too, by patience sorting. */
function longestIncreasing(matches: Match[]): Match[] {
  const tops: Match[] = [];
  const previous = new Map<Match, Match | undefined>();
  for (const match of matches) {
    let [low, high] = [0, tops.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((tops[middle] as Match)[1] < match[1]) low = middle + 1;
      else high = middle;
    }
    previous.set(match, tops[low - 1]);
    tops[low] = match;
  }
  const run: Match[] = [];
  for (let match = tops.at(-1); match; match = previous.get(match)) run.push(match);
  return run.reverse();
}

/** Where to cut both sides: before some of the lines that occur once in each, or else in the middle. */
function cutsOf(before: NumberedLine[], after: NumberedLine[]): Match[] {
  const inAfter = positionsOf(after);
  const unique = [...positionsOf(before)].map(([text, position]): Match => [position, inAfter.get(text) ?? -1]);
  const anchors = longestIncreasing(unique.filter((match) => !match.includes(-1)));
  if (anchors.length < fewestAnchors) return [[before.length >> 1, after.length >> 1]];
  return anchors.filter((_, index) => index % fewestAnchors === fewestAnchors - 1);
}

/** A line that only one side has cannot match. Leaving those out is all that most large changes need. */
function alsoIn(lines: NumberedLine[], others: NumberedLine[]): NumberedLine[] {
  const texts = new Set(others.map(({ text }) => text));
  return lines.filter(({ text }) => texts.has(text));
}

function matchesOf(allBefore: NumberedLine[], allAfter: NumberedLine[]): Match[] {
  const isSmall = allBefore.length + allAfter.length <= maxEditLength;
  const [before, after] = isSmall ? [allBefore, allAfter] : [alsoIn(allBefore, allAfter), alsoIn(allAfter, allBefore)];
  if (before.length === 0 || after.length === 0) return [];
  const minimal = minimalMatches(before, after);
  if (minimal) return minimal;
  const starts: Match[] = [[0, 0], ...cutsOf(before, after)];
  return starts.flatMap(([from, to], part) =>
    matchesOf(before.slice(from, starts[part + 1]?.[0]), after.slice(to, starts[part + 1]?.[1])),
  );
}

/** The indexes of the lines that stay, in order. They are the most that can, unless the change is very large. */
export function matchingLines(before: string[], after: string[]): Match[] {
  const numbered = (texts: string[]) => texts.map((text, index) => ({ text, index }));
  return matchesOf(numbered(before), numbered(after));
}
