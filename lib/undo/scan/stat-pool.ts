// In a large project nearly all of a scan is `lstat`, and nearly every answer is "as before". Threads share that part.

import type { Stats } from "node:fs";
import { availableParallelism } from "node:os";
import { startThread } from "../../support/threads.ts";

export interface StatShare {
  paths: string[];
  /** Four numbers for each path: its `ctimeMs`, `mtimeMs`, `size` and `ino`. */
  stamps: Float64Array;
  /** Shared memory, in which the thread marks the paths that still have their stamps. */
  unchanged: Uint8Array;
}

/** Beyond this, threads wait for each other in the file system. */
const maxThreads = 4;
const stampLength = 4;

export class StatPool {
  private readonly threads: Worker[];
  private readonly unchanged: Uint8Array;

  constructor(entries: [path: string, stamp: Pick<Stats, "ctimeMs" | "mtimeMs" | "size" | "ino">][]) {
    const paths = entries.map(([path]) => path);
    const stamps = new Float64Array(paths.length * stampLength);
    for (const [index, [, { ctimeMs, mtimeMs, size, ino }]] of entries.entries())
      stamps.set([ctimeMs, mtimeMs, size, ino], index * stampLength);
    const count = Math.min(maxThreads, availableParallelism());
    const size = Math.ceil(paths.length / count);
    this.unchanged = new Uint8Array(new SharedArrayBuffer(paths.length));
    this.threads = Array.from({ length: count }, (_, index) => {
      const [start, end] = [index * size, (index + 1) * size];
      const thread = startThread("lib/undo/scan/stat-pool.thread.ts");
      thread.postMessage({
        paths: paths.slice(start, end),
        stamps: stamps.slice(start * stampLength, end * stampLength),
        unchanged: this.unchanged.subarray(start, end),
      } satisfies StatShare);
      thread.addEventListener("close", () => this.close());
      thread.unref();
      return thread;
    });
  }

  /** Gives 1 at the index of each path that is known to be unchanged. Once a thread has failed, none is. */
  async look(): Promise<Uint8Array> {
    this.unchanged.fill(0);
    await Promise.all(this.threads.map((thread) => this.ask(thread)));
    return this.unchanged;
  }

  close(): void {
    for (const thread of this.threads.splice(0)) thread.terminate();
  }

  private async ask(thread: Worker): Promise<void> {
    const { promise, resolve } = Promise.withResolvers<unknown>();
    thread.onmessage = resolve;
    thread.addEventListener("close", resolve);
    thread.ref();
    thread.postMessage("look");
    await promise;
    thread.removeEventListener("close", resolve);
    thread.unref();
  }
}
