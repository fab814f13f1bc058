/* Turns words into the terms that the index holds, in any script. A file's words and a query's go the same way. */

import { addTerms, addWholeTerm, maxWordLength, type TermSink } from "./ascii-terms.ts";

const asciiWord = /\w+/g;
const anyWord = /[\p{L}\p{M}\p{N}_]+/gu;
const nonAscii = /[\u0080-\uffff]/;

/** Scripts that put no spaces between words, and Korean, which joins particles to them. */
const unspaced = /([\p{scx=Han}\p{scx=Hira}\p{scx=Kana}\p{sc=Hang}\p{sc=Thai}\p{sc=Laoo}\p{sc=Khmr}\p{sc=Mymr}]+)/u;
const wordPart = /\p{Lu}{2,}s(?!\p{Ll})|\p{Lu}+(?!\p{Ll})\p{N}*|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{M}]+\p{N}*|\p{N}+/gu;

export const isAscii = (text: string): boolean => !nonAscii.test(text);

export function wordsOf(text: string): string[] {
  return text.match(isAscii(text) ? asciiWord : anyWord) ?? [];
}

/** The terms that one of the functions on bytes gives, as strings. */
function collect(word: string, add: (bytes: Uint8Array, start: number, end: number, sink: TermSink) => void): string[] {
  const bytes = Buffer.from(word);
  const terms: string[] = [];
  add(bytes, 0, bytes.length, {
    add: (term, length) => void terms.push(Buffer.from(term.buffer, 0, length).toString()),
  });
  return terms;
}

function withoutAccents(word: string): string {
  if (isAscii(word)) return word;
  return word
    .normalize("NFKD")
    .replace(/[\u0300-\u036f]/g, "")
    .normalize("NFC");
}

/** One term for a whole name, whatever its letter case, accents and underscores. */
export function wholeTerm(word: string): string {
  return collect(withoutAccents(word).toLowerCase(), addWholeTerm).join("");
}

/** Each character and each pair, which finds any word without knowing where words end. */
function pairsOf(run: string): string[] {
  const characters = [...run];
  return characters.concat(characters.slice(1).map((second, index) => characters[index] + second));
}

function spacedTerms(word: string): string[] {
  if (isAscii(word)) return collect(word, addTerms);
  const terms = word.length > maxWordLength ? [] : (word.match(wordPart) ?? []).map(wholeTerm);
  return terms.length === 2 || terms.length === 3 ? [...terms, wholeTerm(word)] : terms;
}

/** The terms that one word is found by: its `camelCase` and `snake_case` parts, and the whole. */
export function termsOf(word: string): string[] {
  if (isAscii(word)) return spacedTerms(word);
  const runs = withoutAccents(word).split(unspaced);
  return runs.flatMap((run, index) => (index % 2 ? pairsOf(run) : run ? spacedTerms(run) : []));
}
