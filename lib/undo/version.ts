import { constants, readFileSync, readlinkSync, type Stats } from "node:fs";
import { dirname } from "node:path";
import type { Settings } from "../settings/schema.ts";
import { errorCode } from "../support/errors.ts";
import { formatBytes } from "../support/text.ts";
import { blobHash } from "../workspace/git/blob.ts";
import { reachedDirectly, statName } from "../workspace/workspace.ts";

/** A file, link or folder at one moment. */
export interface Version {
  /** Kind and permission bits, as `lstat` gives them. */
  mode: number;
  size: number;
  /** The content's id as a git blob. Empty for a folder; made of size and time when the content was not read. */
  hash: string;
  /** The work tree whose git objects hold the content, when the store does not. */
  repository?: string;
  /** Why the content was not kept. */
  unsaved?: string;
  /** Only for a file with several names, which a restore must not part. */
  inode?: number;
}

/** What became of one absolute path. An absent version means that nothing was there. */
export interface Change {
  path: string;
  before?: Version;
  after?: Version;
}

/** The whole project at one moment, by absolute path. */
export interface Baseline {
  files: Record<string, Version>;
  ignored: string[];
}

/** Which files have their content read. */
export interface Policy {
  maxFileBytes: number;
  isCredential(path: string): boolean;
}

export interface Capture {
  version: Version;
  bytes?: Buffer;
}

export const megabyte = 1024 * 1024;

export function policyOf(settings: Settings, isCredential: Policy["isCredential"]): Policy {
  return { maxFileBytes: settings["checkpoints.maxFileMb"] * megabyte, isCredential };
}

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
    const stats = statName(path);
    return isFile(stats) || isFolder(stats) || isLink(stats) ? stats : undefined;
  } catch (error) {
    if (["ELOOP", "EACCES", "ENAMETOOLONG"].includes(errorCode(error) ?? "")) return undefined;
    throw error;
  }
}

export type Facts = Pick<Stats, "mode" | "size" | "mtimeMs" | "ino" | "nlink">;

export function unsavedVersion({ mode, size, mtimeMs }: Facts, unsaved: string): Version {
  return { mode, size, hash: `${size}@${mtimeMs}`, unsaved };
}

export function reasonNotToRead(path: string, facts: Facts, policy: Policy): string | undefined {
  if (!isFile(facts)) return undefined;
  if (policy.isCredential(path)) return "it holds credentials, which are never copied";
  if (facts.size > policy.maxFileBytes) return `it is over ${formatBytes(policy.maxFileBytes)}`;
  return undefined;
}

export function captureWith(path: string, facts: Facts, policy: Policy): Capture {
  const { mode } = facts;
  if (isFolder(facts)) return { version: { mode, size: 0, hash: "" } };
  const reason = reasonNotToRead(path, facts, policy);
  if (reason) return { version: unsavedVersion(facts, reason) };
  try {
    const bytes = isLink(facts) ? readlinkSync(path, "buffer") : readFileSync(path);
    const inode = facts.nlink > 1 ? facts.ino : undefined;
    return { version: { mode, size: bytes.length, hash: blobHash(bytes), inode }, bytes };
  } catch {
    return { version: unsavedVersion(facts, "it could not be read") };
  }
}

export function capture(path: string, policy: Policy): Capture | undefined {
  const stats = reachedDirectly(path) ? statEntry(path) : undefined;
  return stats && captureWith(path, stats, policy);
}

/** The files, and the folders above them, which a write may create and a deletion may empty and remove. */
export function withFolders(paths: string[]): string[] {
  const all = new Set(paths);
  for (const path of all) all.add(dirname(path));
  return [...all];
}
