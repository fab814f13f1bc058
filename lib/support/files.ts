import {
  chmodSync,
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { legacyHookDecode } from "@exodus/bytes/encoding-lite.js";
import { errorCode } from "./errors.ts";

export function decodeText(bytes: Uint8Array): string {
  return legacyHookDecode(bytes);
}

export function readBytesIfPresent(path: string): Buffer | undefined {
  try {
    return readFileSync(path);
  } catch (error) {
    if (errorCode(error) === "ENOENT" || errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

export function readTextIfPresent(path: string): string | undefined {
  const bytes = existsSync(path) ? readBytesIfPresent(path) : undefined;
  return bytes && decodeText(bytes);
}

/** The names in a folder. One that does not exist has none. */
export function namesInFolder(folder: string): string[] {
  return existsSync(folder) ? readdirSync(folder) : [];
}

/** The paths in a folder. Nothing for a file, or for a folder that cannot be listed. */
export function pathsInFolder(folder: string): string[] | undefined {
  try {
    return readdirSync(folder).map((name) => join(folder, name));
  } catch {
    return undefined;
  }
}

/** Makes a folder that only its owner can enter, as all of cadet's state is. */
export function makePrivateDir(path: string): string {
  mkdirSync(path, { recursive: true, mode: 0o700 });
  return path;
}

/** Replaces a file so that a reader, or a crash, sees the old content or the new. A link keeps pointing at it. */
export function writeAtomic(path: string, content: string | Uint8Array, mode = 0o600): void {
  const target = existsSync(path) ? realpathSync(path) : path;
  const temporary = join(makePrivateDir(dirname(target)), `.cadet-${uniqueId()}.tmp`);
  try {
    writeFileSync(temporary, content, { mode: 0o600, flag: "wx" });
    chmodSync(temporary, mode);
    renameSync(temporary, target);
  } catch (error) {
    rmSync(temporary, { force: true });
    throw Object.assign(error as Error, { path });
  }
}

/** Runs work while no other cadet process holds the lock of this path, which need not exist. */
export async function withLock<T>(path: string, work: () => T | Promise<T>): Promise<T> {
  const { lock } = await import("proper-lockfile");
  makePrivateDir(dirname(path));
  const retries = { retries: 600, factor: 1.3, minTimeout: 5, maxTimeout: 100, randomize: true };
  const release = await lock(path, { realpath: false, stale: 5000, retries });
  try {
    return await work();
  } finally {
    await release();
  }
}

export function expandHome(path: string): string {
  return path === "~" || path.startsWith("~/") || path.startsWith(`~${sep}`) ? join(homedir(), path.slice(1)) : path;
}

/** A path as someone wrote it, made absolute. No link in it is followed. */
export function absolutePath(base: string, written: string): string {
  return resolve(base, expandHome(written));
}

/** The way from a folder to a path, with `/` on every system, as git and globs write it. */
export function relativeName(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, "/");
}

/** Whether a path is the folder or lies under it. Both must be absolute. */
export function isWithin(folder: string, path: string): boolean {
  const route = relative(folder, path);
  return route !== ".." && !route.startsWith(`..${sep}`) && !isAbsolute(route);
}

/** `isWithin` for paths that are known to be real, where comparing text is enough and many times quicker. */
export function isUnder(folder: string, path: string): boolean {
  return (
    path.startsWith(folder) && (path.length === folder.length || path[folder.length] === sep || folder.endsWith(sep))
  );
}

/** Eight random hex digits. */
export function uniqueId(): string {
  return crypto.randomUUID().slice(0, 8);
}

/** An id that sorts by time and can be typed, such as `20270102-140431-9f3a61c2`. */
export function timestampedId(): string {
  return `${new Date().toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}-${uniqueId()}`;
}

export function sha256(content: string | Uint8Array): string {
  return Bun.CryptoHasher.hash("sha256", content, "hex");
}

/** All of a stream, or `undefined` as soon as it is seen to be longer than a limit. */
export async function readUpTo(
  stream: ReadableStream<Uint8Array> | null,
  maxBytes: number,
): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let total = 0;
  for await (const chunk of stream ?? []) {
    total += chunk.length;
    if (total > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
