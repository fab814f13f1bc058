import { closeSync, openSync, readSync, unlinkSync, writeSync } from "node:fs";
import { join } from "node:path";
import { makePrivateDir, uniqueId } from "../../lib/support/files.ts";

export interface Stored {
  offset: number;
  size: number;
}

/** Holds old output on disk. The file loses its name at once, so nothing is left behind however the shell ends. */
export class Spill {
  private file?: number;
  private end = 0;

  constructor(private readonly folder: string) {}

  /** Gives `undefined` when the disk will not take it, and the caller keeps the value. */
  put(value: unknown): Stored | undefined {
    const bytes = Buffer.from(JSON.stringify(value));
    try {
      if (this.file === undefined) {
        const path = join(makePrivateDir(this.folder), `.transcript-${uniqueId()}`);
        this.file = openSync(path, "wx+", 0o600);
        unlinkSync(path);
      }
      if (writeSync(this.file, bytes, 0, bytes.length, this.end) < bytes.length) return undefined;
    } catch {
      return undefined;
    }
    this.end += bytes.length;
    return { offset: this.end - bytes.length, size: bytes.length };
  }

  get<T>({ offset, size }: Stored): T {
    const bytes = Buffer.allocUnsafe(size);
    readSync(this.file as number, bytes, 0, size, offset);
    return JSON.parse(bytes.toString());
  }

  close(): void {
    if (this.file !== undefined) closeSync(this.file);
    this.file = undefined;
    this.end = 0;
  }
}
