import { readdirSync } from "node:fs";

/** The ids of the machine's processes, on Linux. */
export function processIds(): number[] {
  return readdirSync("/proc").map(Number).filter(Boolean);
}
