import { constants, lstatSync, readdirSync, readFileSync, readlinkSync, type Stats } from "node:fs";
import { basename, dirname, sep } from "node:path";
import { errorCode } from "../support/errors.ts";
import { mayNotBeText, pathFromBytes, pathToBytes } from "../support/path-bytes.ts";
import { blobHash } from "../workspace/git/blob.ts";
import { reachedDirectly } from "../workspace/workspace.ts";

/** Where saved content lies, from the store's folder: a range of a pack, or with no range, a whole file as it was. */
export type StoredAt = [file: string, offset?: number, length?: number];

/** A file, link or folder at one moment. */
export interface Version {
  /** Kind and permission bits, as `lstat` gives them. */
  mode: number;
  size: number;
  /** The content's id as a git blob, or `size@time` for a file that was not read. Empty for a folder. */
  hash: string;
  stored?: StoredAt;
  /** The work tree whose git objects hold the content, when the store does not. */
  repository?: string;
  /** Set for a large file that was only appended to. Its first `size` bytes are the content. */
  isPrefix?: boolean;
  /** Why the content was not kept. */
  unsaved?: string;
  /** Set for hard links, so that a restore keeps them linked. */
  inode?: number;
  /** Set when the file is not cadet's user's. */
  owner?: [uid: number, gid: number];
  /** Set for a `.git` folder, to tell a repository that was made anew from one that was changed. */
  bornAt?: number;
}

/** What became of one absolute path. An absent version means that nothing was there. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
  /** The writer had not finished when this was last recorded, so `after` is not to be relied on. */
  unsettled?: boolean;
  /** A program changed it, and git ignores it. */
  ignored?: boolean;
}

export const megabyte = 1024 * 1024;

const isKind = (kind: number) => (version?: Pick<Version, "mode">) =>
  version !== undefined && (version.mode & constants.S_IFMT) === kind;
export const isFolder = isKind(constants.S_IFDIR);
export const isLink = isKind(constants.S_IFLNK);
export const isFile = isKind(constants.S_IFREG);

export function sameVersion(a?: Version, b?: Version): boolean {
  return a?.mode === b?.mode && a?.hash === b?.hash && a?.size === b?.size;
}

/** Sockets, pipes and devices count as nothing: they have no content to restore. */
export function statEntry(path: string): Stats | undefined {
  try {
    const stats = lstatSync(pathToBytes(path), { throwIfNoEntry: false });
    return isFile(stats) || isFolder(stats) || isLink(stats) ? stats : undefined;
  } catch (error) {
    if (["ENOTDIR", "ELOOP", "EACCES", "ENAMETOOLONG"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

/** Gives a `statEntry` for one pass over many paths. It finds nothing where a link has taken a folder's place. */
export function directStat(): (path: string) => Stats | undefined {
  const isDirect = new Map<string, boolean>();
  return (path) =>
    isDirect.getOrInsertComputed(dirname(path), () => reachedDirectly(path)) ? statEntry(path) : undefined;
}

export type Facts = Pick<Stats, "mode" | "size" | "mtimeMs" | "ino" | "nlink" | "uid" | "gid" | "birthtimeMs">;

const [ownUid, ownGid] = [process.getuid?.() ?? 0, process.getgid?.() ?? 0];

export function versionOf(facts: Facts, hash: string, size = facts.size): Version {
  const { mode, nlink, ino, uid, gid } = facts;
  const owner: Version["owner"] = uid === ownUid && gid === ownGid ? undefined : [uid, gid];
  return { mode, size, hash, inode: nlink > 1 && isFile(facts) ? ino : undefined, owner };
}

/** A version that is known by its size and time alone. The time is rounded, so that a restore can set it again. */
export function unreadVersion(facts: Facts): Version {
  return versionOf(facts, `${facts.size}@${Math.round(facts.mtimeMs)}`);
}

/** The time in an unread version's id. */
export function timeOf({ hash }: Version): number | undefined {
  return hash.includes("@") ? Number(hash.split("@")[1]) : undefined;
}

export interface CapturedFile {
  version: Version;
  /** Absent for a folder, and for a file that is too large or cannot be read. */
  bytes?: Buffer;
}

export function capture(path: string, facts: Facts, maxFileBytes: number): CapturedFile {
  if (isFolder(facts)) {
    const bornAt = basename(path) === ".git" ? facts.birthtimeMs : undefined;
    return { version: { ...versionOf(facts, "", 0), bornAt } };
  }
  if (isFile(facts) && facts.size > maxFileBytes) return { version: unreadVersion(facts) };
  try {
    const bytes = isLink(facts) ? readlinkSync(pathToBytes(path), "buffer") : readFileSync(pathToBytes(path));
    return { version: versionOf(facts, blobHash(bytes), bytes.length), bytes };
  } catch {
    return { version: unreadVersion(facts) };
  }
}

/** Whether what `stats` describes is this version. The file is read only if that is the way to tell. */
export function isAtVersion(path: string, stats: Stats | undefined, version: Version | undefined): boolean {
  if (!stats || !version) return !stats && !version;
  if (stats.mode !== version.mode || (isFile(stats) && stats.size !== version.size)) return false;
  const limit = timeOf(version) === undefined ? version.size : -1;
  return sameVersion(capture(path, stats, limit).version, version);
}

/** The files, and the folders above them, which a write may create and a deletion may empty and remove. */
export function withFolders(paths: string[]): string[] {
  const all = new Set(paths);
  for (const path of all) all.add(dirname(path));
  return [...all];
}

/** The paths in a folder, exact even where a name is not UTF-8. */
export function childrenOf(folder: string): string[] {
  try {
    const names = readdirSync(pathToBytes(folder));
    // Names are read as bytes only if text cannot hold them, since that takes several times as long.
    const isText = !names.some(mayNotBeText);
    const exact = isText
      ? names
      : readdirSync(pathToBytes(folder), "buffer").map((name) => pathFromBytes(Buffer.from(name)));
    return exact.map((name) => folder + sep + name);
  } catch {
    return [];
  }
}

export const movedHere = "it was moved here from a place that undo does not cover";

/** Stands as the earlier version of what came from outside. It may have no other copy, so undo must not delete it. */
export function movedHereVersion({ mode, size }: Facts): Version {
  return { mode, size, hash: "unknown", unsaved: movedHere };
}

/** File times come from a coarser clock than `Date.now()`. */
const clockSlackMs = 50;

export function wasBornBefore({ birthtimeMs }: Facts, time: number): boolean {
  return birthtimeMs > 0 && birthtimeMs < time - clockSlackMs;
}
