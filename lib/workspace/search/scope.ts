import { statSync } from "node:fs";
import { basename, dirname, relative, sep } from "node:path";
import { CadetError } from "../../support/errors.ts";
import type { Project } from "../text-file.ts";
import { regenerableNames } from "../tree.ts";
import { displayPath, findProject } from "../workspace.ts";
import { ripgrep } from "./ripgrep.ts";
import { trackedButIgnored, walkOnly } from "./tracked.ts";

/** Outside a repository no `.gitignore` says what was built or installed, so these names do. */
const buildFolders = ["bin", "build", "dist", "obj", "out", "target", ...regenerableNames];

export interface WalkOptions {
  /** Globs, of which a file must match one. A glob without a slash matches a name at any depth. */
  include?: string[];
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

function nameMatcher(pattern: string): (name: string) => boolean {
  try {
    const expression = new RegExp(`^(?:${pattern})$`);
    return (name) => name === pattern || expression.test(name);
  } catch {
    return (name) => name === pattern;
  }
}

export function globMatcher(pattern: string): (path: string) => boolean {
  const glob = new Bun.Glob(pattern.replace(/^\.?\//, ""));
  return pattern.includes("/")
    ? (path) => glob.match(path)
    : (path) => glob.match(path.slice(path.lastIndexOf("/") + 1));
}

/** The folders that no walk from here enters, besides those that git ignores. */
function skippedFolders({ settings }: Project, isRepository: boolean) {
  const patterns = settings["indexing.excludePatterns"] ?? (isRepository ? [] : buildFolders);
  const matchers = patterns.map(nameMatcher);
  return {
    patterns,
    has: (name: string) =>
      name === ".git" || (!isRepository && name.startsWith(".")) || matchers.some((matches) => matches(name)),
  };
}

const anyDepthName = /^((\.\/)?\*\*\/)?[^/]+$/;

/** ripgrep's `--glob` would bring ignored files back, so names are narrowed as a file type and paths matched here. */
function nameFilter(include: string[]): string[] {
  const names = include.map((pattern) => pattern.slice(pattern.lastIndexOf("/") + 1));
  if (names.length === 0 || !names.every((name) => /^([\w.*?-]|\{[\w.*-]+(,[\w.*-]+)*\})+$/.test(name))) return [];
  return [...names.map((name) => `--type-add=wanted:${name.replace(/\*+/g, "*")}`), "--type=wanted"];
}

export function openScope(project: Project, target: string, options: WalkOptions = {}): SearchScope {
  const { workspace } = project;
  const { maxDepth, signal } = options;
  const [include = [], exclude = []] = [options.include, options.exclude].map((globs) => globs?.filter(Boolean));
  const stats = statSync(target, { throwIfNoEntry: false });
  if (!stats?.isDirectory() && !stats?.isFile()) {
    throw new CadetError(`${displayPath(workspace, target)} ${stats ? "is no file or folder" : "does not exist"}.`);
  }
  const folder = stats.isFile() ? dirname(target) : target;
  const { root, isRepository } = findProject(folder);
  const skipped = skippedFolders(project, isRepository);
  const plainNames = skipped.patterns.filter((pattern) => /^[\w.-]+$/.test(pattern));
  const narrowing = nameFilter(include);
  const flags = [
    "--hidden",
    "--no-ignore-dot",
    "--no-ignore-messages",
    "--glob=!.git",
    ...(isRepository ? [] : ["--no-ignore-parent", "--glob=!.*/"]),
    ...plainNames.map((name) => `--glob=!${name}/`),
    ...exclude.map((pattern) => `--glob=!${pattern.replace(/^\.\//, "/")}`),
    ...narrowing,
    ...(maxDepth === undefined ? [] : [`--max-depth=${maxDepth}`]),
    ...(stats.isFile() ? ["--", basename(target) === "-" ? "./-" : basename(target)] : []),
  ];
  // A file that was named outright is not held to the globs.
  const namesSuffice = stats.isFile() || (narrowing.length > 0 && include.every((glob) => anyDepthName.test(glob)));
  const included = namesSuffice ? [] : include.map(globMatcher);
  const covers = (path: string) =>
    (included.length === 0 || included.some((matches) => matches(path))) &&
    (plainNames.length === skipped.patterns.length || !path.split("/").slice(0, -1).some(skipped.has));
  const runWith = (extra: string[]) => (args: string[]) =>
    ripgrep({ home: workspace.home, folder, args: [...args, ...flags, ...extra], signal });

  async function passes(): Promise<SearchPass[]> {
    const all = isRepository && folder === target ? await trackedButIgnored(workspace, root, signal) : [];
    const start = folder === root ? "" : `${relative(root, folder).replaceAll(sep, "/")}/`;
    const tracked = new Set(all.flatMap((name) => (name.startsWith(start) ? name.slice(start.length) : [])));
    if (tracked.size === 0) return [{ run: runWith([]), covers }];
    return [
      { run: runWith([]), covers: (path) => covers(path) && !tracked.has(path) },
      { run: runWith(walkOnly(workspace, folder, [...tracked])), covers: (path) => covers(path) && tracked.has(path) },
    ];
  }
  const shown = displayPath(workspace, folder);
  return { folder, prefix: shown === "." ? "" : shown.replace(/\/?$/, "/"), passes };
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

/** All the files of a scope, in no order. */
export async function filesIn(scope: SearchScope): Promise<string[]> {
  return (await Array.fromAsync(walkFiles(scope))).flat();
}

/** The searched files under a folder (by default the starting one), sorted and relative to it. */
export async function listFiles(project: Project, options: WalkOptions & { folder?: string } = {}): Promise<string[]> {
  return (await filesIn(openScope(project, options.folder ?? project.workspace.cwd, options))).sort();
}
