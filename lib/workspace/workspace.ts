/*
 * lib/workspace owns the user's files: paths, reading, editing, patching, search and git. It decides no access and
 * records no undo. This file finds the project, and turns written paths into real ones.
 */

import { existsSync, lstatSync, readlinkSync, realpathSync, type Stats, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { CadetError, errorCode } from "../support/errors.ts";
import { expandHome, isWithin, readTextIfPresent, relativeName, sha256 } from "../support/files.ts";
import { readVersioned } from "../support/json.ts";
import { once } from "../support/scoped.ts";
import { followMove } from "./identity.ts";

/** Where a run works. Every path here is absolute, with its links resolved. */
export interface Workspace {
  /** The project: the enclosing git work tree, else the starting folder. */
  root: string;
  /** The starting folder, where relative paths and searches begin. */
  cwd: string;
  isRepository: boolean;
  /** cadet's own folder, usually `~/.cadet`. */
  home: string;
  /** This project's private state under `home`. It may not exist yet. */
  stateDir: string;
  /** Long input, long output and archived turns: the one part of the state that a model may read. */
  artifactsDir: string;
  /** Set in a worktree that cadet made. `main` is the checkout that it was made from. */
  worktree?: { name: string; main: Workspace };
}

/** The checkout whose trust, settings, memory and sessions apply. A worktree keeps its own undo history and index. */
export const mainCheckout = (workspace: Workspace): Workspace => workspace.worktree?.main ?? workspace;

/** Where a path in a worktree has its counterpart in the main checkout. Any other path stays as it is. */
export function inMainCheckout({ root, worktree }: Workspace, path: string): string {
  return worktree && isWithin(root, path) ? join(worktree.main.root, relative(root, path)) : path;
}

/** A worktree is `worktrees/<project>/<name>` in cadet's folder. Its record lies beside it, where no command can write. */
export const worktreesFolder = (home: string): string => join(home, "worktrees");

export const worktreeRecordFile = (path: string): string => `${path}.json`;

function withMainCheckout(workspace: Workspace): Workspace {
  const { root, cwd, home } = workspace;
  if (dirname(dirname(root)) !== worktreesFolder(home)) return workspace;
  const project = readVersioned<{ project: string }>(worktreeRecordFile(root))?.project;
  if (!project || !existsSync(project)) return workspace;
  const main = { ...openWorkspace(project, home), cwd: join(project, relative(root, cwd)) };
  return { ...workspace, artifactsDir: main.artifactsDir, worktree: { name: basename(root), main } };
}

export function findProject(startingFolder: string): Pick<Workspace, "root" | "cwd" | "isRepository"> {
  const cwd = realpathSync(startingFolder);
  const userHome = realPath(homedir());
  for (let folder = cwd; folder !== userHome; folder = dirname(folder)) {
    if (existsSync(join(folder, ".git"))) return { root: folder, cwd, isRepository: true };
    if (folder === dirname(folder)) break;
  }
  return { root: cwd, cwd, isRepository: false };
}

/** Where a work tree keeps its HEAD and index. In a linked one, or a submodule, `.git` is a file that says where. */
export function gitFolderOf(root: string): string {
  const dotGit = join(root, ".git");
  const pointer = statSync(dotGit).isFile() && /^gitdir:(.*)/.exec(readTextIfPresent(dotGit) ?? "")?.[1]?.trim();
  return pointer ? resolve(root, pointer) : dotGit;
}

/** Where git looks for the user's `config` and `ignore`. */
export const userGitFolder = (): string => join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");

export function stateDirOf(home: string, root: string): string {
  const name = basename(root)
    .replace(/[^\w.-]/g, "_")
    .slice(0, 40);
  return join(home, "projects", `${name}-${sha256(root).slice(0, 12)}`);
}

/** The workspace of a checkout's worktree, for reading its undo history. Its folder may be gone. */
export function worktreeWorkspace(main: Workspace, name: string): Workspace {
  const root = join(worktreesFolder(main.home), basename(main.stateDir), name);
  return { ...main, root, cwd: root, stateDir: stateDirOf(main.home, root), worktree: { name, main } };
}

export function openWorkspace(startingFolder: string, cadetHome: string): Workspace {
  const project = findProject(startingFolder);
  const home = realPath(resolve(cadetHome));
  const stateDir = stateDirOf(home, project.root);
  followMove({ root: project.root, stateDir });
  return withMainCheckout({ ...project, home, stateDir, artifactsDir: join(stateDir, "artifacts") });
}

/** Like `lstat`, but `undefined` for a missing path, also one that has a file where a folder should be. */
export function statName(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (errorCode(error) === "ENOTDIR") return undefined;
    throw error;
  }
}

const maxLinkHops = 40;

/** Where an absolute path really leads, also when it, or the target of a link in it, does not exist yet. */
export function realPath(path: string, hops = 0): string {
  if (existsSync(path) && !path.includes("..")) return realpathSync(path);
  if (hops > maxLinkHops) throw new CadetError(`${path} is a loop of symbolic links.`);
  if (dirname(path) === path) return path;
  // `..` is applied to the real parent, as the kernel applies it.
  const parent = realPath(dirname(path), hops);
  const here = join(parent, basename(path));
  if (!statName(here)?.isSymbolicLink()) return here;
  const target = readlinkSync(here);
  return realPath(isAbsolute(target) ? target : parent + sep + target, hops + 1);
}

/** Where the user's home folder really is. Every access decision asks, so it is resolved once. */
export const realHome = once(() => realPath(homedir()));

/** Whether none of a path's folders is a symbolic link. */
export function reachedDirectly(path: string): boolean {
  try {
    return realPath(dirname(path)) === dirname(path);
  } catch {
    return false;
  }
}

/** What is at this very path, with no link followed. */
export function statInPlace(path: string): Stats | undefined {
  return reachedDirectly(path) ? statName(path) : undefined;
}

/** The real, absolute form of a path as a person or a model wrote it. */
export function resolvePath({ cwd }: Pick<Workspace, "cwd">, written: string): string {
  if (written.includes("\0")) throw new CadetError("A path cannot contain a NUL character.");
  const path = expandHome(written);
  return realPath(isAbsolute(path) ? path : cwd + sep + path);
}

/** A path as it is shown: relative to the starting folder when it lies in the project. */
export function displayPath({ root, cwd }: Workspace, path: string): string {
  return isWithin(root, path) ? relativeName(cwd, path) || "." : path;
}
