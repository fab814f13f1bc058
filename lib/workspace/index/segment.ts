import { indexedBytes } from "./content.ts";
import { PostingList } from "./postings.ts";
import { TermWeigher } from "./weights.ts";

export interface SegmentBatch {
  root: string;
  /** Words to leave out. */
  hidden: Set<string>;
  /** A secret file is found by its name only. */
  files: { path: string; secret: boolean }[];
}

/** Indexes some files, numbered by their positions in the batch, and packs the result for the store. */
export function buildSegment({ root, hidden, files }: SegmentBatch): Map<number, Uint8Array> {
  const weigher = new TermWeigher(hidden);
  const postings = new PostingList();
  for (const [position, { path, secret }] of files.entries()) {
    weigher.weigh(path, secret ? Buffer.of() : indexedBytes(`${root}/${path}`), position, postings);
  }
  return postings.pack(weigher.vocabulary.terms);
}
