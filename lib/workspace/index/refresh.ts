import { existsSync, type Stats, statSync } from "node:fs";
import { relative, sep } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { isWithin } from "../../support/files.ts";
import { formatCount } from "../../support/text.ts";
import { sleep } from "../../support/time.ts";
import { filesIn, openScope } from "../search/scope.ts";
import type { Place } from "../text-file.ts";
import type { BuildOptions, StaleFile } from "./build.ts";
import { indexPath, type Store, withStore } from "./store.ts";

const maxFiles = 500_000;

/** File times move in ticks of a few milliseconds, and a second change within one tick leaves no trace. */
const tickMs = 20;

export interface RefreshOptions extends BuildOptions {
  /** The starting folder when absent. */
  folder?: string;
}

export interface Refreshed {
  files: number;
  updated: number;
  removed: number;
}

/** What the paths under a folder start with, in the index. */
export function prefixOf({ workspace }: Place, folder = workspace.cwd): string {
  if (!isWithin(workspace.root, folder)) {
    throw new CadetError(`${folder} is outside the project, and the index covers only that. Run cadet there instead.`);
  }
  return folder === workspace.root ? "" : `${relative(workspace.root, folder).replaceAll(sep, "/")}/`;
}

function statsOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch {
    return undefined;
  }
}

export async function refreshStore(store: Store, place: Place, options: RefreshOptions): Promise<Refreshed> {
  const { root, cwd } = place.workspace;
  const prefix = prefixOf(place, options.folder);
  const listing = filesIn(openScope(place, options.folder ?? cwd, { signal: options.signal }));
  const unseen = store.stamps(prefix);
  const stragglers = new Set(store.stragglers());
  const listed = await listing;
  if (listed.length > maxFiles) {
    throw new CadetError(
      `There are ${formatCount(listed.length)} files here, over the index's limit of ${formatCount(maxFiles)}. ` +
        "Work in a subfolder, or set indexing.excludePatterns.",
    );
  }

  const stale: StaleFile[] = [];
  for (const [count, name] of listed.entries()) {
    // Lets the screen redraw and an interrupt arrive.
    if (count % 5000 === 4999) await sleep(0, options.signal);
    const path = prefix + name;
    const stats = statsOf(`${root}/${path}`);
    if (!stats) continue;
    // The change time moves also when a program puts the old modification time back.
    const stamp = stats.ctimeMs + stats.size / 1024;
    const changed = unseen.get(path) !== stamp;
    if (changed || stragglers.has(path)) stale.push({ path, stamp, size: stats.size, moving: !changed });
    unseen.delete(path);
  }
  if (stale.length > 0) {
    const [{ addFiles }] = await Promise.all([import("./build.ts"), sleep(tickMs)]);
    await addFiles(store, root, stale, options);
  }
  if (stale.length > 0 || unseen.size > 0) store.remove([...unseen.keys()]);
  return { files: listed.length, updated: stale.filter(({ moving }) => !moving).length, removed: unseen.size };
}

/** Brings the index of a folder up to date, reading only the files that changed. */
export function refreshIndex(place: Place, options: RefreshOptions): Promise<Refreshed> {
  return withStore(place, (store) => refreshStore(store, place, options));
}

/** Updates an existing index at the set interval, so that a search finds little left to do. Returns how to stop. */
export function keepIndexFresh(place: Place, isSecret: RefreshOptions["isSecret"]): () => void {
  const stopping = new AbortController();
  const minutes = place.settings["indexing.refreshIntervalMinutes"];
  async function refresh(): Promise<void> {
    if (place.settings["indexing.enabled"] && existsSync(indexPath(place))) {
      // Nobody asked for this update. The next search meets the same failure and reports it.
      await refreshIndex(place, { isSecret, signal: stopping.signal }).catch(() => {});
    }
    if (!stopping.signal.aborted) timer?.refresh();
  }
  const timer = minutes > 0 ? setTimeout(refresh, minutes * 60_000).unref() : undefined;
  return () => {
    stopping.abort();
    clearTimeout(timer);
  };
}
