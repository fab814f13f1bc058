// lib/workspace/patch turns a diff into planned changes. It writes nothing.

import { readlinkSync, statSync } from "node:fs";
import { CadetError } from "../../support/errors.ts";
import { decodeText } from "../../support/files.ts";
import type { PlannedChange } from "../changes.ts";
import { convertFirst, editable, fileSizeLimit, isLegacyText, isUtf16, loadFile, type Project } from "../text-file.ts";
import { displayPath, statInPlace, type Workspace } from "../workspace.ts";
import { applyBinary, isBlob } from "./binary.ts";
import { refuseClashes } from "./clashes.ts";
import { applyHunks } from "./hunks.ts";
import { type FilePatch, parsePatch } from "./parse.ts";
import { type PlacedPatch, placeFiles } from "./targets.ts";

/** Text from a model or an argument, or the bytes of a patch file. */
export type PatchSource = string | Uint8Array;

function bytesOf(diff: PatchSource): Buffer {
  if (typeof diff === "string") return Buffer.from(diff.replace(/^\ufeff/, ""));
  return isUtf16(diff) || diff[0] === 0xef ? Buffer.from(decodeText(diff)) : Buffer.from(diff);
}

function filesOf(workspace: Workspace, diff: PatchSource): PlacedPatch[] {
  return placeFiles(workspace, parsePatch(bytesOf(diff)));
}

/** Every file that a diff reads or writes. Nothing is opened. */
export function patchedPaths(workspace: Workspace, diff: PatchSource): string[] {
  const paths = filesOf(workspace, diff).flatMap(({ from, to }) => [from, to]);
  return [...new Set(paths)].filter((path) => path !== undefined);
}

function patchedContent(project: Project, content: Buffer, file: FilePatch, name: string): Buffer {
  if (file.binary) {
    if (file.from && !isBlob(content, file.blob)) {
      throw new CadetError(`${name} is not the binary file that the diff was made from, so nothing was changed.`);
    }
    return file.to ? applyBinary(content, file, name, fileSizeLimit(project.settings)) : Buffer.of();
  }
  if (file.hunks.length === 0) return content;
  if (!isUtf16(content)) return applyHunks(content, file.hunks, name);
  const wide = editable(content, name);
  return wide.encode(applyHunks(Buffer.from(wide.text), file.hunks, name).toString());
}

/** A diff given as text is UTF-8, and its new lines would leave a file in two encodings. One given as bytes is exact. */
function refuseMixedEncodings(content: Buffer, { hunks }: FilePatch, name: string): void {
  if (hunks.some(({ lines }) => lines.some(({ text }) => /\P{ASCII}/u.test(text))) && isLegacyText(content)) {
    throw new CadetError(`${name} is not UTF-8, so a diff of it can hold only ASCII lines. Use edit. ${convertFirst}`);
  }
}

/** Git records only whether a file is executable. Whoever can read it can then run it. */
function withExecutable(mode: number, gitMode: string): number {
  return gitMode.endsWith("755") ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;
}

/** A folder counts as no file here: the diff may empty it and put a file in its place. */
function unchanged(project: Project, path: string): PlannedChange {
  const stats = statInPlace(path);
  if (!stats || stats.isDirectory()) return { path };
  const isLink = stats.isSymbolicLink();
  const before = isLink ? readlinkSync(path, "buffer") : loadFile(project, path);
  return { path, before, after: before, wasLink: isLink, isLink };
}

/** What a unified diff would do to each file. It throws if any part of it cannot be applied. */
export function planPatch(project: Project, diff: PatchSource): PlannedChange[] {
  const { workspace } = project;
  const changes = new Map<string, PlannedChange>();
  const stateOf = (path: string) => changes.getOrInsertComputed(path, () => unchanged(project, path));

  for (const file of filesOf(workspace, diff)) {
    const [source, target] = [file.from, file.to].map((path) => (path ? stateOf(path) : undefined));
    const name = displayPath(workspace, (source ?? target)?.path ?? "");
    // Git makes a copy from the file as it was, even when the same diff also changes or moves that file.
    const content = source && (file.move === "copy" ? (source.before ?? source.after) : source.after);
    // A model often creates a file without naming /dev/null.
    const onlyAdds = file.hunks.length > 0 && file.hunks.every(({ lines }) => lines.every(({ mark }) => mark === "+"));
    if (source && !content && !(source === target && onlyAdds && !file.hunks[0]?.start)) {
      if (statInPlace(source.path)?.isDirectory()) throw new CadetError(`${name} is a folder, so nothing was changed.`);
      throw new CadetError(`${name} does not exist, so nothing was changed. To create it, diff from /dev/null.`);
    }
    if (content && Boolean(source.isLink) !== file.link) {
      throw new CadetError(`${name} is ${file.link ? "not " : ""}a symbolic link, unlike what the diff was made from.`);
    }
    if (target?.after && target !== source) {
      const taken = displayPath(workspace, target.path);
      throw new CadetError(`${taken} exists already, so nothing was changed. Diff against what it holds.`);
    }
    if (source === target && file.hunks.length === 0 && !file.mode && !file.binary) {
      throw new CadetError(`The diff names ${name} but has no hunk for it. Start each hunk with @@.`);
    }

    const before = Buffer.from(content ?? []);
    if (typeof diff === "string") refuseMixedEncodings(before, file, name);
    const after = patchedContent(project, before, file, name);
    if (!target && (file.hunks.length > 0 || file.blob) && decodeText(after) !== "") {
      throw new CadetError(`${name} holds more than the diff deletes, so nothing was changed. Read it again.`);
    }
    if (source && source !== target && file.move !== "copy") source.after = undefined;
    if (!target) continue;
    Object.assign(target, { after, isLink: file.link });
    if (file.link && after.length === 0) throw new CadetError(`The diff gives the symbolic link ${name} no target.`);
    if (file.link) continue;
    const mode = source?.mode ?? (source?.before && statSync(source.path).mode & 0o777);
    if (file.mode && (source || file.mode.endsWith("755"))) target.mode = withExecutable(mode ?? 0o644, file.mode);
    else if (file.move) target.mode = mode;
  }
  refuseClashes(workspace, changes);
  return [...changes.values()].filter(({ before, after, mode }) => before !== after || mode !== undefined);
}
