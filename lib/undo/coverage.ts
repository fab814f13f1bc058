import { basename, dirname, sep } from "node:path";
import { isUnder } from "../support/files.ts";
import { type IgnoreRules, readIgnoreRules } from "../workspace/git/ignore.ts";
import { filesUnder, isRegenerable, listFolder, regenerableMarkers, regenerableNames } from "../workspace/tree.ts";
import { splitAtGitFolder } from "./changes.ts";
import { statEntry, wasBornBefore } from "./version.ts";

/** What Python's tools put at the top of a virtual environment. */
const partOfEnvironment =
  /^(bin|scripts|lib|lib64|include|share|etc|man|pyvenv\.cfg|cachedir\.tag|\.gitignore|\.lock|\.ds_store)$/i;

/** How long before its marker a tool may have begun to fill a folder, as when it unpacks one. */
const fillingMs = 60_000;

/** The folders of packages that this thread has seen renamed, by their new paths, with their times of birth. */
const setAside = new Map<string, number>();

export const isBytecodeCache = (path: string): boolean => basename(path) === "__pycache__";

/** Which of a program's writes are recorded: those under the roots, but for what a tool can make again. */
export class Coverage {
  /** For each folder that was asked about, the folder of packages or the build cache that it lies in, if any. */
  private readonly regenerable = new Map<string, string | undefined>();
  private rules?: Map<string, IgnoreRules>;

  constructor(
    private readonly roots: string[],
    private readonly cadetHome: string,
    private readonly taskStartedAt = Date.now(),
  ) {}

  rootOf(path: string): string | undefined {
    const root = this.roots.find((each) => isUnder(each, path));
    if (root === undefined || (root === "/" && /^\/(proc|sys|dev)\//.test(path))) return undefined;
    return isUnder(this.cadetHome, path) && !isUnder(this.cadetHome, root) ? undefined : root;
  }

  /** The regenerable folder that this folder is, or lies in. The answer holds on while that folder is being removed. */
  regenerableAround(folder: string, root: string): string | undefined {
    const known = this.regenerable.get(folder);
    if (known || folder.length <= root.length || splitAtGitFolder(folder + sep)) return known;
    return this.regenerable.getOrInsertComputed(
      folder,
      () =>
        this.regenerableAround(dirname(folder), root) ??
        (isRegenerable(folder) && !this.holdsWork(folder, root) ? folder : undefined),
    );
  }

  liesInCoveredFolder(path: string): boolean {
    const root = this.rootOf(path);
    return root !== undefined && !this.regenerableAround(dirname(path), root);
  }

  /**
   * To call before a path is made in a folder that is not regenerable. A tool makes its folder first, and the marker in
   * it second. Gives the folder if this path is that marker.
   */
  noteCreation(path: string, root: string): string | undefined {
    const [folder, name] = [dirname(path), basename(path)];
    if (!regenerableMarkers.includes(name) || folder === root || splitAtGitFolder(path)) return undefined;
    if (this.holdsWork(folder, root, name)) return undefined;
    for (const [known, found] of this.regenerable) if (!found) this.regenerable.delete(known);
    this.regenerable.set(folder, folder);
    return folder;
  }

  /**
   * To call before a rename. Says whether it moves a regenerable folder to a covered place, as in
   * `mv node_modules old`, or moves such a folder back.
   */
  noteRename(from: string, to: string): boolean {
    if (setAside.has(from) && regenerableNames.includes(basename(to)))
      return setAside.get(from) === statEntry(from)?.birthtimeMs;
    const [fromRoot, toRoot] = [this.rootOf(from), this.rootOf(to)];
    if (toRoot === undefined || this.regenerableAround(dirname(to), toRoot)) return false;
    const stats = statEntry(from);
    if (!stats?.isDirectory() || !isRegenerable(from) || statEntry(to)) return false;
    if (fromRoot !== undefined && !this.regenerableAround(from, fromRoot)) return false;
    if (stats.birthtimeMs > 0) setAside.set(to, stats.birthtimeMs);
    return true;
  }

  /** The covered files, but for git's own, nearest first. */
  *files(): Generator<string> {
    for (const root of this.roots) {
      const isCovered = (folder: string) =>
        basename(folder) !== ".git" && this.rootOf(folder) === root && !this.regenerableAround(folder, root);
      yield* filesUnder(root, isCovered);
    }
  }

  isIgnored(path: string, isFolder: boolean): boolean {
    const root = this.rootOf(path);
    return root !== undefined && path !== root && !splitAtGitFolder(path) && this.rulesOf(root).ignores(path, isFolder);
  }

  /** Makes the next question read git's ignore files and index afresh. */
  forgetRules(): void {
    this.rules = undefined;
  }

  /** Whether a folder that looks like a tool's also holds somebody's files, as after `python -m venv app`. */
  private holdsWork(folder: string, root: string, newMarker?: string): boolean {
    if (isBytecodeCache(folder)) return false;
    if (this.rulesOf(root).tracks(folder, true)) return true;
    if (regenerableNames.includes(basename(folder))) return false;
    const { folders, files } = listFolder(folder);
    const entries = [...folders, ...files];
    const names = entries.map((path) => basename(path));
    const isEnvironment = newMarker === "pyvenv.cfg" || names.includes("pyvenv.cfg");
    if (names.includes(".git") || (isEnvironment && !names.every((name) => partOfEnvironment.test(name)))) return true;
    return this.someOlderThanMarker(entries);
  }

  private someOlderThanMarker(entries: string[]): boolean {
    const markers = entries.filter((path) => regenerableMarkers.includes(basename(path)));
    const markedAt = Math.min(Date.now(), ...markers.flatMap((path) => statEntry(path)?.birthtimeMs ?? []));
    // Of a marker that this task made, it is known exactly what came before.
    const limit = markedAt >= this.taskStartedAt ? this.taskStartedAt : markedAt - fillingMs;
    return entries.some((path) => {
      const stats = statEntry(path);
      return stats !== undefined && wasBornBefore(stats, limit);
    });
  }

  private rulesOf(root: string): IgnoreRules {
    this.rules ??= new Map();
    return this.rules.getOrInsertComputed(root, readIgnoreRules);
  }
}
