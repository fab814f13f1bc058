import { closeSync, constants, openSync, readdirSync, readFileSync, statSync } from "node:fs";
import { constants as system } from "node:os";
import { pathToBytes } from "../../support/path-bytes.ts";
import { libc } from "../libc.ts";

const [setLeaseSignal, setLease, readLease] = [10, 1024, 0];

/**
 * Writes through a descriptor are not paused, but the kernel refuses a read lease while any process has such a one.
 * It also refuses a lease on another user's file, and on some file systems.
 */
export function mayBeOpenForWriting(path: string): boolean {
  if (process.platform !== "linux") return true;
  let descriptor: number;
  try {
    descriptor = openSync(pathToBytes(path), constants.O_RDONLY | constants.O_NONBLOCK);
  } catch {
    return false;
  }
  // A writer that comes during the lease causes a signal, and the default one would end cadet.
  libc().fcntl(descriptor, setLeaseSignal, system.signals.SIGURG);
  const isRefused = libc().fcntl(descriptor, setLease, readLease) !== 0;
  closeSync(descriptor);
  return isRefused;
}

function inodesOpenIn(pid: number): number[] {
  const descriptors = readdirSync(`/proc/${pid}/fd`);
  const opened = descriptors.flatMap(
    (each) => statSync(`/proc/${pid}/fd/${each}`, { throwIfNoEntry: false })?.ino ?? [],
  );
  const mappings = readFileSync(`/proc/${pid}/maps`, "latin1").matchAll(/^\S+ ...s \S+ \S+ (\d+)/gm);
  return [...opened, ...mappings.map(([, inode]) => Number(inode))];
}

/** Gives a test of whether one of these processes may have a file open, or mapped into its memory. */
export function heldBy(pids: number[]): (inode: number) => boolean {
  try {
    const inodes = new Set(pids.flatMap(inodesOpenIn));
    return (inode) => inodes.has(inode);
  } catch {
    // One hides its files, or has just ended and may have passed them to a child.
    return () => true;
  }
}
