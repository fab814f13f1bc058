import { join } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { git } from "../../workspace/git/git.ts";
import { commitId, diffNames, log } from "../../workspace/git/repository.ts";
import { displayPath, reachedDirectly, type Workspace } from "../../workspace/workspace.ts";
import { directStat, isFolder, withFolders } from "../version.ts";
import { beginRestore } from "./apply.ts";

export interface Discard {
  /** The last commit. */
  commit?: boolean;
  /** Uncommitted changes to tracked files. */
  edits?: boolean;
}

export interface DiscardPlan {
  /** What would go, as a phrase. */
  subject: string;
  paths: string[];
  head: string;
  run(): Promise<void>;
}

/** A `git reset` behind a checkpoint, which is taken even when checkpoints are off. */
export async function planDiscard(
  workspace: Workspace,
  maxFileBytes: number,
  { commit, edits }: Discard,
): Promise<DiscardPlan> {
  const head = await commitId(workspace);
  if (!head) throw new CadetError("This repository has no commit yet, so there is nothing to go back to.");
  const target = commit ? await commitId(workspace, "HEAD~1") : head;
  if (!target) {
    throw new CadetError("The last commit is also the first. `git update-ref -d HEAD` removes it and keeps its files.");
  }
  const differing = async (...sides: string[]) =>
    (await diffNames(workspace, ["--ignore-submodules", ...sides])).map((name) => join(workspace.root, name));
  const uncommitted = new Set([...(await differing(head)), ...(await differing("--cached", head))]);
  const committed = await differing(target, head);
  const paths = [...new Set([...committed, ...(edits ? uncommitted : [])])].sort();
  if (!commit && paths.length === 0) throw new CadetError("No tracked file has uncommitted changes.");
  const clash = edits ? undefined : committed.find((path) => uncommitted.has(path));
  if (clash) {
    const name = displayPath(workspace, clash);
    throw new CadetError(`${name} is in the last commit and has changed since. Add -e to discard those changes too.`);
  }
  const lastCommit = commit && `the commit ${await log(workspace, 1, '%h "%s"')}`;
  const subject = [lastCommit, edits && "all uncommitted changes"].filter(Boolean).join(" and ");

  async function run(): Promise<void> {
    if ((await commitId(workspace)) !== head) throw new CadetError("HEAD moved just now, so nothing was discarded.");
    // A file saved while the question was open is reset like any other, so it needs its checkpoint too.
    const files = new Set([...paths, ...(edits ? await differing("HEAD") : [])]);
    const stat = directStat();
    const { log, end } = beginRestore(workspace, { title: subject, kind: "undo" }, maxFileBytes);
    try {
      for (const path of withFolders([...files]).filter(reachedDirectly)) {
        // Git replaces a file by removing it, so a large one can be kept by a link.
        const unsaved = log.beforeChange(path, "move")?.unsaved;
        const risk = unsaved ?? (isFolder(stat(path)) && uncommitted.has(path) ? "it is now a folder" : undefined);
        if (!risk) continue;
        const name = displayPath(workspace, path);
        throw new CadetError(`Nothing was discarded, because ${name} cannot be saved first: ${risk}. Use git itself.`);
      }
      await git(workspace, ["reset", "--quiet", "--no-recurse-submodules", edits ? "--hard" : "--keep", `${target}`]);
    } finally {
      end();
    }
  }
  return { subject, paths, head, run };
}
