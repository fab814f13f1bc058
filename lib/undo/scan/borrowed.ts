import { existsSync, statSync } from "node:fs";
import { join } from "node:path";
import { type GitPlace, hasGit, tryGit, tryGitSync } from "../../workspace/git/git.ts";
import { gitPath } from "../../workspace/git/repository.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import { megabyte, type Version } from "../version.ts";

/* A large repository is not copied. A file that git already holds is read from git when it is needed. */

export interface IndexEntry {
  path: string;
  hash: string;
  /** Whether a file with these facts is the one that git hashed. */
  describes(facts: { ctimeMs: number; mtimeMs: number; size: number }): boolean;
}

/** Files that git stores as they are, line endings aside. LFS is a filter. */
const unconverted = ":(attr:!filter !ident !working-tree-encoding)";
const cachedFacts = /^ {2}ctime: (\d+):(\d+)\n {2}mtime: (\d+):(\d+)\n.*\n.*\n {2}size: (\d+)\t.*\n/;
const factsLength = 256;

function* parseIndex(listing: Buffer, root: string, writtenAt: number): Generator<IndexEntry> {
  for (let start = 0, end = listing.indexOf(0); end !== -1; end = listing.indexOf(0, start)) {
    const facts = cachedFacts.exec(listing.toString("latin1", end + 1, end + factsLength));
    // "100644 <40 hex digits> 0\t<path>"
    if (!facts || listing[start + 49] !== 9) return;
    const time = (group: number) => Number(facts[group]) * 1000 + Number(facts[group + 1]) / 1e6;
    yield {
      path: join(root, listing.toString("utf8", start + 50, end)),
      hash: listing.toString("latin1", start + 7, start + 47),
      describes: ({ ctimeMs, mtimeMs, size }) =>
        Math.abs(ctimeMs - time(1)) < 0.001 &&
        Math.abs(mtimeMs - time(3)) < 0.001 &&
        size === Number(facts[5]) &&
        // A file as new as the index may have changed again within the clock's tick.
        mtimeMs < writtenAt,
    };
    start = end + 1 + facts[0].length;
  }
}

/** Unlike `git status`, this runs none of the filter programs that a repository can name. */
export async function indexEntries(place: GitPlace, signal: AbortSignal): Promise<Iterable<IndexEntry>> {
  const index = await gitPath(place, "index", { signal });
  const writtenAt = index && statSync(index, { throwIfNoEntry: false })?.mtimeMs;
  if (!writtenAt) return [];
  const { stdout } = await tryGit(place, ["ls-files", "-z", "--stage", "--debug", "--", unconverted], { signal });
  return parseIndex(stdout, place.root, writtenAt);
}

/** Git may have taken the CR out of line endings. The size tells whether it took none, or one from every line. */
function asItWas(blob: Buffer, { size }: Version): Buffer | undefined {
  if (blob.length === size) return blob;
  const crlf = Buffer.from(blob.toString("latin1").replaceAll("\n", "\r\n"), "latin1");
  return crlf.length === size ? crlf : undefined;
}

const catFile = ["--no-replace-objects", "cat-file", "--batch"];

function request(versions: Version[]) {
  return { stdin: versions.map(({ hash }) => `${hash}\n`).join(""), env: { GIT_NO_LAZY_FETCH: "1" } };
}

function parseBlobs(output: Buffer, versions: Version[]): (Buffer | undefined)[] {
  let at = 0;
  return versions.map((version) => {
    const body = output.indexOf(10, at) + 1;
    const size = /^\w+ blob (\d+)\n$/.exec(output.toString("latin1", at, body))?.[1];
    at = size ? body + Number(size) + 1 : body || output.length;
    return size ? asItWas(output.subarray(body, at - 1), version) : undefined;
  });
}

export function readBorrowed({ home }: Workspace, version: Version): Buffer | undefined {
  const root = version.repository;
  if (!root || !hasGit() || !existsSync(root)) return undefined;
  return parseBlobs(tryGitSync({ root, home }, catFile, request([version])).stdout, [version])[0];
}

const batchBytes = 32 * megabyte;

function* batches(versions: Version[]): Generator<Version[]> {
  let [start, bytes] = [0, 0];
  for (const [index, { size }] of versions.entries()) {
    bytes += size;
    if (bytes < batchBytes && index < versions.length - 1) continue;
    yield versions.slice(start, index + 1);
    [start, bytes] = [index + 1, 0];
  }
}

/** The content of those versions that git holds, and still has. */
export async function readAllBorrowed({ home }: Workspace, versions: Version[]): Promise<Map<Version, Buffer>> {
  const contents = new Map<Version, Buffer>();
  for (const [root, group] of Map.groupBy(versions, ({ repository }) => repository)) {
    if (!root || !hasGit() || !existsSync(root)) continue;
    for (const batch of batches(group)) {
      const blobs = parseBlobs((await tryGit({ root, home }, catFile, request(batch))).stdout, batch);
      for (const [index, bytes] of blobs.entries()) if (bytes) contents.set(batch[index] as Version, bytes);
    }
  }
  return contents;
}
