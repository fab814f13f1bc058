import { readFileSync, statSync } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { decodeText } from "../../support/files.ts";
import { looksBinary } from "../text-file.ts";

/** A larger file is nearly always generated. It is found by its name only. */
export const maxIndexedBytes = 1024 * 1024;

/** A file as it is indexed, in UTF-8: nothing for one that is large, binary, unreadable or gone. */
export function indexedBytes(path: string): Buffer {
  try {
    const bytes = statSync(path).size <= maxIndexedBytes ? readFileSync(path) : Buffer.of();
    if (looksBinary(bytes)) return Buffer.of();
    return getBOMEncoding(bytes) ? Buffer.from(decodeText(bytes)) : bytes;
  } catch {
    return Buffer.of();
  }
}
