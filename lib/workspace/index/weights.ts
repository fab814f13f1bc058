import { basename } from "node:path";
import { definitionsIn, isSourceFile } from "../definitions.ts";
import { withRoom } from "./id-table.ts";
import type { PostingList } from "./postings.ts";
import { wordsOf } from "./terms.ts";
import type { TermCounter } from "./vocabulary.ts";
import { Vocabulary } from "./vocabulary.ts";

/**
 * What a term says about a file, best first. The index has a list of files for each of these slots.
 * The first three are: a name that it defines, a word of its own name, and a part of a name that it defines.
 * The rest are mentions, from dense to passing.
 */
export const slotWeights = [4, 2.6, 1.8, 1.5, 1.2, 0.9, 0.6, 0.35];
const [defined, inFileName, inDefinedName, firstMention] = [0, 1, 2, 3];
const lastSlot = slotWeights.length - 1;

/** The words in a source file of ordinary size. */
const usualLength = 1200;

/** BM25's term frequency, which saturates and counts for less in a long file, as a slot. */
function mentionSlot(count: number, length: number): number {
  const density = count / (count + 1.2 * (0.25 + (0.75 * length) / usualLength));
  return firstMention + Math.floor((1 - density) * (slotWeights.length - firstMention));
}

/** Works out the terms of files, and the slot of each. It remembers every word, so one is made for each batch. */
export class TermWeigher implements TermCounter {
  readonly vocabulary: Vocabulary;
  /** Two numbers for each term: how often the present file has it, and its best slot there. */
  private tallies: Int32Array = new Int32Array(1024);
  /** The terms of the present file, each once. */
  private found: Int32Array = new Int32Array(1024);
  private foundCount = 0;
  private slot = 0;

  constructor(private readonly hidden: Set<string>) {
    this.vocabulary = new Vocabulary(hidden);
  }

  count(term: number, times: number): void {
    if (2 * term + 2 > this.tallies.length) this.tallies = withRoom(this.tallies, 2 * term + 2);
    const before = this.tallies[2 * term] as number;
    this.tallies[2 * term] = before + times;
    this.tallies[2 * term + 1] = this.slot;
    if (before > 0) return;
    if (this.foundCount === this.found.length) this.found = withRoom(this.found, this.foundCount + 1);
    this.found[this.foundCount++] = term;
  }

  private scan(text: Buffer, slot: number): number {
    this.slot = slot;
    return this.vocabulary.scan(text, this);
  }

  /** Adds a file, given as UTF-8, to the postings. */
  weigh(path: string, content: Buffer, position: number, postings: PostingList): void {
    const definitions = isSourceFile(path) ? definitionsIn(path, content.toString()) : [];
    const all = definitions.map(({ name }) => name);
    const names = this.hidden.size > 0 ? all.filter((name) => !this.hidden.has(name)) : all;
    const joinedNames = Buffer.from(names.join(" "));
    const fileName = basename(path).replace(/(.)\.[^.]*$/, "$1");
    // From the weakest slot to the strongest, so that each term ends in its best one.
    const length = this.scan(content, lastSlot);
    this.scan(Buffer.from(path), firstMention);
    this.scan(joinedNames, inDefinedName);
    this.scan(Buffer.from(`${fileName} ${wordsOf(fileName).join("_")}`), inFileName);
    this.slot = defined;
    this.vocabulary.scanNames(names, joinedNames, this);

    const { found, tallies } = this;
    for (let index = 0; index < this.foundCount; index++) {
      const term = found[index] as number;
      const slot = Math.min(tallies[2 * term + 1] as number, mentionSlot(tallies[2 * term] as number, length));
      postings.add(term, slot, position);
      tallies[2 * term] = 0;
    }
    this.foundCount = 0;
  }
}
