import { closeSync, constants, openSync } from "node:fs";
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
