import { join } from "node:path";
import { mayShow } from "../../lib/actions/files.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { firstChars } from "../../lib/support/cut.ts";
import { plural } from "../../lib/support/text.ts";
import { type FileMatches, type GrepOptions, grep } from "../../lib/workspace/search/grep.ts";
import { openScope, type WalkOptions } from "../../lib/workspace/search/scope.ts";
import { boundedLines, redactedReach, shortLine } from "./bounded.ts";

export interface GrepRequest extends GrepOptions, WalkOptions {
  target: string;
  numbered: boolean;
}

/** A model's search stops here. Up to this many, its results are the same on every run and their totals exact. */
const maxModelMatches = 20_000;

/** A person's results are sorted up to this size. Past it they are printed as they come, in bounded memory. */
const maxHeldChars = 16_000_000;

function format({ path, count, lines }: FileMatches, { output, before, after, numbered }: GrepRequest): string {
  if (output !== "lines") return output === "files" ? path : `${path}:${count}`;
  if (lines === "") return `${path}: binary file matches`;
  if (numbered && !before && !after) return `${path}:${lines.replaceAll("\n", `\n${path.replaceAll("$", "$$$$")}:`)}`;
  const formatLine = (line: string) => {
    const mark = line.search(/[:-]/);
    return mark === 0 ? line : path + line[mark] + (numbered ? line : line.slice(mark + 1));
  };
  return lines.split("\n").map(formatLine).join("\n");
}

/** Formats one batch after another, with `--` between files where there is context. */
function formatter(request: GrepRequest): (batch: FileMatches[]) => string {
  const separated = request.output === "lines" && (request.before || request.after);
  let previous: string | undefined;
  function formatNext(matches: FileMatches): string {
    const separator = separated && previous !== undefined && previous !== matches.path ? "--\n" : "";
    previous = matches.path;
    return separator + format(matches, request);
  }
  return (batch) => batch.map(formatNext).join("\n");
}

function dataOf(files: FileMatches[], { output, column }: GrepRequest): unknown {
  if (output !== "lines") return files.map(({ path, count }) => (output === "files" ? path : { path, count }));
  const shape = column ? /^(\d+):(\d+):/ : /^(\d+):/;
  return files.flatMap(({ path, lines }) =>
    lines.split("\n").flatMap((text) => {
      const [numbers, line, at] = shape.exec(text) ?? [];
      return numbers
        ? { path, line: Number(line), column: Number(at) || undefined, text: text.slice(numbers.length) }
        : [];
    }),
  );
}

/** What is left of a listing's line once the path and the line number are in it. */
const excerptChars = 400;

/** The position of ripgrep's column, which counts bytes from 1. A byte that is not UTF-8 has become U+FFFD. */
function positionOf(text: string, column: number): number {
  const bytes = Buffer.from(firstChars(text, column).replaceAll("\ufffd", "?"));
  return bytes.toString("utf8", 0, column - 1).length;
}

/** Cuts each long line down to the text around its match. The columns stay only if they were asked for. */
function excerpts(context: Context, lines: string, keepColumns?: boolean): string {
  function excerpt(line: string): string {
    const [start, number, column] = /^(\d+:)(\d+):/.exec(line) ?? [];
    if (!start) return shortLine(context, line, 0, excerptChars);
    const text = line.slice(start.length);
    const at = text.length > excerptChars ? positionOf(text, Number(column)) : 0;
    return (keepColumns ? start : number) + shortLine(context, text, at, excerptChars);
  }
  return lines.split("\n").map(excerpt).join("\n");
}

/** The matches as the caller is shown them, or `undefined` when there are none. */
export async function reportMatches(context: Context, request: GrepRequest): Promise<CommandResult | undefined> {
  const brief = context.caller === "model";
  const locates = brief && request.output === "lines" && !request.invert;
  const scope = openScope(context, request.target, { ...request, signal: context.signal });
  const formatBatch = formatter(request);
  const held: FileMatches[] = [];
  let previous: string | undefined;
  let [files, matches, chars, stopped] = [0, 0, 0, false];
  for await (const batch of grep(scope, { ...request, column: request.column || locates })) {
    for (const found of batch) {
      if (brief && !mayShow(context, join(scope.folder, found.path))) continue;
      const lines = locates ? excerpts(context, found.lines, request.column) : found.lines;
      held.push({ ...found, lines, path: scope.prefix + found.path });
      if (found.path !== previous) files++;
      previous = found.path;
      matches += found.count;
      // One bundle's line must not use up a model's search, but the work of redacting it counts.
      chars += locates ? Math.min(found.lines.length, found.count * redactedReach) : found.lines.length;
    }
    stopped = brief && request.output === "lines" && (matches >= maxModelMatches || chars > maxHeldChars);
    if (stopped) break;
    if (chars > maxHeldChars && held.length > 0) {
      context.emit({ type: "output", text: `${formatBatch(held.splice(0))}\n` });
    }
  }
  if (files === 0) return undefined;

  const where = plural(files, "file");
  const found = request.output === "files" ? where : `${plural(matches, "match", "matches")} in ${where}`;
  const total = `Found ${stopped ? "at least " : ""}${found}.`;
  if (held.length === 0) return { text: "", note: `${total} They were printed as they came, unsorted.` };
  const text = formatBatch(held.sort((a, b) => Number(a.path > b.path) - Number(a.path < b.path)));
  if (brief) return boundedLines(context, text.split("\n"), `${total} Narrow the pattern, path or include.`);
  // Only --json needs a record for each match.
  return { text, note: total, data: { toJSON: () => dataOf(held, request) } };
}
