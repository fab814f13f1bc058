import { isCredentialFile } from "../security/credential-files.ts";
import { isWithin, relativeName } from "../support/files.ts";
import { toLf } from "../support/text.ts";
import { blobHash } from "../workspace/git/blob.ts";
import { gitList } from "../workspace/git/git.ts";
import { commitId, untrackedNames } from "../workspace/git/repository.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { concernsFile, netChanges } from "./changes.ts";
import { gitMode } from "./diff.ts";
import { readStored } from "./store/content.ts";
import { type Change, capture, directStat, isFolder, sameVersion, type Version } from "./version.ts";

export interface Committable {
  /** Files whose whole difference from HEAD is among the changes. Names are git's: from the root, with `/`. */
  names: string[];
  /** Those of them that git does not know yet. */
  untracked: string[];
  /** Files that also hold someone else's work, or could not be checked. */
  leftOut: string[];
}

/** Git's modes and ids, as "100644 <id>" by name. Each entry that it lists is "<mode> [blob] <id> [stage]\t<name>". */
async function blobsByName(workspace: Workspace, args: string[]): Promise<Map<string, string>> {
  const entries = (await gitList(workspace, args)).map(
    (entry) => /^(\d+) (?:[a-z]+ )?(\w+)[^\t]*\t(.*)$/s.exec(entry) ?? [],
  );
  return new Map(entries.map(([, mode, id, name = ""]) => [name, `${mode} ${id}`]));
}

/** Decides from checkpoints and git's own lists. It runs no filter, since a model may have configured one. */
export async function findCommittable(
  workspace: Workspace,
  maxFileBytes: number,
  changes: Change[],
): Promise<Committable> {
  const [committed, staged, untracked] = await Promise.all([
    commitId(workspace).then((head) => (head ? blobsByName(workspace, ["ls-tree", "-r", "-z", head]) : undefined)),
    blobsByName(workspace, ["ls-files", "-z", "--stage"]),
    untrackedNames(workspace).then((names) => new Set(names)),
  ]);
  function isBlob(version: Version | undefined, blob: string | undefined, bytes?: Buffer): boolean {
    if (!version || isFolder(version)) return blob === undefined;
    const is = (hash: string) => blob === `${gitMode(version)} ${hash}`;
    if (is(version.hash)) return true;
    const text = (bytes ?? readStored(workspace, version))?.toString("latin1");
    return text !== undefined && is(blobHash(Buffer.from(toLf(text), "latin1")));
  }

  const stat = directStat();
  const found: Committable = { names: [], untracked: [], leftOut: [] };
  for (const [path, history] of Map.groupBy(changes.filter(concernsFile), (change) => change.path)) {
    const name = relativeName(workspace.root, path);
    const head = committed?.get(name);
    // Ignored, in a submodule, outside the project, or made and removed again.
    if (!isWithin(workspace.root, path) || !(head || staged.has(name) || untracked.has(name))) continue;
    const stats = stat(path);
    const now = stats && capture(path, stats, maxFileBytes);
    if (isBlob(now?.version, head, now?.bytes)) continue;

    // The model may have committed on the way, so only what followed the version in HEAD is in question.
    const start = history.findLastIndex(({ before }) => isBlob(before, head));
    const since = start === -1 ? [] : history.slice(start);
    const [net] = netChanges(since);
    const stagedByUser = staged.get(name) !== head && !isBlob(now?.version, staged.get(name), now?.bytes);
    if (!net || net.interleaved || stagedByUser || isCredentialFile(path) || !sameVersion(net.after, now?.version)) {
      found.leftOut.push(name);
      continue;
    }
    found.names.push(name);
    if (untracked.has(name)) found.untracked.push(name);
  }
  return found;
}
