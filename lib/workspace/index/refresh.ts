import { existsSync, type Stats, statSync } from "node:fs";
import { CadetError } from "../../support/errors.ts";
import { isWithin, relativeName } from "../../support/files.ts";
import { formatCount } from "../../support/text.ts";
import { sleep } from "../../support/time.ts";
import { openScope, walkFiles } from "../search/scope.ts";
import type { Project } from "../text-file.ts";
import { msUntilSettled } from "../tree.ts";
import type { BuildOptions, StaleFile } from "./build.ts";
import { type IndexStore, indexPath, withStore } from "./store.ts";

const maxFiles = 500_000;

export interface RefreshOptions extends BuildOptions {
  /** The starting folder when absent. */
  folder?: string;
}

export interface RefreshCounts {
  files: number;
  updated: number;
  removed: number;
}

/** What the paths under a folder start with, in the index. */
export function prefixOf({ workspace }: Project, folder = workspace.cwd): string {
  if (!isWithin(workspace.root, folder)) {
    throw new CadetError(`${folder} is outside the project, and the index covers only that. Run cadet there instead.`);
  }
  return folder === workspace.root ? "" : `${relativeName(workspace.root, folder)}/`;
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

/** Compares the index with the disk. What stays in `gone` is in the index only. */
async function compareWithDisk(
  store: IndexStore,
  project: Project,
  { folder = project.workspace.cwd, signal }: RefreshOptions,
) {
  const prefix = prefixOf(project, folder);
  const gone = store.stamps(prefix);
  const toRelocate = new Set(store.filesInSparseSegments());
  const stale: StaleFile[] = [];
  let files = 0;
  let settleMs = 0;
  // One ripgrep thread lists names as fast as they can be checked here, and leaves a core free for that.
  for await (const names of walkFiles(openScope(project, folder, { signal }), ["--threads=1"])) {
    files += names.length;
    if (files > maxFiles) {
      throw new CadetError(
        `The index holds at most ${formatCount(maxFiles)} files. Work in a subfolder, or set indexing.excludePatterns.`,
      );
    }
    for (const name of names) {
      const path = prefix + name;
      const stats = statsOf(`${folder}/${name}`);
      if (!stats) continue;
      // The change time moves also when a program puts the old modification time back.
      const stamp = stats.ctimeMs + stats.size / 1024;
      const changed = gone.get(path) !== stamp;
      if (changed || toRelocate.has(path)) stale.push({ path, stamp, size: stats.size, unchanged: !changed });
      if (changed) settleMs = Math.max(settleMs, msUntilSettled(stats));
      gone.delete(path);
    }
  }
  return { files, stale, settleMs, gone: [...gone.keys()] };
}

export async function refreshStore(
  store: IndexStore,
  project: Project,
  options: RefreshOptions,
): Promise<RefreshCounts> {
  const { files, stale, settleMs, gone } = await compareWithDisk(store, project, options);
  if (stale.length > 0) {
    // Once its times have settled, a change to a file after it is read shows in them.
    const [{ addFiles }] = await Promise.all([import("./build.ts"), sleep(settleMs)]);
    await addFiles(store, project.workspace.root, stale, options);
  }
  if (stale.length > 0 || gone.length > 0) store.remove(gone);
  return { files, updated: stale.filter(({ unchanged }) => !unchanged).length, removed: gone.length };
}

/** Brings the index of a folder up to date, reading only the files that changed. */
export function refreshIndex(project: Project, options: RefreshOptions): Promise<RefreshCounts> {
  return withStore(project, (store) => refreshStore(store, project, options));
}

/** Updates an existing index at the set interval, so that a search finds little left to do. Returns how to stop. */
export function keepIndexFresh(project: Project, options: RefreshOptions): () => void {
  const stopping = new AbortController();
  const minutes = project.settings["indexing.refreshIntervalMinutes"];
  async function refresh(): Promise<void> {
    if (project.settings["indexing.enabled"] && existsSync(indexPath(project))) {
      // Nobody asked for this update. The next search meets the same failure and reports it.
      await refreshIndex(project, { ...options, signal: stopping.signal }).catch(() => {});
    }
    if (!stopping.signal.aborted) timer?.refresh();
  }
  const timer = minutes > 0 ? setTimeout(refresh, minutes * 60_000).unref() : undefined;
  return () => {
    stopping.abort();
    clearTimeout(timer);
  };
}
