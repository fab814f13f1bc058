/* The terms of an ASCII word, worked out on its bytes. Nearly all words of source code are such, so this is the hot path. */

/** Longer runs are hashes and encoded data, which nobody types. */
export const maxWordLength = 80;

/** A longer name of a definition is known by this much of it. */
export const maxTermBytes = 255;

/** Gets each term at the start of a buffer, which the next term overwrites. */
export interface TermSink {
  add(term: Uint8Array, length: number): void;
}

const code = (letter: string): number => letter.charCodeAt(0);
const [d, e, g, i, n, s, u, x, y] = [
  code("d"),
  code("e"),
  code("g"),
  code("i"),
  code("n"),
  code("s"),
  code("u"),
  code("x"),
  code("y"),
];
const underscore = code("_");

const isUpper = (byte: number): boolean => byte >= 65 && byte <= 90;
const isLower = (byte: number): boolean => byte >= 97 && byte <= 122;
const isDigit = (byte: number): boolean => byte >= 48 && byte <= 57;
const lowered = (byte: number): number => (isUpper(byte) ? byte + 32 : byte);

/**
 * Makes `parse`, `parses`, `parsed` and `parsing` one term, in place, and gives its length.
 * Files and queries are stemmed alike, so the result need not be a real word.
 */
function stem(word: Uint8Array, length: number): number {
  if (length < 4) return length;
  const last = word[length - 1];
  if ((last === s || last === d) && word[length - 2] === e && word[length - 3] === i) {
    word[length - 3] = y;
    return length - 2;
  }
  const end = last === s && word[length - 2] !== s && word[length - 2] !== u ? length - 1 : length;
  let suffix = 0;
  if (word[end - 1] === g && word[end - 2] === n && word[end - 3] === i) suffix = 3;
  else if (word[end - 1] === d && word[end - 2] === e) suffix = 2;
  else if (word[end - 1] === e) suffix = 1;
  return end - suffix >= 3 ? end - suffix : end;
}

const term = new Uint8Array(maxTermBytes);

/** Copies bytes into `term` in lower case and without underscores, and gives their number. */
function fold(bytes: Uint8Array, start: number, end: number): number {
  let length = 0;
  for (let at = start; at < end && length < maxTermBytes; at++) {
    const byte = bytes[at] as number;
    if (byte !== underscore) term[length++] = lowered(byte);
  }
  return length;
}

/** One term for a whole name, the same for `parse_config`, `parseConfig` and `ParseConfig`. */
export function addWholeTerm(bytes: Uint8Array, start: number, end: number, sink: TermSink): void {
  sink.add(term, stem(term, fold(bytes, start, end)));
}

/** Where the part that starts here ends: `parse`, `HTTP`, `Header2` and `IDs` are parts. */
function partEnd(bytes: Uint8Array, start: number, end: number): number {
  let at = start;
  while (at < end && isUpper(bytes[at] as number)) at++;
  if (at - start > 1 && at < end && isLower(bytes[at] as number)) {
    const isPlural = bytes[at] === s && !(at + 1 < end && isLower(bytes[at + 1] as number));
    return isPlural ? at + 1 : at - 1;
  }
  while (at < end && isLower(bytes[at] as number)) at++;
  while (at < end && isDigit(bytes[at] as number)) at++;
  return at;
}

function isHexadecimal(bytes: Uint8Array, start: number, end: number): boolean {
  if (bytes[start] !== 48 || end - start < 3 || end - start > 18 || lowered(bytes[start + 1] as number) !== x)
    return false;
  for (let at = start + 2; at < end; at++) {
    const byte = lowered(bytes[at] as number);
    if (!isDigit(byte) && !(byte >= 97 && byte <= 102)) return false;
  }
  return true;
}

/** The terms that a word of letters, digits and underscores is found by: its parts, and the whole. */
export function addTerms(bytes: Uint8Array, start: number, end: number, sink: TermSink): void {
  if (end - start > maxWordLength) return;
  if (isHexadecimal(bytes, start, end)) {
    sink.add(term, fold(bytes, start, end));
    return;
  }
  let parts = 0;
  for (let at = start; at < end; ) {
    const next = partEnd(bytes, at, end);
    if (next > at) {
      addWholeTerm(bytes, at, next, sink);
      parts++;
    }
    at = next > at ? next : at + 1;
  }
  // A longer name is told from others by its parts alone.
  if (parts === 2 || parts === 3) addWholeTerm(bytes, start, end, sink);
}
