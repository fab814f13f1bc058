// Finds known values in a text, and puts the placeholder where they were.

import { placeholder } from "../../support/placeholder.ts";

/** A secret is looked for by its ends, so that one which a cut has shortened is found as well. */
const anchorLength = 8;
const cutAfter = /^(…|\.{3}|\r?\n\[| ?\[|\n?$)/;
const cutBefore = /(…|\]\n|^)$/;

export type SecretSpan = [start: number, end: number];

/** A value as it appears in plain text, in JSON, in JSON inside JSON, and in an address. */
export function formsOf(value: string): string[] {
  const escaped = JSON.stringify(value).slice(1, -1);
  return [value, escaped, JSON.stringify(escaped).slice(1, -1), encodeURIComponent(value.toWellFormed())];
}

/** A piece of a secret that is only a word, such as `postgres`, is left alone. */
const isTelling = (piece: string) => /\d[a-z]|[a-z]\d/i.test(piece);

/** `12345678` is not in `0123456789`. The digits of an escape such as `%20` belong to no number. */
function isPartOfNumber(text: string, start: number, end: number): boolean {
  if (!/^\d+$/.test(text.slice(start, end))) return false;
  return /\d/.test(text.charAt(end)) || /(?<!%\w)\d$/.test(text.slice(Math.max(0, start - 3), start));
}

function addSpans(text: string, value: string, spans: SecretSpan[]): void {
  const head = value.slice(0, anchorLength);
  for (let start = text.indexOf(head); start !== -1; start = text.indexOf(head, start + 1)) {
    let length = head.length;
    while (length < value.length && text[start + length] === value[length]) length++;
    const end = start + length;
    const isCut = () => cutAfter.test(text.slice(end, end + 3)) && isTelling(value.slice(0, length));
    if (length === value.length ? !isPartOfNumber(text, start, end) : isCut()) spans.push([start, end]);
  }
  if (value.length <= anchorLength) return;
  const tail = value.slice(-anchorLength);
  for (let at = text.indexOf(tail); at !== -1; at = text.indexOf(tail, at + 1)) {
    const end = at + anchorLength;
    let length = anchorLength;
    while (length < value.length && text[end - length - 1] === value[value.length - length - 1]) length++;
    const start = end - length;
    if (cutBefore.test(text.slice(Math.max(0, start - 2), start)) && isTelling(value.slice(-length)))
      spans.push([start, end]);
  }
}

/** Where these values, and what a cut has left of one, are in a text. */
export function spansOf(text: string, values: Iterable<string>): SecretSpan[] {
  const spans: SecretSpan[] = [];
  for (const value of values) addSpans(text, value, spans);
  return spans.sort(([a], [b]) => a - b);
}

/** Spans that overlap become one placeholder, so that no part of either is left. */
export function replaceSpans(text: string, spans: SecretSpan[]): string {
  let result = "";
  let done = 0;
  for (const [start, end] of spans.toSorted(([a], [b]) => a - b)) {
    if (start >= done) result += withoutOpenEscape(text.slice(done, start)) + placeholder;
    done = Math.max(done, end);
  }
  return result + text.slice(done);
}

/** In JSON, a value can seem to start at the `n` of `\n`. A backslash left there would break the text. */
function withoutOpenEscape(before: string): string {
  let slashes = 0;
  while (before[before.length - 1 - slashes] === "\\") slashes++;
  return slashes % 2 === 1 ? before.slice(0, -1) : before;
}

/**
 * How much of a growing text can be shown, up to `limit`: all but an end that the next chunk could complete to one
 * of the values. The cut never falls inside one.
 */
export function safeLength(text: string, values: string[], limit: number): number {
  let length = limit;
  for (const value of values) {
    const first = value.charAt(0);
    let at = text.indexOf(first, Math.max(0, text.length - value.length + 1));
    while (at !== -1 && !value.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
    if (at !== -1) length = Math.min(length, at);
  }
  if (length === text.length) return length;
  for (const [start, end] of spansOf(text, values).reverse()) if (start < length && end > length) length = start;
  return length;
}
