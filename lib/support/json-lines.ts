// Files that hold one JSON object to a line and are only ever appended to.

import { appendFileSync, closeSync, fstatSync, openSync, readSync } from "node:fs";
import { CadetError } from "./errors.ts";
import { readTextIfPresent } from "./files.ts";
import { isRecord, parseJson } from "./json.ts";

/** The newline comes first, which keeps this record whole after one that a kill or a full disk cut short. */
export const jsonLine = (record: object): string => `\n${JSON.stringify(record)}`;

/** Adds a record in one write, so processes can share the file without a lock. */
export function appendJsonLine(file: string, record: object): void {
  appendFileSync(file, jsonLine(record), { mode: 0o600 });
}

export function damagedFile(file: string): CadetError {
  return new CadetError(`${file} is damaged: one of its lines is not a record. Remove that line, or the file.`);
}

/**
 * The records in text from `file`. A line that is not JSON was cut short and is left out, unless `strict` makes that
 * an error. JSON other than an object is always an error.
 */
export function parseJsonLines<Shape>(text: string, file: string, { strict = false } = {}): Shape[] {
  const records: Shape[] = [];
  for (const line of text.split("\n")) {
    const trimmed = line.trim();
    if (trimmed === "") continue;
    const value = parseJson(trimmed);
    if (isRecord(value)) records.push(value as Shape);
    else if (strict || value !== undefined) throw damagedFile(file);
  }
  return records;
}

/** A file's whole records. A file that does not exist has none. */
export function readJsonLines<Shape>(file: string): Shape[] {
  return parseJsonLines(readTextIfPresent(file) ?? "", file);
}

/**
 * Reads a file backwards from `end`, in growing steps, until `findStart` gives the index in the bytes at which to
 * begin. It gives -1 to ask for more. `start` is the offset in the file of the bytes that are returned.
 */
export function readTail(
  file: string,
  findStart: (bytes: Buffer) => number,
  end = Number.POSITIVE_INFINITY,
): { bytes: Buffer; start: number } {
  const handle = openSync(file, "r");
  try {
    let bytes: Buffer = Buffer.alloc(0);
    for (let start = Math.min(end, fstatSync(handle).size); start > 0; ) {
      const chunk = Buffer.allocUnsafe(Math.min(start, Math.max(128 * 1024, bytes.length * 7)));
      start -= chunk.length;
      bytes = Buffer.concat([chunk.subarray(0, readSync(handle, chunk, 0, chunk.length, start)), bytes]);
      const found = findStart(bytes);
      if (found >= 0) return { bytes: bytes.subarray(found), start: start + found };
    }
    return { bytes, start: 0 };
  } finally {
    closeSync(handle);
  }
}
