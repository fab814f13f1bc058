// All worktrees share one stash. In a clean one, `git stash` saves nothing, so the `git stash pop` after it takes the
// user's own entry.

import { type Context, notify } from "../runtime/context.ts";
import { someOf } from "../support/text.ts";
import { splitAtGitFolder } from "../undo/changes.ts";
import { contentOf } from "../undo/contents.ts";
import { journals, ownChanges } from "../undo/history.ts";
import { askGit, type GitPlace, git } from "../workspace/git/git.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface StashListing {
  listedAt: number;
  /** Each entry's message by its commit, oldest first. */
  entries: Map<string, string>;
}

export async function listStash(place: GitPlace): Promise<StashListing> {
  const listedAt = Date.now();
  const lines = (await askGit(place, ["stash", "list", "--format=%H %gs"]))?.matchAll(/^(\w+) (.*)$/gm) ?? [];
  return {
    listedAt,
    entries: new Map(Array.from(lines, ([, id = "", message = ""]) => [id, message] as const).reverse()),
  };
}

/** The commits that tasks have cut from the end of the stash's log. The user may have taken others, in the checkout. */
function poppedSince(workspace: Workspace, time: number): string[] {
  const popped: string[] = [];
  for (const journal of journals(workspace)) {
    if (journal.startedAt < time) break;
    for (const { path, before, after } of ownChanges(journal)) {
      const log = before && splitAtGitFolder(path)?.[1] === "logs/refs/stash" && contentOf(workspace, path, before);
      const cut = log ? log.toString("utf8", after?.size) : "";
      popped.push(...(cut.match(/(?<=^\w+ )\w+/gm) ?? []));
    }
  }
  return popped;
}

/** Puts back the entries that tasks have taken since the listing. */
export async function restoreStash(context: Context, { listedAt, entries }: StashListing): Promise<void> {
  if (entries.size === 0) return;
  const { workspace } = context;
  const now = await listStash(workspace);
  const popped = poppedSince(workspace, listedAt);
  const taken = [...entries].filter(([id]) => !now.entries.has(id) && popped.includes(id));
  if (taken.length === 0) return;
  for (const [id, message] of taken) await git(workspace, ["stash", "store", "--message", message, id]);
  const names = someOf(taken.map(([, message]) => `"${message}"`));
  notify(context, "warning", `The task took ${names} from your stash. It is back there, and may be on the branch too.`);
}
