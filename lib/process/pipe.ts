import { CadetError } from "../support/errors.ts";
import { libc } from "./libc.ts";

const closeOnExec = 0o2000000;

/** A real pipe, for Linux. Its descriptors can be handed to another thread, and `> /dev/stderr` works on it. */
export function openPipe(): { readEnd: number; writeEnd: number } {
  const ends = new Int32Array(2);
  if (libc().pipe2(ends, closeOnExec) !== 0) throw new CadetError("Too many files are open. Raise `ulimit -n`.");
  return { readEnd: ends[0] as number, writeEnd: ends[1] as number };
}
