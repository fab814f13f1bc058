import { Index, type StorageInterface } from "flexsearch";
import { indexedText } from "./content.ts";
import { packPostings, type Slots } from "./postings.ts";
import { slotWeights, termWeigher, type WeighedTerms } from "./weights.ts";

/** The fields of an index that flexsearch's storage adapters use, which its types leave out. */
interface Mounted {
  db: unknown;
  map: Map<string, Slots>;
}

/** The parts of flexsearch's storage interface that cadet's use of it calls. */
interface Adapter {
  commit?(index: Mounted): void;
  get?(term: string): Promise<Slots>;
}

async function mount(index: Index, adapter: Adapter): Promise<void> {
  const storage = { mount: (mounted: Mounted) => Object.assign(mounted, { db: adapter }) };
  await index.mount(storage as unknown as StorageInterface);
}

export interface SegmentBatch {
  root: string;
  /** Words to leave out. */
  hidden: Set<string>;
  /** A secret file is found by its name only. */
  files: { path: string; secret: boolean }[];
}

/** Makes a flexsearch index of some files, numbered by their positions in the batch, and packs it for the store. */
export async function buildSegment({ root, hidden, files }: SegmentBatch): Promise<Map<number, Uint8Array>> {
  const weigh = termWeigher(hidden);
  let weighed: WeighedTerms = { terms: [], slots: [] };
  let packed = new Map<number, Uint8Array>();
  const index = new Index({
    resolution: slotWeights.length,
    commit: false,
    encode: () => weighed.terms,
    score: (_content, _term, position) => weighed.slots[position] ?? 0,
  });
  await mount(index, {
    commit({ map }) {
      packed = packPostings(map);
    },
  });
  for (const [position, { path, secret }] of files.entries()) {
    weighed = weigh(path, secret ? "" : indexedText(`${root}/${path}`));
    index.add(position, path);
  }
  await index.commit();
  return packed;
}

/** The files that hold every term, those that say most about them first. */
export async function filesWithAll(postings: Map<string, Slots>, limit: number): Promise<number[]> {
  // flexsearch leaves the answer for a single term to the storage.
  if (postings.size === 1) return [...postings.values()].flat(2).slice(0, limit) as number[];
  const index = new Index({ resolution: slotWeights.length, encode: (query) => query.split(" ") });
  await mount(index, { get: async (term) => postings.get(term) ?? [] });
  return (await index.search([...postings.keys()].join(" "), { limit })) as number[];
}
