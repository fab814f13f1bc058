import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { isWithin, readTextIfPresent, sha256, writeAtomic } from "../../support/files.ts";
import { readVersioned, writeVersioned } from "../../support/json.ts";
import { gitFolderOf, realPath, statInPlace, statName, userGitFolder, type Workspace } from "../workspace.ts";
import { foldersOf } from "./folders.ts";

/* ripgrep reads git's ignore rules but not its index, so it passes over a tracked file that a rule matches. */

/** From about 2,500 files on, asking git takes longer than the search, and its answer is kept. */
const largeIndexBytes = 256 * 1024;

/** Git's answer, and what it depends on. */
interface CachedNames {
  names: string[];
  /** The index, git's settings and the ignore files outside the work tree, each with its change time. */
  sources: Record<string, number>;
  /** Each folder with tracked files, with the change time of its `.gitignore`, which may be new or untracked. */
  folders: Record<string, number>;
}

const changeTime = (path: string): number => statName(path)?.ctimeMs ?? 0;

/** Only the ignore files that reach under `start` are looked at, so a search of one folder stays cheap. */
function isCurrent({ sources, folders }: CachedNames, root: string, start: string): boolean {
  const reaches = (folder: string) => folder.startsWith(start) || start.startsWith(folder);
  return (
    Object.entries(sources).every(([path, time]) => changeTime(path) === time) &&
    Object.entries(folders).every(
      ([folder, time]) => !reaches(folder) || changeTime(`${root}/${folder}.gitignore`) === time,
    )
  );
}

const stateFile = ({ stateDir }: Workspace, folder: string, ending: string): string =>
  join(stateDir, "tracked", sha256(folder).slice(0, 12) + ending);

async function trackedFiles(
  { home }: Workspace,
  root: string,
  flags: string[],
  signal?: AbortSignal,
): Promise<string[]> {
  const { gitList } = await import("../git/git.ts");
  return gitList({ root, home }, ["ls-files", "-z", "--cached", ...flags], { signal });
}

const ignoredOnly = ["--ignored", "--exclude-standard"];

async function askAndNoteSources(workspace: Workspace, root: string, signal?: AbortSignal): Promise<CachedNames> {
  const { askGit } = await import("../git/git.ts");
  const place = { root, home: workspace.home };
  const userFolder = userGitFolder();
  const index = join(gitFolderOf(root), "index");
  const indexTime = changeTime(index);
  const [all, repositoryRules = "", userRules = join(userFolder, "ignore")] = await Promise.all([
    trackedFiles(workspace, root, [], signal),
    askGit(place, ["rev-parse", "--git-path", "info/exclude"]),
    askGit(place, ["config", "--path", "core.excludesFile"]),
  ]);
  const outside = [repositoryRules, userRules, join(userFolder, "config"), join(homedir(), ".gitconfig")];
  const sources = outside.map((path) => realPath(resolve(root, path))).map((path) => [path, changeTime(path)]);
  const folders = ["", ...foldersOf(all).map((folder) => `${folder}/`)];
  // The times are taken before git is asked, so that a change in between outdates the answer.
  return {
    sources: { ...Object.fromEntries(sources), [index]: indexTime },
    folders: Object.fromEntries(folders.map((folder) => [folder, changeTime(`${root}/${folder}.gitignore`)])),
    names: await trackedFiles(workspace, root, ignoredOnly, signal),
  };
}

async function remembered(workspace: Workspace, root: string, start: string, signal?: AbortSignal): Promise<string[]> {
  const file = stateFile(workspace, root, ".names.json");
  const cached = readVersioned<CachedNames>(file);
  if (cached && isCurrent(cached, root, start)) return cached.names;
  const found = await askAndNoteSources(workspace, root, signal);
  writeVersioned(file, found);
  return found.names;
}

/** The submodules that are checked out under `start`, named from `root`. */
function submodulesOf(root: string, start: string): string[] {
  const declared = [...(readTextIfPresent(join(root, ".gitmodules")) ?? "").matchAll(/^\s*path\s*=\s*"?(.+?)"?\s*$/gm)];
  const isCheckedOut = (path: string) => path !== root && isWithin(root, path) && statInPlace(join(path, ".git"));
  return declared
    .map(([, name = ""]) => name)
    .filter((name) => name.startsWith(start) && isCheckedOut(join(root, name)));
}

/** The files under `start` that git both tracks and ignores, in submodules too, named from the repository's `root`. */
export async function trackedButIgnored(
  workspace: Workspace,
  root: string,
  start: string,
  signal?: AbortSignal,
): Promise<string[]> {
  async function inSubmodule(name: string, ignored: string[]): Promise<string[]> {
    const inner = join(root, name);
    const names = ignored.includes(name)
      ? await trackedFiles(workspace, inner, ["--recurse-submodules"], signal)
      : await trackedButIgnored(workspace, inner, "", signal);
    return names.map((each) => `${name}/${each}`);
  }
  try {
    const indexBytes = statName(join(gitFolderOf(root), "index"))?.size ?? 0;
    if (indexBytes === 0) return [];
    // A project may have a hundred submodules, so their answers are kept whatever their size.
    const isWorthKeeping = indexBytes >= largeIndexBytes || root !== workspace.root;
    const own = await (isWorthKeeping
      ? remembered(workspace, root, start, signal)
      : trackedFiles(workspace, root, ignoredOnly, signal));
    const nested = await Promise.all(submodulesOf(root, start).map((name) => inSubmodule(name, own)));
    return [...own.filter((name) => name.startsWith(start)), ...nested.flat()];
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
