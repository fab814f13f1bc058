import { type StructuredPatchHunk, structuredPatch } from "diff";
import { decodeText } from "../support/files.ts";
import { formatBytes } from "../support/text.ts";
import { looksBinary } from "./text-file.ts";

export interface TextDiff {
  /** Unified hunks, without the `---` and `+++` lines. */
  text: string;
  added: number;
  removed: number;
}

/** Past this many changed lines a minimal diff takes quadratic time, and tells a reader no more than a rewrite. */
const maxEditLength = 3000;

function rewriteHunk(before: string[], after: string[]): StructuredPatchHunk {
  const marked = (lines: string[], mark: string) =>
    lines.flatMap((line) =>
      line.endsWith("\n") ? mark + line.slice(0, -1) : [mark + line, "\\ No newline at end of file"],
    );
  const lines = [...marked(before, "-"), ...marked(after, "+")];
  return { oldStart: 1, oldLines: before.length, newStart: 1, newLines: after.length, lines };
}

export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function diffHunks(beforeText: string, afterText: string, context = 3): TextDiff {
  const [before, after] = [splitLines(beforeText), splitLines(afterText)];
  const shorter = Math.min(before.length, after.length);
  let head = 0;
  while (head < shorter && before[head] === after[head]) head++;
  let tail = 0;
  while (tail < shorter - head && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  const skipped = Math.max(0, head - context);
  const middle = (lines: string[]) => lines.slice(skipped, lines.length - Math.max(0, tail - context));
  const [from, to] = [middle(before), middle(after)];
  const minimal =
    shorter > 0 ? structuredPatch("", "", from.join(""), to.join(""), "", "", { context, maxEditLength }) : undefined;
  const hunks = minimal?.hunks ?? (beforeText === afterText ? [] : [rewriteHunk(from, to)]);

  const range = (start: number, count: number) => `${start + skipped - (count === 0 ? 1 : 0)},${count}`;
  const lines = hunks.flatMap((hunk) => [
    `@@ -${range(hunk.oldStart, hunk.oldLines)} +${range(hunk.newStart, hunk.newLines)} @@`,
    ...hunk.lines,
  ]);
  const count = (mark: string) => lines.filter((line) => line.startsWith(mark)).length;
  return { text: lines.join("\n"), added: count("+"), removed: count("-") };
}

/** Compares two files' contents. An absent one counts as empty. */
export function diffContents(before: Uint8Array = Buffer.of(), after: Uint8Array = Buffer.of(), context = 3): TextDiff {
  const remark = (text: string) => ({ text, added: 0, removed: 0 });
  if (Buffer.compare(before, after) === 0) return remark("");
  if (looksBinary(before) || looksBinary(after)) {
    return remark(`Binary content differs: ${formatBytes(before.length)}, then ${formatBytes(after.length)}.`);
  }
  const hunks = diffHunks(decodeText(before), decodeText(after), context);
  return hunks.text ? hunks : remark("The bytes differ, in the encoding or the byte-order mark.");
}
