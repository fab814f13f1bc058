// The names of files that have several. A write through one of them changes them all.

import type { Stats } from "node:fs";
import { statEntry } from "./version.ts";

interface LinkedFile {
  names: Set<string>;
  /** How many of its names the last search did not find, such as those outside the project. */
  elsewhere: number;
}

const byInode = new Map<number, LinkedFile>();

const linkedFile = (inode: number): LinkedFile =>
  byInode.getOrInsertComputed(inode, () => ({ names: new Set(), elsewhere: 0 }));

export function noteNames(inode: number, names: string[]): void {
  for (const name of names) linkedFile(inode).names.add(name);
}

/** The names that this thread has seen given to a file, or has found by a search. */
export function namesOf(inode: number): Set<string> {
  const { names } = linkedFile(inode);
  // The number of a removed file is given to another.
  for (const name of names) if (statEntry(name)?.ino !== inode) names.delete(name);
  return names;
}

export function hasUnknownNames({ ino, nlink }: Stats): boolean {
  return namesOf(ino).size + linkedFile(ino).elsewhere < nlink;
}

/** No file system can list a file's names, so this looks at every file. It notes the other linked files too. */
export function searchForNames(sought: Stats, files: Iterable<string>): void {
  const linkCounts = new Map([[sought.ino, sought.nlink]]);
  for (const path of files) {
    const stats = statEntry(path);
    if (!stats || stats.nlink === 1) continue;
    noteNames(stats.ino, [path]);
    linkCounts.set(stats.ino, stats.nlink);
  }
  for (const [inode, count] of linkCounts) linkedFile(inode).elsewhere = count - namesOf(inode).size;
}
