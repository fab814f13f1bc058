// Reads symbolic links for the listener. Nearly every paused call needs that, so it asks the C library directly.

import { ptr } from "bun:ffi";
import { closeSync, constants, openSync, readlinkSync } from "node:fs";
import { constants as system } from "node:os";
import { pathFromText, pathToBytes } from "../../support/path-bytes.ts";
import { errnoReader, libc, openPathOnly } from "../libc.ts";

export const currentFolder = -100;

const maxPathBytes = 4096;
const given = Buffer.from(new ArrayBuffer(maxPathBytes + 4));
const target = Buffer.from(new ArrayBuffer(maxPathBytes));
const [givenAddress, targetAddress] = [ptr(given), ptr(target)];
const lastErrno = errnoReader();

/** Reads the link that `given` names into `target`, and gives its length or -1. */
function readIntoTarget(descriptor: number, givenLength: number): number {
  given[givenLength] = 0;
  return libc().readlinkat(descriptor, givenAddress, targetAddress, maxPathBytes);
}

function readLinkAt(descriptor: number, givenLength: number): string | undefined {
  const count = readIntoTarget(descriptor, givenLength);
  return count < 0 ? undefined : pathFromText(target.toString("utf8", 0, count), () => target.subarray(0, count));
}

/** Copies a path into `given`, and gives its length. One that had to be cut is still too long for the kernel. */
function give(path: string): number {
  const bytes = pathToBytes(path);
  return Math.min(typeof bytes === "string" ? given.write(bytes) : bytes.copy(given), maxPathBytes);
}

/** Where a link points. Nothing if the path is no link, or leads nowhere. */
export const targetOfLink = (path: string): string | undefined => readLinkAt(currentFolder, give(path));

const failsToReadWith = (errno: number, path: string): boolean =>
  readIntoTarget(currentFolder, give(path)) < 0 && lastErrno() === errno;

export const existsAndIsNoLink = (path: string): boolean => failsToReadWith(system.errno.EINVAL, path);
export const isAbsent = (path: string): boolean => failsToReadWith(system.errno.ENOENT, path);

/** Finding a link in /proc costs more than reading it, so recent ones stay open. They always give the present target. */
const openLinks = new Map<number, number>();
const maxOpenLinks = 32;

/** The path that a thread's descriptor, or its `currentFolder`, stands for. It throws if there is none. */
export function descriptorPath(thread: number, descriptor: number): string {
  const key = thread * 2 ** 30 + descriptor;
  const known = openLinks.get(key);
  const path = known === undefined ? undefined : readLinkAt(known, 0);
  if (path !== undefined) return path;
  if (known !== undefined || openLinks.size >= maxOpenLinks) {
    for (const handle of openLinks.values()) closeSync(handle);
    openLinks.clear();
  }
  const link = descriptor === currentFolder ? `/proc/${thread}/cwd` : `/proc/${thread}/fd/${descriptor}`;
  const handle = openSync(link, openPathOnly | constants.O_NOFOLLOW);
  openLinks.set(key, handle);
  // The second try throws the system's error.
  return readLinkAt(handle, 0) ?? readlinkSync(link);
}
