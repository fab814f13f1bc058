// `--max-time` bounds the whole process: the wait for input, a direct command, and all the lines of a script together.

import { outOfBudget } from "../../lib/support/errors.ts";
import { startThread } from "../../lib/support/threads.ts";
import { formatDuration, parseDuration } from "../../lib/support/time.ts";
import { type GivenOptions, textOption } from "./global-options.ts";

/** How long a run has to stop in order once its time is up. */
const graceMs = 5000;
const longestTimerMs = 2 ** 31 - 1;

/**
 * Aborts `deadline` when the time is up, and kills the process if it is still there after the grace period.
 * Gives the time of the abort, on the clock of `performance.now`.
 */
export function startTimeLimit(given: GivenOptions, deadline: AbortController): number | undefined {
  const limitMs = parseDuration(textOption(given, "max-time") ?? "0");
  if (limitMs === 0 || limitMs + graceMs > longestTimerMs) return undefined;
  const leftMs = Math.max(0, limitMs - performance.now());
  const reason = outOfBudget(`the run is not finished after ${formatDuration(limitMs)}`);
  setTimeout(() => deadline.abort(reason), leftMs);
  startThread("lib/process/watchdog.thread.ts").postMessage(leftMs + graceMs);
  return limitMs;
}
