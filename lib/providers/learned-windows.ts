// Windows that overflows revealed, kept between runs so that the next one compacts in time.

import { join } from "node:path";
import { readVersioned, writeVersioned } from "../support/json.ts";
import type { Connection } from "./connectors/connection.ts";

interface LearnedWindow {
  window: number;
  /** The window that proved too large. The record lapses once a setting, the server or the catalog gives another. */
  believed: number;
  time: number;
}

/** Providers raise their limits, and nothing would reveal that. */
const keepMs = 7 * 86_400_000;

const fileIn = (home: string) => join(home, "cache", "windows.json");

function currentRecords(home: string): Record<string, LearnedWindow> {
  const stored = readVersioned<{ windows?: Record<string, LearnedWindow | null> }>(fileIn(home))?.windows;
  const isCurrent = (entry: [string, LearnedWindow | null]): entry is [string, LearnedWindow] =>
    entry[1] !== null && entry[1].window > 0 && Date.now() - entry[1].time < keepMs;
  return Object.fromEntries(Object.entries(stored ?? {}).filter(isCurrent));
}

/** The address is hashed, since it may hold a password. */
function keyOf({ connector, options }: Connection, model: string): string {
  return `${connector.id}/${model}${options.baseURL ? ` ${Bun.hash(options.baseURL).toString(36)}` : ""}`;
}

export function learnedWindow(connection: Connection, model: string, believed: number): number | undefined {
  const record = currentRecords(connection.home)[keyOf(connection, model)];
  return record?.believed === believed ? record.window : undefined;
}

export function rememberWindow(connection: Connection, model: string, believed: number, window: number): void {
  const { home } = connection;
  const record = { window, believed, time: Date.now() };
  try {
    writeVersioned(fileIn(home), { windows: { ...currentRecords(home), [keyOf(connection, model)]: record } });
  } catch {
    // Without the record, the next run learns the window again.
  }
}
