import { readdirSync, type Stats } from "node:fs";
import { basename, dirname, sep } from "node:path";
import { setImmediate } from "node:timers/promises";
import { CadetError } from "../support/errors.ts";
import { formatCount } from "../support/text.ts";
import { reachedDirectly, type Workspace } from "../workspace/workspace.ts";
import { indexEntries } from "./borrowed.ts";
import { ignoredPaths } from "./ignored.ts";
import { Scratch } from "./scratch.ts";
import { storeFolder } from "./store.ts";
import {
  type Change,
  captureWith,
  type Facts,
  isFile,
  isFolder,
  megabyte,
  type Policy,
  reasonNotToRead,
  sameVersion,
  statEntry,
  unsavedVersion,
  type Version,
} from "./version.ts";

const maxEntries = 300_000;
/** Up to here a copy of everything is quicker than asking git, and survives even `rm -rf .git`. */
const copyAll = { entries: 2000, bytes: 16 * megabyte };
const maxCopiedBytes = 256 * megabyte;
export const noRoom = "the project has too much outside git to copy";
const movedHere = "it was moved here from a place that checkpoints do not cover";

interface Entry extends Facts {
  ctimeMs: number;
  /** The next write could fall in the same tick of the clock, and leave all these facts as they are. */
  recent: boolean;
  version?: Version;
}

/** How far a file's times may lag the clock. Some file systems count in whole seconds, or in twos. */
function tickMs({ ctimeMs }: Stats): number {
  return ctimeMs % 1000 === 0 ? 2100 : 50;
}

function entryOf(stats: Stats): Entry {
  const { mode, size, mtimeMs, ctimeMs, ino, nlink } = stats;
  return { mode, size, mtimeMs, ctimeMs, ino, nlink, recent: Date.now() - ctimeMs < tickMs(stats), version: undefined };
}

function untouched(entry: Entry, { ctimeMs, mtimeMs, size, ino }: Stats): boolean {
  return (
    !entry.recent && entry.ctimeMs === ctimeMs && entry.mtimeMs === mtimeMs && entry.size === size && entry.ino === ino
  );
}

/**
 * The project as it was last seen, and a way to the content of every file in it. A scan is one `lstat` for each
 * entry. Git is started only to say whether a name that was never seen before is ignored.
 */
export class Snapshot {
  readonly ignored = new Set<string>();
  /** Files whose names are not UTF-8, and so cannot be opened by name. */
  readonly unnameable = new Set<string>();
  readonly scratch: Scratch;
  private readonly entries = new Map<string, Entry>();
  /** Folders whose names may have changed since they were read. */
  private readonly unlisted = new Set<string>();
  /** The project, its submodules and any other repository in it. Each has its own ignore rules. */
  private readonly repositories = new Set<string>();
  private rulesChanged = false;
  private scannedAt = Date.now();
  private sliceStart = 0;
  private work = 0;

  constructor(
    private readonly workspace: Workspace,
    private readonly policy: Policy,
    private readonly signal: AbortSignal,
  ) {
    this.scratch = new Scratch(storeFolder(workspace));
  }

  /** So many old versions have piled up that a new snapshot should take over. */
  get worn(): boolean {
    return this.scratch.size > 1.5 * maxCopiedBytes;
  }

  *versions(): Generator<[string, Version]> {
    for (const [path, { version }] of this.entries) if (version) yield [path, version];
  }

  async build(): Promise<void> {
    this.refresh(this.workspace.root);
    await this.discover((path, stats) => this.track(path, stats));
    let bytes = 0;
    for (const [path, entry] of this.entries) {
      const reason = reasonNotToRead(path, entry, this.policy);
      if (reason) entry.version = unsavedVersion(entry, reason);
      else if (isFile(entry)) bytes += entry.size;
      if (this.due()) await this.breathe();
    }
    if (this.entries.size > copyAll.entries || bytes > copyAll.bytes) {
      for (const root of this.repositories) await this.borrowFrom(root);
    }
    // Smallest first: when there is no room for everything, source files are what must not be left out.
    const rest = [...this.entries].filter(([, { version }]) => !version).sort(([, a], [, b]) => a.size - b.size);
    for (const [path, entry] of rest) {
      const fits = !isFile(entry) || this.scratch.size + entry.size <= maxCopiedBytes;
      entry.version = fits ? this.copy(path, entry) : unsavedVersion(entry, noRoom);
      if (this.due(16)) await this.breathe();
    }
  }

  /** What changed since the last look. Paths that are `busy` are left to the file tool that is writing them. */
  async scan(busy: (path: string) => boolean): Promise<Change[]> {
    const changes: Change[] = [];
    const lostFolders = new Set<string>();
    const freedInodes = new Set<number>();
    const previousScan = this.scannedAt;
    this.scannedAt = Date.now();
    for (const [path, entry] of this.entries) {
      if (this.due()) await this.breathe();
      if (busy(path)) continue;
      // A link that took a folder's place would lead `lstat` to other files.
      const stats = lostFolders.size > 0 && lostFolders.has(dirname(path)) ? undefined : statEntry(path);
      if (stats && untouched(entry, stats)) continue;
      if (isFolder(entry) && !isFolder(stats)) lostFolders.add(path);
      if (stats?.ino !== entry.ino) freedInodes.add(entry.ino);
      changes.push(...this.update(path, stats));
    }
    for (const path of this.ignored)
      if (this.unlisted.has(dirname(path)) && !statEntry(path)) this.ignored.delete(path);
    await this.discover((path, stats, wasThere) => {
      if (busy(path)) return;
      const [created] = this.update(path, stats);
      if (!created || wasThere) return;
      // A file older than its name came from somewhere else, and this may be its only copy.
      const older = stats.birthtimeMs > 0 && stats.birthtimeMs < previousScan - tickMs(stats);
      const movedIn = older && isFile(stats) && stats.nlink === 1 && !freedInodes.has(stats.ino);
      changes.push(movedIn ? { ...created, before: unsavedVersion(stats, movedHere) } : created);
    });
    return changes;
  }

  /** Looks at one path now, and from now on, even if git ignores it. */
  refresh(path: string): Change[] {
    const stats = reachedDirectly(path) ? statEntry(path) : undefined;
    const entry = this.entries.get(path);
    return entry && stats && untouched(entry, stats) ? [] : this.update(path, stats);
  }

  has(path: string): boolean {
    return this.entries.has(path);
  }

  private track(path: string, stats: Stats): Entry {
    const entry = entryOf(stats);
    this.entries.set(path, entry);
    if (isFolder(stats)) this.unlisted.add(path);
    if (this.entries.size > maxEntries) throw new CadetError(`the project has over ${formatCount(maxEntries)} files`);
    return entry;
  }

  private update(path: string, stats: Stats | undefined): Change[] {
    const before = this.entries.get(path)?.version;
    if (!stats) this.entries.delete(path);
    const entry = stats && this.track(path, stats);
    if (entry) entry.version = this.copy(path, entry);
    if (sameVersion(before, entry?.version)) return [];
    this.rulesChanged ||= basename(path) === ".gitignore";
    return [{ path, before, after: entry?.version }];
  }

  private copy(path: string, entry: Entry): Version {
    const { version, bytes } = captureWith(path, entry, this.policy);
    if (bytes && this.scratch.size < 2 * maxCopiedBytes) this.scratch.add(version.hash, bytes);
    return version;
  }

  private async borrowFrom(root: string): Promise<void> {
    for (const { path, hash, describes } of await indexEntries({ root, home: this.workspace.home }, this.signal)) {
      const entry = this.entries.get(path);
      if (!entry || entry.version || !isFile(entry)) continue;
      const known = describes(entry);
      if (known || captureWith(path, entry, this.policy).version.hash === hash) {
        const inode = entry.nlink > 1 ? entry.ino : undefined;
        entry.version = { mode: entry.mode, size: entry.size, hash, repository: root, inode };
      }
      if (this.due(known ? 1 : 16)) await this.breathe();
    }
  }

  /** Finds the names that are not tracked yet. One that `wasThere` is only no longer ignored: undo must not delete it. */
  private async discover(found: (path: string, stats: Stats, wasThere: boolean) => void): Promise<void> {
    const listings = new Map<string, Set<string>>();
    const uncovered = new Set<string>();
    const { rulesChanged } = this;
    this.rulesChanged = false;
    const isIgnored = async (path: string) => {
      const lineage = [path];
      let root = dirname(path);
      for (; root !== this.workspace.root && !this.repositories.has(root); root = dirname(root)) lineage.push(root);
      const listing = listings.get(root) ?? (await ignoredPaths(this.workspace, root, this.signal));
      listings.set(root, listing);
      return lineage.some((ancestor) => listing.has(ancestor));
    };
    if (rulesChanged) for (const path of this.ignored) this.unlisted.add(dirname(path));
    for (const folder of this.unlisted) {
      this.unlisted.delete(folder);
      for (const path of this.listFolder(folder)) {
        if (this.entries.has(path) || (this.ignored.has(path) && !rulesChanged)) continue;
        if (await isIgnored(path)) {
          this.ignored.add(path);
          continue;
        }
        const stats = this.entries.has(path) ? undefined : statEntry(path);
        const wasThere = this.ignored.delete(path) || uncovered.has(folder);
        if (wasThere) uncovered.add(path);
        if (stats) found(path, stats, wasThere);
        else if (path.includes("\ufffd")) this.unnameable.add(path);
        if (this.due(4)) await this.breathe();
      }
    }
  }

  private listFolder(folder: string): string[] {
    if (!isFolder(this.entries.get(folder))) return [];
    let names: string[];
    try {
      names = readdirSync(folder);
    } catch {
      return [];
    }
    if (names.includes(".git")) this.repositories.add(folder);
    else this.repositories.delete(folder);
    return names.flatMap((name) =>
      name === ".git" || folder + sep + name === this.workspace.home ? [] : folder + sep + name,
    );
  }

  /** A large project takes a while, and the screen and the model's stream must go on meanwhile. */
  private due(cost = 1): boolean {
    this.work += cost;
    if (this.work < 256) return false;
    this.work = 0;
    return performance.now() - this.sliceStart > 8;
  }

  private async breathe(): Promise<void> {
    await setImmediate();
    this.signal.throwIfAborted();
    this.sliceStart = performance.now();
  }
}
