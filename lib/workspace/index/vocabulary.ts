/* The words and terms of one batch of files. Each word is split into terms once, however often it occurs. */

import { looksLikeToken, mayBeToken } from "../../support/generated.ts";
import { addTerms, addWholeTerm, maxTermBytes, type TermSink } from "./ascii-terms.ts";
import { firstHashStep, IdTable, secondHashStep, withRoom } from "./id-table.ts";
import { isAscii, termsOf, wholeTerm, wordsOf } from "./terms.ts";

/** Every byte of a character outside ASCII counts, so such a run may hold several words. */
const isWordByte = Uint8Array.from({ length: 256 }, (_, byte) =>
  Number(byte > 127 || /\w/.test(String.fromCharCode(byte))),
);

/** Numbers terms, and keeps their bytes. */
export class TermList implements TermSink {
  /** Each term's length and then its bytes, one term after another. */
  bytes: Uint8Array = new Uint8Array(64 * 1024);
  bytesUsed = 0;
  /** The number of each term that was added, repeats too. */
  added: Int32Array = new Int32Array(1024);
  addedCount = 0;
  readonly table = new IdTable();

  add(term: Uint8Array, length: number): void {
    const known = this.table.size;
    const id = this.table.idOfBytes(term, 0, length);
    this.added = withRoom(this.added, this.addedCount + 1);
    this.added[this.addedCount++] = id;
    if (id < known) return;
    if (this.bytesUsed + length >= this.bytes.length) {
      const longer = new Uint8Array(this.bytes.length * 4);
      longer.set(this.bytes);
      this.bytes = longer;
    }
    const { bytes } = this;
    bytes[this.bytesUsed++] = length;
    for (let at = 0; at < length; at++) bytes[this.bytesUsed + at] = term[at] as number;
    this.bytesUsed += length;
  }

  addText(term: string): void {
    const bytes = Buffer.from(term);
    this.add(bytes, Math.min(bytes.length, maxTermBytes));
  }
}

/** Is told of the terms in a text. */
export interface TermCounter {
  count(term: number, times: number): void;
}

export class Vocabulary {
  readonly terms = new TermList();
  private readonly words = new IdTable();
  /** Three numbers for each word: how often the present text has it, and where its terms start and end in `terms.added`. */
  private entries: Int32Array = new Int32Array(1024);
  /** The words of the present text, each once. */
  private present: Int32Array = new Int32Array(1024);

  /** `hidden` words have no terms. */
  constructor(private readonly hidden: Set<string>) {
    for (const word of hidden) {
      const bytes = Buffer.from(word);
      this.entries = withRoom(this.entries, 3 * this.words.idOfBytes(bytes, 0, bytes.length) + 3);
    }
  }

  private learn(word: number, text: Buffer, start: number, end: number): void {
    const { terms } = this;
    this.entries = withRoom(this.entries, 3 * word + 3);
    this.entries[3 * word + 1] = terms.addedCount;
    let highBits = 0;
    for (let at = start; at < end; at++) highBits |= text[at] as number;
    if (highBits < 128 && !mayBeToken(text, start, end)) addTerms(text, start, end, terms);
    else {
      // The index is stored, and a random word may be a token that is not yet known as a secret.
      const isShown = (each: string) => !this.hidden.has(each) && !looksLikeToken(each);
      const shown = wordsOf(text.toString("utf8", start, end)).filter(isShown);
      for (const term of shown.flatMap(termsOf)) terms.addText(term);
    }
    this.entries[3 * word + 2] = terms.addedCount;
  }

  /** Counts the terms of a UTF-8 text, and gives its length in words. */
  scan(text: Buffer, counter: TermCounter): number {
    const { words } = this;
    const { length } = text;
    this.present = withRoom(this.present, (length >> 1) + 1);
    const { present } = this;
    let total = 0;
    let distinct = 0;
    for (let at = 0; at < length; at++) {
      if (isWordByte[text[at] as number] === 0) continue;
      const start = at;
      let first = 0;
      let second = 0;
      for (; at < length; at++) {
        const byte = text[at] as number;
        if (isWordByte[byte] === 0) break;
        first = firstHashStep(first, byte);
        second = secondHashStep(second, byte);
      }
      const known = words.size;
      const word = words.idOf(first, second);
      if (word === known) this.learn(word, text, start, at);
      const times = this.entries[3 * word] as number;
      this.entries[3 * word] = times + 1;
      if (times === 0) present[distinct++] = word;
      total++;
    }

    const { entries } = this;
    const { added } = this.terms;
    for (let index = 0; index < distinct; index++) {
      const entry = 3 * (present[index] as number);
      const end = entries[entry + 2] as number;
      for (let at = entries[entry + 1] as number; at < end; at++)
        counter.count(added[at] as number, entries[entry] as number);
      entries[entry] = 0;
    }
    return total;
  }

  /** Counts each name as one whole term. `joined` is the names with a space between them. */
  scanNames(names: string[], joined: Buffer, counter: TermCounter): void {
    const { terms } = this;
    const first = terms.addedCount;
    if (names.every(isAscii)) {
      let start = 0;
      for (const { length } of names) {
        addWholeTerm(joined, start, start + length, terms);
        start += length + 1;
      }
    } else for (const name of names) terms.addText(wholeTerm(name));
    for (let at = first; at < terms.addedCount; at++) counter.count(terms.added[at] as number, 1);
    terms.addedCount = first;
  }
}
