import { ptr } from "bun:ffi";
import { closeSync, fstatSync, openSync } from "node:fs";
import { once } from "../support/scoped.ts";
import { libc } from "./libc.ts";

// From linux/landlock.h. The call numbers are the same on every architecture.
const [createRuleset, addRule, restrictSelf] = [444, 445, 446];
const [askVersion, pathBeneath, noNewPrivileges, setDumpable] = [1, 1, 38, 4];
const openPathOnly = 0o10000000;
const writeFile = 1n << 1n;
const makeAndRemove = 0b1_1111_1111n << 4n;
const moveAcrossFolders = 1n << 13n;
const truncate = 1n << 14n;

/** The version of Landlock that the kernel has, or less than 1 without it. */
export const landlockVersion = once(() =>
  process.platform === "linux" ? libc().syscall(createRuleset, 0, 0, askVersion, 0) : 0,
);

/** Whether a confined command can signal only the processes that cadet started. */
export const kernelScopesSignals = (): boolean => landlockVersion() >= 6;

/** Whether a command can be run so that it writes nothing, reaches no network and opens no credential file. */
export const kernelConfinesReaders = (): boolean => landlockVersion() >= 3;

/**
 * Lets the calling thread, and every process that it starts, write only under the given paths.
 * It cannot be undone. False when the kernel cannot do it.
 */
export function restrictWrites(writable: string[]): boolean {
  const { syscall, prctl } = libc();
  const version = landlockVersion();
  // Version 1 forbids every move between folders, which no build survives.
  if (version < 2) return false;
  const fileRights = writeFile | (version >= 3 ? truncate : 0n);
  const allRights = fileRights | makeAndRemove | moveAcrossFolders;

  const attributes = BigUint64Array.of(allRights, 0n);
  const ruleset = syscall(createRuleset, ptr(attributes), 8, 0, 0);
  if (ruleset < 0) return false;
  for (const path of writable) {
    const handle = openSync(path, openPathOnly);
    attributes.set([fstatSync(handle).isDirectory() ? allRights : fileRights, BigInt(handle)]);
    syscall(addRule, ruleset, pathBeneath, ptr(attributes), 0);
    closeSync(handle);
  }
  const restricted = prctl(noNewPrivileges, 1, 0, 0, 0) === 0 && syscall(restrictSelf, ruleset, 0, 0, 0) === 0;
  closeSync(ruleset);
  // This thread shares its memory with unconfined ones, and Landlock would let its children attach to it.
  if (restricted) prctl(setDumpable, 0, 0, 0, 0);
  return restricted;
}
