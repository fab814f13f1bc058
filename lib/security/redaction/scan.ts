import { readFileSync, type Stats, statSync } from "node:fs";
import { basename } from "node:path";
import { decodeText } from "../../support/files.ts";
import { isTooRecent, listFolder, walkTree } from "../../workspace/tree.ts";
import { isCredentialFile } from "../credential-files.ts";

/** Other people's code and git's data. Not all that a tool can make again: a `.venv` may have a `pip.conf`. */
const skipped = new Set(["node_modules", ".git", "site-packages", "__pycache__"]);

const maxFileBytes = 4 * 1024 * 1024;
const maxFolders = 100_000;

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

const stampOf = (stats: Stats): number => (isTooRecent(stats) ? Number.NaN : stats.ctimeMs);

function list(path: string, stamp: number): Listing {
  const { folders, files } = listFolder(path);
  return {
    stamp,
    size: folders.length + files.length,
    folders: folders.filter((folder) => !skipped.has(basename(folder))),
    credentialFiles: files.filter((file) => isCredentialFile(file)),
  };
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
      const gone: Listing = { stamp: Number.NaN, size: 0, folders: [], credentialFiles: [] };
      yield* walkTree(path, (folder) => scanner.folder(folder) ?? gone).take(maxFolders);
    },
  };
  return scanner;
}
