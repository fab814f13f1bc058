import { existsSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { makePrivateDir, writeAtomic } from "../support/files.ts";
import { gitList } from "../workspace/git/git.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { storeFolder } from "./store.ts";

const listIgnored = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];

/** Outside a repository there is often no `.gitignore` to name the folders that a tool can make again. */
const installed = ["node_modules/", ".venv/", "__pycache__/", ".tox/", ".gradle/", ".hg/", ".svn/", ".jj/"];

/** An empty repository, so that git applies ignore files to a folder that has none of its own. */
function emptyRepository(workspace: Workspace): string {
  const folder = join(storeFolder(workspace), "empty.git");
  if (!existsSync(join(folder, "HEAD"))) {
    for (const name of ["objects", "refs"]) makePrivateDir(join(folder, name));
    writeAtomic(join(folder, "HEAD"), "ref: refs/heads/main\n");
  }
  return folder;
}

/** The absolute paths under `root` that git ignores. An ignored folder stands for all that is in it. */
export async function ignoredPaths(workspace: Workspace, root: string, signal: AbortSignal): Promise<Set<string>> {
  const place = { root, home: workspace.home };
  const withoutRepository = () =>
    gitList(place, [...listIgnored, ...installed.map((pattern) => `--exclude=${pattern}`)], {
      env: { GIT_DIR: emptyRepository(workspace), GIT_WORK_TREE: root },
      signal,
    });
  const names = existsSync(join(root, ".git"))
    ? await gitList(place, listIgnored, { signal }).catch(withoutRepository)
    : await withoutRepository();
  const paths = new Set(names.map((name) => resolve(root, name)));
  // Git also lists a folder that merely holds nothing but ignored files. The next file in it may count.
  for (const path of [...paths]) paths.delete(dirname(path));
  return paths;
}
