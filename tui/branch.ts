import { join } from "node:path";
import { readTextIfPresent } from "../lib/support/files.ts";
import { gitFolderOf, type Workspace } from "../lib/workspace/workspace.ts";
import type { Shell } from "./state.ts";

/** Reads HEAD itself, since starting git for one word would cost more than the shell's whole launch. */
function branchOf({ root, isRepository }: Workspace): string | undefined {
  if (!isRepository) return undefined;
  const head = readTextIfPresent(join(gitFolderOf(root), "HEAD"))?.trim() ?? "";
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
