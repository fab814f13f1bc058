import { CadetError } from "../../support/errors.ts";
import { gitNames, readName, sideName, withoutPrefix } from "./names.ts";

/** Here and in `hunks.ts`, each character of a string is one byte, so that a file of any encoding can be patched. */
export interface HunkLine {
  mark: " " | "-" | "+";
  /** With its ending, if it has one. */
  text: string;
}

export interface Hunk {
  /** Where the old lines start, from 0, if the header says. */
  start?: number;
  /** The header's counts are right, so a program wrote it and its line number can be believed. */
  counted: boolean;
  /** Git wrote it, so its line endings are applied as they are. */
  verbatim: boolean;
  /** What follows the `@@`: the line that opens the enclosing function. */
  heading: string;
  lines: HunkLine[];
}

export interface FilePatch {
  /** Absent when the file is created. */
  from?: string;
  /** Absent when the file is deleted. */
  to?: string;
  move?: "rename" | "copy";
  /** Git names files from the top of the project, and has had its prefixes taken off. */
  git?: boolean;
  /** Git's mode for the result, such as `100755`. */
  mode?: string;
  /** The abbreviated id of the content that git compared. */
  blob?: string;
  /** The lines of a binary patch. Empty when git only said that the files differ. */
  binary?: string[];
  hunks: Hunk[];
}

/** What ends a file's hunks: another file, a commit's header, a code fence, or a remark of `diff -r`. */
const boundary = /^(diff |Index: |From [\da-f]{40}|commit [\da-f]{7}|```|~~~|\*\*\* |Only in |Binary files )/;

const startsNames = (lines: string[], at: number) => lines[at]?.startsWith("--- ") && lines[at + 1]?.startsWith("+++ ");

function readHunk(lines: string[], header: number, { git, blob }: FilePatch): { hunk: Hunk; next: number } {
  const title = lines[header]?.startsWith("@@") ? (lines[header] as string) : "";
  const [, start, oldCount = "1", newCount = "1"] = /^@@ *-(\d+)(?:,(\d+))? +\+\d+(?:,(\d+))?/.exec(title) ?? [];
  const body: HunkLine[] = [];
  const left = { old: Number(oldCount), new: Number(newCount) };
  let [kept, counted, inProse] = [0, false, false];
  let at = title ? header + 1 : header;
  for (; at < lines.length; at++) {
    const line = lines[at] as string;
    // Removing "-- a" and adding "++ b" looks like the start of a file, and only the counts say otherwise.
    const counts = git && start !== undefined && left.old > 0 && left.new > 0;
    const signature = /^-- ?$/.test(line) && left.old <= 0 && /^\d+\.\d+/.test(lines[at + 1] ?? "");
    if (line.startsWith("@@") || boundary.test(line) || signature || (startsNames(lines, at) && !counts)) break;
    const last = body.at(-1);
    if (line.startsWith("\\ ") && last) {
      last.text = last.text.replace(/\n$/, "");
      continue;
    }
    // A line with no mark is context that lost its space if more of the hunk follows, and prose if none does.
    const mark = /^[ +-]/.test(line) ? (line[0] as HunkLine["mark"]) : undefined;
    body.push({ mark: mark ?? " ", text: `${mark ? line.slice(1) : line}\n` });
    if (mark !== "+") left.old--;
    if (mark !== "-") left.new--;
    const completes = start !== undefined && left.old === 0 && left.new === 0;
    const runsOn = counted ? kept === body.length - 1 && line.trim() !== "" : !inProse;
    if (mark === "+" || mark === "-" || (mark && runsOn)) [kept, counted, inProse] = [body.length, completes, false];
    else [counted, inProse] = [counted || completes, inProse || line !== ""];
  }
  const hunk = {
    start: start === undefined ? undefined : Math.max(0, Number(start) - (oldCount === "0" ? 0 : 1)),
    counted,
    verbatim: counted && blob !== undefined,
    heading: title.replace(/^@@(.*@@)?/, "").trim(),
    lines: body.slice(0, kept),
  };
  return { hunk, next: at };
}

function gitFile(names: string): FilePatch {
  const [from, to] = gitNames(names);
  const prefixed = from !== to;
  return { from: prefixed ? withoutPrefix(from) : from, to: prefixed ? withoutPrefix(to) : to, git: true, hunks: [] };
}

function readGitHeader(file: FilePatch, line: string): void {
  const [, move, side, name] = /^(rename|copy) (from|to) (.+)/s.exec(line) ?? [];
  if (name) Object.assign(file, { move, [side as string]: readName(name) });
  const [, change, mode] = /^(new|new file|deleted file) mode (\d+)/.exec(line) ?? [];
  if (mode) file.mode = mode;
  if (change === "new file") file.from = undefined;
  if (change === "deleted file") file.to = undefined;
  const [, blob, kind] = /^index ([\da-f]+)\.\.[\da-f]+(?: (\d+))?/.exec(line) ?? [];
  if (blob) file.blob = blob;
  if (kind && !kind.startsWith("100")) file.mode = kind;
}

/** The form that OpenAI's models are trained to write, between `*** Begin Patch` and `*** End Patch`. */
function envelopeFile(line: string): FilePatch | undefined {
  const [, action, written] = /^\*\*\* (Add|Update|Delete) File: (.+)/.exec(line) ?? [];
  if (!written) return undefined;
  const name = readName(written);
  return { from: action === "Add" ? undefined : name, to: action === "Delete" ? undefined : name, hunks: [] };
}

function linesOf(text: string): string[] {
  // Git ends its own header lines with LF, so a CRLF on one means that the whole patch was converted.
  const converted = /^(diff |--- |@@|\*\*\* )[^\n]*/m.exec(text)?.[0].endsWith("\r");
  const lines = text.split(!text.includes("\n") ? "\r" : converted ? /\r?\n/ : "\n");
  // A fence in a Markdown list is indented, and all in it likewise.
  const first = lines.find((line) => /^ *(diff --git |--- \S|\*\*\* Begin Patch)/.test(line)) ?? "";
  const fence = lines.find((line) => /^ *```/.test(line)) ?? "";
  const indent = Math.min(first.search(/\S/), fence.search(/\S/));
  return indent > 0 ? lines.map((line) => line.slice(Math.min(indent, line.search(/[^ ]|$/)))) : lines;
}

/** Reads every file's part of a diff. Text around the parts is passed over, and line counts need not be right. */
export function parsePatch(bytes: Buffer): FilePatch[] {
  const lines = linesOf(bytes.toString("latin1"));
  const files: FilePatch[] = [];
  for (let at = 0; at < lines.length; ) {
    const line = lines[at] as string;
    const file = files.at(-1);
    const inGitHeader = file?.git && file.hunks.length === 0 && !file.binary;
    const enveloped = envelopeFile(line);
    let next = at + 1;
    if (/^(diff --(cc|combined) |@@@ )/.test(line)) {
      throw new CadetError("This is the combined diff of a merge, which cannot be applied. Diff against one parent.");
    } else if (line.startsWith("diff --git ")) {
      files.push(gitFile(line.slice(11)));
    } else if (enveloped) {
      files.push(enveloped);
    } else if (startsNames(lines, at)) {
      const [from, to] = [line, lines[at + 1] as string].map((side) => sideName(side.slice(4)));
      const named = [file?.from, file?.to].some((own) => own && (to ?? from)?.endsWith(own));
      if (inGitHeader && named) Object.assign(file, { from: from && file.from, to: to && file.to });
      else files.push({ from, to, hunks: [] });
      next = at + 2;
    } else if (line.startsWith("*** Move to: ") && file) {
      Object.assign(file, { move: "rename", to: readName(line.slice(13)) });
    } else if (line.startsWith("@@") || (/^[ +-]/.test(line) && /^(\+\+\+ |\*\*\* [AUM])/.test(lines[at - 1] ?? ""))) {
      if (!file) throw new CadetError("A hunk names no file. Put the lines --- a/NAME and +++ b/NAME before it.");
      const read = readHunk(lines, at, file);
      if (read.hunk.lines.length > 0) file.hunks.push(read.hunk);
      next = Math.max(next, read.next);
    } else if (inGitHeader && /^(GIT binary patch|Binary files )/.test(line)) {
      while (line.startsWith("GIT") && lines[next]) next++;
      file.binary = lines.slice(at + 1, next);
    } else if (line.startsWith("Binary files ")) {
      throw new CadetError(`The diff only says "${line}". Make it with git diff --binary.`);
    } else if (inGitHeader) {
      readGitHeader(file, line);
    }
    at = next;
  }
  if (files.length > 0) return files;
  throw new CadetError("No diff was found. Give each file as --- a/NAME, +++ b/NAME, then hunks that start with @@.");
}
