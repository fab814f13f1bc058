import type { Runtime } from "../../lib/runtime/context.ts";
import { filesIn, openScope } from "../../lib/workspace/search/scope.ts";
import { regenerableNames } from "../../lib/workspace/tree.ts";

const mostResults = 50;
/** The longest that matching runs before typing gets a turn. */
const sliceMs = 3;

/** How well a path fits a lower-case query; lower is better. Absent when its letters are not there in order. */
function fuzzyRank(path: string, query: string): number | undefined {
  const lower = path.toLowerCase();
  const nameAt = lower.lastIndexOf("/") + 1;
  if (lower.startsWith(query, nameAt)) return path.length;
  if (lower.includes(query, nameAt)) return 1000 + path.length;
  if (lower.includes(query)) return 2000 + path.length;
  // Matching from the end favours the file's name over its folders.
  let at = lower.length;
  let gaps = 0;
  for (let index = query.length - 1; index >= 0; index--) {
    const found = at === 0 ? -1 : lower.lastIndexOf(query[index] as string, at - 1);
    if (found === -1) return undefined;
    if (found !== at - 1) gaps++;
    at = found;
  }
  return 3000 + gaps * 20 + path.length;
}

/** A mention ends at white space, so paths that hold any are left out, with hidden files and dependencies. */
const unoffered = new RegExp(String.raw`\s|\p{Cc}|(^|/)(\.|(${regenerableNames.join("|")})/)`, "u");

/** Unsorted, because sorting a large tree at once would hold up typing. */
export async function projectFiles(runtime: Runtime): Promise<string[]> {
  return filesIn(openScope(runtime, runtime.workspace.cwd));
}

/** The best matches, or `undefined` once they are no longer wanted. It pauses often, so typing never waits for it. */
export async function bestFiles(files: string[], query: string, wanted: () => boolean): Promise<string[] | undefined> {
  const lower = query.toLowerCase();
  const best: { path: string; rank: number }[] = [];
  let pauseAt = performance.now() + sliceMs;
  for (const [index, path] of files.entries()) {
    const rank = fuzzyRank(path, lower) ?? Number.POSITIVE_INFINITY;
    if (rank < (best[mostResults - 1]?.rank ?? Number.POSITIVE_INFINITY) && !unoffered.test(path)) {
      const before = best.findLastIndex((kept) => kept.rank < rank || (kept.rank === rank && kept.path < path));
      best.splice(before + 1, 0, { path, rank });
      best.length = Math.min(best.length, mostResults);
    }
    if (index % 500 === 0 && performance.now() > pauseAt) {
      await new Promise(setImmediate);
      if (!wanted()) return undefined;
      pauseAt = performance.now() + sliceMs;
    }
  }
  return best.map(({ path }) => path);
}
