// Resolves the folders that paused calls name. An install makes many files in each, so answers are remembered.

import { realpathSync } from "node:fs";
import { basename, dirname } from "node:path";
import { pathFromBytes, pathToBytes } from "../../support/path-bytes.ts";
import { existsAndIsNoLink, isAbsent } from "./links.ts";

export const realPathOf = (path: string): string => pathFromBytes(realpathSync.native(pathToBytes(path), "buffer"));
export const childOf = (folder: string, name: string): string => (folder === "/" ? `/${name}` : `${folder}/${name}`);

/** Folders that were found to be reached through no link, with all their ancestors. */
const directFolders = new Set<string>();
/** Those of them that a program has just made. They hold no link, since making one is a paused call too. */
const newFolders = new Set<string>();

/** What programs outside cadet do is not seen, so both are trusted only for a moment. */
const trustedMs = 20;
let trustedUntil = 0;

/** To call before each paused call is resolved. */
export function forgetOldFolders(): void {
  if (performance.now() < trustedUntil) return;
  directFolders.clear();
  newFolders.clear();
  trustedUntil = performance.now() + trustedMs;
}

/** A folder in a known one needs only a look at its own name, which takes a third of the time. */
function isDirectChild(folder: string): boolean {
  const [parent, name] = [dirname(folder), basename(folder)];
  const isPlainName = name !== "." && name !== ".." && folder === childOf(parent, name);
  return isPlainName && directFolders.has(parent) && existsAndIsNoLink(folder);
}

function noteDirect(folder: string): void {
  for (let each = folder; !directFolders.has(each); each = dirname(each)) directFolders.add(each);
}

/** It throws if the folder is not there. */
export function realFolderOf(folder: string): string {
  if (directFolders.has(folder)) return folder;
  const real = isDirectChild(folder) ? folder : realPathOf(folder);
  if (real === folder) noteDirect(folder);
  return real;
}

export const mayBeLink = (path: string): boolean => !newFolders.has(dirname(path));

/** To call when a program is allowed to make a folder at a real path. */
export function noteMkdir(path: string): void {
  // In /proc, links come and go with no paused call.
  if (directFolders.has(path) || path.startsWith("/proc/") || (mayBeLink(path) && !isAbsent(path))) return;
  noteDirect(path);
  newFolders.add(path);
}

/** To call when a real path is about to name something else. */
export function noteReplacement(path: string): void {
  newFolders.clear();
  if (directFolders.has(path)) directFolders.clear();
}
