// Waking the listener and then the caller is the largest part of a pause. When calls come by the thousand, as in an
// install, this picks the quickest way to take turns:
//
// - While a core is to spare, the listener stays awake on it between calls.
// - Otherwise, if one process makes all the calls, it and the listener pass one core back and forth.
// - Several processes are left where they are. Passing the core would draw a whole parallel build onto it.

import { availableParallelism } from "node:os";
import { processOf, shareCoreWithCallers } from "../../process/intercept/paused-call.ts";
import { readTextIfPresent } from "../../support/files.ts";

const awakeMs = 0.4;
const callsPerLook = 64;
/** One look shows only an instant, so each choice needs several in a row. */
const looksToStayAwake = 3;
const looksToShareCore = 8;

let callCount = 0;
let looksWithSpareCore = 0;
let looksAtOneBusyProcess = 0;
let lastProcess = 0;
let awakeUntil = 0;

/** How many of the machine's threads are running or waiting to, this one included. */
const runnableThreads = (): number => Number(/(\d+)\//.exec(readTextIfPresent("/proc/loadavg") ?? "")?.[1]);

const staysAwake = (): boolean => looksWithSpareCore >= looksToStayAwake;

function look(descriptor: number, thread: number): void {
  looksWithSpareCore = runnableThreads() <= availableParallelism() ? looksWithSpareCore + 1 : 0;
  const caller = processOf(thread);
  looksAtOneBusyProcess = caller === lastProcess && !staysAwake() ? looksAtOneBusyProcess + 1 : 0;
  lastProcess = caller;
  shareCoreWithCallers(descriptor, looksAtOneBusyProcess >= looksToShareCore);
}

/** To call once a thread's call has been answered on a descriptor. */
export function noteAnswer(descriptor: number, thread: number): void {
  if (++callCount % callsPerLook === 0) look(descriptor, thread);
  if (staysAwake()) awakeUntil = performance.now() + awakeMs;
}

/** Whether to look for the next call at once, and not to sleep until it comes. */
export const expectsCall = (): boolean => performance.now() < awakeUntil;
