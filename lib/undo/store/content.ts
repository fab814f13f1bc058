// Saved file content. Most is encrypted and appended to a pack. A large file that is being removed is kept as it is,
// by a hard link, which takes no time.

import {
  closeSync,
  constants,
  copyFileSync,
  existsSync,
  fstatSync,
  ftruncateSync,
  linkSync,
  openSync,
  readSync,
  renameSync,
  rmSync,
  type Stats,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { join } from "node:path";
import { makePrivateDir, readBytesIfPresent, uniqueId } from "../../support/files.ts";
import { pathToBytes } from "../../support/path-bytes.ts";
import { blobHash } from "../../workspace/git/blob.ts";
import { filesUnder } from "../../workspace/tree.ts";
import type { StoredAt, Version } from "../version.ts";
import { megabyte, statEntry } from "../version.ts";
import { type JournalFile, type StorePlace, storeFolder } from "./journal.ts";
import { seal, unseal } from "./seal.ts";

/** Each thread has a pack of its own in a journal's folder, so it knows where its next write will land. */
const packName = `${uniqueId()}.pack`;

/** Above this size, a file that is being removed is kept by a link and not copied. */
export const linkBytes = megabyte;
const maxUnsharedBytes = 1024 * megabyte;

/** What this thread has packed for the journal that it wrote to last. One edit's result is the next one's start. */
let packed = { journal: "", byHash: new Map<string, StoredAt>() };

export function contentFolder(place: Pick<StorePlace, "stateDir">, journal: Pick<JournalFile, "name">): string {
  return join(storeFolder(place), "content", journal.name);
}

function copyWhole(path: string, { atimeMs, mtimeMs }: Stats, target: string): void {
  const draft = `${target}.draft`;
  try {
    copyFileSync(pathToBytes(path), draft, constants.COPYFILE_FICLONE);
    utimesSync(draft, atimeMs / 1000, Math.round(mtimeMs) / 1000);
    renameSync(draft, target);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/** To call before a file is written to. If it was kept by a link when it moved, the store gets a copy instead. */
export function unshareKept(place: StorePlace, path: string, stats: Stats): void {
  if (!stats.isFile() || stats.nlink === 1 || stats.size <= linkBytes || stats.size > maxUnsharedBytes) return;
  for (const kept of filesUnder(join(storeFolder(place), "content"))) {
    const found = statEntry(kept);
    if (found?.ino === stats.ino && found.dev === stats.dev) copyWhole(path, stats, kept);
  }
}

export class ContentWriter {
  private pack?: number;

  constructor(
    private readonly place: StorePlace,
    private readonly journal: JournalFile,
  ) {}

  add(bytes: Uint8Array, hash: string): StoredAt {
    if (packed.journal !== this.journal.path) packed = { journal: this.journal.path, byHash: new Map() };
    return packed.byHash.getOrInsertComputed(hash, () => {
      const sealed = seal(this.place, bytes);
      this.pack ??= openSync(this.pathOf(packName), "a", 0o600);
      const offset = fstatSync(this.pack).size;
      try {
        writeFileSync(this.pack, sealed);
      } catch (error) {
        // On a full disk, the part that fitted would take the room that smaller files and the journal need.
        ftruncateSync(this.pack, offset);
        throw error;
      }
      return [`${this.journal.name}/${packName}`, offset, sealed.length];
    });
  }

  /** Keeps a whole file that is about to lose its name. */
  keep(path: string, stats: Stats): StoredAt {
    const name = uniqueId();
    const kept = this.pathOf(name);
    try {
      linkSync(pathToBytes(path), kept);
    } catch {
      // The store is on another file system, or the file is another user's.
      copyWhole(path, stats, kept);
    }
    return [`${this.journal.name}/${name}`];
  }

  /** Turns a link into a copy, if the file did not lose its name after all and so can still be written to. */
  unshare(path: string, version: Version): void {
    const kept = keptFile(this.place, version);
    const stats = kept ? statEntry(path) : undefined;
    if (kept && stats && stats.nlink > 1 && stats.ino === statEntry(kept)?.ino) copyWhole(path, stats, kept);
  }

  /** It opens again when it is next used. */
  close(): void {
    if (this.pack !== undefined) closeSync(this.pack);
    this.pack = undefined;
  }

  private pathOf(name: string): string {
    return join(makePrivateDir(contentFolder(this.place, this.journal)), name);
  }
}

/** Version 1 kept each content in a file of its own. */
export const objectsFolder = (place: Pick<StorePlace, "stateDir">): string => join(storeFolder(place), "objects");

function fileOf(place: StorePlace, { stored, hash }: Pick<Version, "stored" | "hash">): string {
  return stored ? join(storeFolder(place), "content", stored[0]) : join(objectsFolder(place), hash);
}

export const isStored = (place: StorePlace, version: Version): boolean => existsSync(fileOf(place, version));

/** The file that holds a version as it is, when it was kept whole. */
export function keptFile(place: StorePlace, version: Version): string | undefined {
  return version.stored?.length === 1 ? fileOf(place, version) : undefined;
}

function readRange(file: string, offset: number, length: number): Buffer {
  const descriptor = openSync(file, "r");
  try {
    const bytes = Buffer.allocUnsafe(length);
    return bytes.subarray(0, readSync(descriptor, bytes, 0, length, offset));
  } finally {
    closeSync(descriptor);
  }
}

/** A version's content, unless it is gone, damaged, or too large to have been read. */
export function readStored(place: StorePlace, version: Pick<Version, "stored" | "hash">): Buffer | undefined {
  const [, offset, length] = version.stored ?? [];
  if (version.hash.includes("@")) return undefined;
  try {
    const file = fileOf(place, version);
    const raw = length === undefined ? readBytesIfPresent(file) : readRange(file, offset ?? 0, length);
    const bytes = raw && version.stored?.length !== 1 ? unseal(place, raw) : raw;
    return bytes && blobHash(bytes) === version.hash ? bytes : undefined;
  } catch {
    return undefined;
  }
}
