import type { Settings } from "../../settings/schema.ts";
import { CadetError } from "../../support/errors.ts";
import type { Workspace } from "../workspace.ts";
import { askGit, type GitPlace } from "./git.ts";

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
