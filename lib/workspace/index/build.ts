import { availableParallelism } from "node:os";
import { join } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { startThread } from "../../support/threads.ts";
import { maxIndexedBytes } from "./content.ts";
import { segmentCapacity } from "./postings.ts";
import { buildSegment, type SegmentBatch } from "./segment.ts";
import type { IndexedFile, IndexStore } from "./store.ts";
import { wordsOf } from "./terms.ts";

/** With the number of threads, this bounds the memory of a build. */
const batchBytes = 4_000_000;
const maxThreads = 2;

export interface StaleFile extends IndexedFile {
  size: number;
  /** It has not changed, but is indexed again to empty its segment. */
  unchanged: boolean;
}

export interface BuildOptions {
  /** Files whose content must stay out of the index and of its results, by absolute path. */
  isSecret(path: string): boolean;
  /** The secret values that these files may repeat. */
  secretsNear?(paths: string[]): Promise<string[]>;
  signal?: AbortSignal;
  onProgress?(done: number, total: number): void;
}

/** The words that would give a secret away. Its everyday parts, such as `live` in `sk-live-…`, do not. */
function revealingWords(secret: string): string[] {
  return wordsOf(secret).filter((word) => word === secret || word.length >= (/\d/.test(word) ? 6 : 16));
}

function batchesOf(files: StaleFile[]): StaleFile[][] {
  const batches: StaleFile[][] = [];
  let bytes = 0;
  // Neighbours share most of their words, so a segment of them is smaller.
  for (const file of files.toSorted((a, b) => (a.path < b.path ? -1 : 1))) {
    if (bytes >= batchBytes || (batches.at(-1)?.length ?? segmentCapacity) === segmentCapacity) {
      batches.push([]);
      bytes = 0;
    }
    batches.at(-1)?.push(file);
    if (file.size <= maxIndexedBytes) bytes += file.size;
  }
  return batches;
}

function buildOn(thread: Worker, batch: SegmentBatch): Promise<ReturnType<typeof buildSegment>> {
  return new Promise((resolve, reject) => {
    thread.onmessage = ({ data }) => resolve(data);
    thread.onerror = ({ message }) => reject(new CadetError(`Indexing failed: ${message}`));
    thread.postMessage(batch);
  });
}

/** Indexes files, a segment at a time. What is done stays done if the work is interrupted. */
export async function addFiles(
  store: IndexStore,
  root: string,
  stale: StaleFile[],
  options: BuildOptions,
): Promise<void> {
  const secrets = await options.secretsNear?.(stale.map(({ path }) => join(root, path)));
  const hidden = new Set(secrets?.flatMap(revealingWords));
  const waiting = batchesOf(stale);
  const count = waiting.length > 1 ? Math.min(maxThreads, availableParallelism()) : 0;
  const threads = Array.from({ length: count }, () => startThread("lib/workspace/index/segment.thread.ts"));
  let done = 0;
  async function work(thread?: Worker): Promise<void> {
    for (let taken = waiting.shift(); taken; taken = waiting.shift()) {
      // Another process may be doing the same work, and may have come to some files first.
      const stamps = store.stampsOf(taken.map(({ path }) => path));
      const files = taken.filter(({ path, stamp, unchanged }) => unchanged || stamps.get(path) !== stamp);
      const batch = {
        root,
        hidden,
        files: files.map(({ path }) => ({ path, secret: options.isSecret(`${root}/${path}`) })),
      };
      if (files.length > 0) store.addSegment(files, await (thread ? buildOn(thread, batch) : buildSegment(batch)));
      options.signal?.throwIfAborted();
      done += taken.length;
      if (thread) options.onProgress?.(done, stale.length);
    }
  }
  try {
    await (count > 0 ? Promise.all(threads.map(work)) : work());
  } finally {
    for (const thread of threads) thread.terminate();
  }
}
