import { CadetError } from "../../support/errors.ts";
import { countLines } from "../../support/text.ts";
import type { SearchPass, SearchScope } from "./scope.ts";

export interface GrepOptions {
  pattern: string;
  ignoreCase?: boolean;
  word?: boolean;
  wholeLine?: boolean;
  fixed?: boolean;
  multiline?: boolean;
  invert?: boolean;
  column?: boolean;
  before?: number;
  after?: number;
  /** `files` and `counts` give no lines. */
  output: "lines" | "files" | "counts";
}

/** A file's matches, or a run of them when there are many. */
export interface FileMatches {
  /** Relative to the scope's folder. */
  path: string;
  /** Matching lines. It is 1 when only files were asked for. */
  count: number;
  /** `12:text` for a match, `13-text` for context, and `--` between groups. Empty for a binary file. */
  lines: string;
}

const outputs = {
  lines: { flags: ["--heading", "--line-number"], end: "\n\n" },
  counts: { flags: ["--count"], end: "\n" },
  files: { flags: ["--files-with-matches"], end: "" },
};

/** The pattern with its accents as one code point and as two. In a class or a group that would change its meaning. */
function spellingsOf({ pattern, fixed }: GrepOptions): string[] {
  if (!fixed && /(?<!\\)[[(]/.test(pattern)) return [pattern];
  return [...new Set([pattern, pattern.normalize("NFC"), pattern.normalize("NFD")])];
}

function flagsOf(options: GrepOptions): string[] {
  const flags = [
    options.ignoreCase && "--ignore-case",
    options.word && "--word-regexp",
    options.wholeLine && "--line-regexp",
    options.fixed && "--fixed-strings",
    options.multiline && "--multiline",
    options.multiline && "--multiline-dotall",
    options.invert && "--invert-match",
    options.column && "--column",
    options.before && `--before-context=${options.before}`,
    options.after && `--after-context=${options.after}`,
    // Only the end of a line needs this, and it slows every other search.
    (options.wholeLine || options.pattern.includes("$")) && "--crlf",
  ].filter((flag) => typeof flag === "string");
  const form = ["--null", "--with-filename", ...outputs[options.output].flags];
  return [...form, ...flags, "--engine=auto", ...spellingsOf(options).map((pattern) => `--regexp=${pattern}`)];
}

function matchesOf(path: string, printed: string, options: GrepOptions): FileMatches {
  if (options.output !== "lines") return { path, count: Number(printed || 1), lines: "" };
  // ripgrep ends a file with a remark when it finds it to be binary.
  const last = printed.lastIndexOf("\n");
  const body = /^(\d+[:-]|--\r?$)/.test(printed.slice(last + 1)) ? printed : printed.slice(0, Math.max(0, last));
  const lines = body.includes("\r") ? body.replace(/\r(?=\n|$)/g, "") : body;
  const count = options.before || options.after ? (lines.match(/(^|\n)\d+:/g)?.length ?? 0) : countLines(lines);
  return { path, count, lines };
}

export class InvalidPattern extends CadetError {}

function explainPatternError(error: unknown, pattern: string): unknown {
  if (!(error instanceof CadetError) || !/regex|PCRE2/.test(error.message)) return error;
  const reason = /^error: (.+)$/m.exec(error.message)?.[1] ?? error.message.split("\n", 1)[0];
  return new InvalidPattern(
    `${JSON.stringify(pattern)} is not a valid regular expression: ${reason}. ` +
      "A match lies within one line. Put \\ before ( [ { and the like to find them as text.",
  );
}

async function* matchesIn(pass: SearchPass, options: GrepOptions): AsyncGenerator<FileMatches[]> {
  const { end } = outputs[options.output];
  let pending = "";
  /** The file whose lines are being printed. */
  let path: string | undefined;
  function takeWholeLines(): FileMatches[] {
    const found: FileMatches[] = [];
    let at = 0;
    for (;;) {
      if (path === undefined) {
        const nul = pending.indexOf("\0", at);
        if (nul === -1) break;
        [path, at] = [pending.slice(at, nul), nul + 1];
      }
      const fileEnd = pending.indexOf(end, at);
      const stop = fileEnd === -1 ? pending.lastIndexOf("\n") : fileEnd;
      if (stop < at) break;
      const matches = matchesOf(path, pending.slice(pending[at] === "\n" ? at + 1 : at, stop), options);
      if ((matches.lines || matches.count) && pass.covers(path)) found.push(matches);
      at = fileEnd === -1 ? stop : stop + end.length;
      if (fileEnd === -1) break;
      path = undefined;
    }
    pending = pending.slice(at);
    return found;
  }

  try {
    for await (const chunk of pass.run(flagsOf(options))) {
      pending += chunk;
      // One line may span thousands of chunks, which must not be scanned again for each one.
      if (chunk.includes(end ? "\n" : "\0")) yield takeWholeLines();
    }
  } catch (error) {
    throw explainPatternError(error, options.pattern);
  }
  const binary = /^(.+): binary file matches/s.exec(pending)?.[1];
  if (binary) yield [{ path: binary, count: 1, lines: "" }];
}

/** Matches as they are found, a batch at a time. Files come in no order, but the runs of one file come together. */
export async function* grep(scope: SearchScope, options: GrepOptions): AsyncGenerator<FileMatches[]> {
  for (const pass of await scope.passes()) yield* matchesIn(pass, options);
}
