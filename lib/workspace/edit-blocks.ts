import { CadetError } from "../support/errors.ts";
import { toLf } from "../support/text.ts";

/** Whole lines to find in a file, and the lines to put there. */
export interface EditBlock {
  path: string;
  search: string;
  replace: string;
}

/** A line that is nothing but a path, with or without Markdown around it. */
function pathOn(line: string): string | undefined {
  const bare = line.trim().replace(/^(#+\s*)?(\*\*)?(file:\s*)?[`*]*|[`*:]+$/gi, "");
  return /^[^\s`]*[^\s`.]$|^[^\s`][^`]*\/[^`]*\.\w{1,8}$/.test(bare) && /\w/.test(bare) ? bare : undefined;
}

/** The SEARCH/REPLACE blocks and the fenced diffs in a model's answer. A block that names no file is for the one before, or `file`. */
export function findEdits(answer: string, file?: string): { blocks: EditBlock[]; diff: string } {
  const lines = toLf(answer).split("\n");
  const blocks: EditBlock[] = [];
  let diff = "";
  let named: string | undefined;
  const next = (from: number, pattern: RegExp) => {
    for (let index = from; index < lines.length; index++) if (pattern.test(lines[index] ?? "")) return index;
    return -1;
  };
  const between = (start: number, end: number) =>
    lines
      .slice(start + 1, end)
      .map((line) => `${line}\n`)
      .join("");

  for (let index = 0; index < lines.length; index++) {
    const line = lines[index] ?? "";
    if (/^<{5,9} ?SEARCH\s*$/.test(line)) {
      const divider = next(index, /^={7}\s*$/);
      const end = divider === -1 ? -1 : next(divider, /^>{5,9} ?REPLACE\s*$/);
      const path = named ?? blocks.at(-1)?.path ?? file;
      if (end === -1) throw new CadetError("A SEARCH block lacks its ======= or >>>>>>> REPLACE line.");
      if (!path) throw new CadetError("A SEARCH block names no file. Put the path on the line above it.");
      blocks.push({ path, search: between(index, divider), replace: between(divider, end) });
      [index, named] = [end, undefined];
    } else if (/^```(diff|patch)?\s*$/.test(line) && /^(diff --git|---) /.test(lines[index + 1] ?? "")) {
      const close = next(index + 1, /^```\s*$/);
      const end = close === -1 ? lines.length : close;
      diff += between(index, end);
      index = end;
    } else if (line.trim() && !line.startsWith("```")) named = pathOn(line);
  }
  return { blocks, diff };
}
