/* The rules that every look at the file tree shares: how to walk it, what to pass over, and when to trust a time. */

import { existsSync, readdirSync, type Stats } from "node:fs";
import { basename, join, sep } from "node:path";
import { statName } from "./workspace.ts";

/** What one folder holds, as absolute paths. Symbolic links count as files, so a walk never follows one. */
export interface FolderListing {
  folders: string[];
  files: string[];
}

/** A folder that is gone, or that may not be read, is empty. */
export function listFolder(folder: string): FolderListing {
  const listing: FolderListing = { folders: [], files: [] };
  const prefix = folder.endsWith(sep) ? folder : folder + sep;
  try {
    for (const entry of readdirSync(folder, { withFileTypes: true })) {
      (entry.isDirectory() ? listing.folders : listing.files).push(prefix + entry.name);
    }
  } catch {
    // The listing stays empty.
  }
  return listing;
}

/**
 * Lists `root` and the folders under it, nearest first, one for each step of the generator. The walk enters the
 * `folders` that `list` returns, so a caller filters or caches by wrapping `listFolder`.
 */
export function* walkTree<Listing extends { folders: string[] }>(
  root: string,
  list: (folder: string) => Listing,
): Generator<Listing> {
  const queue = [root];
  for (const folder of queue) {
    const listing = list(folder);
    for (const child of listing.folders) queue.push(child);
    yield listing;
  }
}

/** The files in `root`, and in the folders under it that `enters` accepts, nearest first. */
export function* filesUnder(root: string, enters: (folder: string) => boolean = () => true): Generator<string> {
  function listEntered(folder: string): FolderListing {
    const { folders, files } = listFolder(folder);
    return { folders: folders.filter(enters), files };
  }
  for (const { files } of walkTree(root, listEntered)) yield* files;
}

/** The names that tools give to folders of installed packages and to build caches. */
export const regenerableNames = ["node_modules", "site-packages", "__pycache__", ".venv", ".tox", ".nox", ".gradle"];

/** What marks a cache (https://bford.info/cachedir/), a virtual environment and a conda one, whatever their names. */
export const regenerableMarkers = ["CACHEDIR.TAG", "pyvenv.cfg", "conda-meta"];

/** Whether a tool can make this folder again. */
export function isRegenerable(folder: string): boolean {
  if (regenerableNames.includes(basename(folder))) return true;
  const holds = (name: string) => existsSync(join(folder, name));
  // `python -m venv .` leaves its marker in a project, which is still somebody's work.
  return regenerableMarkers.some(holds) && !holds(".git");
}

/**
 * How long until a file's times can be trusted to show its next change; 0 when they can be now. Times move in ticks of
 * the kernel's clock, or on some file systems in steps of two seconds, and a second change within one leaves no trace.
 */
export function msUntilSettled({ ctimeMs }: Pick<Stats, "ctimeMs">): number {
  const tickMs = ctimeMs % 1000 === 0 ? 2100 : 20;
  return Math.min(tickMs, Math.max(0, ctimeMs + tickMs - Date.now()));
}

export const isTooRecent = (stats: Pick<Stats, "ctimeMs">): boolean => msUntilSettled(stats) > 0;

/** Changes whenever the file does. Absent when there is none. */
export function stampOf(path: string): string | undefined {
  const stats = statName(path);
  return stats && `${stats.ino} ${stats.size} ${stats.ctimeMs}`;
}
