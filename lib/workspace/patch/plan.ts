import { existsSync, lstatSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { decodeText } from "../../support/files.ts";
import type { PlannedChange } from "../changes.ts";
import { editable, fileSizeLimit, isUtf16, loadFile, type Place } from "../text-file.ts";
import { displayPath, resolvePath, type Workspace } from "../workspace.ts";
import { applyBinary, isBlob } from "./binary.ts";
import { applyHunks } from "./hunks.ts";
import { withoutPrefix } from "./names.ts";
import { type FilePatch, parsePatch } from "./parse.ts";

/** Text from a model or an argument, or the bytes of a patch file. */
export type Diff = string | Uint8Array;

function bytesOf(diff: Diff): Buffer {
  if (typeof diff === "string") return Buffer.from(diff.replace(/^\ufeff/, ""));
  return isUtf16(diff) || diff[0] === 0xef ? Buffer.from(decodeText(diff)) : Buffer.from(diff);
}

/** Which one file the `---` and `+++` lines of a plain diff mean. They may name a backup, or two copies of a tree. */
function plainName(cwd: string, { from, to }: FilePatch): string {
  const exists = (name: string) => existsSync(resolve(cwd, name));
  const names = [to, from].filter((name) => name !== undefined);
  const [name] = names;
  if (!name) throw new CadetError("A file of the diff has no name. Give it as --- a/NAME and +++ b/NAME.");
  if (!from) return /^[ab]\//.test(name) ? withoutPrefix(name) : name;
  const prefixed = from !== to && (to ? withoutPrefix(from) === withoutPrefix(to) : from.startsWith("a/"));
  const stripped = withoutPrefix(from);
  if (prefixed && (from.startsWith("a/") || exists(stripped))) return stripped;
  if (!exists(from) && /^[ab]\//.test(from) && exists(stripped)) return stripped;
  return to && exists(to) && (from.startsWith(to) || !exists(from)) ? to : from;
}

/** Makes a file's names real and absolute. */
function placed(workspace: Workspace, file: FilePatch): FilePatch {
  // Only a rename or a copy concerns two files. `git diff --no-index` names two, and means one.
  const named = file.move || (file.git && (!file.from || !file.to || file.from === file.to));
  const [from, to] = [file.from, file.to].map((name) => (named ? name : name && plainName(workspace.cwd, file)));
  const name = from ?? to;
  if (!name) throw new CadetError("A file of the diff has no name. Give it as --- a/NAME and +++ b/NAME.");
  const onlyHere = existsSync(resolve(workspace.cwd, name)) && !existsSync(resolve(workspace.root, name));
  const cwd = file.git && !onlyHere ? workspace.root : workspace.cwd;
  const removesLink = (!to || file.move) && lstatSync(resolve(cwd, name), { throwIfNoEntry: false })?.isSymbolicLink();
  if (removesLink || (file.mode && !file.mode.startsWith("100"))) {
    throw new CadetError(`${name} is a symbolic link or a submodule, which patch leaves alone. Use git apply for it.`);
  }
  return { ...file, from: from && resolvePath({ cwd }, from), to: to && resolvePath({ cwd }, to) };
}

function filesOf(workspace: Workspace, diff: Diff): FilePatch[] {
  return parsePatch(bytesOf(diff)).map((file) => placed(workspace, file));
}

/** Every file that a diff reads or writes. Nothing is opened. */
export function patchedPaths(workspace: Workspace, diff: Diff): string[] {
  const paths = filesOf(workspace, diff).flatMap(({ from, to }) => [from, to]);
  return [...new Set(paths)].filter((path) => path !== undefined);
}

function patchedContent(place: Place, content: Buffer, file: FilePatch, name: string): Buffer {
  if (file.binary) {
    if (file.from && !isBlob(content, file.blob)) {
      throw new CadetError(`${name} is not the binary file that the diff was made from, so nothing was changed.`);
    }
    return file.to ? applyBinary(content, file, name, fileSizeLimit(place.settings)) : Buffer.of();
  }
  if (file.hunks.length === 0) return content;
  if (!isUtf16(content)) return applyHunks(content, file.hunks, name);
  const wide = editable(content, name);
  return wide.encode(applyHunks(Buffer.from(wide.text), file.hunks, name).toString());
}

/** Git records only whether a file is executable. Whoever can read it can then run it. */
function withExecutable(mode: number, gitMode: string): number {
  return gitMode.endsWith("755") ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;
}

/** What a unified diff would do to each file. It throws if any part of it cannot be applied. */
export function planPatch(place: Place, diff: Diff): PlannedChange[] {
  const { workspace } = place;
  const changes = new Map<string, PlannedChange>();
  function stateOf(path: string): PlannedChange {
    if (!changes.has(path)) {
      const before = loadFile(place, path);
      changes.set(path, { path, before, after: before });
    }
    return changes.get(path) as PlannedChange;
  }

  for (const file of filesOf(workspace, diff)) {
    const [source, target] = [file.from, file.to].map((path) => (path ? stateOf(path) : undefined));
    const name = displayPath(workspace, (source ?? target)?.path ?? "");
    // Git makes a copy from the file as it was, even when the same diff also changes or moves that file.
    const content = source && (file.move === "copy" ? (source.before ?? source.after) : source.after);
    // A model often creates a file without naming /dev/null.
    const onlyAdds = file.hunks.length > 0 && file.hunks.every(({ lines }) => lines.every(({ mark }) => mark === "+"));
    if (source && !content && !(source === target && onlyAdds && !file.hunks[0]?.start)) {
      throw new CadetError(`${name} does not exist, so nothing was changed. To create it, diff from /dev/null.`);
    }
    if (target?.after && target !== source) {
      const taken = displayPath(workspace, target.path);
      throw new CadetError(`${taken} exists already, so nothing was changed. Diff against what it holds.`);
    }
    if (source === target && file.hunks.length === 0 && !file.mode && !file.binary) {
      throw new CadetError(`The diff names ${name} but has no hunk for it. Start each hunk with @@.`);
    }

    const after = patchedContent(place, Buffer.from(content ?? []), file, name);
    if (!target && (file.hunks.length > 0 || file.blob) && decodeText(after) !== "") {
      throw new CadetError(`${name} holds more than the diff deletes, so nothing was changed. Read it again.`);
    }
    if (source && source !== target && file.move !== "copy") source.after = undefined;
    if (!target) continue;
    target.after = after;
    const mode = source?.mode ?? (source?.before && statSync(source.path).mode & 0o777);
    if (file.mode && (source || file.mode.endsWith("755"))) target.mode = withExecutable(mode ?? 0o644, file.mode);
    else if (file.move) target.mode = mode;
  }
  return [...changes.values()].filter(({ before, after, mode }) => before !== after || mode !== undefined);
}
