// A program whose calls are intercepted cannot write once cadet is gone. So cadet adopts the ones that detach, and ends
// them all when it exits. Adopting them is also what lets it read their memory under Yama.

import { readFileSync } from "node:fs";
import { trackDetached } from "./groups.ts";
import { filterCount, ownFilterCount } from "./intercept/support.ts";
import { libc } from "./libc.ts";
import { processIds } from "./process-ids.ts";

const setChildSubreaper = 36;
const [anyChild, oneChild] = [0, 1];
const [noHang, exited, leaveWaitable, thisThreadOnly] = [1, 4, 0x1000000, 0x20000000];

/** `siginfo_t`, whose fifth field is the child's id. */
const childInfo = new Int32Array(32);

/** The id of a child that has ended, 0 if all are running, and -1 if there are none. */
function waitFor(which: number, pid: number, flags: number): number {
  childInfo.fill(0);
  return libc().waitid(which, pid, childInfo, exited | noHang | flags) === 0 ? (childInfo[4] as number) : -1;
}

let reaping: Timer | undefined;

/**
 * Clears away adopted processes that have ended. Bun's own children must be left for Bun, which takes them within a
 * turn of the event loop: so a process counts as adopted once it has been seen twice, some turns apart.
 */
function reapAdopted(seenBefore?: number): void {
  if (seenBefore) waitFor(oneChild, seenBefore, thisThreadOnly);
  const pid = waitFor(anyChild, 0, leaveWaitable | thisThreadOnly);
  reaping = pid > 0 ? setTimeout(() => setImmediate(() => setImmediate(reapAdopted, pid)), 1).unref() : undefined;
}

function interceptedDescendants(): number[] {
  if (waitFor(anyChild, 0, leaveWaitable) < 0) return [];
  const processes = processIds().flatMap((pid) => {
    try {
      const status = readFileSync(`/proc/${pid}/status`, "latin1");
      return status ? { pid, parent: Number(/^PPid:\s*(\d+)/m.exec(status)?.[1]), status } : [];
    } catch {
      return [];
    }
  });
  const childrenOf = Map.groupBy(processes, ({ parent }) => parent);
  // What cadet started with no filter goes on, such as a browser for a sign-in, whose children have filters of its own.
  const isIntercepted = ({ status }: { status: string }) => (filterCount(status) ?? 0) > (ownFilterCount() ?? 0);
  const descendants = childrenOf.get(process.pid)?.filter(isIntercepted) ?? [];
  for (const { pid } of descendants) descendants.push(...(childrenOf.get(pid) ?? []));
  return descendants.filter(({ status }) => !/^State:\s*Z/m.test(status)).map(({ pid }) => pid);
}

/** Gives how many there were. */
function signalDescendants(signal: NodeJS.Signals | 0): number {
  const pids = interceptedDescendants();
  for (const pid of pids) {
    try {
      process.kill(pid, signal);
    } catch {
      // It ended by itself.
    }
  }
  return pids.length;
}

const maxKillRounds = 50;

function killDescendants(): void {
  // One may fork between being listed and being killed.
  for (let round = 0; round < maxKillRounds && signalDescendants("SIGKILL") > 0; round++) Bun.sleepSync(1);
}

/** Asks detached programs to end, gives them a moment to, and kills those that stay. */
async function stopDescendants(graceMs: number): Promise<void> {
  if (signalDescendants("SIGTERM") === 0) return;
  for (const deadline = Date.now() + graceMs; Date.now() < deadline && signalDescendants(0) > 0; ) await Bun.sleep(10);
  killDescendants();
}

/** To call once. `afterStop` runs when cadet has stopped them all, in an orderly exit. */
export function adoptDescendants(afterStop: () => Promise<void>): void {
  libc().prctl(setChildSubreaper, 1, 0, 0, 0);
  process.on("SIGCHLD", () => reaping ?? reapAdopted());
  process.on("exit", killDescendants);
  trackDetached({
    pids: interceptedDescendants,
    stop: (graceMs) => stopDescendants(graceMs).then(afterStop),
  });
}
