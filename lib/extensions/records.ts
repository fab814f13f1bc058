import { readFileSync } from "node:fs";

/** A JSON file of cadet's own that can be made again, so that a missing, damaged or newer one counts as none. */
export function readRecord<Shape>(path: string): Shape | undefined {
  try {
    const record = JSON.parse(readFileSync(path, "utf8"));
    return record.version === 1 ? record : undefined;
  } catch {
    return undefined;
  }
}
