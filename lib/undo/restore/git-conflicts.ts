// A repository's files depend on each other, so comparing them one by one does not show all of someone else's work.

import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join } from "node:path";
import { isUnder, readTextIfPresent } from "../../support/files.ts";
import { tryGit } from "../../workspace/git/git.ts";
import { filesUnder } from "../../workspace/tree.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { type NetChange, splitAtGitFolder } from "../changes.ts";
import { readStored } from "../store/content.ts";
import { type Change, isAtVersion, statEntry } from "../version.ts";
import type { Conflict, RestorePlan } from "./plan.ts";

async function stagedFiles(workspace: Workspace, gitFolder: string, index: string): Promise<Buffer> {
  const args = ["--git-dir", gitFolder, "ls-files", "--stage", "-z"];
  return (await tryGit(workspace, args, { env: { GIT_INDEX_FILE: index } })).stdout;
}

/** `git status` rewrites the index too, so its entries are compared and not its bytes. */
async function isRestaged(workspace: Workspace, { path, after, unsettled }: NetChange): Promise<boolean> {
  const asLeft = after && !unsettled && !isAtVersion(path, statEntry(path), after) && readStored(workspace, after);
  if (!asLeft) return false;
  const scratch = mkdtempSync(join(tmpdir(), "cadet-index-"));
  try {
    const copy = join(scratch, "index");
    writeFileSync(copy, asLeft);
    const [then, now] = await Promise.all([copy, path].map((index) => stagedFiles(workspace, dirname(path), index)));
    return !Bun.deepEquals(then, now);
  } finally {
    rmSync(scratch, { recursive: true });
  }
}

/** Whether the change made a branch that someone else has checked out since. */
function isCheckedOutSince({ path, before }: NetChange, changes: Map<string, NetChange>): boolean {
  const [gitFolder, name] = splitAtGitFolder(path) ?? [];
  if (!gitFolder || before || !name?.startsWith("refs/heads/")) return false;
  const [head, log] = [join(gitFolder, "HEAD"), changes.get(join(gitFolder, "logs", "HEAD"))];
  // HEAD names a repository's first branch before that exists.
  const isFirstCommit = log !== undefined && !log.before;
  return !changes.has(head) && !isFirstCommit && readTextIfPresent(head)?.trim() === `ref: ${name}`;
}

async function whyInUse(workspace: Workspace, change: NetChange, changes: Map<string, NetChange>) {
  if (!splitAtGitFolder(change.path)) return undefined;
  if (basename(change.path) === "index" && (await isRestaged(workspace, change))) return "other changes are staged now";
  return isCheckedOutSince(change, changes) ? "it is checked out now" : undefined;
}

function hasOthersWork(gitFolder: string, history: Change[]): boolean {
  const own = new Set(history.map(({ path }) => path));
  const holdersOfWork = [join(gitFolder, "index"), ...filesUnder(join(gitFolder, "refs"))];
  return holdersOfWork.some((path) => !own.has(path) && existsSync(path));
}

/** Turns the steps that would lose work done in git since into conflicts. A `replaced` repository goes back whole or not at all. */
export async function withGitConflicts(
  workspace: Workspace,
  plan: RestorePlan,
  net: NetChange[],
  { replaced, history }: { replaced: string[]; history: Change[] },
): Promise<RestorePlan> {
  const changes = new Map(net.map((change) => [change.path, change]));
  let { steps, conflicts } = plan;
  function addConflict(path: string, reason: string): void {
    const isInside = (each: { path: string }) => isUnder(path, each.path);
    const held = [...steps.filter(isInside), ...conflicts.filter(isInside).flatMap((conflict) => conflict.steps)];
    const conflict: Conflict = { path, reason, steps: held };
    steps = steps.filter((step) => !isInside(step));
    conflicts = [...conflicts.filter((each) => !isInside(each)), ...(held.length > 0 ? [conflict] : [])];
  }
  for (const change of net) {
    const reason = await whyInUse(workspace, change, changes);
    if (reason) addConflict(change.path, reason);
  }
  for (const folder of replaced) {
    const isUsed = conflicts.some(({ path }) => isUnder(folder, path)) || hasOthersWork(folder, history);
    if (isUsed) addConflict(folder, "this repository has been used since");
  }
  return { ...plan, steps, conflicts };
}
