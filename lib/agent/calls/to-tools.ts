// What renaming cannot do for the calls that cadet has a tool for. dialects.ts says which calls those are.

import { existsSync } from "node:fs";
import { resolve, sep } from "node:path";
import { quote } from "../../commands/words.ts";
import { expandHome, relativeName } from "../../support/files.ts";
import { type Fields, isRecord } from "../../support/json.ts";
import { resolvePath } from "../../workspace/workspace.ts";
import { asCommand, type Translation } from "./to-commands.ts";
import { isText, isTrue, listIn } from "./values.ts";

export function translateRead({ end_line, view_range, ...input }: Fields): Translation {
  const [first = input.offset, last = end_line] = Array.isArray(view_range) ? view_range : [];
  const limit = Number(last) > 0 ? Number(last) - Math.max(1, Number(first ?? 1)) + 1 : input.limit;
  const { offset: _offset, limit: _limit, ...rest } = input;
  return {
    input: {
      ...rest,
      ...(first !== undefined && { offset: first }),
      ...(limit !== undefined && limit !== 0 && { limit }),
    },
  };
}

function replacementOf(edit: unknown): Fields {
  const fields = isRecord(edit) ? edit : {};
  return {
    old_string: fields.old_string ?? fields.oldText ?? fields.oldString,
    new_string: fields.new_string ?? fields.newText ?? fields.newString,
    replace_all: fields.replace_all ?? fields.replaceAll,
  };
}

export function translateEdit({ ...input }: Fields): Translation | undefined {
  // One match is what `edit` insists on anyway. It cannot check any other number.
  if (Number(input.expected_replacements) === 1 && !input.replace_all) delete input.expected_replacements;
  const { path: file, edits, ...rest } = input;
  const list = (isText(edits) ? listIn(edits) : edits && [edits].flat()) as unknown[] | undefined;
  if (!list || Object.keys(rest).length > 0) return { input };
  if (list.length === 1) return { input: { path: file, ...replacementOf(list[0]) } };
  return asCommand("multiedit", [file, JSON.stringify(list.map(replacementOf))]);
}

const maxTimeoutMs = 600_000;

/** pi and OpenHands count in seconds. Nobody means a limit of 30 ms, or of 120 ms. */
function timeoutMs(timeout: number): number {
  const isSeconds = timeout < 100 || (timeout < 1000 && timeout % 60 === 0);
  return Math.min(maxTimeoutMs, isSeconds ? timeout * 1000 : timeout);
}

/** Codex gives a command as its words, often those of `bash -lc LINE`. */
function shellLine(command: unknown): unknown {
  const words = isText(command) && /^\[\s*"/.test(command) ? (listIn(command) ?? command) : command;
  if (!Array.isArray(words) || !words.every(isText)) return words;
  const [program = "", flag = "", line] = words;
  if (words.length === 1) return program;
  if (words.length === 2 && program === "apply_patch") return `apply_patch <<EOF\n${flag}\nEOF`;
  return words.length === 3 && /(^|\/)(ba|z)?sh$/.test(program) && /^-l?c$/.test(flag)
    ? line
    : words.map(quote).join(" ");
}

/** A `cd` to a folder whose name the shell would not expand. */
const leadingCd = /^\s*cd +(?:([\w./][\w./-]*)|'([^'~\n]+)'|"([^"$`\\~\n]+)") *&&/;
const patchInShell =
  /^\s*apply_?patch\s*<<-?\s*['"]?\w+['"]?\n(\*\*\* Begin Patch\n[\s\S]*\n\*\*\* End Patch)\s*\w+\s*$/;

const fileInPatch = /^(\*\*\* (?:(?:Add|Update|Delete) File|Move to): ) *(.+)/gm;

/** The patch that a shell line only applies, with its files named from the starting folder. */
function patchIn(line: string, workdir: string, cwd: string): string | undefined {
  const [cd = "", ...folder] = leadingCd.exec(line) ?? [];
  const diff = patchInShell.exec(line.slice(cd.length))?.[1];
  if (!diff || workdir.includes("\0")) return undefined;
  const base = resolvePath({ cwd }, resolve(cwd, expandHome(workdir), folder.join("")));
  if (base === cwd) return diff;
  // The `cd` would fail, where the patch would make the folder.
  if (!existsSync(base + sep)) return undefined;
  return diff.replace(fileInPatch, (_, header, name) => header + relativeName(cwd, resolve(base, name)));
}

export function translateBash(given: Fields, cwd: string): Translation | undefined {
  const { command: written, workdir = ".", timeout, timeout_seconds: seconds, background, tty, ...rest } = given;
  if (/(^|\/)(ba)?sh$/.test(String(rest.shell))) delete rest.shell;
  const line = shellLine(written);
  if (!isText(line) || !isText(workdir)) return { input: given };
  const diff = patchIn(line, workdir, cwd);
  if (diff) return { tool: "patch", input: { diff } };

  const isElsewhere = resolve(cwd, workdir) !== cwd;
  // The braces keep every part of a list from running in the wrong folder, should the `cd` fail.
  const grouped = /[;\n]|\|\||(?<![&>])&(?![&>])/.test(line) ? `{ ${line}\n}` : line;
  const command = isElsewhere ? `cd ${quote(expandHome(workdir))} && ${grouped}` : line;
  if (isTrue(background) || isTrue(tty)) {
    const { description: _description, ...leftOver } = rest;
    return asCommand(isTrue(tty) ? "job start --tty" : "job start", [command], leftOver);
  }
  const limit = seconds === undefined ? timeout : Number(seconds) * 1000;
  return {
    input: {
      command,
      ...rest,
      ...(limit !== undefined && limit !== 0 && { timeout: typeof limit === "number" ? timeoutMs(limit) : limit }),
    },
  };
}

/** Several globs in one string. Nothing between braces or parentheses separates two, nor does a space in a name. */
function globsIn(value: unknown): unknown[] {
  return [value].flat().flatMap((glob) => {
    if (!isText(glob)) return [glob];
    // Brackets around all of it, with a star inside, are a list and not a set of characters.
    const items = /^\[([^[\]]*\*[^[\]]*)\]$/.exec(glob.trim())?.[1] ?? glob;
    const globs = items.split(/(?:,\s*|[\s|;]+(?=!?\*))(?![^{]*\}|[^(]*\))/).filter(Boolean);
    return listIn(glob) ?? globs.map((each) => each.trim().replace(/^(["'])(.*)\1$/, "$2"));
  });
}

/** ripgrep's names for kinds of file, as far as they are certain. */
const globByFileType: Record<string, string> = {
  c: "*.{c,h}",
  cpp: "*.{cc,cpp,cxx,h,hh,hpp,hxx,inl}",
  csharp: "*.cs",
  css: "*.{css,scss}",
  go: "*.go",
  html: "*.{htm,html}",
  java: "*.java",
  js: "*.{js,jsx,mjs,cjs,vue}",
  json: "*.json",
  kotlin: "*.{kt,kts}",
  markdown: "*.{md,markdown,mdx}",
  md: "*.{md,markdown,mdx}",
  php: "*.php",
  py: "*.{py,pyi}",
  python: "*.{py,pyi}",
  ruby: "*.rb",
  rust: "*.rs",
  swift: "*.swift",
  ts: "*.{ts,tsx,mts,cts}",
  typescript: "*.{ts,tsx,mts,cts}",
  yaml: "*.{yaml,yml}",
};

const extensionsOf = (glob: unknown) => /\.(\w+|\{[\w,]+\})$/.exec(String(glob))?.[1]?.match(/\w+/g);

/** Whether a glob matches only files of a type, which then adds nothing to it. */
function isOfType(glob: unknown, typeGlob: string): boolean {
  const extensions = String(glob).startsWith("!") ? undefined : extensionsOf(glob);
  return extensions?.every((extension) => extensionsOf(typeGlob)?.includes(extension)) ?? false;
}

const fieldsByOutputMode: Record<string, Fields> = {
  content: {},
  files_with_matches: { files_only: true },
  count: { count: true },
};

/** A path that was written as a list of one. */
function singlePath(path: unknown): unknown {
  const list = isText(path) && /^\[\s*["']/.test(path) ? listIn(path) : path;
  return Array.isArray(list) && list.length === 1 ? list[0] : path;
}

export function translateGrep({ ...input }: Fields): Translation {
  const { type, output_mode: mode, case_sensitive: isCaseSensitive } = input;
  const ofType = globByFileType[String(type)];
  if (input.include !== undefined) input.include = globsIn(input.include);
  if (isText(ofType)) {
    input.include ??= [ofType];
    if ([input.include].flat().every((glob) => isOfType(glob, ofType))) input.type = undefined;
  }
  if (input.exclude !== undefined) input.exclude = globsIn(input.exclude);
  const ofMode = fieldsByOutputMode[String(mode)];
  if (isRecord(ofMode)) Object.assign(input, { output_mode: undefined }, ofMode);
  if (isCaseSensitive !== undefined)
    Object.assign(input, { case_sensitive: undefined, ignore_case: !isTrue(isCaseSensitive) });
  input.path = singlePath(input.path);
  if (input.offset === 0) input.offset = undefined;
  return { input };
}

export function translateGlob(input: Fields): Translation {
  const { pattern: written, path } = input;
  const parts = globsIn(written);
  // A part that has no star may be half of a name with a comma in it.
  const isList = !isText(written) || listIn(written) || parts.every((part) => String(part).includes("*"));
  const patterns = isList && parts.every(isText) ? parts : [written];
  const pattern = patterns.length === 1 ? patterns[0] : `{${patterns.join(",")}}`;
  return { input: { ...input, pattern, path: singlePath(path) } };
}
