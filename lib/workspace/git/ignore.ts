// Answers "does git ignore this?" for a few paths at a time. Starting git would load its whole index for each answer.

import { existsSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve, sep } from "node:path";
import ignore, { type Ignore } from "ignore";
import { expandHome, readTextIfPresent, relativeName } from "../../support/files.ts";
import { isTooRecent } from "../tree.ts";
import { gitFolderOf, userGitFolder } from "../workspace.ts";
import { openIndex, type TrackedNames } from "./index-file.ts";

const parsedFiles = new Map<string, { ctimeMs: number; patterns: Ignore }>();

function patternsIn(file: string): Ignore | undefined {
  const stats = existsSync(file) ? statSync(file) : undefined;
  if (!stats?.isFile()) return undefined;
  const known = parsedFiles.get(file);
  if (known?.ctimeMs === stats.ctimeMs) return known.patterns;
  const patterns = ignore({ ignorecase: false, allowRelativePaths: true }).add(readTextIfPresent(file) ?? "");
  if (!isTooRecent(stats)) parsedFiles.set(file, { ctimeMs: stats.ctimeMs, patterns });
  return patterns;
}

/** The ignore files that apply to a whole work tree, the one that counts most first. */
function repositoryWideFiles(root: string): string[] {
  const gitFolder = existsSync(join(root, ".git")) ? gitFolderOf(root) : join(root, ".git");
  const common = resolve(gitFolder, readTextIfPresent(join(gitFolder, "commondir"))?.trim() ?? "");
  const userFolder = userGitFolder();
  const configured = [join(common, "config"), join(homedir(), ".gitconfig"), join(userFolder, "config")]
    .map((file) => /^\s*excludesfile\s*=\s*"?(.*?)"?\s*$/im.exec(readTextIfPresent(file) ?? "")?.[1])
    .find(Boolean);
  return [join(common, "info", "exclude"), configured ? expandHome(configured) : join(userFolder, "ignore")];
}

interface FolderRules {
  /** The patterns in force, nearest first, each with the length of the folder's path that its names start after. */
  layers: { patterns: Ignore; prefixLength: number }[];
  /** The folder is itself ignored, and so is all that it holds. */
  isIgnored: boolean;
  workTree: { root: string; tracked: TrackedNames };
}

export interface IgnoreRules {
  /** A file that git tracks is not ignored, and neither is a folder that holds one. */
  ignores(path: string, isFolder: boolean): boolean;
  /** Whether git tracks the file, or anything in the folder. */
  tracks(path: string, isFolder: boolean): boolean;
}

/** The rules as they are now, for paths under `root`. Each repository inside it has rules of its own. */
export function readIgnoreRules(root: string): IgnoreRules {
  const byFolder = new Map<string, FolderRules>();
  const layersFrom = (files: string[], folder: string) =>
    files.flatMap((file) => {
      const patterns = patternsIn(file);
      return patterns ? { patterns, prefixLength: join(folder, "x").length - 1 } : [];
    });

  function matches({ layers, isIgnored }: FolderRules, path: string, isFolder: boolean): boolean {
    if (isIgnored) return true;
    for (const { patterns, prefixLength } of layers) {
      const name = path.slice(prefixLength).replaceAll(sep, "/");
      const { ignored, unignored } = patterns.test(isFolder ? `${name}/` : name);
      if (ignored || unignored) return ignored;
    }
    return false;
  }

  function readRules(folder: string): FolderRules {
    const own = layersFrom([join(folder, ".gitignore")], folder);
    const parent = folder === root || folder === dirname(folder) ? undefined : rulesIn(dirname(folder));
    const isIgnored = parent !== undefined && matches(parent, folder, true);
    if (parent && (isIgnored || !existsSync(join(folder, ".git")))) {
      return { ...parent, isIgnored, layers: [...own, ...parent.layers] };
    }
    const layers = [...own, ...layersFrom(repositoryWideFiles(folder), folder)];
    return { layers, isIgnored, workTree: { root: folder, tracked: openIndex(folder) } };
  }
  const rulesIn = (folder: string): FolderRules => byFolder.getOrInsertComputed(folder, readRules);

  function tracks(path: string, isFolder: boolean): boolean {
    const { workTree } = rulesIn(dirname(path));
    const name = relativeName(workTree.root, path);
    return isFolder ? workTree.tracked.hasFolder(name) : workTree.tracked.hasFile(name);
  }
  return {
    tracks,
    ignores: (path, isFolder) => matches(rulesIn(dirname(path)), path, isFolder) && !tracks(path, isFolder),
  };
}
