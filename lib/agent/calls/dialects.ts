// The one table of what models write for cadet's tools, having learned those of Claude Code, Codex, opencode, pi and
// Gemini CLI. A field that is in no list here stays in the call, which is then rejected: dropping it could change the result.

import { resolve } from "node:path";
import { quote } from "../../commands/words.ts";
import { expandHome } from "../../support/files.ts";
import { type Fields, isRecord } from "../../support/json.ts";
import { listIn } from "./values.ts";

export interface Translation {
  /** Set when the call belongs to another tool. */
  tool?: string;
  input: Fields;
}

export interface Dialect {
  /** Other names of the tool. Here and in `fields`, letter case and underscores do not count. */
  names: string[];
  /** Each field's other names. A field that the tool lacks is for `translate` to use up. */
  fields: Record<string, string[]>;
  /** Fields that change nothing in what the call does. */
  ignored?: string[];
  /** Fields in which an empty string is a value. Elsewhere it means that the field is left out. */
  mayBeEmpty?: string[];
  /** Reads arguments that are not JSON. */
  fromText?(text: string): Fields | undefined;
  /** What renaming cannot do. */
  translate?(input: Fields, cwd: string): Translation;
}

const path = ["file_path", "file", "filename", "absolute_path", "target_file"];
const folder = ["dir", "directory", "dir_path", "target_directory", "file_path"];
const remarks = ["description", "explanation", "justification", "reason", "instruction"];
const oldText = ["old_text", "old_str", "old"];
const newText = ["new_text", "new_str", "new"];

const isText = (value: unknown): value is string => typeof value === "string";
const isTrue = (value: unknown) => /^true$/i.test(String(value));

/** A line for the `cadet` tool. With a field left over, or a word missing, the call stays as it is and is rejected. */
function asCommand(input: Fields, leftOver: Fields, command: string, ...words: unknown[]): Translation {
  if (Object.keys(leftOver).length > 0 || !words.every(isText)) return { input };
  const line = [command, ...(words.some((word) => word.startsWith("-")) ? ["--"] : []), ...words.map(quote)];
  return { tool: "cadet", input: { command: line.join(" ") } };
}

function translateRead({ end_line, view_range, ...input }: Fields): Translation {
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

function translateEdit(input: Fields): Translation {
  const { path: file, edits, ...rest } = input;
  const list = (isText(edits) ? listIn(edits) : edits && [edits].flat()) as unknown[] | undefined;
  if (!list || Object.keys(rest).length > 0) return { input };
  if (list.length === 1) return { input: { path: file, ...replacementOf(list[0]) } };
  return asCommand(input, rest, "multiedit", file, JSON.stringify(list.map(replacementOf)));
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

const patchInShell =
  /^\s*apply_?patch\s*<<-?\s*['"]?\w+['"]?\n(\*\*\* Begin Patch\n[\s\S]*\n\*\*\* End Patch)\s*\w+\s*$/;

function translateBash(given: Fields, cwd: string): Translation {
  const { command: written, workdir = ".", timeout, timeout_seconds: seconds, background, ...rest } = given;
  const line = shellLine(written);
  if (!isText(line) || !isText(workdir)) return { input: given };
  const isElsewhere = resolve(cwd, workdir) !== cwd;
  const diff = patchInShell.exec(line)?.[1];
  if (diff && !isElsewhere) return { tool: "patch", input: { diff } };

  // The braces keep every part of a list from running in the wrong folder, should the `cd` fail.
  const grouped = /[;\n]|\|\||(?<![&>])&(?![&>])/.test(line) ? `{ ${line}\n}` : line;
  const command = isElsewhere ? `cd ${quote(expandHome(workdir))} && ${grouped}` : line;
  if (isTrue(background)) {
    const { description: _description, ...leftOver } = rest;
    return asCommand(given, leftOver, "job start", command);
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

/** Several globs in one string. A comma between braces, or a space in a name, does not separate two. */
function globsIn(value: unknown): unknown[] {
  return [value].flat().flatMap((glob) => {
    if (!isText(glob)) return [glob];
    // Brackets around all of it, with a star inside, are a list and not a set of characters.
    const items = /^\[([^[\]]*\*[^[\]]*)\]$/.exec(glob.trim())?.[1] ?? glob;
    const globs = items.split(/,(?![^{]*\})\s*|[\s|;]+(?=!?\*)/).filter(Boolean);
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

const fieldsByOutputMode: Record<string, Fields> = {
  content: {},
  files_with_matches: { files_only: true },
  count: { count: true },
};

function translateGrep({ ...input }: Fields): Translation {
  const { type, output_mode: mode, case_sensitive: isCaseSensitive } = input;
  const ofType = globByFileType[String(type)];
  if (isText(ofType) && input.include === undefined) Object.assign(input, { type: undefined, include: [ofType] });
  else if (input.include !== undefined) input.include = globsIn(input.include);
  if (input.exclude !== undefined) input.exclude = globsIn(input.exclude);
  const ofMode = fieldsByOutputMode[String(mode)];
  if (isRecord(ofMode)) Object.assign(input, { output_mode: undefined }, ofMode);
  if (isCaseSensitive !== undefined)
    Object.assign(input, { case_sensitive: undefined, ignore_case: !isTrue(isCaseSensitive) });
  if (Array.isArray(input.path) && input.path.length === 1) input.path = input.path[0];
  if (input.offset === 0) input.offset = undefined;
  return { input };
}

function translateGlob(input: Fields): Translation {
  const patterns = isText(input.pattern) ? listIn(input.pattern) : input.pattern;
  if (!Array.isArray(patterns) || !patterns.every(isText)) return { input };
  return { input: { ...input, pattern: patterns.length === 1 ? patterns[0] : `{${patterns.join(",")}}` } };
}

/** By the name of cadet's tool, or of the command that the `cadet` tool runs for it. */
export const dialects: Record<string, Dialect> = {
  read: {
    names: ["read_file", "view", "view_file", "view_image", "open_file"],
    fields: {
      path,
      offset: ["start_line", "line_start"],
      limit: ["max_lines"],
      end_line: ["line_end"],
      view_range: [],
    },
    ignored: [...remarks, "detail"],
    translate: translateRead,
  },
  edit: {
    names: ["edit_file", "multi_edit", "replace", "str_replace", "search_replace"],
    fields: { path, old_string: oldText, new_string: newText, replace_all: [], edits: [] },
    ignored: remarks,
    mayBeEmpty: ["old_string", "new_string"],
    translate: translateEdit,
  },
  write: {
    names: ["write_file", "create_file", "write_to_file"],
    fields: { path, content: ["contents", "file_text", "text"] },
    ignored: remarks,
    mayBeEmpty: ["content"],
  },
  patch: {
    names: ["apply_patch"],
    fields: { diff: ["input", "patch", "patch_text"] },
    ignored: remarks,
    fromText: (diff) => (/^\s*(\*\*\* Begin Patch|diff --git |--- )/.test(diff) ? { diff } : undefined),
  },
  bash: {
    names: [
      "shell",
      "shell_command",
      "exec_command",
      "local_shell",
      "container.exec",
      "run_shell_command",
      "execute_bash",
      "execute_command",
      "run_command",
      "run_terminal_cmd",
    ],
    fields: {
      command: ["cmd"],
      description: ["justification", "explanation"],
      timeout: ["timeout_ms"],
      timeout_seconds: ["timeout_sec"],
      workdir: ["cwd", "working_directory", "directory", "dir_path"],
      background: ["run_in_background", "is_background"],
    },
    // What a command may do is not the model's choice, so its requests for more are dropped.
    ignored: [
      "login",
      "yield_time_ms",
      "max_output_tokens",
      "sandbox_permissions",
      "with_escalated_permissions",
      "prefix_rule",
      "dangerously_disable_sandbox",
    ],
    translate: translateBash,
  },
  grep: {
    names: ["grep_files", "grep_search", "search_file_content", "rg"],
    fields: {
      pattern: ["query", "regex"],
      path: [...folder, "paths"],
      include: ["glob", "include_pattern", "file_pattern"],
      exclude: ["exclude_pattern"],
      ignore_case: ["-i", "case_insensitive"],
      context: ["-C", "context_lines"],
      after: ["-A"],
      before: ["-B"],
      fixed: ["literal", "fixed_strings"],
      case_sensitive: [],
      output_mode: [],
    },
    // Without a limit the result is only longer, and cadet bounds it.
    ignored: [...remarks, "-n", "head_limit", "limit", "max_results"],
    translate: translateGrep,
  },
  glob: {
    names: ["find", "find_files", "glob_file_search"],
    fields: { pattern: ["glob", "glob_pattern"], path: folder },
    ignored: remarks,
    translate: translateGlob,
  },
  cadet: { names: [], fields: { command: ["cmd", "line"] }, ignored: remarks },
  ls: {
    names: ["list", "list_dir", "list_directory", "list_files"],
    fields: { path: folder },
    ignored: [...remarks, "limit"],
    translate: ({ path: listed = ".", ...rest }) => asCommand({ path: listed, ...rest }, rest, "ls", listed),
  },
  webfetch: {
    names: ["fetch"],
    fields: { url: [], prompt: ["question"] },
    ignored: ["format", "timeout"],
    translate: ({ url, prompt, ...rest }) =>
      asCommand({ url, prompt, ...rest }, rest, "webfetch", url, ...(prompt ? [prompt] : [])),
  },
  websearch: {
    names: ["google_web_search"],
    fields: { query: [] },
    ignored: ["num_results"],
    translate: ({ query, ...rest }) => asCommand({ query, ...rest }, rest, "websearch", query),
  },
};
