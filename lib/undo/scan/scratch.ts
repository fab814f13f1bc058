import { closeSync, openSync, readSync, unlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateDir, uniqueId } from "../../support/files.ts";
import type { Version } from "../version.ts";

/**
 * Copies of the files that a command might change. Only those that it does change go on to the store.
 * The file has no name, so it goes with the process, however that ends.
 */
export class Scratch {
  size = 0;
  private descriptor?: number;
  private readonly offsets = new Map<string, number>();

  constructor(folder: string) {
    const path = join(makePrivateDir(folder), `scratch-${uniqueId()}`);
    this.descriptor = openSync(path, "ax+", 0o600);
    unlinkSync(path);
  }

  add(hash: string, bytes: Uint8Array): void {
    if (this.descriptor === undefined || this.offsets.has(hash)) return;
    try {
      writeFileSync(this.descriptor, bytes);
    } catch (error) {
      // Part of it may be written, which would shift all that follows.
      this.close();
      throw error;
    }
    this.offsets.set(hash, this.size);
    this.size += bytes.length;
  }

  read({ hash, size }: Version): Buffer | undefined {
    const offset = this.offsets.get(hash);
    if (this.descriptor === undefined || offset === undefined) return undefined;
    const bytes = Buffer.allocUnsafe(size);
    return readSync(this.descriptor, bytes, 0, size, offset) === size ? bytes : undefined;
  }

  close(): void {
    if (this.descriptor !== undefined) closeSync(this.descriptor);
    this.descriptor = undefined;
  }
}
