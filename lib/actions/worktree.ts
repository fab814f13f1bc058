// A task's life in a worktree: it begins from the last commit, its work is committed to a branch, and that work is
// later brought into the checkout or thrown away. The git side of it is in lib/workspace/git/worktree.ts.

import { cpSync, rmSync } from "node:fs";
import { join } from "node:path";
import type { WorktreeResult } from "../events.ts";
import type { Context, Runtime } from "../runtime/context.ts";
import { deriveContext, notify } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { failure } from "../runtime/result.ts";
import { isCredentialFile } from "../security/credential-files.ts";
import type { Status } from "../support/errors.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { isWithin, relativeName, uniqueId } from "../support/files.ts";
import { scoped } from "../support/scoped.ts";
import { headline, someOf } from "../support/text.ts";
import { journals } from "../undo/history.ts";
import type { GitPlace } from "../workspace/git/git.ts";
import { askGit, git, gitList } from "../workspace/git/git.ts";
import { changesOf, mergeInto, type Overlay } from "../workspace/git/merge.ts";
import { currentBranch, diffNames, requireRepository, untrackedNames } from "../workspace/git/repository.ts";
import {
  ignoredAmong,
  indexOf,
  isAncestor,
  isInUse,
  listWorktrees,
  nameFor,
  removeWorktree,
  requireLinked,
  resolveCommit,
  saveWorktree,
  takeWorktree,
  type Worktree,
  withoutHooks,
  workspaceIn,
} from "../workspace/git/worktree.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { mainCheckout, statName, worktreeWorkspace } from "../workspace/workspace.ts";
import { actWithGit, pathspecs, pathspecsOnStdin } from "./git.ts";
import { listStash, restoreStash, type StashListing } from "./worktree-stash.ts";

/** What a worktree was used for, as its commit tells it. */
export interface Work {
  title: string;
  status: Status;
  /** Absolute paths. */
  changedFiles: Iterable<string>;
}

const stashAtEntry = new WeakMap<Worktree, StashListing>();

/** Takes the named worktree, or a new one, and gives the workspace in it. */
export async function enterWorktree(
  { workspace, settings, emit }: Pick<Context, "workspace" | "settings" | "emit">,
  title: string,
  name = nameFor(title),
): Promise<{ worktree: Worktree; workspace: Workspace }> {
  requireRepository({ workspace, settings });
  if (settings["security.readOnlyMode"]) throw new CadetError("--worktree makes a branch, and read-only mode is on.");
  const main = mainCheckout(workspace);
  const [{ worktree, isNew }, status, stash] = await Promise.all([
    takeWorktree(main, name, title),
    askGit(main, ["status", "--porcelain"]),
    listStash(main),
  ]);
  stashAtEntry.set(worktree, stash);
  notify({ emit }, "info", `Working on the branch ${worktree.branch}, in ${worktree.root}`);
  if (isNew && status)
    notify(
      { emit },
      "warning",
      "The worktree starts from the last commit, without your checkout's uncommitted changes.",
    );
  return { worktree, workspace: workspaceIn(worktree, workspace) };
}

/** Pathspecs for all of a worktree but its new credential files, and the copies of files that the checkout ignores. */
async function committable(main: Workspace, worktree: Worktree): Promise<string> {
  const untracked = await untrackedNames(worktree);
  const copied = await ignoredAmong(
    main,
    untracked.filter((name) => statName(join(main.root, name))),
  );
  const credentials = untracked.filter((name) => isCredentialFile(join(worktree.root, name)));
  return `.\0${pathspecs([...copied, ...credentials], "exclude,literal")}`;
}

/** A task may have checked out something else. Its work goes on a branch of cadet's all the same, never on the user's. */
async function returnToBranch(worktree: Worktree): Promise<void> {
  if ((await currentBranch(worktree)) === worktree.branch) return;
  if (!(await isAncestor(worktree, `refs/heads/${worktree.branch}`, "HEAD"))) worktree.branch += `-${uniqueId()}`;
  const ref = `refs/heads/${worktree.branch}`;
  await git(worktree, [...withoutHooks, "update-ref", ref, "HEAD"]);
  await git(worktree, [...withoutHooks, "symbolic-ref", "HEAD", ref]);
}

/** Commits all that is in a worktree, however its task ended. `context` must have its workspace there. */
export async function commitWork(context: Context, worktree: Worktree, work: Work): Promise<void> {
  const { workspace, runtime } = context;
  // An interrupted task's work is saved too. Git's filters are confined, since the task could have changed them.
  const unattended = {
    ...deriveContext(context, { caller: "person", signal: new AbortController().signal }),
    confined: true,
  };
  await requireLinked(mainCheckout(workspace), worktree);
  const stash = stashAtEntry.get(worktree);
  if (stash) await restoreStash(context, stash);
  await returnToBranch(worktree);
  await actWithGit(
    unattended,
    ["add", "--all", ...pathspecsOnStdin],
    await committable(mainCheckout(workspace), worktree),
  );
  if ((await diffNames(worktree, ["--cached"])).length > 0) {
    worktree.title = headline(runtime.secrets.redact(work.title), 72);
    const ending = work.status === "done" ? "" : `\n\nThe task is not finished: its status was "${work.status}".`;
    const hasIdentity = await askGit(worktree, ["var", "GIT_COMMITTER_IDENT"]);
    const identity = hasIdentity ? [] : ["-c", "user.name=cadet", "-c", "user.email=cadet@localhost"];
    const commit = ["commit", "--quiet", "--no-gpg-sign", "--cleanup=whitespace", "--file=-"];
    await actWithGit(unattended, [...withoutHooks, ...identity, ...commit], worktree.title + ending);
  }

  const changed = [...work.changedFiles].filter((path) => isWithin(worktree.root, path) && statName(path));
  const names = changed.map((path) => relativeName(worktree.root, path));
  const tracked = new Set(names.length > 0 ? await gitList(worktree, ["ls-files", "-z"]) : []);
  worktree.uncommitted = [...new Set([...uncommittedIn(worktree), ...names])].filter((name) => !tracked.has(name));
}

export const uncommittedIn = ({ root, uncommitted }: Worktree): string[] =>
  uncommitted.filter((name) => statName(join(root, name)));

const branchNote = ({ name, branch }: Worktree): string =>
  `The work is on the branch ${branch}. \`cadet worktree apply ${name}\` brings it into your checkout.`;

const noWorktree: WorktreeResult = { name: null, path: null, branch: null };

/** Lets go of a worktree whose work was committed. One that has none is removed. */
export async function leaveWorktree(
  main: Workspace,
  worktree: Worktree,
): Promise<{ worktree: WorktreeResult; note: string }> {
  const { name, root, branch, base } = worktree;
  const hasCommits = (await resolveCommit(main, `refs/heads/${branch}`)) !== base;
  const left = uncommittedIn(worktree);
  if (!hasCommits && left.length === 0 && (await treeOf(main, worktree)) === (await treeId(main, base))) {
    // The diffs of failed attempts can still be read.
    const keepHistory = journals(worktreeWorkspace(main, name)).some(({ kind }) => kind === "undo");
    await removeWorktree(main, worktree, { keepHistory });
    return { worktree: noWorktree, note: "Nothing changed, so the worktree is removed." };
  }
  saveWorktree({ ...worktree, time: Date.now(), pid: undefined });
  const notes = [
    hasCommits && branchNote(worktree),
    left.length > 0 && `Not committed, as ignored or holding credentials: ${someOf(left)}, in ${root}.`,
  ];
  return { worktree: { name, path: root, branch }, note: notes.filter(Boolean).join("\n") };
}

/** Commits and leaves. A commit that fails leaves the files where they are, and is given as `error`. */
export async function finishWorktree(
  main: Workspace,
  worktree: Worktree,
  commit: () => Promise<void>,
): Promise<{ worktree: WorktreeResult; note?: string; error?: string }> {
  try {
    await commit();
    return await leaveWorktree(main, worktree);
  } catch (error) {
    const { name, root, branch } = worktree;
    saveWorktree({ ...worktree, pid: undefined });
    return {
      worktree: { name, path: root, branch },
      error: `The work is in ${root}, but could not be committed. ${describeError(error)}`,
    };
  }
}

/** The worktrees that a run's workers have left, by folder, each with its last commit. */
const leftByWorkers = scoped((_runtime: Runtime) => new Map<string, string | undefined>());

/** Runs one agent's work in a new worktree. Its answer ends by saying where the work is. */
export async function inWorktree<Result extends CommandResult>(
  parent: Context,
  task: string,
  work: (context: Context) => Promise<Result>,
): Promise<(Result | CommandResult) & { worktree: WorktreeResult }> {
  const title = headline(parent.runtime.secrets.redact(task));
  const { worktree, workspace } = await enterWorktree(parent, title);
  const context = deriveContext(parent, { workspace });
  const result = await work(context).catch((error) => failure(error, context));
  const done = { title, status: result.status ?? "done", changedFiles: context.task.changedFiles.keys().toArray() };
  const ended = await finishWorktree(mainCheckout(workspace), worktree, () => commitWork(context, worktree, done));
  leftByWorkers(parent.runtime).set(
    worktree.root,
    await resolveCommit(parent.workspace, `refs/heads/${worktree.branch}`),
  );
  const text = [result.text, ended.note, ended.error].filter(Boolean).join("\n\n");
  return { ...result, text, status: result.status ?? (ended.error ? "failed" : undefined), worktree: ended.worktree };
}

/** Plans the removal of the worktrees that a run's workers left. Those that someone has worked in since are `changed`. */
export async function planWorkersRemoval(runtime: Runtime) {
  const main = mainCheckout(runtime.workspace);
  const commits = leftByWorkers(runtime);
  const worktrees = commits.size > 0 ? (await listWorktrees(main)).filter(({ root }) => commits.has(root)) : [];
  const changed: Worktree[] = [];
  for (const worktree of worktrees) {
    const tip = await resolveCommit(main, `refs/heads/${worktree.branch}`);
    const isAsLeft =
      tip && tip === commits.get(worktree.root) && (await treeOf(main, worktree)) === (await treeId(main, tip));
    if (!isAsLeft || isInUse(worktree)) changed.push(worktree);
  }
  /** Removes them, and corrects the results and reports that point to them. */
  async function carryOut(results: { text: string; worktree?: WorktreeResult }[]): Promise<void> {
    for (const worktree of worktrees) {
      await removeWorktree(main, worktree);
      const commit = commits.get(worktree.root)?.slice(0, 12);
      const removed = `Removed the branch ${worktree.branch}, whose last commit was ${commit}.`;
      notify(runtime.front, "warning", removed);
      for (const result of results) {
        result.text = result.text.replace(branchNote(worktree), removed);
        if (result.worktree?.path === worktree.root) result.worktree = noWorktree;
      }
    }
  }
  return { changed, carryOut };
}

const treeId = async (place: GitPlace, name: string): Promise<string> =>
  (await git(place, ["rev-parse", "--verify", `${name}^{tree}`])).trim();

/** All that a worktree holds, as a tree: its commits, and what was changed in it since, by hand or before a kill. */
async function treeOf(main: Workspace, worktree: Worktree): Promise<string> {
  const index = await indexOf(main, worktree);
  if (!index) return treeId(main, `refs/heads/${worktree.branch}`);
  const copy = `${index}-${uniqueId()}`;
  try {
    // Git tells by the index's own time which files it must read again.
    cpSync(index, copy, { preserveTimestamps: true });
    const env = { GIT_INDEX_FILE: copy };
    await git(worktree, ["add", "--all", ...pathspecsOnStdin], { env, stdin: await committable(main, worktree) });
    return (await git(worktree, ["write-tree"], { env })).trim();
  } finally {
    rmSync(copy, { force: true });
  }
}

async function isInCheckout(main: Workspace, from: string, to: string): Promise<boolean> {
  const overlay: Overlay = new Map();
  return (await mergeInto(overlay, main, from, to)).length === 0 && changesOf(overlay).length === 0;
}

/** The two trees between which lies the part of a worktree's work that the checkout has not been given yet. */
export async function pendingWork(main: Workspace, worktree: Worktree): Promise<{ from: string; to: string }> {
  const { base, branch, applied } = worktree;
  const shared = await askGit(main, ["merge-base", "HEAD", `refs/heads/${branch}`]);
  const start = shared && (await isAncestor(main, base, shared)) ? shared : base;
  // What was applied may have been undone since, and git may have thrown its tree away.
  const isApplied = applied && (await isInCheckout(main, start, applied).catch(() => false));
  return { from: isApplied ? applied : await treeId(main, start), to: await treeOf(main, worktree) };
}

/** Whether removing a worktree would lose nothing: all of its work is in the checkout, or on another branch. */
export async function isMerged(main: Workspace, worktree: Worktree): Promise<boolean> {
  // One that cannot be compared may hold anything.
  return uncommittedIn(worktree).length === 0 && isWorkElsewhere(main, worktree).catch(() => false);
}

async function isWorkElsewhere(main: Workspace, worktree: Worktree): Promise<boolean> {
  const { from, to } = await pendingWork(main, worktree);
  const ref = `refs/heads/${worktree.branch}`;
  const holders = await askGit(main, ["for-each-ref", "--format=%(refname)", `--contains=${ref}`]);
  // Another worktree's branch does not count, since that may be about to go too.
  const isElsewhere = holders?.split("\n").some((holder) => !holder.startsWith("refs/heads/cadet/"));
  return (isElsewhere && to === (await treeId(main, ref))) || isInCheckout(main, from, to);
}
