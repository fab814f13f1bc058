/* lib/workspace/search finds files and lines with ripgrep. This file decides which files a search covers. */

import { statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { relativeName } from "../../support/files.ts";
import type { Project } from "../text-file.ts";
import { displayPath, findProject } from "../workspace.ts";
import { excludeFilter, folderFilter, includeFilter } from "./filters.ts";
import { ripgrep } from "./ripgrep.ts";
import { trackedButIgnored, walkOnly } from "./tracked.ts";

export interface WalkOptions {
  /** Globs, of which a file must match one. A glob without a slash matches a name at any depth. */
  include?: string[];
  /** `include` matches names in any letter case. */
  anyCase?: boolean;
  /** `include` may also name paths from the starting folder. */
  fromStart?: boolean;
  exclude?: string[];
  maxDepth?: number;
  signal?: AbortSignal;
}

/** One run of ripgrep. It may print more paths than `covers` accepts. */
export interface SearchPass {
  run(args: string[]): AsyncGenerator<string>;
  covers(path: string): boolean;
}

/** What one search covers. */
export interface SearchScope {
  /** Paths in the output are relative to this folder. */
  folder: string;
  /** What to put before such a path to show it. */
  prefix: string;
  /** Together they cover each file once. */
  passes(): Promise<SearchPass[]>;
}

export function openScope(project: Project, target: string, options: WalkOptions = {}): SearchScope {
  const { workspace } = project;
  const { anyCase, fromStart, maxDepth, signal } = options;
  const [include = [], exclude = []] = [options.include, options.exclude].map((globs) => globs?.filter(Boolean));
  const stats = statSync(target, { throwIfNoEntry: false });
  if (!stats?.isDirectory() && !stats?.isFile()) {
    throw new CadetError(`${displayPath(workspace, target)} ${stats ? "is no file or folder" : "does not exist"}.`);
  }
  const folder = stats.isFile() ? dirname(target) : target;
  const { root, isRepository } = findProject(folder);
  const shown = displayPath(workspace, folder);
  const prefix = shown === "." ? "" : shown.replace(/\/?$/, "/");
  // A file that was named outright is held to no filter.
  const filters = stats.isFile()
    ? []
    : [
        folderFilter(project.settings, isRepository),
        excludeFilter(exclude),
        includeFilter(include, fromStart ? prefix : "", anyCase),
      ];
  const flags = [
    "--hidden",
    "--no-ignore-dot",
    "--no-ignore-messages",
    ...filters.flatMap((filter) => filter.flags),
    ...(maxDepth === undefined ? [] : [`--max-depth=${maxDepth}`]),
    ...(stats.isFile() ? ["--", basename(target) === "-" ? "./-" : basename(target)] : []),
  ];
  const tests = filters.flatMap(({ accepts }) => accepts ?? []);
  const covers = (path: string) => tests.every((accepts) => accepts(path));
  const runWith = (extra: string[]) => (args: string[]) =>
    ripgrep({ home: workspace.home, folder, args: [...args, ...flags, ...extra], signal });

  async function passes(): Promise<SearchPass[]> {
    const start = folder === root ? "" : `${relativeName(root, folder)}/`;
    const all = isRepository && folder === target ? await trackedButIgnored(workspace, root, start, signal) : [];
    const tracked = new Set(all.map((name) => name.slice(start.length)));
    if (tracked.size === 0) return [{ run: runWith([]), covers }];
    return [
      { run: runWith([]), covers: (path) => covers(path) && !tracked.has(path) },
      { run: runWith(walkOnly(workspace, folder, [...tracked])), covers: (path) => covers(path) && tracked.has(path) },
    ];
  }
  return { folder, prefix, passes };
}

/** The files of a scope as they are found, relative to its folder. Links are neither listed nor followed. */
export async function* walkFiles(scope: SearchScope, flags: string[] = []): AsyncGenerator<string[]> {
  for (const { run, covers } of await scope.passes()) {
    let partial = "";
    for await (const chunk of run(["--files", "--null", ...flags])) {
      const paths = (partial + chunk).split("\0");
      partial = paths.pop() ?? "";
      yield paths.filter(covers);
    }
  }
}

export async function hasFiles(scope: SearchScope): Promise<boolean> {
  for await (const paths of walkFiles(scope)) if (paths.length > 0) return true;
  return false;
}

/** All the files of a scope, in no order. */
export async function filesIn(scope: SearchScope): Promise<string[]> {
  return (await Array.fromAsync(walkFiles(scope))).flat();
}

/** The searched files under a folder (by default the starting one), sorted and relative to it. */
export async function listFiles(project: Project, options: WalkOptions & { folder?: string } = {}): Promise<string[]> {
  return (await filesIn(openScope(project, options.folder ?? project.workspace.cwd, options))).sort();
}
