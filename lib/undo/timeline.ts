import { statSync } from "node:fs";
import { decodeText, isWithin } from "../support/files.ts";
import { diffHunks } from "../workspace/diff.ts";
import { looksBinary } from "../workspace/text-file.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { readBorrowed } from "./borrowed.ts";
import {
  changedFiles,
  concernsFile,
  findJournal,
  type Journal,
  netChanges,
  ownChanges,
  readJournal,
} from "./history.ts";
import { getBaseline, getObject, journalFiles } from "./store.ts";
import { type Baseline, type Change, capture, isFolder, type Version } from "./version.ts";

export type PastFile =
  | { state: "present"; bytes: Buffer }
  | { state: "absent" }
  /** It was ignored, outside the project, too large or a credential file. */
  | { state: "unrecorded"; reason: string }
  /** The checkpoint was swept away, or never taken. */
  | { state: "gone" };

/** A task's past, for a task that `Recorder.observe` was given. It follows a running task, and works in any process. */
export interface Timeline {
  /** The ids of the checkpoints that a model's step made. */
  checkpointsOf(step: string): number[];
  /** The files that an action changed. Paths are absolute, here and below. */
  changedBy(checkpoint: number): string[] | undefined;
  /** The files that someone else changed between the previous action's start and this one's, or since the last. */
  changedByOthersBefore(checkpoint?: number): string[] | undefined;
  /** A file as it was just before an action. A link's content is its target. */
  readBefore(checkpoint: number, path: string): PastFile;
  /** Equal for two moments of the task just when the files are. Without a checkpoint, as of the last look. */
  fingerprint(checkpoint?: number): string | undefined;
}

function contentOf(workspace: Workspace, version: Version): Buffer | undefined {
  return (version.repository && readBorrowed(workspace, version)) || getObject(workspace, version.hash);
}

function pastFile(workspace: Workspace, version: Version | undefined): PastFile {
  if (!version || isFolder(version)) return { state: "absent" };
  if (version.unsaved) return { state: "unrecorded", reason: version.unsaved };
  const bytes = contentOf(workspace, version);
  return bytes ? { state: "present", bytes } : { state: "gone" };
}

export function openTimeline(workspace: Workspace, task: string): Timeline {
  let file = journalFiles(workspace).find(({ id }) => id === task);
  let read: { size?: number; journal?: Journal } = {};
  let baseline: Baseline | undefined;

  function moment(id?: number) {
    file ??= journalFiles(workspace).find((candidate) => candidate.id === task);
    const size = file && statSync(file.path, { throwIfNoEntry: false })?.size;
    if (size !== read.size) read = { size, journal: file && readJournal(file) };
    const { journal } = read;
    const checkpoint = journal?.checkpoints.find((candidate) => candidate.id === id);
    if (!journal || (id !== undefined && !checkpoint)) return undefined;
    return { journal, checkpoint, position: checkpoint?.position ?? journal.changes.length };
  }

  return {
    checkpointsOf: (step) => moment()?.journal.checkpoints.flatMap((it) => (it.step === step ? it.id : [])) ?? [],
    changedBy(id) {
      const checkpoint = moment(id)?.checkpoint;
      return checkpoint && !checkpoint.uncovered ? changedFiles(checkpoint.changes) : undefined;
    },
    changedByOthersBefore(id) {
      const at = moment(id);
      if (!at) return undefined;
      const previous = at.journal.checkpoints.findLast((it) => id === undefined || it.id < id);
      const between = at.journal.changes.slice(previous?.position, at.position);
      return changedFiles(between.filter(({ action }) => action === undefined));
    },
    readBefore(id, path) {
      const at = moment(id);
      if (!at) return { state: "gone" };
      const { changes, baseline: hash } = at.journal;
      const earlier = changes.findLast((change, index) => index < at.position && change.path === path);
      const later = changes.find((change, index) => index >= at.position && change.path === path);
      if (earlier && (hash || !later)) return pastFile(workspace, earlier.after);
      baseline ??= hash ? getBaseline(workspace, hash) : undefined;
      if (baseline && Object.hasOwn(baseline.files, path)) return pastFile(workspace, baseline.files[path]);
      if (later) return pastFile(workspace, later.before);
      if (!baseline) return { state: "gone" };
      if (!isWithin(workspace.root, path)) return { state: "unrecorded", reason: "it is outside the project" };
      const ignored = baseline.ignored.some((folder) => isWithin(folder, path));
      return ignored ? { state: "unrecorded", reason: "git ignores it" } : { state: "absent" };
    },
    fingerprint(id) {
      const at = moment(id);
      if (!at) return undefined;
      const differences = netChanges(at.journal.changes.slice(0, at.position))
        .filter(concernsFile)
        .map(({ path, after }) => `${path}\0${after?.mode}\0${after?.hash}`);
      return Bun.hash(differences.sort().join("\0")).toString(16);
    },
  };
}

export interface FileSummary {
  path: string;
  kind: "created" | "changed" | "deleted";
  /** Absent for a binary file, and when a side's content was not kept. */
  lines?: { added: number; removed: number };
}

/** The net effect of some changes on each file. */
export function summarize(workspace: Workspace, changes: Change[]): FileSummary[] {
  const textOf = (path: string, version?: Version) => {
    if (!version || isFolder(version)) return "";
    if (version.unsaved) return undefined;
    // What an action wrote is stored only once something replaces it. Until then it is on disk.
    const onDisk = () => capture(path, { maxFileBytes: version.size, isCredential: () => false });
    const stored = contentOf(workspace, version);
    const found = stored ? { version, bytes: stored } : onDisk();
    return found?.version.hash === version.hash && found.bytes && !looksBinary(found.bytes)
      ? decodeText(found.bytes)
      : undefined;
  };
  return netChanges(changes)
    .filter(concernsFile)
    .map(({ path, before, after }) => {
      const kind = !before || isFolder(before) ? "created" : !after || isFolder(after) ? "deleted" : "changed";
      const [from, to] = [textOf(path, before), textOf(path, after)];
      if (from === undefined || to === undefined) return { path, kind };
      const { added, removed } = diffHunks(from, to, 0);
      return { path, kind, lines: { added, removed } };
    });
}

/** What a whole task did to each file, or `undefined` when it has no checkpoints. */
export function taskSummary(workspace: Workspace, task: string): FileSummary[] | undefined {
  const journal = findJournal(workspace, task);
  return journal && summarize(workspace, ownChanges(journal));
}
