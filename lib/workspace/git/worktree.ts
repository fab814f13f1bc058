// The git worktrees that cadet makes for tasks: making, finding and removing them. Each has the branch `cadet/<name>`.

import { chmodSync, constants, cpSync, existsSync, mkdirSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isAlive } from "../../process/groups.ts";
import { CadetError } from "../../support/errors.ts";
import { makePrivateDir, uniqueId, withLock } from "../../support/files.ts";
import { readVersioned, writeVersioned } from "../../support/json.ts";
import { type FolderListing, listFolder, walkTree } from "../tree.ts";
import {
  gitFolderOf,
  openWorkspace,
  realPath,
  stateDirOf,
  type Workspace,
  worktreeRecordFile,
  worktreesFolder,
  worktreeWorkspace,
} from "../workspace.ts";
import { askGit, type GitPlace, git, gitList, tryGit } from "./git.ts";

interface WorktreeRecord {
  /** The main checkout's root. */
  project: string;
  branch: string;
  /** The commit that it began at. */
  base: string;
  /** Its latest task. */
  title: string;
  time: number;
  /** The cadet that is working in it. */
  pid?: number;
  /** The tree that `worktree apply` last brought into the checkout. */
  applied?: string;
  /** Files that its tasks made and that no commit holds, because they are ignored or hold credentials. */
  uncommitted: string[];
}

/** It is a `GitPlace` too. */
export interface Worktree extends WorktreeRecord, GitPlace {
  name: string;
}

const includeFile = ".worktreeinclude";

/** Hooks are for a person's own checkouts and commits, and a model may have changed them. */
export const withoutHooks = ["-c", "core.hooksPath=/dev/null"];

export function saveWorktree({ name: _name, root, home: _home, ...record }: Worktree): void {
  writeVersioned(worktreeRecordFile(root), record);
}

export const isInUse = ({ pid }: Worktree): boolean => pid !== undefined && isAlive(pid);

export function requireIdle(worktree: Worktree): void {
  if (isInUse(worktree))
    throw new CadetError(`A cadet is working in the worktree ${worktree.name} (process ${worktree.pid}). Wait for it.`);
}

export async function isAncestor(place: GitPlace, older: string, newer: string): Promise<boolean> {
  return (await tryGit(place, ["merge-base", "--is-ancestor", older, newer])).exitCode === 0;
}

/** The full id of a commit, or `undefined` when there is none of that name. */
export const resolveCommit = (place: GitPlace, name: string): Promise<string | undefined> =>
  askGit(place, ["rev-parse", "--quiet", "--verify", `${name}^{commit}`]);

/** Throws if a task removed or replaced the worktree's `.git`, since git would then act on some other repository. */
export async function requireLinked(main: Workspace, worktree: Worktree): Promise<void> {
  const repositoryOf = async (place: GitPlace) =>
    realPath(resolve(place.root, (await askGit(place, ["rev-parse", "--git-common-dir"])) ?? ""));
  const [own, expected] = await Promise.all([repositoryOf(worktree), repositoryOf(main)]);
  if (existsSync(join(worktree.root, ".git")) && own === expected) return;
  throw new CadetError(
    `${worktree.root} has lost its link to the repository. Run \`git worktree repair\` in ${main.root}.`,
  );
}

/** Git's own list of worktrees cannot be read while another process is adding to it. */
const withWorktreesLocked = <T>({ home }: Workspace, work: () => Promise<T>): Promise<T> =>
  withLock(join(worktreesFolder(home), "all"), work);

async function readWorktrees(main: Workspace): Promise<Worktree[]> {
  const listed = (await git(main, ["worktree", "list", "--porcelain"])).matchAll(/^worktree (.*)/gm);
  const worktrees: Worktree[] = [];
  for (const root of [...listed].map(([, path = ""]) => resolve(path))) {
    const isOurs = dirname(dirname(root)) === worktreesFolder(main.home);
    const record = isOurs && readVersioned<WorktreeRecord>(worktreeRecordFile(root));
    if (!record) continue;
    const worktree = { ...record, name: basename(root), root, home: main.home };
    if (!existsSync(record.project)) {
      // The project's folder was renamed, so the worktree's link to it leads nowhere.
      await tryGit(main, ["worktree", "repair", root]);
      saveWorktree(Object.assign(worktree, { project: main.root }));
    }
    worktrees.push(worktree);
  }
  return worktrees.sort((a, b) => a.time - b.time);
}

/** The repository's worktrees that cadet made, the oldest first. */
export const listWorktrees = (main: Workspace): Promise<Worktree[]> =>
  withWorktreesLocked(main, () => readWorktrees(main));

/** A new name, from a task's first plain words. */
export function nameFor(task: string): string {
  const words = task
    .toLowerCase()
    .split(/\s+/, 12)
    .filter((word) => /^[a-z]{1,15}$/.test(word));
  return `${words.slice(0, 4).join("-") || "task"}-${uniqueId().slice(0, 6)}`;
}

function requireValidName(name: string): void {
  if (/^[a-z\d][\w.-]{0,99}$/i.test(name) && !/\.\.|\.(json|lock)?$/i.test(name)) return;
  throw new CadetError(`"${name}" cannot name a worktree. Use letters, digits, dashes and underscores.`);
}

/** Those of these paths that a checkout's rules ignore. */
export async function ignoredAmong(place: GitPlace, names: string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const stdin = names.map((name) => `./${name}\0`).join("");
  const { stdout } = await tryGit(place, ["check-ignore", "--stdin", "-z"], { stdin });
  return stdout
    .toString()
    .split("\0")
    .slice(0, -1)
    .map((name) => name.slice("./".length));
}

/** Copies the ignored files that `.worktreeinclude` matches. It is written as a `.gitignore` is. */
async function copyIncluded(main: Workspace, { root }: Worktree): Promise<void> {
  if (!existsSync(join(main.root, includeFile))) return;
  const matching = await gitList(main, ["ls-files", "-z", "--others", "--ignored", `--exclude-from=${includeFile}`]);
  const options = {
    recursive: true,
    verbatimSymlinks: true,
    preserveTimestamps: true,
    mode: constants.COPYFILE_FICLONE,
  };
  for (const name of await ignoredAmong(main, matching)) cpSync(join(main.root, name), join(root, name), options);
}

/** Adds a worktree to git's list, with no files yet. A branch that an earlier one left is taken up again. */
async function register(main: Workspace, name: string, title: string, lost?: Worktree): Promise<Worktree> {
  const head = await resolveCommit(main, "HEAD");
  if (!head) throw new CadetError("A worktree starts from a commit, and this repository has none. Commit first.");
  const { root } = worktreeWorkspace(main, name);
  makePrivateDir(dirname(root));
  const branch = lost?.branch ?? `cadet/${name}`;
  const tip = await resolveCommit(main, `refs/heads/${branch}`);
  if (lost) await git(main, ["worktree", "remove", "--force", lost.root]);
  const start = tip ? [root, branch] : ["-b", branch, root, head];
  await git(main, [...withoutHooks, "worktree", "add", "--quiet", "--no-checkout", ...start]);
  const base = (tip && (lost?.base ?? (await askGit(main, ["merge-base", head, tip])))) || head;
  return { name, root, home: main.home, project: main.root, branch, base, title, time: Date.now(), uncommitted: [] };
}

/** A worktree's index. It has none if its folder was deleted, or if cadet was killed before it had any files. */
export async function indexOf(main: Workspace, worktree: Worktree): Promise<string | undefined> {
  if (!existsSync(worktree.root)) return undefined;
  await requireLinked(main, worktree);
  const index = join(gitFolderOf(worktree.root), "index");
  return existsSync(index) ? index : undefined;
}

/** Takes the worktree of this name for this process. If there is none, it is made from the checkout's last commit. */
export async function takeWorktree(
  main: Workspace,
  name: string,
  title: string,
): Promise<{ worktree: Worktree; isNew: boolean }> {
  requireValidName(name);
  const { worktree, isNew } = await withWorktreesLocked(main, async () => {
    const known = (await readWorktrees(main)).find((each) => each.name === name);
    if (known) requireIdle(known);
    const usable = known && (await indexOf(main, known)) ? known : undefined;
    const worktree = { ...(usable ?? (await register(main, name, title, known))), pid: process.pid };
    saveWorktree(worktree);
    return { worktree, isNew: !usable };
  });
  if (!isNew) return { worktree, isNew };
  try {
    // This takes as long as the project is large, so it is done outside the lock.
    await git(worktree, [...withoutHooks, "read-tree", "--reset", "-u", "--no-recurse-submodules", "HEAD"]);
    await copyIncluded(main, worktree);
  } catch (error) {
    const isAtBase = (await resolveCommit(main, `refs/heads/${worktree.branch}`)) === worktree.base;
    await removeWorktree(main, worktree, { keepBranch: !isAtBase });
    throw error;
  }
  return { worktree, isNew };
}

/** The workspace in a worktree whose starting folder matches the checkout's. */
export function workspaceIn({ root, home }: Worktree, from: Workspace): Workspace {
  const cwd = join(root, relative(from.root, from.cwd));
  mkdirSync(cwd, { recursive: true });
  return openWorkspace(cwd, home);
}

/** Go's module cache, for one, has folders that their owner may not write in. */
function removeTree(root: string): void {
  if (!existsSync(root)) return;
  function listOpened(folder: string): FolderListing {
    if ((statSync(folder).mode & 0o700) !== 0o700) chmodSync(folder, 0o700);
    return listFolder(folder);
  }
  Array.from(walkTree(root, listOpened));
  rmSync(root, { recursive: true });
}

/** Removes a worktree with all that is in it, its branch, and what undo and the index kept about it. */
export async function removeWorktree(
  main: Workspace,
  worktree: Worktree,
  { keepBranch = false, keepHistory = false } = {},
): Promise<void> {
  const { root, home, branch } = worktree;
  for (const folder of keepHistory ? [root] : [root, stateDirOf(home, root)]) removeTree(folder);
  await withWorktreesLocked(main, async () => {
    await git(main, ["worktree", "remove", "--force", root]);
    // Git keeps the branch if the user has checked it out meanwhile.
    if (!keepBranch) await tryGit(main, [...withoutHooks, "branch", "--delete", "--force", branch]);
    rmSync(worktreeRecordFile(root), { force: true });
  });
}
