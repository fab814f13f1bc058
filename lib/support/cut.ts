/*
 * Cuts text between whole characters. `slice` counts UTF-16 units, so it can halve an emoji or part a letter from its
 * accent. Limits here count the same units, and a result is never longer than its limit.
 */

import { once } from "./scoped.ts";

const segmenter = once(() => new Intl.Segmenter());

/** No character below U+0300 joins its neighbour. Most cuts are settled by that, and `Intl` takes 5 ms to start. */
const firstJoiningCode = 0x300;

/** How far to look for the ends of a character. Only a pile of accents is longer, and is cut between code points. */
const reach = 256;

/** Where the character that `index` falls inside starts and ends. Between two characters, both are `index`. */
function characterAround(text: string, index: number): { start: number; end: number } {
  const between = { start: index, end: index };
  if (index <= 0 || index >= text.length) return between;
  if (text.charCodeAt(index - 1) < firstJoiningCode && text.charCodeAt(index) < firstJoiningCode) return between;

  const splitsPair = (at: number) => (text.codePointAt(at - 1) ?? 0) > 0xffff;
  const nearby = Math.max(0, index - reach);
  const from = splitsPair(nearby) ? nearby - 1 : nearby;
  const found = segmenter()
    .segment(text.slice(from, index + reach))
    .containing(index - from);
  if (!found || from + found.index === index) return between;
  if (found.segment.length < reach)
    return { start: from + found.index, end: from + found.index + found.segment.length };
  return splitsPair(index) ? { start: index - 1, end: index + 1 } : between;
}

/** The start of a text, at most `limit` long. */
export function firstChars(text: string, limit: number): string {
  return text.slice(0, characterAround(text, Math.max(0, limit)).start);
}

/** The end of a text, at most `limit` long. */
export function lastChars(text: string, limit: number): string {
  return text.slice(characterAround(text, Math.max(0, text.length - limit)).end);
}

/** The text if it fits, else its start and an ellipsis, which is also how redaction knows a secret that was cut short. */
export function shorten(text: string, limit: number): string {
  return text.length > limit ? `${firstChars(text, limit)}…` : text;
}
