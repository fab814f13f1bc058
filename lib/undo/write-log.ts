// Saves each path before it changes, and notes what it became afterwards. The file tools, the interception of a
// program's writes and a restore all record through this, so a kill at any moment leaves a journal that can be undone.

import { closeSync, openSync, type Stats, writeFileSync } from "node:fs";
import { mayBeOpenForWriting } from "../process/intercept/writers.ts";
import { isCredentialFile } from "../security/credential-files.ts";
import { errorCode } from "../support/errors.ts";
import { jsonLine } from "../support/json-lines.ts";
import { formatBytes } from "../support/text.ts";
import { blobHash } from "../workspace/git/blob.ts";
import { splitAtGitFolder } from "./changes.ts";
import { Coverage } from "./coverage.ts";
import { hasUnknownNames, namesOf, searchForNames } from "./hard-links.ts";
import { ContentWriter, linkBytes, unshareKept } from "./store/content.ts";
import type { JournalFile, JournalRecord, StorePlace } from "./store/journal.ts";
import { type Change, capture, directStat, isFolder, movedHereVersion, statEntry, type Version } from "./version.ts";

/** Where one action's changes are recorded. It is plain data, so that it can be sent to a thread. */
export interface LogTarget {
  place: StorePlace;
  journal: JournalFile;
  action: number;
  /** The folders in which a program's writes are recorded. */
  roots: string[];
  taskStartedAt: number;
  maxFileBytes: number;
}

/** What is about to happen to a path's content: it is lost, it stays where it is, or it goes on under another name. */
export type Intent = "overwrite" | "keep" | "remove" | "move";

/** `named` paths are never ignored. A `restore` saves no results, since they came from the store. */
type WriteSource = "program" | "named" | "restore";

interface Unsettled {
  before?: Version;
  /** The file's stamp when its result was last noted. */
  notedAt?: string;
  /** The file was saved because it was about to be removed or replaced. */
  wasToGo?: boolean;
}

const maxSearchedFiles = 300_000;

const stampOf = (stats?: Stats): string => (stats ? `${stats.ino} ${stats.size} ${stats.ctimeMs}` : "");

export const losesName = (intent: Intent): boolean => intent === "remove" || intent === "move";

/** A large file is not copied, so what was enough for one kind of change may not do for the next. */
function needsSavingAgain(before: Version | undefined, intent: Intent): boolean {
  return before?.isPrefix ? intent !== "keep" : before?.unsaved !== undefined && losesName(intent);
}

export class WriteLog {
  readonly coverage: Coverage;
  private readonly content: ContentWriter;
  private readonly unsettled = new Map<string, Unsettled>();
  /** A program may write a file many times. While nobody else does, its first version is the only one to save. */
  private readonly settled = new Map<string, Unsettled>();
  private readonly mentioned = new Set<string>();
  private hasNewMention = false;
  private hasSearchedForNames = false;
  private journal?: number;

  constructor(
    readonly target: LogTarget,
    private readonly writer: WriteSource,
  ) {
    this.coverage = new Coverage(target.roots, target.place.home, target.taskStartedAt);
    this.content = new ContentWriter(target.place, target.journal);
  }

  get hasUnsettled(): boolean {
    return this.unsettled.size > 0;
  }

  unsettledPaths(): string[] {
    return [...this.unsettled.keys()];
  }

  /** The ids of the content that it has saved, among the unsettled paths. */
  savedHashes(): Set<string | undefined> {
    return new Set(this.unsettled.values().map(({ before }) => before?.stored && before.hash));
  }

  has(path: string): boolean {
    return this.unsettled.has(path) || this.settled.has(path);
  }

  /** Whether `mention` was called since this was last asked. */
  takeMentioned(): boolean {
    const { hasNewMention } = this;
    this.hasNewMention = false;
    return hasNewMention;
  }

  /** Saves one path, unless it is saved already, and gives its saved version. It throws if it cannot be saved. */
  beforeChange(path: string, intent: Intent, look = () => statEntry(path)): Version | undefined {
    const saved = this.saveOnce(path, intent, look);
    if (saved?.isFile() && saved.nlink > 1 && !losesName(intent)) {
      for (const name of this.allNamesOf(path, saved)) this.saveOnce(name, intent, () => statEntry(name));
    }
    return this.unsettled.get(path)?.before;
  }

  /** Notes that nothing is at a path yet. */
  beforeCreation(path: string): void {
    this.open(path, undefined);
  }

  /** Notes that something is about to be moved to a path from a place that is not covered. */
  beforeMovedHere(path: string, stats: Stats): void {
    const replaced = this.unsettled.get(path);
    this.open(path, movedHereVersion(stats));
    // What the action reports as changed is still the file that was there.
    if (replaced) this.unsettled.set(path, replaced);
  }

  /**
   * Notes what the saved paths have become. One that `isBusy` may change again with no further notice, so it stays
   * unsettled, and is noted only if `evenBusy`.
   */
  settle(isBusy: (path: string, stats?: Stats) => boolean = () => false, evenBusy = true): Change[] {
    const [changes, stat] = [[] as Change[], directStat()];
    this.coverage.forgetRules();
    for (const [path, entry] of this.unsettled) {
      const found = stat(path);
      const busy = isBusy(path, found);
      // A call that is still under way may yet remove the file.
      const stats = found && !busy && this.unshare(path, entry) ? stat(path) : found;
      if (busy && (!evenBusy || entry.notedAt === stampOf(stats))) continue;
      entry.notedAt = stampOf(stats);
      const ignored = this.writer === "program" && this.coverage.isIgnored(path, isFolder(stats ?? entry.before));
      const after = stats && !this.isScaffolding(path, stats, entry) ? this.result(path, stats, ignored) : undefined;
      this.append({ type: "after", path, version: after, ignored: ignored || undefined, unsettled: busy || undefined });
      changes.push({ path, before: entry.before, after, ignored, unsettled: busy });
      if (busy) continue;
      this.unsettled.delete(path);
      this.settled.set(path, entry);
    }
    this.close();
    return changes;
  }

  /** Notes that the saved paths were not changed after all. */
  abandon(): void {
    for (const [path, { before }] of this.unsettled) this.append({ type: "after", path, version: before });
    this.unsettled.clear();
    this.close();
  }

  /** Records changes that were found afterwards. `contentOf` gives a version's bytes, or says why they are lost. */
  addFound(changes: Change[], contentOf: (version: Version) => Buffer | string | undefined): Change[] {
    const withContent = (version?: Version): Version | undefined => {
      const content = version && !version.unsaved ? contentOf(version) : undefined;
      if (!version || content === undefined) return version;
      if (typeof content === "string") return { ...version, unsaved: content };
      // Git's id is of the content with its line endings converted.
      const hash = version.repository ? blobHash(content) : version.hash;
      return { ...version, hash, repository: undefined, stored: this.content.add(content, hash) };
    };
    const found = changes.map((change) => ({
      ...change,
      before: withContent(change.before),
      after: change.ignored ? change.after : withContent(change.after),
    }));
    if (found.length > 0) this.append({ type: "changes", action: this.target.action, changes: found });
    this.close();
    return found;
  }

  /** Says once that something in this folder changed and was not saved, or that some changes were not seen at all. */
  mention(record: { type: "regenerable"; path: string } | { type: "gap"; reason: string }): void {
    const subject = "path" in record ? record.path : record.reason;
    this.hasNewMention = true;
    if (this.mentioned.has(subject)) return;
    this.append({ ...record, action: this.target.action });
    this.mentioned.add(subject);
  }

  /** Gives back its descriptors. It opens them again when it is next used. */
  close(): void {
    if (this.journal !== undefined) closeSync(this.journal);
    this.journal = undefined;
    this.content.close();
  }

  private open(path: string, before: Version | undefined, wasToGo = false): void {
    this.append({ type: "before", action: this.target.action, path, version: before });
    this.unsettled.set(path, { before, wasToGo });
  }

  /** Gives what it found at the path, unless that was saved already. */
  private saveOnce(path: string, intent: Intent, look: () => Stats | undefined): Stats | undefined {
    const isServedBy = (entry?: Unsettled) => entry !== undefined && !needsSavingAgain(entry.before, intent);
    const current = this.unsettled.get(path);
    if (current && intent !== "remove") this.unshare(path, current);
    const found = look();
    if (found && !losesName(intent)) unshareKept(this.target.place, path, found);
    if (isServedBy(current)) return undefined;
    const earlier = this.settled.get(path);
    if (earlier?.notedAt === stampOf(found) && isServedBy(earlier)) {
      this.append({ type: "before", action: this.target.action, path, again: true });
      this.unsettled.set(path, { before: earlier.before });
    } else this.open(path, found && this.save(path, found, intent), intent === "remove");
    return found;
  }

  /** A search costs as much as the project is large, so an action makes one at most. Git never rewrites a linked file. */
  private allNamesOf(path: string, stats: Stats): Set<string> {
    if (!this.hasSearchedForNames && !splitAtGitFolder(path) && hasUnknownNames(stats)) {
      this.hasSearchedForNames = true;
      searchForNames(stats, this.coverage.files().take(maxSearchedFiles));
    }
    return namesOf(stats.ino);
  }

  /** A removal can fail, as a rename between file systems does. `shutil.move` then writes over the file instead. */
  private unshare(path: string, entry: Unsettled): boolean {
    if (!entry.wasToGo || !entry.before) return false;
    this.content.unshare(path, entry.before);
    entry.wasToGo = false;
    return true;
  }

  private save(path: string, stats: Stats, intent: Intent): Version {
    const { maxFileBytes } = this.target;
    const { version, bytes } = capture(path, stats, maxFileBytes);
    if (stats.isDirectory()) return version;
    if (bytes) {
      // A link is not encrypted, and is safe only if nothing can write to the file through another name or a descriptor.
      const isGoing = intent === "remove" && stats.nlink === 1 && stats.size > linkBytes;
      const links = isGoing && !isCredentialFile(path) && !mayBeOpenForWriting(path);
      return { ...version, stored: links ? this.content.keep(path, stats) : this.content.add(bytes, version.hash) };
    }
    if (intent === "keep") return { ...version, isPrefix: true };
    const isTooLarge = stats.size > maxFileBytes;
    try {
      if (losesName(intent)) return { ...version, stored: this.content.keep(path, stats) };
    } catch (error) {
      if (errorCode(error) !== "EACCES") throw error;
    }
    return { ...version, unsaved: isTooLarge ? `it is over ${formatBytes(maxFileBytes)}` : "it could not be read" };
  }

  /** Python makes an environment's folders and its `lib64` link before the marker that shows what they belong to. */
  private isScaffolding(path: string, stats: Stats, { before }: Unsettled): boolean {
    return this.writer === "program" && !before && !stats.isFile() && !this.coverage.liesInCoveredFolder(path);
  }

  /** A result is kept for diffs, and for reading git's refs and index. */
  private result(path: string, stats: Stats, ignored: boolean): Version {
    const { version, bytes } = capture(path, stats, this.target.maxFileBytes);
    const isGitData = /^(.*\/)?(objects|logs)\//.test(splitAtGitFolder(path)?.[1] ?? "");
    const isWanted = bytes && !ignored && !isGitData && this.writer !== "restore";
    try {
      return isWanted ? { ...version, stored: this.content.add(bytes, version.hash) } : version;
    } catch {
      // The change has happened, and undo does not need its result.
      return version;
    }
  }

  private append(record: JournalRecord): void {
    this.journal ??= openSync(this.target.journal.path, "a", 0o600);
    writeFileSync(this.journal, jsonLine(record));
  }
}
