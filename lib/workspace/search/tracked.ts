import { statSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { readTextIfPresent, sha256, writeAtomic } from "../../support/files.ts";
import { readVersioned, writeVersioned } from "../../support/json.ts";
import { gitFolderOf, type Workspace } from "../workspace.ts";
import { foldersOf } from "./folders.ts";

/* ripgrep reads git's ignore rules but not its index, so it passes over a tracked file that a rule matches. */

/** From about 2,500 files on, asking git takes longer than the search, and its answer is kept. */
const largeIndexBytes = 256 * 1024;

interface CachedNames {
  /** The index and the ignore files, which the answer depends on. */
  sources: string[];
  stamp: string;
  names: string[];
}

function stampOf(paths: string[]): string {
  return sha256(paths.map((path) => statSync(path, { throwIfNoEntry: false })?.ctimeMs).join());
}

function cachedNames(file: string): string[] | undefined {
  const cached = readVersioned<CachedNames>(file);
  return cached && cached.stamp === stampOf(cached.sources) ? cached.names : undefined;
}

const stateFile = ({ stateDir }: Workspace, folder: string, ending: string): string =>
  join(stateDir, "tracked", sha256(folder).slice(0, 12) + ending);

/** The files of the repository at `root` that git both tracks and ignores, named from there. */
export async function trackedButIgnored(workspace: Workspace, root: string, signal?: AbortSignal): Promise<string[]> {
  const gitFolder = gitFolderOf(root);
  const index = join(gitFolder, "index");
  const indexBytes = statSync(index, { throwIfNoEntry: false })?.size ?? 0;
  const file = stateFile(workspace, root, ".json");
  const cached = indexBytes === 0 ? [] : cachedNames(file);
  if (cached) return cached;

  const { gitList } = await import("../git/git.ts");
  const list = (...args: string[]) => gitList({ root, home: workspace.home }, ["ls-files", "-z", ...args], { signal });
  const ask = () => list("--cached", "--ignored", "--exclude-standard");
  try {
    if (indexBytes < largeIndexBytes) return await ask();
    const ignoreFiles = [".gitignore", ...(await list("--", "*/.gitignore"))].map((name) => join(root, name));
    const sources = [index, join(gitFolder, "info/exclude"), join(homedir(), ".config/git/ignore"), ...ignoreFiles];
    const found: CachedNames = { sources, stamp: stampOf(sources), names: await ask() };
    writeVersioned(file, found);
    return found.names;
  } catch {
    // Where git is missing or will not open the repository, the ignore rules alone decide.
    return [];
  }
}

/** Flags for a walk of just these files. Named as arguments, they would escape every other filter of the search. */
export function walkOnly(workspace: Workspace, folder: string, names: string[]): string[] {
  const literal = (name: string) => name.replace(/[\\*?[\]{} ]/g, "\\$&").replace(/[\r\n]/g, "?");
  const rules = ["*", ...[...foldersOf(names), ...names].map((name) => `!/${literal(name)}`)].join("\n");
  const file = stateFile(workspace, folder, ".ignore");
  if (readTextIfPresent(file) !== rules) writeAtomic(file, rules);
  return ["--no-ignore", `--ignore-file=${file}`];
}
