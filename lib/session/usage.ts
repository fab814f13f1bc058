// What each request to a model used, kept apart from the sessions so that it outlives them. There is a file a month.

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Usage } from "../events.ts";
import { makePrivateDir, namesInFolder } from "../support/files.ts";
import { appendJsonLine, readJsonLines } from "../support/json-lines.ts";

export interface UsageRecord extends Usage {
  time: number;
  /** The project's root. */
  project: string;
  /** As `provider/model`. */
  model: string;
}

const usageFolder = (home: string): string => join(home, "usage");

const fileName = (time: number): string => `${new Date(time).toISOString().slice(0, "YYYY-MM".length)}.jsonl`;

export function recordUsage(home: string, record: UsageRecord): void {
  const file = join(usageFolder(home), fileName(record.time));
  try {
    if (!existsSync(file)) makePrivateDir(usageFolder(home));
    appendJsonLine(file, { version: 1, ...record });
  } catch {
    // A failure to record usage must not lose a reply that has been paid for.
  }
}

/** The requests since a time, one month's file at a time. */
export function* usageSince(home: string, since: number): Generator<UsageRecord> {
  const folder = usageFolder(home);
  const names = namesInFolder(folder).sort();
  for (const name of names.filter((name) => /^\d{4}-\d\d\.jsonl$/.test(name) && name >= fileName(since))) {
    for (const record of readJsonLines<UsageRecord>(join(folder, name))) if (record.time >= since) yield record;
  }
}
