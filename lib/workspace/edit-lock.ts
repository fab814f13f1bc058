/* Keeps two cadet processes from both finding a file unchanged and then both writing it. */

import { closeSync, openSync } from "node:fs";
import { dirname, join } from "node:path";
import { withLock } from "../support/files.ts";
import { once } from "../support/scoped.ts";
import { statName, type Workspace } from "./workspace.ts";

const flock = once(async () => {
  const { dlopen } = await import("bun:ffi");
  return dlopen("libc.so.6", { flock: { args: ["i32", "i32"], returns: "i32" } }).symbols.flock;
});

/** `LOCK_EX | LOCK_NB` */
const exclusiveOrFail = 6;

/** An edit holds a lock for about a millisecond. A longer hold is another program's, such as `flock . cadet …`. */
const maxWaitMs = 2000;

/** An edit replaces its file, so the lock is on the folder. A hard-linked file has several folders, and is never replaced. */
function lockedFor(path: string): string {
  const stats = statName(path);
  return stats?.isFile() && stats.nlink > 1 ? path : dirname(path);
}

function openIfPossible(path: string): number | undefined {
  try {
    return openSync(path, "r");
  } catch {
    // A folder that is yet to be made holds nothing to lose, and a new file is created exclusively.
    return undefined;
  }
}

/**
 * Runs `write` while no other cadet writes these files. On Linux the kernel holds the locks: they leave nothing on the
 * disk, end with the process, bind cadets that share no home folder, and cost a thirtieth of a first lock file.
 */
export async function withEditLock(workspace: Workspace, paths: string[], write: () => void): Promise<void> {
  if (process.platform !== "linux") return withLock(join(workspace.home, "edit"), write);
  const lock = await flock();
  const deadline = performance.now() + maxWaitMs;
  const held: number[] = [];
  try {
    // Every process locks in the same order, so no two wait for each other.
    for (const path of [...new Set(paths.map(lockedFor))].sort()) {
      const descriptor = openIfPossible(path);
      if (descriptor === undefined) continue;
      held.push(descriptor);
      while (lock(descriptor, exclusiveOrFail) !== 0 && performance.now() < deadline) await Bun.sleep(1);
    }
    write();
  } finally {
    for (const descriptor of held) closeSync(descriptor);
  }
}
