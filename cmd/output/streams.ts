import { fstatSync, writeSync } from "node:fs";
import { errorCode } from "../../lib/support/errors.ts";

export interface Stream {
  isTerminal: boolean;
  /** Returns only when the text is written, so nothing is lost at exit however slow the reader is. */
  write(text: string): void;
}

export function isTerminal(descriptor: 0 | 1 | 2): boolean {
  // `process.stdout` takes milliseconds to build, which a pipe or a file need not pay.
  return (
    fstatSync(descriptor).isCharacterDevice() &&
    Boolean(process[(["stdin", "stdout", "stderr"] as const)[descriptor]].isTTY)
  );
}

/** `onClosed` is told, once, when the reader has gone. */
export function openStream(descriptor: 1 | 2, onClosed: (error: unknown) => void): Stream {
  let closed = false;
  return {
    isTerminal: isTerminal(descriptor),
    write(text) {
      const bytes = Buffer.from(text);
      for (let written = 0; written < bytes.length && !closed; ) {
        try {
          written += writeSync(descriptor, bytes, written);
        } catch (error) {
          closed = errorCode(error) !== "EAGAIN";
          if (closed) onClosed(error);
          else Bun.sleepSync(1);
        }
      }
    },
  };
}
