import { resolve } from "node:path";
import type { Settings } from "../../settings/schema.ts";
import { CadetError } from "../../support/errors.ts";
import { plural } from "../../support/text.ts";
import type { Workspace } from "../workspace.ts";
import { askGit, type GitOptions, type GitPlace, gitList } from "./git.ts";

export function requireRepository({ workspace, settings }: { workspace: Workspace; settings: Settings }): void {
  if (!settings["git.enabled"]) throw new CadetError("Git is turned off. Drop --no-git, or set git.enabled to true.");
  if (!workspace.isRepository)
    throw new CadetError(`${workspace.root} is not in a git repository. Run \`git init\` first.`);
}

/** The short id of a commit, or `undefined` when there is none, as before the first. */
export function commitId(place: GitPlace, name = "HEAD"): Promise<string | undefined> {
  return askGit(place, ["rev-parse", "--quiet", "--verify", "--short", `${name}^{commit}`]);
}

/** `undefined` when HEAD is detached. */
export function currentBranch(place: GitPlace): Promise<string | undefined> {
  return askGit(place, ["branch", "--show-current"]);
}

/** `git log`, plain whatever the user's configuration says. */
export function log(place: GitPlace, count: number, format: string): Promise<string | undefined> {
  return askGit(place, ["log", "--no-show-signature", "--no-color", `--max-count=${count}`, `--format=${format}`]);
}

/** Names of the files that `git diff` lists. With `--cached` it reads no file, and so runs no filter. */
export function diffNames(place: GitPlace, args: string[], options?: GitOptions): Promise<string[]> {
  return gitList(place, ["diff", "-z", "--name-only", "--no-renames", ...args, "--"], options);
}

export function untrackedNames(place: GitPlace): Promise<string[]> {
  return gitList(place, ["ls-files", "-z", "--others", "--exclude-standard"]);
}

/** The absolute path of a file in the git folder, such as `index`, wherever this work tree keeps it. */
export async function gitPath(place: GitPlace, name: string, options?: GitOptions): Promise<string | undefined> {
  const path = await askGit(place, ["rev-parse", "--git-path", name], options);
  return path && resolve(place.root, path);
}

export async function describeLastCommit(place: GitPlace) {
  const [logged, branch, files] = await Promise.all([
    log(place, 1, "%h %s"),
    currentBranch(place),
    gitList(place, ["diff-tree", "-z", "-r", "--root", "--no-commit-id", "--name-only", "HEAD", "--"]),
  ]);
  const [, commit, subject] = /^(\S+) ?(.*)/.exec(logged ?? "") ?? [];
  const text = `Committed ${plural(files.length, "file")} as ${commit}${branch ? ` on ${branch}` : ""}: ${subject}`;
  return { text, commit, branch, subject, files };
}
