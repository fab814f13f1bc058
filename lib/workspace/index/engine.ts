import { Index, type StorageInterface } from "flexsearch";
import type { Slots } from "./postings.ts";
import { slotWeights } from "./weights.ts";

/** flexsearch reads a term's slots through its storage interface, of which a search calls only `get`. */
async function mount(index: Index, postings: Map<string, Slots>): Promise<void> {
  const db = { get: async (term: string) => postings.get(term) ?? [] };
  const storage = { mount: (mounted: Index) => Object.assign(mounted, { db }) };
  await index.mount(storage as unknown as StorageInterface);
}

/** The files that hold every term, those that say most about them first. */
export async function filesWithAll(postings: Map<string, Slots>, limit: number): Promise<number[]> {
  // flexsearch leaves the answer for a single term to the storage.
  if (postings.size === 1) return [...postings.values()].flat(2).slice(0, limit) as number[];
  const index = new Index({ resolution: slotWeights.length, encode: (query) => query.split(" ") });
  await mount(index, postings);
  return (await index.search([...postings.keys()].join(" "), { limit })) as number[];
}
