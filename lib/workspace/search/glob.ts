import { statSync } from "node:fs";
import { join } from "node:path";
import { expandHome } from "../../support/files.ts";
import { existingSpelling } from "../spelling.ts";
import type { Project } from "../text-file.ts";
import type { Workspace } from "../workspace.ts";
import { resolvePath } from "../workspace.ts";
import { foldersOf } from "./folders.ts";
import { globMatcher, isGlob } from "./pattern.ts";
import { filesIn, openScope, type WalkOptions } from "./scope.ts";

/** More than any path has. */
const maxLevels = 4096;

export interface AnchoredGlob {
  folder: string;
  pattern: string;
  /** How many levels of folders the pattern itself named. */
  depth: number;
}

/** Takes the fixed folders off the start of a pattern. The walk begins there, so that is what access is decided on. */
export function anchorGlob(workspace: Workspace, written: string, cwd = workspace.cwd): AnchoredGlob {
  const parts = expandHome(written)
    .replace(/(.)\/$/, "$1")
    .split("/");
  const fixed = parts.findIndex((part, index) => isGlob(part) || index === parts.length - 1);
  if (fixed === 0) return { folder: cwd, pattern: parts.join("/"), depth: 0 };
  const named = resolvePath({ cwd }, `${parts.slice(0, fixed).join("/")}/`);
  const folder = resolvePath(workspace, existingSpelling(workspace, named));
  const depth = parts.slice(0, fixed).filter((part) => part !== ".").length;
  return { folder, pattern: `./${parts.slice(fixed).join("/")}`, depth };
}

export interface GlobOptions extends Pick<WalkOptions, "anyCase" | "fromStart" | "maxDepth" | "signal"> {
  files: boolean;
  folders: boolean;
  /** The newest and the largest come first. */
  sort?: "name" | "time" | "size";
}

/** Matching paths as they are shown, a folder with a final slash. A folder counts when it holds a searched file. */
export async function glob(project: Project, anchored: AnchoredGlob, options: GlobOptions): Promise<string[]> {
  const { folder, pattern, depth } = anchored;
  const { anyCase, fromStart, signal, sort = "name" } = options;
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return [];
  const reach = pattern.startsWith("./") && !pattern.includes("**") ? pattern.split("/").length - 1 : maxLevels;
  const maxDepth = Math.max(0, Math.min(reach, (options.maxDepth ?? maxLevels) - depth));
  const scope = openScope(
    project,
    folder,
    options.folders ? { signal } : { signal, maxDepth, anyCase, fromStart, include: [pattern] },
  );
  let paths = await filesIn(scope);
  if (options.folders) {
    const matches = globMatcher(pattern, anyCase);
    const prefix = fromStart ? scope.prefix : "";
    const wanted = (path: string) => matches(prefix + path) && path.split("/").length <= maxDepth;
    const folders = foldersOf(paths).filter(wanted);
    paths = folders.map((path) => `${path}/`).concat(options.files ? paths.filter(wanted) : []);
  }
  paths.sort();
  if (sort !== "name") {
    const measure = (path: string) =>
      statSync(join(scope.folder, path), { throwIfNoEntry: false })?.[sort === "time" ? "mtimeMs" : "size"] ?? 0;
    const measured = paths.map((path) => ({ path, value: measure(path) }));
    paths = measured.sort((a, b) => b.value - a.value).map(({ path }) => path);
  }
  return scope.prefix ? paths.map((path) => scope.prefix + path) : paths;
}
