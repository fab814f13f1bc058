import { looksLikeToken } from "../../support/generated.ts";
import { termsOf, wordsOf } from "./terms.ts";

const isWordCode = Uint8Array.from({ length: 128 }, (_, code) => Number(/\w/.test(String.fromCharCode(code))));

/** A row is two hashes of a word, then where its terms start and end in `parts`. An end of 0 marks a free row. */
const rowSize = 4;

/**
 * Numbers the terms of a batch of files. A large project has a hundred million words, nearly all of them repeats.
 * Knowing a repeat by its hashes, without making a string of it, halves the time of a first index.
 */
export function createVocabulary(hidden: Set<string>) {
  const terms: string[] = [];
  const numbers = new Map<string, number>();
  const parts: number[] = [0];
  let table = new Int32Array(rowSize * 1024);
  let rows = 0;

  function numberOf(term: string): number {
    let number = numbers.get(term);
    if (number === undefined) {
      number = terms.push(term) - 1;
      numbers.set(term, number);
    }
    return number;
  }

  function rowOf(first: number, second: number): number {
    const mask = table.length - rowSize;
    let row = (first >>> 8) & mask;
    while (table[row + 3] !== 0 && (table[row] !== first || table[row + 1] !== second)) row = (row + rowSize) & mask;
    return row;
  }

  function grow(): void {
    const old = table;
    table = new Int32Array(old.length * 4);
    for (let row = 0; row < old.length; row += rowSize) {
      if (old[row + 3] === 0) continue;
      const moved = rowOf(old[row] as number, old[row + 1] as number);
      for (let field = 0; field < rowSize; field++) table[moved + field] = old[row + field] as number;
    }
  }

  function learn(run: string, first: number, second: number): number {
    if (++rows * rowSize * 2 > table.length) grow();
    const row = rowOf(first, second);
    table[row] = first;
    table[row + 1] = second;
    table[row + 2] = parts.length;
    for (const word of wordsOf(run)) {
      // The index is stored, and a random word may be a token that is not yet known as a secret.
      if (hidden.has(word) || looksLikeToken(word)) continue;
      for (const term of termsOf(word)) parts.push(numberOf(term));
    }
    table[row + 3] = parts.length;
    return row;
  }

  /** Calls `visit` with the number of each term of each word, and returns how many words there were. */
  function scan(text: string, visit: (term: number) => void): number {
    let words = 0;
    for (let at = 0; at < text.length; at++) {
      const start = at;
      let first = 0;
      let second = 0;
      for (; at < text.length; at++) {
        const code = text.charCodeAt(at);
        if (code < 128 && isWordCode[code] === 0) break;
        first = Math.imul(first ^ code, 0x9e3779b1);
        second = (Math.imul(second, 131) + code) | 0;
      }
      if (at === start) continue;
      words++;
      let row = rowOf(first, second);
      if (table[row + 3] === 0) row = learn(text.slice(start, at), first, second);
      for (let part = table[row + 2] as number; part < (table[row + 3] as number); part++) visit(parts[part] as number);
    }
    return words;
  }

  return { terms, numberOf, scan };
}
