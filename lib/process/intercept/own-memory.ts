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

/** No program or library spans more. A release build also maps parts of its file terabytes away, which do not count. */
const maxImageBytes = 1n << 30n;

export function ownMemory(): OwnMemory {
  const lines = readFileSync("/proc/self/maps", "utf8").matchAll(/^(\w+)-(\w+) r-\S+ (\w+) \S+ \d+ +(\/.*)$/gm);
  const mappings = Array.from(lines, ([, start, end, offset, file = ""]) => ({ start, end, offset, file }));
  const address = (digits = "0") => BigInt(`0x${digits}`);
  function rangesOf(isWanted: (file: string) => boolean): AddressRange[] {
    const own = mappings.filter(({ file }) => isWanted(file));
    const first = own.find(({ offset }) => address(offset) === 0n);
    if (!first) return [];
    const last = own.findLast(({ end }) => address(end) <= address(first.start) + maxImageBytes) ?? first;
    return withinFourGigabytes([address(first.start), address(last.end)]);
  }
  const library = rangesOf((file) => /\/(libc[.-]|ld-musl)[^/]*$/.test(file));
  return { library, constants: [...library, ...rangesOf((file) => file.startsWith(process.execPath))] };
}
