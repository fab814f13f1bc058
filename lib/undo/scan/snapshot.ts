import type { Stats } from "node:fs";
import { basename, dirname, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { isCredentialFile } from "../../security/credential-files.ts";
import { CadetError } from "../../support/errors.ts";
import { formatBytes, formatCount } from "../../support/text.ts";
import { hasGit } from "../../workspace/git/git.ts";
import { isTooRecent } from "../../workspace/tree.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { splitAtGitFolder } from "../changes.ts";
import { Coverage } from "../coverage.ts";
import { storeFolder } from "../store/journal.ts";
import {
  type Change,
  capture,
  childrenOf,
  directStat,
  type Facts,
  isFile,
  isFolder,
  megabyte,
  movedHereVersion,
  sameVersion,
  statEntry,
  unreadVersion,
  type Version,
  versionOf,
  wasBornBefore,
} from "../version.ts";
import { indexEntries } from "./borrowed.ts";
import { Scratch } from "./scratch.ts";
import { StatPool } from "./stat-pool.ts";

const maxEntries = 300_000;
/** Up to here a copy of everything is quicker than asking git, and survives even `rm -rf .git`. */
const copyAll = { entries: 2000, bytes: 16 * megabyte };
/** From here on, threads save more than they cost to start. */
const minPooledEntries = 4000;
const maxCopiedBytes = 256 * megabyte;
/** Ignored files are mostly build output. The few that are not, such as `.env`, are small. */
const maxIgnoredBytes = 8 * megabyte;
export const noRoom = "the project has too much outside git to copy";
const notCopied = "git ignores it, and no command named it";

interface SnapshotEntry extends Facts {
  ctimeMs: number;
  /** The next write could fall in the same tick of the clock, and leave all these facts as they are. */
  recent: boolean;
  /** A folder whose inside is not followed: an ignored one, git's objects, or installed packages. */
  opaque?: "ignored" | "regenerable";
  ignored?: boolean;
  version?: Version;
  /** Its index in the pool, which knows only the entries that the snapshot began with. */
  slot?: number;
}

function entryOf(stats: Stats): SnapshotEntry {
  const { mode, size, mtimeMs, ctimeMs, ino, nlink, uid, gid, birthtimeMs } = stats;
  const unknown = { opaque: undefined, ignored: undefined, version: undefined, slot: undefined };
  return { mode, size, mtimeMs, ctimeMs, ino, nlink, uid, gid, birthtimeMs, recent: isTooRecent(stats), ...unknown };
}

function isUntouched(entry: SnapshotEntry, { ctimeMs, mtimeMs, size, ino }: Stats): boolean {
  return (
    !entry.recent && entry.ctimeMs === ctimeMs && entry.mtimeMs === mtimeMs && entry.size === size && entry.ino === ino
  );
}

export interface Findings {
  changes: Change[];
  /** Folders of installed packages and build caches that came, went, or had a name added or removed. */
  regenerable: string[];
}

/** The project as it was last seen, and a way to the content of its files. A scan is one `lstat` for each entry. */
export class Snapshot {
  readonly scratch: Scratch;
  private readonly entries = new Map<string, SnapshotEntry>();
  /** Folders whose names may have changed since they were read. */
  private readonly unlisted = new Set<string>();
  /** The project, its submodules and any other repository in it. */
  private readonly repositories = new Set<string>();
  private coverage: Coverage;
  private pool?: StatPool;
  private scannedAt = Date.now();
  private sliceStart = 0;
  private work = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly roots: string[],
    private readonly maxFileBytes: number,
    private readonly signal: AbortSignal,
  ) {
    this.scratch = new Scratch(storeFolder(workspace));
    this.coverage = new Coverage(roots, workspace.home);
  }

  /** So many old versions have piled up that a new snapshot should take over. */
  get needsRebuild(): boolean {
    return this.scratch.size > 1.5 * maxCopiedBytes;
  }

  async build(): Promise<void> {
    const add = (path: string, stats: Stats) => void this.track(path, stats, true);
    for (const root of this.roots) {
      const stats = statEntry(root);
      if (stats) add(root, stats);
    }
    await this.discover(add);
    if (this.entries.size >= minPooledEntries) this.startPool();
    if (this.isTooLargeToCopy()) for (const root of this.repositories) await this.borrowFrom(root);
    // Smallest first: when there is no room for everything, source files are what must not be left out.
    const rest = [...this.entries].filter(([, { version }]) => !version).sort(([, a], [, b]) => a.size - b.size);
    let ignoredBytes = 0;
    for (const [path, entry] of rest) {
      entry.ignored ??= this.coverage.isIgnored(path, false);
      if (entry.ignored && isFile(entry) && !isCredentialFile(path)) ignoredBytes += entry.size;
      const isLeftOut = entry.ignored && isFile(entry) && ignoredBytes > maxIgnoredBytes && !isCredentialFile(path);
      const fits = !isFile(entry) || this.scratch.size + entry.size <= maxCopiedBytes;
      entry.version =
        fits && !isLeftOut ? this.copy(path, entry) : { ...unreadVersion(entry), unsaved: fits ? notCopied : noRoom };
      if (this.isSliceOver(16)) await this.yieldToEventLoop();
    }
  }

  /** What changed since the last look. */
  async scan(): Promise<Findings> {
    const findings: Findings = { changes: [], regenerable: [] };
    const lostFolders = new Set<string>();
    const freedInodes = new Set<number>();
    const previousScan = this.scannedAt;
    this.scannedAt = Date.now();
    this.coverage = new Coverage(this.roots, this.workspace.home);
    const unchanged = await this.pool?.look();
    for (const [path, entry] of this.entries) {
      // A link that took a folder's place would lead `lstat` to other files.
      const isLost = lostFolders.size > 0 && lostFolders.has(dirname(path));
      if (!isLost && entry.slot !== undefined && unchanged?.[entry.slot]) continue;
      if (this.isSliceOver()) await this.yieldToEventLoop();
      const stats = isLost ? undefined : statEntry(path);
      if (stats && isUntouched(entry, stats)) continue;
      if (isFolder(entry) && !isFolder(stats)) lostFolders.add(path);
      if (stats?.ino !== entry.ino) freedInodes.add(entry.ino);
      this.update(path, stats, findings);
    }
    await this.discover((path, stats) => {
      const created = this.update(path, stats, findings);
      // A file older than its name came from somewhere else, and this may be its only copy.
      const isOlder = wasBornBefore(stats, previousScan);
      if (created && isOlder && isFile(stats) && stats.nlink === 1 && !freedInodes.has(stats.ino)) {
        created.before = movedHereVersion(stats);
      }
    });
    return findings;
  }

  /** Takes these paths as they are now, so that the next scan does not find what was done to them. */
  accept(paths: string[]): void {
    const stat = directStat();
    for (const path of paths.toSorted()) {
      const parent = this.entries.get(dirname(path));
      if (parent && !parent.opaque) this.update(path, stat(path), { changes: [], regenerable: [] });
    }
  }

  close(): void {
    this.scratch.close();
    this.pool?.close();
  }

  private startPool(): void {
    const settled = [...this.entries].filter(([, { recent }]) => !recent);
    for (const [slot, [, entry]] of settled.entries()) entry.slot = slot;
    this.pool = new StatPool(settled);
  }

  private isTooLargeToCopy(): boolean {
    let [count, bytes] = [0, 0];
    for (const [path, entry] of this.entries) {
      if (!isFile(entry) || this.coverage.isIgnored(path, false)) continue;
      [count, bytes] = [count + 1, bytes + entry.size];
      if (count > copyAll.entries || bytes > copyAll.bytes) return true;
    }
    return false;
  }

  /** `wasThere` is true of what the snapshot starts with. An ignored folder that a command makes is followed inside. */
  private track(path: string, stats: Stats, wasThere: boolean): SnapshotEntry {
    const entry = entryOf(stats);
    const known = this.entries.get(path);
    const root = this.coverage.rootOf(path) ?? path;
    if (isFolder(known) && isFolder(stats)) entry.ignored = known?.ignored;
    // Most of the files that a snapshot starts with turn out to be tracked, and need not be matched against patterns.
    else if (isFolder(stats) || !wasThere) entry.ignored = this.coverage.isIgnored(path, isFolder(stats));
    if (isFolder(known) && isFolder(stats)) entry.opaque = known?.opaque;
    else if (isFolder(stats)) {
      const isObjects = wasThere && /(^|\/)(objects|lfs)$/.test(splitAtGitFolder(path)?.[1] ?? "");
      if (this.coverage.regenerableAround(path, root)) entry.opaque = "regenerable";
      else if (isObjects || (entry.ignored && wasThere)) entry.opaque = "ignored";
    }
    this.entries.set(path, entry);
    if (isFolder(stats) && !entry.opaque) this.unlisted.add(path);
    if (basename(path) === ".git") this.repositories.add(dirname(path));
    if (this.entries.size > maxEntries) throw new CadetError(`the project has over ${formatCount(maxEntries)} files`);
    return entry;
  }

  private update(path: string, stats: Stats | undefined, findings: Findings): Change | undefined {
    const known = this.entries.get(path);
    if (!stats) this.entries.delete(path);
    const entry = stats && this.track(path, stats, false);
    if ((known ?? entry)?.opaque === "regenerable") {
      if (known?.ctimeMs !== entry?.ctimeMs) findings.regenerable.push(path);
      return undefined;
    }
    // What was never copied cannot come back. Only its removal is worth a failed undo: the rest is a rebuild.
    if (entry && known?.version?.unsaved === notCopied && isFile(entry)) entry.version = known.version;
    else if (entry) entry.version = this.copy(path, entry);
    const isLost = known?.opaque && !isFolder(entry);
    const before = isLost && known.version ? { ...known.version, unsaved: notCopied } : known?.version;
    if (sameVersion(before, entry?.version) && before?.bornAt === entry?.version?.bornAt) return undefined;
    const change = { path, before, after: entry?.version, ignored: (entry ?? known)?.ignored };
    findings.changes.push(change);
    return change;
  }

  private copy(path: string, entry: SnapshotEntry): Version {
    const { version, bytes } = capture(path, entry, this.maxFileBytes);
    if (bytes && this.scratch.size < 2 * maxCopiedBytes) this.scratch.add(version.hash, bytes);
    if (bytes || isFolder(entry)) return version;
    const isTooLarge = entry.size > this.maxFileBytes;
    return {
      ...version,
      unsaved: isTooLarge ? `it is over ${formatBytes(this.maxFileBytes)}` : "it could not be read",
    };
  }

  private async borrowFrom(root: string): Promise<void> {
    if (!hasGit()) return;
    for (const { path, hash, describes } of await indexEntries({ root, home: this.workspace.home }, this.signal)) {
      const entry = this.entries.get(path);
      if (!entry || entry.version || !isFile(entry) || entry.size > this.maxFileBytes) continue;
      const isKnown = describes(entry);
      if (isKnown || capture(path, entry, this.maxFileBytes).version.hash === hash) {
        entry.version = { ...versionOf(entry, hash), repository: root };
      }
      if (this.isSliceOver(isKnown ? 1 : 16)) await this.yieldToEventLoop();
    }
  }

  /** Finds the names that are not tracked yet. */
  private async discover(found: (path: string, stats: Stats) => void): Promise<void> {
    const runRecords = join(this.workspace.root, ".cadet", "runs");
    for (const folder of this.unlisted) {
      this.unlisted.delete(folder);
      for (const path of isFolder(this.entries.get(folder)) ? childrenOf(folder) : []) {
        const isOwn = path === runRecords || this.coverage.rootOf(path) === undefined;
        const stats = isOwn || this.entries.has(path) ? undefined : statEntry(path);
        if (stats) found(path, stats);
        if (this.isSliceOver(4)) await this.yieldToEventLoop();
      }
    }
  }

  /** A large project takes a while, and the screen and the model's stream must go on meanwhile. */
  private isSliceOver(cost = 1): boolean {
    this.work += cost;
    if (this.work < 256) return false;
    this.work = 0;
    return performance.now() - this.sliceStart > 8;
  }

  private async yieldToEventLoop(): Promise<void> {
    await setImmediate();
    this.signal.throwIfAborted();
    this.sliceStart = performance.now();
  }
}
