import { constants, existsSync } from "node:fs";
import { basename, dirname } from "node:path";
import { errorCode } from "../../support/errors.ts";
import { pathToBytes } from "../../support/path-bytes.ts";
import { openPathOnly } from "../libc.ts";
import { writeFlags } from "./filter.ts";
import { currentFolder, descriptorPath, targetOfLink } from "./links.ts";
import { type PausedCall, readMemory, readPath } from "./paused-call.ts";
import { childOf, forgetOldFolders, mayBeLink, noteReplacement, realFolderOf, realPathOf } from "./real-folders.ts";

/** What a paused call is about to do to files. Paths are real and absolute. */
export type FileOperation =
  /** `create` and `mkdir` fail if something is there already. */
  | { kind: "read" | "write" | "append" | "create" | "mkdir" | "chmod" | "remove"; path: string }
  /** With `mustBeNew`, a `rename` fails if something is at `path`. */
  | { kind: "link" | "rename" | "exchange"; from: string; path: string; mustBeNew?: boolean };

const changesNames = new Set<FileOperation["kind"]>(["create", "link", "remove", "rename", "exchange"]);
const [followLinks, replaceNothing, exchangeNames] = [0x400, 1, 2];
const maxLinkHops = 40;

/** The names by which a process means itself would mean cadet here. */
function asSeenBy(thread: number, path: string): string {
  if (!path.startsWith("/proc/") && !path.startsWith("/dev/")) return path;
  return path
    .replace(/^\/dev\/std(in|out|err)$/, (_, name) => `/dev/fd/${["in", "out", "err"].indexOf(name)}`)
    .replace(/^\/dev\/fd\//, "/proc/self/fd/")
    .replace(/^\/proc\/(thread-)?self\//, `/proc/${thread}/`);
}

/** Resolves a name against a real folder, as the kernel would. It throws where the kernel would fail the call. */
function resolveIn(thread: number, folder: string, name: string, follows: boolean, hops = 0): string {
  let path = name.startsWith("/") ? asSeenBy(thread, name) : childOf(folder, name);
  const lastName = basename(name);
  if (lastName === "." || lastName === "..") return realPathOf(path);
  if (lastName !== name) path = childOf(realFolderOf(dirname(path)), basename(path));
  const target = follows && hops < maxLinkHops && mayBeLink(path) ? targetOfLink(path) : undefined;
  if (target === undefined) return path;
  const isDescriptor = /^\/proc\/.*\/fd\/\d+$/.test(path);
  return resolveIn(thread, dirname(path), isDescriptor ? requireName(target) : target, true, hops + 1);
}

/** A descriptor may be of a pipe, of memory or of a removed file. No path changes through those. */
function requireName(target: string): string {
  const hasName = target.endsWith(" (deleted)") ? existsSync(pathToBytes(target)) : target.startsWith("/");
  if (!hasName) throw Object.assign(new Error("The descriptor's file has no name."), { code: "ENOENT" });
  return target;
}

/** The path that a call's argument names. `folder` is the descriptor that a relative name starts from. */
function pathArgument(call: PausedCall, folder: number, index: number, follows = false): string {
  const name = readPath(call, call.address(index));
  if (name === undefined) throw Object.assign(new Error("The path is not in the caller's memory."), { code: "EFAULT" });
  if (name === "") return descriptorPath(call.thread, folder);
  // Every shell opens one when it starts, and scripts open the other all the time. Neither is a link.
  if (name === "/dev/tty" || name === "/dev/null") return name;
  return resolveIn(call.thread, name.startsWith("/") ? "/" : descriptorPath(call.thread, folder), name, follows);
}

function opening(call: PausedCall, folder: number, index: number, flags: number): FileOperation | undefined {
  const { O_APPEND, O_CREAT, O_EXCL, O_NOFOLLOW, O_TRUNC } = constants;
  if (flags & openPathOnly) return undefined;
  if (flags & O_CREAT && flags & O_EXCL) return { kind: "create", path: pathArgument(call, folder, index) };
  const path = pathArgument(call, folder, index, !(flags & O_NOFOLLOW));
  if (!(flags & writeFlags)) return { kind: "read", path };
  return { kind: flags & O_APPEND && !(flags & O_TRUNC) ? "append" : "write", path };
}

function unlessNowhere(resolve: () => string): string | undefined {
  try {
    return resolve();
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
  }
}

/** This much can be told without reading the caller's memory. */
export function opensOnlyToRead({ name, integer }: PausedCall): boolean {
  return (name === "open" || name === "openat") && !(integer(name === "open" ? 1 : 2) & writeFlags);
}

/** Nothing for a call that concerns no file. It throws a system error when a path leads nowhere. */
export function fileOperationOf(call: PausedCall): FileOperation | undefined {
  forgetOldFolders();
  const operation = operationOf(call);
  // Making a name counts too, since the removal that made room for it may have been under way during the last look.
  if (operation && changesNames.has(operation.kind)) {
    noteReplacement(operation.path);
    if ("from" in operation) noteReplacement(operation.from);
  }
  return operation;
}

function operationOf(call: PausedCall): FileOperation | undefined {
  const { integer } = call;
  const plain = (index: number, follows = false) => pathArgument(call, currentFolder, index, follows);
  /** A folder's descriptor, followed by a name. */
  const at = (index: number, follows = false) => pathArgument(call, integer(index), index + 1, follows);
  switch (call.name) {
    case "open":
      return opening(call, currentFolder, 0, integer(1));
    case "openat":
      return opening(call, integer(0), 1, integer(2));
    case "openat2": {
      const how = readMemory(call, call.address(2), 4);
      return how.length === 4 ? opening(call, integer(0), 1, how.readInt32LE()) : undefined;
    }
    case "creat":
    case "truncate":
    case "truncate64":
      return { kind: "write", path: plain(0, true) };
    // A file that was opened only to be appended to can still be cut short.
    case "ftruncate":
    case "ftruncate64":
      return { kind: "write", path: requireName(descriptorPath(call.thread, integer(0))) };
    case "rename":
      return { kind: "rename", from: plain(0), path: plain(1) };
    case "renameat":
      return { kind: "rename", from: at(0), path: at(2) };
    case "renameat2": {
      const kind = integer(4) & exchangeNames ? "exchange" : "rename";
      return { kind, from: at(0), path: at(2), mustBeNew: Boolean(integer(4) & replaceNothing) };
    }
    case "unlink":
    case "rmdir":
      return { kind: "remove", path: plain(0) };
    case "unlinkat":
      return { kind: "remove", path: at(0) };
    case "mkdir":
      return { kind: "mkdir", path: plain(0) };
    case "mkdirat":
      return { kind: "mkdir", path: at(0) };
    case "mknod":
      return { kind: "create", path: plain(0) };
    case "mknodat":
      return { kind: "create", path: at(0) };
    case "symlink":
      return { kind: "create", path: plain(1) };
    case "symlinkat":
      return { kind: "create", path: at(1) };
    case "link":
      return { kind: "link", from: plain(0), path: plain(1) };
    case "linkat": {
      // A file that was made with `O_TMPFILE` has no name before this one.
      const from = unlessNowhere(() => at(0, Boolean(integer(4) & followLinks)));
      return from === undefined ? { kind: "create", path: at(2) } : { kind: "link", from, path: at(2) };
    }
    case "chmod":
      return { kind: "chmod", path: plain(0, true) };
    case "fchmod":
      return { kind: "chmod", path: requireName(descriptorPath(call.thread, integer(0))) };
    case "fchmodat":
    case "fchmodat2":
      return { kind: "chmod", path: at(0, true) };
    default:
      return undefined;
  }
}
