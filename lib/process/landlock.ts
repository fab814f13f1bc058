import { ptr } from "bun:ffi";
import { closeSync, constants, fstatSync, openSync } from "node:fs";
import { dirname } from "node:path";
import { pathsInFolder } from "../support/files.ts";
import { once } from "../support/scoped.ts";
import { forgoNewPrivileges, libc, openPathOnly } from "./libc.ts";
import type { Sandbox } from "./sandbox.ts";

// From linux/landlock.h. The call numbers are the same on every architecture.
const [createRuleset, addRule, restrictSelf] = [444, 445, 446];
const [askVersion, pathBeneath, setDumpable] = [1, 1, 4];
const writeFile = 1n << 1n;
const readFile = 1n << 2n;
const makeAndRemove = 0b1_1111_1111n << 4n;
const moveAcrossFolders = 1n << 13n;
const truncate = 1n << 14n;
const signalScope = 1n << 1n;

/** The version of Landlock that the kernel has, or less than 1 without it. */
export const landlockVersion = once(() =>
  process.platform === "linux" ? libc().syscall(createRuleset, 0, 0, askVersion, 0) : 0,
);

/** Whether a confined command can signal only the processes that cadet started. */
export const kernelScopesSignals = (): boolean => landlockVersion() >= 6;

/** Landlock can only allow. So all but `closed` is allowed by naming the siblings of each folder on the way to it. */
function everythingBut(closed: string[]): string[] {
  const onTheWay = new Set<string>();
  for (let path of closed) {
    while (path !== dirname(path)) {
      path = dirname(path);
      onTheWay.add(path);
    }
  }
  const isInsideClosed = (path: string) => closed.some((each) => path === each || path.startsWith(`${each}/`));
  return [...onTheWay]
    .flatMap((folder) => pathsInFolder(folder) ?? [])
    .filter((path) => !onTheWay.has(path) && !isInsideClosed(path));
}

function allow(ruleset: number, path: string, rights: { file: bigint; folder: bigint }): void {
  let handle: number;
  try {
    handle = openSync(path, openPathOnly | constants.O_NOFOLLOW);
  } catch {
    // It is gone, or out of this user's reach anyway.
    return;
  }
  const rule = BigUint64Array.of(fstatSync(handle).isDirectory() ? rights.folder : rights.file, BigInt(handle));
  libc().syscall(addRule, ruleset, pathBeneath, ptr(rule), 0);
  closeSync(handle);
}

/**
 * Holds the calling thread, and every process that it starts, to a sandbox's rules for files and signals.
 * It cannot be undone. False when the kernel cannot do it.
 */
export function restrictThread({ writable = [], unreadable, readable }: Omit<Sandbox, "network">): boolean {
  const { syscall, prctl } = libc();
  const version = landlockVersion();
  // Version 1 forbids every move between folders, which no build survives.
  if (version < 2) return false;
  const writeRights = writeFile | (version >= 3 ? truncate : 0n);
  const writing = { file: writeRights, folder: writeRights | makeAndRemove | moveAcrossFolders };
  const reading = { file: readFile, folder: readFile };
  const limitsReads = unreadable.length > 0;

  const handled = writing.folder | (limitsReads ? readFile : 0n);
  const attributes = BigUint64Array.of(handled, 0n, kernelScopesSignals() ? signalScope : 0n);
  const ruleset = syscall(createRuleset, ptr(attributes), attributes.byteLength, 0, 0);
  if (ruleset < 0) return false;
  for (const path of writable) allow(ruleset, path, writing);
  if (limitsReads) for (const path of [...everythingBut(unreadable), ...readable]) allow(ruleset, path, reading);
  const restricted = forgoNewPrivileges() && syscall(restrictSelf, ruleset, 0, 0, 0) === 0;
  closeSync(ruleset);
  // This thread shares its memory with unconfined ones, and Landlock would let its children attach to it.
  if (restricted) prctl(setDumpable, 0, 0, 0, 0);
  return restricted;
}
