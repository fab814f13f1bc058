import { ptr } from "bun:ffi";
import { readFileSync } from "node:fs";
import { CadetError } from "../../support/errors.ts";
import { readTextIfPresent } from "../../support/files.ts";
import { once } from "../../support/scoped.ts";
import { landlockVersion } from "../landlock.ts";
import { libc } from "../libc.ts";

/** How many seccomp filters a process has, from its `/proc/PID/status`. Linux says so since 5.9. */
export function filterCount(status: string): number | undefined {
  const count = /^Seccomp_filters:\s*(\d+)/m.exec(status)?.[1];
  return count === undefined ? undefined : Number(count);
}

export const ownFilterCount = once(() => filterCount(readFileSync("/proc/self/status", "latin1")));

/** Set for the programs whose calls are intercepted. A process can have one listener, so a cadet among them has none. */
export const interceptedVariable = "CADET_INTERCEPTED";

function canReadOwnMemory(): boolean {
  const byte = new Uint8Array(1);
  const range = BigUint64Array.of(BigInt(ptr(byte)), 1n);
  return libc().process_vm_readv(process.pid, range, 1, range, 1, 0) === byte.length;
}

/** Why a command's calls cannot be paused and read on this machine, if they cannot. */
export const whyNoInterception = once((): string | undefined => {
  if (process.platform !== "linux") return "it needs Linux";
  if (readTextIfPresent("/proc/self/comm") === undefined) return "/proc is not mounted";
  if (ownFilterCount() === undefined) return "it needs Linux 5.9 or later, with seccomp";
  if (process.env[interceptedVariable] && ownFilterCount()) return "another cadet is already intercepting this one";
  const yamaScope = Number(readTextIfPresent("/proc/sys/kernel/yama/ptrace_scope") ?? 0);
  if (yamaScope > (process.getuid?.() === 0 ? 2 : 1)) return `kernel.yama.ptrace_scope is ${yamaScope}`;
  return canReadOwnMemory() ? undefined : "this container forbids process_vm_readv";
});

/** Whether a command can be run so that it writes nothing, reaches no network and opens no credential file. */
export const kernelConfinesReaders = (): boolean => landlockVersion() >= 3 && !whyNoInterception();

export function cannotLimitNetwork(reason = whyNoInterception() ?? "the kernel refused"): CadetError {
  return new CadetError(`Commands cannot be kept off the network here (${reason}), so --no-network is refused.`);
}

/** Refuses a run before it begins, where its commands could not be held to loopback. macOS has its own sandbox. */
export function requireNetworkLimit(): void {
  if (process.platform !== "darwin" && whyNoInterception()) throw cannotLimitNetwork();
}
