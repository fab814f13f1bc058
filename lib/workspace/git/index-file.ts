// Looks names up in git's index by searching its bytes, which is quicker than decoding it. Versions 2 and 3 hold each
// name whole, in order, after its length and before a NUL. Version 4, which git writes only on request, shortens the
// names, and then most files pass for untracked.

import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { readBytesIfPresent } from "../../support/files.ts";
import { once } from "../../support/scoped.ts";
import { gitFolderOf } from "../workspace.ts";

/** Names are from the top of the work tree, with `/`. */
export interface TrackedNames {
  hasFile(name: string): boolean;
  hasFolder(name: string): boolean;
}

/** The byte before a name is the low byte of its length, or 0 in an entry with extended flags. */
function startsEntry(bytes: Buffer, at: number): boolean {
  return bytes[at - 1] === 0 || bytes[at - 1] === ((bytes.indexOf(0, at) - at) & 0xff);
}

function findEntry(bytes: Buffer, start: string): number {
  let at = bytes.indexOf(start);
  while (at !== -1 && !startsEntry(bytes, at)) at = bytes.indexOf(start, at + 1);
  return at;
}

const nothing = Buffer.alloc(0);

/** The index is read when it is first needed. */
export function openIndex(root: string): TrackedNames {
  const whole = once(
    () => (existsSync(join(root, ".git")) && readBytesIfPresent(join(gitFolderOf(root), "index"))) || nothing,
  );
  const parts = new Map<string, Buffer>();

  /** The entries of a folder lie together, so each search can stay within those of the folder above. */
  function partOf(folder: string): Buffer {
    if (folder === ".") return whole();
    return parts.getOrInsertComputed(folder, () => {
      const outer = partOf(posix.dirname(folder));
      const first = findEntry(outer, `${folder}/`);
      return first === -1 ? nothing : outer.subarray(first - 1, outer.indexOf(0, outer.lastIndexOf(`${folder}/`)) + 1);
    });
  }
  return {
    hasFile: (name) => findEntry(partOf(posix.dirname(name)), `${name}\0`) !== -1,
    hasFolder: (name) => partOf(name).length > 0,
  };
}
