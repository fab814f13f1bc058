import { basename } from "node:path";
import { definitionsIn } from "../definitions.ts";
import { wholeTerm, wordsOf } from "./terms.ts";
import { createVocabulary } from "./vocabulary.ts";

/**
 * What a term says about a file, best first. flexsearch keeps a list of files for each of these slots.
 * The first three are: a name that it defines, a word of its own name, and a part of a name that it defines.
 * The rest are mentions, from dense to passing.
 */
export const slotWeights = [4, 2.6, 1.8, 1.5, 1.2, 0.9, 0.6, 0.35];
const [defined, inFileName, inDefinedName, firstMention] = [0, 1, 2, 3];
const lastSlot = slotWeights.length - 1;

/** The words in a source file of ordinary size. */
const usualLength = 1200;

export interface WeighedTerms {
  terms: string[];
  /** One for each term. */
  slots: number[];
}

/** BM25's term frequency, which saturates and counts for less in a long file, as a slot. */
function mentionSlot(count: number, length: number): number {
  const density = count / (count + 1.2 * (0.25 + (0.75 * length) / usualLength));
  return firstMention + Math.floor((1 - density) * (slotWeights.length - firstMention));
}

/** Works out the terms of files. It remembers every word that it meets, so one is made for each batch of files. */
export function termWeigher(hidden: Set<string>): (path: string, text: string) => WeighedTerms {
  const { terms, numberOf, scan } = createVocabulary(hidden);
  const counts: number[] = [];
  const bestSlots: number[] = [];
  let found: number[] = [];
  let slot = 0;
  function note(term: number): void {
    while (counts.length <= term) bestSlots[counts.push(0) - 1] = 0;
    if (counts[term] === 0) found.push(term);
    bestSlots[term] = slot;
    (counts[term] as number)++;
  }

  return (path, text) => {
    const names = definitionsIn(path, text).flatMap(({ name }) => (hidden.has(name) ? [] : name));
    const fileName = basename(path).replace(/(.)\.[^.]*$/, "$1");
    // From the weakest slot to the strongest, so that each term ends in its best one.
    slot = lastSlot;
    const length = scan(text, note);
    slot = firstMention;
    scan(path, note);
    slot = inDefinedName;
    scan(names.join(" "), note);
    slot = inFileName;
    scan(`${fileName} ${wordsOf(fileName).join("_")}`, note);
    slot = defined;
    for (const name of names) note(numberOf(wholeTerm(name)));

    const weighed = {
      terms: found.map((term) => terms[term] as string),
      slots: found.map((term) => Math.min(bestSlots[term] as number, mentionSlot(counts[term] as number, length))),
    };
    for (const term of found) counts[term] = 0;
    found = [];
    return weighed;
  };
}
