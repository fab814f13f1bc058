// What a task's files were at each of its checkpoints, for the harness. It follows a running task, and works in any process.

import { statSync } from "node:fs";
import { isCredentialFile } from "../security/credential-files.ts";
import { isUnder } from "../support/files.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { changedFiles, isVisible, netChanges } from "./changes.ts";
import { contentOf } from "./contents.ts";
import { type Checkpoint, findJournal, gapOf, type Journal, readJournal } from "./history.ts";
import { ContentWriter, readStored } from "./store/content.ts";
import { appendRecord } from "./store/journal.ts";
import { capture, isFolder, megabyte, statEntry, type Version } from "./version.ts";

export type PastFile =
  | { state: "present"; bytes: Buffer }
  | { state: "absent" }
  /** Its content then is not known. */
  | { state: "unrecorded"; reason: string }
  /** The checkpoint was swept away, or never taken. */
  | { state: "gone" };

export interface Timeline {
  /** The files that an action changed, if they are all known. Paths are absolute, here and below. */
  changedBy(checkpoint: number): string[] | undefined;
  /** The files that the task's actions after this one changed. */
  changedAfter(checkpoint: number): string[];
  /** 0 before the first. */
  lastCheckpoint(): number;
  /** A file as it was just before an action. With `keep`, the answer is saved, to stay the same when the file changes. */
  readBefore(checkpoint: number, path: string, keep?: boolean): PastFile;
  /** Equal for two moments of the task just when what it has done to the files is. Without a checkpoint, as of now. */
  fingerprint(checkpoint?: number): string | undefined;
}

type Known = { version?: Version } | undefined;

const maxKeptBytes = 8 * megabyte;

/** Version 1 listed the whole project at the start, and recorded everyone's changes after that. */
function fromBaseline(workspace: Workspace, { baseline: hash, relocate }: Journal, path: string): Known {
  const bytes = hash ? readStored(workspace, { hash }) : undefined;
  if (!bytes) return undefined;
  const { files, ignored } = JSON.parse(bytes.toString()) as { files: Record<string, Version>; ignored: string[] };
  const version = Object.entries(files).find(([name]) => relocate(name) === path)?.[1];
  const isListed = isUnder(workspace.root, path) && !ignored.some((folder) => isUnder(relocate(folder), path));
  return version || isListed ? { version } : undefined;
}

function versionBefore(workspace: Workspace, journal: Journal, checkpoint: Checkpoint, path: string): Known {
  if (checkpoint.seen.has(path)) return { version: checkpoint.seen.get(path) };
  const own = checkpoint.changes.find((change) => change.path === path);
  if (own) return { version: own.before };
  const earlier = journal.changes.findLast((change, index) => index < checkpoint.position && change.path === path);
  if (journal.baseline) return earlier ? { version: earlier.after } : fromBaseline(workspace, journal, path);

  const stats = statEntry(path);
  if (stats && stats.ctimeMs <= checkpoint.at + 1) return capture(path, stats, maxKeptBytes);
  const later = journal.changes.find((change, index) => index >= checkpoint.position && change.path === path);
  if (later || earlier) return { version: later ? later.before : earlier?.after };
  return stats ? undefined : {};
}

function pastFile(workspace: Workspace, path: string, known: Known): PastFile {
  if (!known) return { state: "unrecorded", reason: "it has changed since" };
  const { version } = known;
  if (!version || isFolder(version)) return { state: "absent" };
  if (isCredentialFile(path)) return { state: "unrecorded", reason: "it holds credentials" };
  const bytes = contentOf(workspace, path, version);
  if (bytes) return { state: "present", bytes };
  return version.stored ? { state: "gone" } : { state: "unrecorded", reason: version.unsaved ?? "it was not copied" };
}

export function openTimeline(workspace: Workspace, task: string): Timeline {
  let journal: Journal | undefined;
  let readSize: number | undefined;

  function moment(id?: number) {
    journal ??= findJournal(workspace, task);
    const size = journal && statSync(journal.file.path, { throwIfNoEntry: false })?.size;
    if (journal && size !== readSize) journal = readJournal(workspace, journal.file);
    readSize = size;
    const checkpoint = journal?.checkpoints.find((candidate) => candidate.id === id);
    if (!journal || (id !== undefined && !checkpoint)) return undefined;
    return { journal, checkpoint, position: checkpoint?.position ?? journal.changes.length };
  }

  return {
    changedBy(id) {
      const checkpoint = moment(id)?.checkpoint;
      return checkpoint && !gapOf(checkpoint) ? changedFiles(checkpoint.changes) : undefined;
    },
    changedAfter: (id) => changedFiles(moment()?.journal.changes.filter(({ action = 0 }) => action > id) ?? []),
    lastCheckpoint: () => moment()?.journal.checkpoints.at(-1)?.id ?? 0,
    readBefore(id, path, keep) {
      const at = moment(id);
      if (!at?.checkpoint) return { state: "gone" };
      const known = versionBefore(workspace, at.journal, at.checkpoint, path);
      const file = pastFile(workspace, path, known);
      if (keep && known && !at.checkpoint.seen.has(path) && (file.state === "present" || file.state === "absent")) {
        const content = new ContentWriter(workspace, at.journal.file);
        const stored =
          file.state === "present" && known.version ? content.add(file.bytes, known.version.hash) : undefined;
        content.close();
        appendRecord(at.journal.file, {
          type: "seen",
          action: id,
          path,
          version: known.version && { ...known.version, stored },
        });
      }
      return file;
    },
    fingerprint(id) {
      const at = moment(id);
      if (!at) return undefined;
      const differences = netChanges(at.journal.changes.slice(0, at.position))
        .filter(isVisible)
        .map(({ path, after }) => `${path}\0${after?.mode}\0${after?.hash}`);
      return Bun.hash(differences.sort().join("\0")).toString(16);
    },
  };
}
