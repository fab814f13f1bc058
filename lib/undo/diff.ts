// What some changes did to each file, as counts, as hunks, and as a patch that `git apply` takes.

import { isAscii, isUtf8 } from "node:buffer";
import { isCredentialFile } from "../security/credential-files.ts";
import { decodeText, isUnder, relativeName } from "../support/files.ts";
import { pathToBytes } from "../support/path-bytes.ts";
import { diffHunks } from "../workspace/diff.ts";
import { binaryHunk } from "../workspace/patch/binary.ts";
import { looksBinary } from "../workspace/text-file.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { isVisible, netChanges } from "./changes.ts";
import { contentOf } from "./contents.ts";
import { type Change, isFolder, isLink, type Version } from "./version.ts";

export interface FileSummary {
  path: string;
  kind: "created" | "changed" | "deleted";
  /** Absent for a binary file, and when a side's content is not shown. */
  lines?: { added: number; removed: number };
}

export interface FileDiff extends FileSummary {
  /** Unified hunks. Empty where `lines` is absent. */
  hunks: string;
  /** Why the content is not shown, when it is not. */
  withheld?: string;
  /** This file's part of a git patch. Empty when the content is withheld. */
  patch(): string;
}

const asFile = (version?: Version): Version | undefined => (isFolder(version) ? undefined : version);

export function gitMode(version: Version): string {
  return isLink(version) ? "120000" : version.mode & 0o100 ? "100755" : "100644";
}

/** A name as git writes it in a patch: quoted, with octal escapes, if it has anything but printable ASCII. */
function quoted(name: string): string {
  if (/^[ !#-[\]-~]*$/.test(name)) return name;
  const escapeByte = (byte: number) =>
    byte < 32 || byte > 126 || byte === 34 || byte === 92
      ? `\\${byte.toString(8).padStart(3, "0")}`
      : String.fromCharCode(byte);
  return `"${Array.from(Buffer.from(pathToBytes(name)), escapeByte).join("")}"`;
}

interface Side {
  version?: Version;
  bytes: Buffer;
}

const isText = ({ bytes }: Side): boolean => isUtf8(bytes) && !looksBinary(bytes);
const noFile: Side = { bytes: Buffer.alloc(0) };

/** `knownHunks` saves comparing the two sides again. */
function patchOf(name: string, from: Side, to: Side, knownHunks?: string): string {
  const [before, after] = [from.version, to.version];
  // Git has no change from a file to a link: one goes, and the other comes.
  if (before && after && isLink(before) !== isLink(after))
    return patchOf(name, from, noFile) + patchOf(name, noFile, to);
  const [oldName, newName] = [quoted(`a/${name}`), quoted(`b/${name}`)];
  const [oldMode, newMode] = [before && gitMode(before), after && gitMode(after)];
  const isSameContent = before?.hash === after?.hash;
  if (isSameContent && oldMode === newMode) return "";
  const lines = [`diff --git ${oldName} ${newName}`];
  if (!before) lines.push(`new file mode ${newMode}`);
  else if (!after) lines.push(`deleted file mode ${oldMode}`);
  else if (oldMode !== newMode) lines.push(`old mode ${oldMode}`, `new mode ${newMode}`);
  const noHash = "0".repeat(40);
  if (!isSameContent)
    lines.push(`index ${before?.hash ?? noHash}..${after?.hash ?? noHash}${oldMode === newMode ? ` ${oldMode}` : ""}`);
  if (from.bytes.equals(to.bytes)) return `${lines.join("\n")}\n`;
  if (isText(from) && isText(to)) {
    const tab = name.includes(" ") ? "\t" : "";
    lines.push(`--- ${before ? oldName + tab : "/dev/null"}`, `+++ ${after ? newName + tab : "/dev/null"}`);
    lines.push(knownHunks ?? diffHunks(from.bytes.toString(), to.bytes.toString()).text);
  } else lines.push("GIT binary patch", binaryHunk(to.bytes), binaryHunk(from.bytes));
  return `${lines.join("\n")}\n`;
}

function diffOf(workspace: Workspace, change: Change, maxBytes: number): FileDiff {
  const { path } = change;
  const [before, after] = [asFile(change.before), asFile(change.after)];
  const kind = !before ? "created" : !after ? "deleted" : "changed";
  const withhold = (withheld: string): FileDiff => ({ path, kind, hunks: "", withheld, patch: () => "" });
  if (isCredentialFile(path)) return withhold("it may hold credentials");
  if (Math.max(before?.size ?? 0, after?.size ?? 0) > maxBytes) return withhold("it is too large");
  const [from, to] = [before, after].map((version): Side | undefined => {
    const bytes = version ? contentOf(workspace, path, version) : noFile.bytes;
    return bytes && { version, bytes };
  });
  if (!from || !to) return withhold("its content was not kept");
  const name = relativeName(workspace.root, path);
  const isBinary = looksBinary(from.bytes) || looksBinary(to.bytes);
  const diff = isBinary ? undefined : diffHunks(decodeText(from.bytes), decodeText(to.bytes));
  const shown = {
    path,
    kind,
    lines: diff && { added: diff.added, removed: diff.removed },
    hunks: diff?.text ?? "",
  } as const;
  if (!isUnder(workspace.root, path)) return { ...shown, withheld: "it is outside the project", patch: () => "" };
  // A patch must keep the byte order mark that is left out of the text for people.
  const isAsStored = isAscii(from.bytes.subarray(0, 1)) && isAscii(to.bytes.subarray(0, 1));
  return { ...shown, patch: () => patchOf(name, from, to, isAsStored ? diff?.text : undefined) };
}

/**
 * The net effect on each file, by path. The content of files over `maxBytes` is not read. Each is read when its turn
 * comes, and is held only as long as its `patch` is.
 */
export function diffChanges(
  workspace: Workspace,
  changes: Change[],
  maxBytes = Number.POSITIVE_INFINITY,
): IteratorObject<FileDiff> {
  return netChanges(changes)
    .filter(isVisible)
    .sort((a, b) => (a.path < b.path ? -1 : 1))
    .values()
    .map((change) => diffOf(workspace, change, maxBytes));
}

export function summarize(workspace: Workspace, changes: Change[]): FileSummary[] {
  return diffChanges(workspace, changes)
    .map(({ path, kind, lines }) => ({ path, kind, lines }))
    .toArray();
}
