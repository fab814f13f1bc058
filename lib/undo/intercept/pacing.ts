// Waking the listener and then the caller is the largest part of a pause. When calls come by the thousand, as in an
// install, this picks the quickest way to take turns:
//
// - While a core is to spare, the listener stays awake on it between calls.
// - Otherwise, if one process makes all the calls, it and the listener pass one core back and forth.
// - Several processes are left where they are. Passing the core would draw a whole parallel build onto it.

import { availableParallelism } from "node:os";
import { processOf, shareCoreWithCallers } from "../../process/intercept/paused-call.ts";
import { readTextIfPresent } from "../../support/files.ts";

const awakeMs = 10;
const callsPerLook = 64;
/** At a lower rate the pauses cost a program too little to be worth a core. */
const minCallsPerSecond = 500;
/** One look shows only an instant, so each choice needs several. */
const scoreToStayAwake = 3;
const maxScore = 7;
const looksToShareCore = 8;

let callCount = 0;
let lastLookAt = 0;
/** Goes up by one for each look that finds many calls and a core to spare, and down by two for any other. */
let awakeScore = 0;
let looksAtOneBusyProcess = 0;
let lastProcess: number | undefined;
let awakeUntil = 0;

/** How many of the machine's threads are running or waiting to, this one included. */
const runnableThreads = (): number => Number(/(\d+)\//.exec(readTextIfPresent("/proc/loadavg") ?? "")?.[1]);

const staysAwake = (): boolean => awakeScore >= scoreToStayAwake;

function look(descriptor: number, thread: number): void {
  const callsPerSecond = (callsPerLook * 1000) / (performance.now() - lastLookAt);
  lastLookAt = performance.now();
  const isWorthACore = callsPerSecond >= minCallsPerSecond && runnableThreads() <= availableParallelism();
  awakeScore = isWorthACore ? Math.min(awakeScore + 1, maxScore) : Math.max(awakeScore - 2, 0);
  const caller = staysAwake() ? undefined : processOf(thread);
  looksAtOneBusyProcess = caller && caller === lastProcess ? looksAtOneBusyProcess + 1 : 0;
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
