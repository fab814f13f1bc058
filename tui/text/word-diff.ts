import { once } from "../../lib/support/scoped.ts";
import { type Shade, type Span, textOf } from "./rows.ts";

type Range = [start: number, end: number];

/** Drawing cannot await, so it loads by `require`. */
const library = once((): typeof import("diff") => require("diff"));

const longestLine = 1000;
/** Lines that share less than this are a rewrite, in which marks would only be noise. */
const leastShared = 0.4;

const wordsOf = (text: string): string[] => text.match(/[\p{L}\p{N}\p{M}_]+|\s+|./gsu) ?? [];

/** Where two versions of a line differ. `undefined` when they have too little in common. */
export function changedWords(before: Span[], after: Span[]): { removed: Range[]; added: Range[] } | undefined {
  const [old, fresh] = [textOf(before), textOf(after)];
  if (old.length > longestLine || fresh.length > longestLine) return undefined;
  const changes = library().diffArrays(wordsOf(old), wordsOf(fresh), { maxEditLength: 60 });
  const removed = { at: 0, ranges: [] as Range[], text: old };
  const added = { at: 0, ranges: [] as Range[], text: fresh };
  let shared = 0;
  for (const change of changes ?? []) {
    const text = change.value.join("");
    const isShared = !change.added && !change.removed;
    if (isShared) shared += text.trim().length;
    for (const side of isShared ? [removed, added] : [change.added ? added : removed]) {
      const last = side.ranges.at(-1);
      // Changed words with only a space between them read better as one change.
      if (!isShared && last && side.text.slice(last[1], side.at).trim() === "") last[1] = side.at + text.length;
      else if (!isShared) side.ranges.push([side.at, side.at + text.length]);
      side.at += text.length;
    }
  }
  const isAlike = shared > 0 && 2 * shared >= leastShared * (old.trim().length + fresh.trim().length);
  return isAlike ? { removed: removed.ranges, added: added.ranges } : undefined;
}

/** The spans, cut where the ranges begin and end, with a shade on what lies inside them. */
export function marked(spans: Span[], ranges: Range[], shade: Shade): Span[] {
  let offset = 0;
  return spans.flatMap((part) => {
    const start = offset;
    offset += part.text.length;
    const cuts = [start, ...ranges.flat().filter((cut) => cut > start && cut < offset), offset];
    return cuts.slice(0, -1).map((from, index) => {
      const text = part.text.slice(from - start, (cuts[index + 1] as number) - start);
      return { ...part, text, shade: ranges.some(([first, end]) => first <= from && from < end) ? shade : undefined };
    });
  });
}
