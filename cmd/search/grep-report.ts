import { join } from "node:path";
import type { CommandResult } from "../../lib/dispatch/command.ts";
import type { Context } from "../../lib/dispatch/context.ts";
import { mayShow } from "../../lib/dispatch/file-command.ts";
import { plural } from "../../lib/support/text.ts";
import { briefMatchesPerFile, type FileMatches, type GrepOptions, grep } from "../../lib/workspace/search/grep.ts";
import { openScope, type WalkOptions } from "../../lib/workspace/search/scope.ts";
import { boundedLines } from "./bounded.ts";

interface Request extends GrepOptions, WalkOptions {
  target: string;
  numbered: boolean;
}

/** A model's search stops here. Up to this many, its results are the same on every run and their totals exact. */
const maxModelMatches = 20_000;

function format({ path, count, lines }: FileMatches, { output, before, after, numbered }: Request): string {
  if (output !== "lines") return output === "files" ? path : `${path}:${count}`;
  if (lines.length === 0) return `${path}: binary file matches`;
  if (numbered && !before && !after) return `${path}:${lines.join(`\n${path}:`)}`;
  const formatLine = (line: string) => {
    const mark = line.search(/[:-]/);
    return mark === 0 ? line : path + line[mark] + (numbered ? line : line.slice(mark + 1));
  };
  return lines.map(formatLine).join("\n");
}

function dataOf(files: FileMatches[], { output, column }: Request): unknown {
  if (output !== "lines") return files.map(({ path, count }) => (output === "files" ? path : { path, count }));
  const shape = column ? /^(\d+):(\d+):/ : /^(\d+):/;
  return files.flatMap(({ path, lines }) =>
    lines.flatMap((text) => {
      const [numbers, line, at] = shape.exec(text) ?? [];
      return numbers ? { path, line: Number(line), column: at && Number(at), text: text.slice(numbers.length) } : [];
    }),
  );
}

export async function reportMatches(context: Context, request: Request): Promise<CommandResult> {
  const brief = context.caller === "model";
  const scope = openScope(context, request.target, { ...request, signal: context.signal });
  const files: FileMatches[] = [];
  let [matches, partial] = [0, false];
  for await (const batch of grep(scope, { ...request, brief })) {
    for (const file of batch) {
      if (brief && !mayShow(context, join(scope.folder, file.path))) continue;
      files.push({ ...file, path: scope.prefix + file.path });
      matches += file.count;
    }
    if (!brief || request.output !== "lines") continue;
    partial ||= matches >= maxModelMatches || batch.some(({ count }) => count >= briefMatchesPerFile);
    if (matches >= maxModelMatches) break;
  }
  if (files.length === 0) return { text: "", note: "No matches.", data: [] };

  files.sort((a, b) => (a.path < b.path ? -1 : 1));
  const grouped = request.output === "lines" && (request.before || request.after);
  const text = files.map((file) => format(file, request)).join(grouped ? "\n--\n" : "\n");
  const where = plural(files.length, "file");
  const found = request.output === "files" ? where : `${plural(matches, "match", "matches")} in ${where}`;
  const total = `Found ${partial ? "at least " : ""}${found}.`;
  if (brief) return boundedLines(text.split("\n"), `${total} Narrow the pattern, path or include.`);
  // Only --json needs a record for each match, and there can be millions.
  return { text, note: total, data: { toJSON: () => dataOf(files, request) } };
}
