import type { Stats } from "node:fs";
import type { PathPolicy } from "./policy.ts";

/** A file's time has the grain of the kernel's tick, and so can lie a little before the moment that it was made. */
const tickMs = 10;

/** Whether a file was made, by this user, while one of the run's own actions was changing files. */
export function wasMadeByRun({ changePeriods = [] }: PathPolicy, { birthtimeMs, uid }: Stats): boolean {
  if (uid !== (process.getuid?.() ?? uid)) return false;
  return changePeriods.some(({ start, end }) => birthtimeMs >= start - tickMs && birthtimeMs <= end + 1);
}
