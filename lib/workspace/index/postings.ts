/*
 * Which files of a segment hold which term, and the form in which that is stored. A bucket is a compressed run of
 * records: a term's length in one byte, the term, a 16-bit count, and for each file 16 bits of slot and position.
 */

import { withRoom } from "./id-table.ts";
import type { TermList } from "./vocabulary.ts";

/** For one term, the files in each slot, as flexsearch takes them from its storage. Empty slots are holes. */
export type Slots = (number[] | undefined)[];

const positionBits = 12;

/** The most files in one segment. */
export const segmentCapacity = 1 << positionBits;

/** A segment's terms are spread over this many buckets, so a lookup unpacks only a small part of it. */
export const buckets = 64;

export function bucketOf(bytes: Uint8Array, start = 0, end = bytes.length): number {
  let hash = 0;
  for (let at = start; at < end; at++) hash = (Math.imul(hash, 31) + (bytes[at] as number)) | 0;
  return hash & (buckets - 1);
}

function putPair(bytes: Uint8Array, at: number, value: number): void {
  bytes[at] = value & 255;
  bytes[at + 1] = value >> 8;
}

/** Postings in the order in which they are found: a term's number, and then its slot and position. */
export class PostingList {
  private pairs: Int32Array = new Int32Array(1024);
  private used = 0;

  add(term: number, slot: number, position: number): void {
    if (this.used + 2 > this.pairs.length) this.pairs = withRoom(this.pairs, this.used + 2);
    this.pairs[this.used++] = term;
    this.pairs[this.used++] = (slot << positionBits) | position;
  }

  /** Each bucket that has terms. It is a counting sort: sizes first, then the terms, then their files. */
  pack({ bytes, table: { size } }: TermList): Map<number, Uint8Array> {
    const { pairs, used } = this;
    const counts = new Int32Array(size);
    for (let at = 0; at < used; at += 2) (counts[pairs[at] as number] as number)++;

    const bucketOfTerm = new Uint8Array(size);
    const starts = new Int32Array(buckets + 1);
    for (let term = 0, from = 0; term < size; term++) {
      const length = bytes[from] as number;
      const bucket = bucketOf(bytes, from + 1, from + 1 + length);
      bucketOfTerm[term] = bucket;
      (starts[bucket + 1] as number) += 3 + length + 2 * (counts[term] as number);
      from += 1 + length;
    }
    for (let bucket = 0; bucket < buckets; bucket++) (starts[bucket + 1] as number) += starts[bucket] as number;

    const records = new Uint8Array(starts[buckets] as number);
    const ends = starts.slice();
    const nextFile = new Int32Array(size);
    for (let term = 0, from = 0; term < size; term++) {
      const bucket = bucketOfTerm[term] as number;
      let to = ends[bucket] as number;
      for (let left = bytes[from] as number; left >= 0; left--) records[to++] = bytes[from++] as number;
      putPair(records, to, counts[term] as number);
      nextFile[term] = to + 2;
      ends[bucket] = to + 2 + 2 * (counts[term] as number);
    }
    for (let at = 0; at < used; at += 2) {
      const term = pairs[at] as number;
      putPair(records, nextFile[term] as number, pairs[at + 1] as number);
      (nextFile[term] as number) += 2;
    }

    const packed = new Map<number, Uint8Array>();
    for (let bucket = 0; bucket < buckets; bucket++) {
      const own = records.subarray(starts[bucket], ends[bucket]);
      if (own.length > 0) packed.set(bucket, Bun.zstdCompressSync(own, { level: 1 }));
    }
    return packed;
  }
}

/** Calls `visit` for each file of a bucket that holds the term. */
export function unpackTerm(bucket: Uint8Array, term: Buffer, visit: (slot: number, position: number) => void): void {
  const records = Bun.zstdDecompressSync(bucket);
  const pairAt = (at: number) => (records[at] as number) | ((records[at + 1] as number) << 8);
  for (let at = 0; at < records.length; ) {
    const files = at + 3 + (records[at] as number);
    const end = files + 2 * pairAt(files - 2);
    if (records[at] === term.length && records[at + 1] === term[0] && term.compare(records, at + 1, files - 2) === 0) {
      for (let file = files; file < end; file += 2) visit(pairAt(file) >> positionBits, pairAt(file) % segmentCapacity);
      return;
    }
    at = end;
  }
}
