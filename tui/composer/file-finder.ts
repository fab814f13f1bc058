const mostResults = 50;
/** The longest that matching runs before typing gets a turn. */
const sliceMs = 3;
/** A hidden path comes after a visible one that matches in the same way, unless the query is for a hidden one. */
const hiddenPenalty = 500;

const isHidden = (path: string): boolean => path.startsWith(".") || path.includes("/.");

/** How well a path fits a lower-case query; lower is better. Absent when its letters are not there in order. */
function fuzzyRank(path: string, query: string): number | undefined {
  const lower = path.toLowerCase();
  const nameAt = lower.lastIndexOf("/", lower.length - 2) + 1;
  if (lower.startsWith(query, nameAt) || (query.includes("/") && lower.startsWith(query))) return path.length;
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

/** Each file, and each of their folders once, with a slash at its end. */
function* withFolders(files: string[]): Generator<string> {
  const folders = new Set<string>();
  for (const file of files) {
    yield file;
    for (let end = file.lastIndexOf("/"); end > 0; end = file.lastIndexOf("/", end - 1)) {
      const folder = file.slice(0, end + 1);
      if (folders.has(folder)) break;
      folders.add(folder);
      yield folder;
    }
  }
}

/** The best matches, or `undefined` once they are no longer wanted. It pauses often, so typing never waits for it. */
export async function bestFiles(files: string[], query: string, wanted: () => boolean): Promise<string[] | undefined> {
  const lower = query.toLowerCase();
  const penalty = isHidden(query) ? 0 : hiddenPenalty;
  const best: { path: string; rank: number }[] = [];
  let pauseAt = performance.now() + sliceMs;
  let count = 0;
  for (const path of withFolders(files)) {
    const rank = (fuzzyRank(path, lower) ?? Number.POSITIVE_INFINITY) + (isHidden(path) ? penalty : 0);
    // A mention cannot hold a quote or a control character.
    if (rank < (best[mostResults - 1]?.rank ?? Number.POSITIVE_INFINITY) && !/["\p{Cc}]/u.test(path)) {
      const before = best.findLastIndex((kept) => kept.rank < rank || (kept.rank === rank && kept.path < path));
      best.splice(before + 1, 0, { path, rank });
      best.length = Math.min(best.length, mostResults);
    }
    if (++count % 500 === 0 && performance.now() > pauseAt) {
      await new Promise(setImmediate);
      if (!wanted()) return undefined;
      pauseAt = performance.now() + sliceMs;
    }
  }
  return best.map(({ path }) => path);
}
