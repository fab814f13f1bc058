import { closeSync, constants, openSync, readSync } from "node:fs";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { decodeText } from "../../support/files.ts";
import { looksBinary } from "../text-file.ts";

/** A larger file is nearly always generated. It is found by its name only. */
export const maxIndexedBytes = 1024 * 1024;

/** One byte more than is indexed, so that a larger file shows. */
const buffer = Buffer.allocUnsafeSlow(maxIndexedBytes + 1);

function readIntoBuffer(path: string): Buffer {
  // A file that has become a pipe since it was listed must not hold up the index.
  const descriptor = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  try {
    let length = 0;
    for (let count = 1; count > 0 && length < buffer.length; length += count) {
      count = readSync(descriptor, buffer, length, buffer.length - length, null);
    }
    return buffer.subarray(0, length <= maxIndexedBytes ? length : 0);
  } finally {
    closeSync(descriptor);
  }
}

/**
 * A file as it is indexed, in UTF-8: nothing for one that is large, binary, unreadable or gone.
 * The next call overwrites it. Fresh memory for each file would cost the kernel more than the reading.
 */
export function indexedBytes(path: string): Buffer {
  try {
    const bytes = readIntoBuffer(path);
    if (looksBinary(bytes)) return Buffer.of();
    return getBOMEncoding(bytes) ? Buffer.from(decodeText(bytes)) : bytes;
  } catch {
    return Buffer.of();
  }
}
