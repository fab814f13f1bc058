import { statSync } from "node:fs";
import { join, resolve } from "node:path";
import { readTextIfPresent } from "../lib/support/files.ts";
import type { Workspace } from "../lib/workspace/workspace.ts";
import type { Shell } from "./state.ts";

/** Reads HEAD itself, since starting git for one word would cost more than the shell's whole launch. */
function branchOf({ root, isRepository }: Workspace): string | undefined {
  const dotGit = join(root, ".git");
  if (!isRepository) return undefined;
  const isLinked = statSync(dotGit, { throwIfNoEntry: false })?.isFile();
  const linked = isLinked ? readTextIfPresent(dotGit)?.replace("gitdir:", "").trim() : undefined;
  const head = readTextIfPresent(resolve(root, linked ?? dotGit, "HEAD"))?.trim() ?? "";
  return /^ref: refs\/heads\/([^.].*)/.exec(head)?.[1] ?? /^[\da-f]{7}/.exec(head)?.[0];
}

/** Any request may have changed the branch. */
export function refreshBranch({ runtime, facts }: Shell): void {
  try {
    facts.branch = runtime && branchOf(runtime.workspace);
  } catch {
    // A repository that cannot be read has no branch to show.
    facts.branch = undefined;
  }
}
