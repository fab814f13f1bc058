// The names that this thread has seen given to one file. A write through one of them changes them all.

import { statEntry } from "./version.ts";

const namesOfInode = new Map<number, Set<string>>();

export function noteNames(inode: number, names: string[]): void {
  for (const name of names) namesOfInode.getOrInsert(inode, new Set()).add(name);
}

export function namesOf(inode: number): Set<string> {
  const names = namesOfInode.get(inode) ?? new Set();
  // The number of a removed file is given to another.
  for (const name of names) if (statEntry(name)?.ino !== inode) names.delete(name);
  return names;
}
