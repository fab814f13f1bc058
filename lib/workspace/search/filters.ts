/*
 * What a walk leaves out. ripgrep is faster, so it is given all that it can apply. Its globs know no regular
 * expressions, other spellings or literal brackets, so each filter also has a test for the paths that it lets through.
 */

import type { Settings } from "../../settings/schema.ts";
import { regenerableNames } from "../tree.ts";
import { foldersOf } from "./folders.ts";
import { globMatcher } from "./pattern.ts";

export interface PathFilter {
  flags: string[];
  /** Absent when the flags are exact. */
  accepts?(path: string): boolean;
}

/** Outside a repository no `.gitignore` says what was built or installed, so these names do. */
const buildFolders = ["bin", "build", "dist", "obj", "out", "target", ...regenerableNames];

/** An entry matches a whole name, as a regular expression or else as text. `(?i)` is how other languages ignore case. */
function nameMatcher(pattern: string): (name: string) => boolean {
  const flags = (pattern.startsWith("(?i)") ? "i" : "") + (/\\p\{/i.test(pattern) ? "u" : "");
  try {
    const expression = new RegExp(`^(?:${pattern.replace(/^\(\?i\)/, "")})$`, flags);
    return (name) => name === pattern || expression.test(name);
  } catch {
    return (name) => name === pattern;
  }
}

/** The folders that no walk enters, besides those that git ignores. */
export function folderFilter(settings: Settings, isRepository: boolean): PathFilter {
  const patterns = settings["indexing.excludePatterns"];
  const names = patterns?.filter((pattern) => /^[\w.-]+$/.test(pattern)) ?? (isRepository ? [] : buildFolders);
  const flags = [
    "--glob=!.git",
    ...(isRepository ? [] : ["--no-ignore-parent", "--glob=!.*/"]),
    ...names.map((name) => `--glob=!${name}/`),
  ];
  const expressions = patterns?.filter((pattern) => /[^\w-]/.test(pattern)).map(nameMatcher) ?? [];
  if (expressions.length === 0) return { flags };
  const isExcluded = (name: string) => expressions.some((matches) => matches(name));
  return { flags, accepts: (path) => !path.split("/").slice(0, -1).some(isExcluded) };
}

/** Leaves out the files and folders that match a glob. */
export function excludeFilter(globs: string[]): PathFilter {
  const isPlain = (glob: string) => /^[\w.*/]+$/.test(glob);
  const flags = globs.filter(isPlain).map((glob) => `--glob=!${glob.replace(/^\.\//, "/")}`);
  const matchers = globs.filter((glob) => !isPlain(glob)).map((glob) => globMatcher(glob.replace(/\/$/, "")));
  if (matchers.length === 0) return { flags };
  const isExcluded = (path: string) => matchers.some((matches) => matches(path));
  return { flags, accepts: (path) => !isExcluded(path) && !foldersOf([path]).some(isExcluded) };
}

const simpleName = /^([\w.*?-]|\{[\w.*-]+(,[\w.*-]+)+\})+$/;
const exactNameAtAnyDepth = /^((\.\/)?\*\*\/)?[\w.*{},]+$/;

/**
 * Keeps the files that match a glob, named from the searched folder or, with `prefix`, from the starting one.
 * ripgrep's `--glob` would bring ignored files back, so it narrows the names as a file type.
 */
export function includeFilter(globs: string[], prefix: string, ignoreCase = false): PathFilter {
  if (globs.length === 0) return { flags: [] };
  const names = globs.map((glob) => glob.slice(glob.lastIndexOf("/") + 1));
  function widened(name: string): string {
    // A dash may be a typographic one, and `?` is a byte to ripgrep.
    const wide = name.replace(/[*?-]+/g, "*");
    return ignoreCase ? wide.replace(/[a-z]/gi, (letter) => `[${letter.toLowerCase()}${letter.toUpperCase()}]`) : wide;
  }
  const narrows = names.every((name) => simpleName.test(name));
  const types = new Set(names.map(widened).flatMap((name) => [name, name.replace(/[{}]/g, "[$&]")]));
  const flags = narrows ? [...[...types].map((name) => `--type-add=wanted:${name}`), "--type=wanted"] : [];
  if (narrows && globs.every((glob) => exactNameAtAnyDepth.test(glob))) return { flags };
  const matchers = globs.map((glob) => globMatcher(glob, ignoreCase));
  const matches = (path: string) => matchers.some((each) => each(path));
  const isNegated = globs.some((glob) => glob.startsWith("!"));
  return { flags, accepts: (path) => matches(path) || (prefix !== "" && !isNegated && matches(prefix + path)) };
}
