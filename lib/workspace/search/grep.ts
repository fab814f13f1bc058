import { CadetError } from "../../support/errors.ts";
import type { Scope } from "./scope.ts";

export interface GrepOptions {
  pattern: string;
  ignoreCase?: boolean;
  word?: boolean;
  wholeLine?: boolean;
  fixed?: boolean;
  invert?: boolean;
  column?: boolean;
  before?: number;
  after?: number;
  /** `files` and `counts` give no lines. */
  output: "lines" | "files" | "counts";
  /** Cuts long lines and caps each file's matches, for a caller that shows only the first few. */
  brief?: boolean;
}

export interface FileMatches {
  /** Relative to the scope's folder. */
  path: string;
  /** Matching lines. It is 1 when only files were asked for. */
  count: number;
  /** `12:text` for a match, `13-text` for context, and `--` between groups. */
  lines: string[];
}

export const briefMatchesPerFile = 5000;

const outputs = {
  lines: { flags: ["--heading", "--line-number"], end: "\n\n" },
  counts: { flags: ["--count"], end: "\n" },
  files: { flags: ["--files-with-matches"], end: "" },
};

function flagsOf(options: GrepOptions): string[] {
  const flags = [
    options.ignoreCase && "--ignore-case",
    options.word && "--word-regexp",
    options.wholeLine && "--line-regexp",
    options.fixed && "--fixed-strings",
    options.invert && "--invert-match",
    options.column && "--column",
    options.before && `--before-context=${options.before}`,
    options.after && `--after-context=${options.after}`,
    // Only the end of a line needs this, and it slows every other search.
    (options.wholeLine || options.pattern.includes("$")) && "--crlf",
  ].filter((flag) => typeof flag === "string");
  if (options.brief && options.output === "lines") {
    flags.push("--max-columns=500", "--max-columns-preview", `--max-count=${briefMatchesPerFile}`);
  }
  const form = ["--null", "--with-filename", ...outputs[options.output].flags];
  return [...form, ...flags, "--engine=auto", `--regexp=${options.pattern}`];
}

function matchesOf(path: string, body: string, options: GrepOptions): FileMatches {
  if (options.output !== "lines") return { path, count: Number(body || 1), lines: [] };
  const lines = body.includes("\r") ? body.replace(/\r$/, "").split(/\r?\n/) : body.split("\n");
  // ripgrep ends a file with a remark when it finds it to be binary.
  if (!/^\d+[:-]/.test(lines.at(-1) ?? "")) lines.pop();
  const count = options.before || options.after ? lines.filter((line) => /^\d+:/.test(line)).length : lines.length;
  return { path, count, lines };
}

function explained(error: unknown, pattern: string): unknown {
  if (!(error instanceof CadetError) || !/regex|PCRE2/.test(error.message)) return error;
  const reason = /^error: (.+)$/m.exec(error.message)?.[1] ?? error.message.split("\n", 1)[0];
  return new CadetError(
    `${JSON.stringify(pattern)} is not a valid regular expression: ${reason}. ` +
      "A match lies within one line. Put \\ before ( [ { and the like to find them as text.",
  );
}

/** The files that match, a batch at a time and in no order. */
export async function* grep(scope: Scope, options: GrepOptions): AsyncGenerator<FileMatches[]> {
  const { end } = outputs[options.output];
  let pending = "";
  function takeWholeFiles(): FileMatches[] {
    const files: FileMatches[] = [];
    let start = 0;
    for (let nul = pending.indexOf("\0"); nul !== -1; nul = pending.indexOf("\0", start)) {
      const stop = pending.indexOf(end, nul + 1);
      if (stop === -1) break;
      const path = pending.slice(start, nul);
      if (scope.covers(path)) files.push(matchesOf(path, pending.slice(nul + 1, stop), options));
      start = stop + end.length;
    }
    pending = pending.slice(start);
    return files;
  }
  try {
    for await (const chunk of scope.run(flagsOf(options))) {
      pending += chunk;
      // A file's matches may span thousands of chunks, which must not be scanned again for each one.
      if (chunk.includes("\0")) yield takeWholeFiles();
    }
  } catch (error) {
    throw explained(error, options.pattern);
  }
  pending += "\n";
  yield takeWholeFiles();
  const binary = /^(.*): binary file matches/s.exec(pending)?.[1];
  if (binary) yield [{ path: binary, count: 1, lines: [] }];
}
