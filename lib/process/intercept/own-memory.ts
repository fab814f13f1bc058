// The thread that starts programs bears their filter, and its runtime opens files by itself: the garbage collector reads
// /proc/self/statm, while it holds a lock that the listener's collector needs. Were that call paused, each would wait
// for the other for ever. A filter cannot ask who is calling, so it knows such a call by its addresses.

import { readFileSync } from "node:fs";

export type AddressRange = [start: bigint, end: bigint];

export interface OwnMemory {
  /** Where this process has the C library, from which the call is made. Another process has it elsewhere. */
  library: AddressRange[];
  /** Where it has the constants of that library and of its own program, among which is the path. */
  constants: AddressRange[];
}

/** A filter compares 32 bits at a time, so a range is cut where its upper half changes. */
function withinFourGigabytes([start, end]: AddressRange): AddressRange[] {
  const boundary = ((start >> 32n) + 1n) << 32n;
  return end <= boundary ? [[start, end]] : [[start, boundary], ...withinFourGigabytes([boundary, end])];
}

export function ownMemory(): OwnMemory {
  const lines = readFileSync("/proc/self/maps", "utf8").matchAll(/^(\w+)-(\w+) r-\S+ \S+ \S+ \d+ +(\/.*)$/gm);
  const mappings = Array.from(lines, ([, start, end, file = ""]) => ({ start, end, file }));
  function rangesOf(isWanted: (file: string) => boolean): AddressRange[] {
    const own = mappings.filter(({ file }) => isWanted(file));
    return own.length > 0 ? withinFourGigabytes([BigInt(`0x${own[0]?.start}`), BigInt(`0x${own.at(-1)?.end}`)]) : [];
  }
  const library = rangesOf((file) => /\/(libc[.-]|ld-musl)[^/]*$/.test(file));
  return { library, constants: [...library, ...rangesOf((file) => file.startsWith(process.execPath))] };
}
