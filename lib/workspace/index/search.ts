/*
 * lib/workspace/index ranks files by words. Files are indexed in batches, each stored once as a segment. This file
 * answers a query: it picks candidates from the index, then reads them to rank them and to choose their best lines.
 */

import { join } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { countLines } from "../../support/text.ts";
import { definitionsIn } from "../definitions.ts";
import type { Project } from "../text-file.ts";
import { realPath } from "../workspace.ts";
import { indexedBytes } from "./content.ts";
import { filesWithAll } from "./engine.ts";
import type { Slots } from "./postings.ts";
import { prefixOf, type RefreshOptions, refreshStore } from "./refresh.ts";
import { type IndexStore, withStore } from "./store.ts";
import { termsOf, wholeTerm, wordsOf } from "./terms.ts";
import { slotWeights } from "./weights.ts";

const maxQueryTerms = 64;
const maxLinesShown = 3;

/** How many more files than were asked for are read, to be ranked by their text. */
const extraCandidates = 20;

export interface SearchHit {
  /** Absolute. */
  path: string;
  score: number;
  /** The best few, whole and in the file's order, each with where its rarest word is. None if only the name matched. */
  lines: { line: number; text: string; at: number }[];
}

interface Query {
  words: string[];
  /** Each term's inverse document frequency, as in BM25. */
  rarity: Map<string, number>;
}

/** Ranks by the index alone. Neighbouring words are also tried as one name: `retry policy` finds `RetryPolicy`. */
async function candidates(store: IndexStore, prefix: string, words: string[], count: number) {
  const live = store.ids(prefix);
  const lookUp = (terms: string[]) =>
    new Map<string, Slots>([...new Set(terms)].slice(0, maxQueryTerms).map((term) => [term, store.lookUp(term, live)]));
  const own = lookUp(words.flatMap(termsOf));
  const pairs = words.slice(1).map((word, index) => `${words[index]}_${word}`);
  const joined = lookUp([words.join("_"), ...words, ...pairs].map(wholeTerm).filter((term) => !own.has(term)));

  const rarity = new Map<string, number>();
  const scores = new Map<number, number>();
  for (const [term, slots] of [...own, ...joined]) {
    const holders = slots.reduce((sum, ids) => sum + (ids?.length ?? 0), 0);
    if (holders === 0) own.delete(term);
    const weight = Math.log(1 + (live.size - holders + 0.5) / (holders + 0.5));
    rarity.set(term, weight);
    for (const [slot, ids = []] of slots.entries()) {
      for (const id of ids) scores.set(id, (scores.get(id) ?? 0) + weight * (slotWeights[slot] ?? 0));
    }
  }
  for (const id of own.size > 0 ? await filesWithAll(own, live.size) : []) scores.set(id, (scores.get(id) ?? 0) * 2);
  const best = [...scores].sort((a, b) => b[1] - a[1]).slice(0, count);
  return { rarity, best: best.map(([id, score]) => ({ name: store.pathOf(id), score })) };
}

/** Reads a candidate, to tell the very name or phrase from its look-alikes. */
function rescore(path: string, indexScore: number, { words, rarity }: Query) {
  const text = indexedBytes(path).toString();
  const defining = definitionsIn(path, text).filter(({ name }) => rarity.has(wholeTerm(name)));
  const definesExactly = words.length === 1 && defining.some(({ name }) => name === words[0]);
  // In a sentence, a plain word such as "file" is seldom meant as the name of something.
  const definesName = defining.some(({ name }) => termsOf(name).length > 1);
  const hasPhrase = words.length > 1 && text.toLowerCase().includes(words.join(" ").toLowerCase());
  const score = indexScore * (definesExactly ? 3 : definesName ? 2 : hasPhrase ? 1.5 : 1);
  return { path, text, defining, score };
}

/** Picks the lines of a file that hold the rarest terms, above all where they are defined. */
function linePicker({ rarity }: Query): (file: ReturnType<typeof rescore>) => SearchHit["lines"] {
  const known = new Map<string, string[]>();
  function wantedIn(word: string): string[] {
    const terms = known.get(word) ?? termsOf(word).filter((term) => rarity.has(term));
    known.set(word, terms);
    return terms;
  }
  function rarestAt(line: string): number {
    const weightOf = (word: string) => wantedIn(word).reduce((sum, term) => sum + (rarity.get(term) ?? 0), 0);
    return line.indexOf(wordsOf(line).reduce((best, word) => (weightOf(word) > weightOf(best) ? word : best)));
  }
  return ({ text, defining }) => {
    const definingLines = new Set(defining.slice(0, 20).map(({ at }) => countLines(text.slice(0, at)) + 1));
    const scored = text.split("\n").flatMap((line, index) => {
      const terms = new Set(wordsOf(line).flatMap(wantedIn));
      const weight = [...terms].reduce((sum, term) => sum + (rarity.get(term) ?? 0), 0);
      return weight > 0 ? { line: index + 1, text: line, weight: weight * (definingLines.has(index + 1) ? 2 : 1) } : [];
    });
    const best = scored.sort((a, b) => b.weight - a.weight).slice(0, maxLinesShown);
    return best
      .filter(({ weight }) => weight * 4 >= (best[0]?.weight ?? 0))
      .sort((a, b) => a.line - b.line)
      .map(({ line, text }) => ({ line, text: text.trim(), at: rarestAt(text.trim()) }));
  };
}

/** The files under the starting folder that best match some words. The index is brought up to date first. */
export async function searchIndex(
  project: Project,
  text: string,
  options: RefreshOptions & { limit: number; shows?(path: string): boolean },
): Promise<SearchHit[]> {
  const words = wordsOf(text).slice(0, maxQueryTerms);
  if (words.length === 0) throw new CadetError("search takes words. To find punctuation or a pattern, use grep.");
  return withStore(project, async (store) => {
    if (project.settings["indexing.enabled"]) await refreshStore(store, project, options);
    const prefix = prefixOf(project, options.folder);
    const count = options.limit + extraCandidates;
    const { best, rarity } = await store.readConsistently(() => candidates(store, prefix, words, count));
    const hits = best.flatMap(({ name, score }) => {
      const path = name && join(project.workspace.root, name);
      if (!path || options.isSecret(path) || options.shows?.(path) === false) return [];
      // An index that was not refreshed may name what has since become a link.
      return realPath(path) === path ? rescore(path, score, { words, rarity }) : [];
    });
    hits.sort((a, b) => b.score - a.score || (a.path < b.path ? -1 : 1));
    const bestLines = linePicker({ words, rarity });
    return hits.slice(0, options.limit).map((hit) => ({ path: hit.path, score: hit.score, lines: bestLines(hit) }));
  });
}
