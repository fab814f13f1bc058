/** For one term, the files in each slot, as flexsearch holds them. Empty slots are holes. */
export type Slots = (number[] | undefined)[];

/** A segment's terms are spread over this many buckets, so a lookup unpacks only a small part of it. */
export const buckets = 64;

export function bucketOf(term: string): number {
  let hash = 0;
  for (let at = 0; at < term.length; at++) hash = (Math.imul(hash, 31) + term.charCodeAt(at)) | 0;
  return (hash >>> 0) % buckets;
}

/** Each bucket that has terms, as compressed lines such as `term 1,2;;7`: a list of files for each slot. */
export function packPostings(postings: Map<string, Slots>): Map<number, Uint8Array> {
  const texts = new Array<string>(buckets).fill("");
  for (const [term, slots] of postings) texts[bucketOf(term)] += `\n${term} ${slots.join(";")}`;
  const packed = new Map<number, Uint8Array>();
  for (const [bucket, text] of texts.entries())
    if (text) packed.set(bucket, Bun.zstdCompressSync(`${text}\n`, { level: 1 }));
  return packed;
}

export function unpackTerm(bucket: Uint8Array, term: string): number[][] {
  const lines = Bun.zstdDecompressSync(bucket);
  const key = Buffer.from(`\n${term} `);
  const at = lines.indexOf(key);
  if (at === -1) return [];
  const slots = lines.toString("latin1", at + key.length, lines.indexOf("\n", at + 1)).split(";");
  return slots.map((files) => (files ? files.split(",").map(Number) : []));
}
