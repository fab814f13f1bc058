// A repository's own files are recorded like any others. This file decides which of them a restore puts back.

import { join } from "node:path";
import { isUnder, readBytesIfPresent } from "../../support/files.ts";
import { tryGit } from "../../workspace/git/git.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { concernsFile, type NetChange, netChanges, splitAtGitFolder } from "../changes.ts";
import { contentOf } from "../contents.ts";
import { type Change, isFolder } from "../version.ts";

export interface SortedChanges {
  /** Files, git's configuration and hooks, removed objects, and repositories that were made or removed whole. */
  always: NetChange[];
  /** HEAD, the index, refs and their logs, which only `--git` puts back. */
  gitState: NetChange[];
  /** What the changes did to git that makes restoring only the files misleading. Each is a phrase. */
  departures: string[];
  /** What else they did to git, which stays unless `gitState` is put back. Each is a phrase. */
  remains: string[];
  /** The git folders that were made, removed or replaced. */
  replaced: string[];
}

/** The part of a name in `.git` that leads to a submodule's or a linked work tree's own folder. */
const innerFolder =
  /^(worktrees\/[^/]+\/|modules\/.+?\/(?=(HEAD|index|config|packed-refs)$|(refs|logs|objects|hooks|info)\/))/;

/** One repository's changes, by the name of the file in its git folder. */
type RepositoryChanges = Map<string, NetChange>;

function refReader(workspace: Workspace, folder: string, changes: RepositoryChanges, side: "before" | "after") {
  function text(name: string): string | undefined {
    const change = changes.get(name);
    if (!change || (side === "after" && change.unsettled)) return readBytesIfPresent(join(folder, name))?.toString();
    const version = change[side];
    return version && !isFolder(version) ? contentOf(workspace, change.path, version)?.toString() : undefined;
  }
  const lines = text("packed-refs")?.matchAll(/^(\w+) (refs\/.*)$/gm) ?? [];
  const packed = new Map(Array.from(lines, ([, id, name]) => [name as string, id as string]));
  return { text, packedNames: [...packed.keys()], valueOf: (name: string) => text(name)?.trim() ?? packed.get(name) };
}

async function describeRefs(workspace: Workspace, folder: string, changes: RepositoryChanges) {
  const [before, after] = [
    refReader(workspace, folder, changes, "before"),
    refReader(workspace, folder, changes, "after"),
  ];
  const departures: string[] = [];
  const remains: string[] = [];
  const changedNames = [...changes].flatMap(([name, change]) => (concernsFile(change) ? name : []));
  const names = new Set([...changedNames, ...(changes.has("packed-refs") ? before.packedNames : [])]);
  for (const name of [...names].filter((each) => /^(HEAD$|refs\/(heads|tags)\/)/.test(each))) {
    const [from, to] = [before.valueOf(name), after.valueOf(name)];
    if (from === to) continue;
    if (name.startsWith("refs/tags/")) {
      remains.push("changes to tags");
      continue;
    }
    const ancestry = ["--git-dir", folder, "merge-base", "--is-ancestor", `${from}`, `${to}`];
    const areCommits = /^\w+$/.test(from ?? "") && /^\w+$/.test(to ?? "");
    // Under a detached HEAD, a checkout of a later commit looks just like a new commit.
    const isForward = name !== "HEAD" && (!from || (areCommits && (await tryGit(workspace, ancestry)).exitCode === 0));
    const branch = name.slice("refs/heads/".length);
    if (isForward) remains.push(from || after.valueOf("HEAD") === `ref: ${name}` ? "commits" : "new branches");
    else if (name === "HEAD") departures.push(`left ${to?.replace("ref: refs/heads/", "") ?? "nothing"} checked out`);
    else departures.push(to ? `rewrote the history of ${branch}` : `deleted the branch ${branch}`);
  }
  const stashes = (side: typeof before) =>
    side
      .text("logs/refs/stash")
      ?.match(/(?<=^\w+ )\w+/gm)
      ?.join() ?? side.valueOf("refs/stash");
  if (stashes(before) !== stashes(after)) departures.push("changed the stash");
  if (changedNames.some((name) => /^(MERGE_HEAD|CHERRY_PICK_HEAD|REVERT_HEAD|rebase-(merge|apply)\/)/.test(name))) {
    departures.push("began or ended a merge or a rebase");
  }
  if (changedNames.some((name) => name.startsWith("reftable/"))) departures.push("changed refs");
  return { departures, remains };
}

/** The git folders that were made, removed or replaced. Nothing of theirs is left to protect, so they count as files. */
function replacedRepositories(changes: Change[], net: NetChange[]): string[] {
  const folders = Map.groupBy(
    changes.filter(({ before, after }) => (before ?? after)?.bornAt !== undefined),
    ({ path }) => path,
  );
  const replaced = [...folders].filter(([, all]) => all[0]?.before?.bornAt !== all.at(-1)?.after?.bornAt);
  const withoutHead = net.flatMap(({ path, before, after, unsettled }) => {
    const [, rest = ""] = splitAtGitFolder(path) ?? [];
    const isHead = rest.replace(innerFolder, "") === "HEAD";
    return isHead && (!before || !(unsettled ? readBytesIfPresent(path) : after)) ? path.slice(0, -"/HEAD".length) : [];
  });
  return [...replaced.map(([path]) => path), ...withoutHead];
}

export async function sortChanges(workspace: Workspace, changes: Change[]): Promise<SortedChanges> {
  const net = netChanges(changes);
  const replaced = replacedRepositories(changes, net);
  const sorted: SortedChanges = { always: [], gitState: [], departures: [], remains: [], replaced };
  const repositories = new Map<string, RepositoryChanges>();
  for (const change of net) {
    const [gitFolder, rest = ""] = splitAtGitFolder(change.path) ?? [];
    const inner = innerFolder.exec(rest)?.[0] ?? "";
    const name = rest.slice(inner.length);
    const isObject = /^(objects|lfs)(\/|$)/.test(name);
    const isRemoval = change.before && (!change.after || change.unsettled);
    if (!gitFolder || replaced.some((folder) => isUnder(folder, change.path))) sorted.always.push(change);
    else if (/^(config$|config\.worktree$|hooks(\/|$)|info\/(exclude|attributes)$)/.test(name))
      sorted.always.push(change);
    else if (isObject && isRemoval) sorted.always.push(change);
    // A new object harms nothing, and a later commit may need it.
    else if (!isObject) {
      sorted.gitState.push(change);
      repositories.getOrInsert(join(gitFolder, inner), new Map()).set(name, change);
    }
  }
  for (const [folder, own] of repositories) {
    const { departures, remains } = await describeRefs(workspace, folder, own);
    sorted.departures.push(...departures);
    sorted.remains = [...new Set([...sorted.remains, ...remains])];
  }
  return sorted;
}
