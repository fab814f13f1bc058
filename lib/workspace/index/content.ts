import { readFileSync, statSync } from "node:fs";
import { decodeText } from "../../support/files.ts";
import { looksBinary } from "../text-file.ts";

/** A larger file is nearly always generated. It is found by its name only. */
export const maxIndexedBytes = 1024 * 1024;

/** The text of a file as it is indexed: nothing for one that is large, binary, unreadable or gone. */
export function indexedText(path: string): string {
  try {
    const bytes = statSync(path).size <= maxIndexedBytes ? readFileSync(path) : Buffer.of();
    return looksBinary(bytes) ? "" : decodeText(bytes);
  } catch {
    return "";
  }
}
