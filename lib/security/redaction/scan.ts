import { type Dirent, readdirSync, readFileSync, type Stats, statSync } from "node:fs";
import { sep } from "node:path";
import { decodeText } from "../../support/files.ts";
import { isCredentialFile } from "../credential-files.ts";

/** Folders of other people's code and of git's data, which are large and hold no secret of the user's. */
const skipped = new Set(["node_modules", ".git", "site-packages", "__pycache__"]);

const maxFileBytes = 4 * 1024 * 1024;
const maxFolders = 100_000;

/** A file's time has the grain of the kernel's tick, so a change this soon after the last may not move it. */
const tickMs = 20;

interface Listing {
  stamp: number;
  size: number;
  folders: string[];
  credentialFiles: string[];
}

/** Finds credential files, and reads again only the folders and files that changed. */
export interface CredentialScanner {
  /** Reads this file, whatever its name. */
  file(path: string): void;
  /** Reads the credential files in this folder. */
  folder(path: string): Listing | undefined;
  /** Does the same for all that is under a folder, nearest first, a folder at a time. */
  tree(path: string): Generator<Listing>;
  /** The same, to the end. */
  whole(path: string): void;
}

/** What cadet may not read, the commands that it starts cannot print either. */
function unlessForbidden<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}

const stampOf = ({ ctimeMs }: Stats): number => (Date.now() - ctimeMs < tickMs ? Number.NaN : ctimeMs);

function list(path: string, stamp: number): Listing {
  const entries: Dirent[] = unlessForbidden(() => readdirSync(path, { withFileTypes: true })) ?? [];
  const listing: Listing = { stamp, size: entries.length, folders: [], credentialFiles: [] };
  for (const entry of entries) {
    const child = path + sep + entry.name;
    if (entry.isDirectory()) {
      if (!skipped.has(entry.name)) listing.folders.push(child);
    } else if (isCredentialFile(child)) listing.credentialFiles.push(child);
  }
  return listing;
}

export function createScanner(onFile: (path: string, text: string) => void): CredentialScanner {
  const listings = new Map<string, Listing>();
  const fileStamps = new Map<string, number>();
  const scanner: CredentialScanner = {
    file(path) {
      const stats = unlessForbidden(() => statSync(path, { throwIfNoEntry: false }));
      // Opening a named pipe, which some password managers put in place of `.env`, would wait for ever.
      if (!stats?.isFile() || stats.size > maxFileBytes || fileStamps.get(path) === stats.ctimeMs) return;
      fileStamps.set(path, stampOf(stats));
      const bytes = unlessForbidden(() => readFileSync(path));
      if (bytes) onFile(path, decodeText(bytes));
    },
    folder(path) {
      const stats = unlessForbidden(() => statSync(path, { throwIfNoEntry: false }));
      if (!stats?.isDirectory()) return undefined;
      let listing = listings.get(path);
      if (listing?.stamp !== stats.ctimeMs) {
        listing = list(path, stampOf(stats));
        listings.set(path, listing);
      }
      for (const file of listing.credentialFiles) scanner.file(file);
      return listing;
    },
    whole(path) {
      for (const _ of scanner.tree(path));
    },
    *tree(path) {
      const queue = [path];
      for (const folder of queue) {
        const listing = scanner.folder(folder);
        if (!listing) continue;
        for (const child of listing.folders) if (queue.length < maxFolders) queue.push(child);
        yield listing;
      }
    },
  };
  return scanner;
}
