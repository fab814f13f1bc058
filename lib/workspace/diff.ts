import { decodeText } from "../support/files.ts";
import { formatBytes, sharedEnds } from "../support/text.ts";
import { matchingLines } from "./line-matching.ts";
import { looksBinary } from "./text-file.ts";

export interface TextDiff {
  /** Unified hunks, without the `---` and `+++` lines. */
  text: string;
  added: number;
  removed: number;
}

/** Some lines of the old text, and those of the new that take their place. Indexes are from 0, and ends exclusive. */
interface Edit {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

function editsBetween(before: string[], after: string[]): Edit[] {
  const { head, tail } = sharedEnds(before, after);
  const [from, to] = [before.slice(head, before.length - tail), after.slice(head, after.length - tail)];

  const edits: Edit[] = [];
  let [oldStart, newStart] = [head, head];
  for (const match of [...matchingLines(from, to), [from.length, to.length] as const]) {
    const [oldEnd, newEnd] = [head + match[0], head + match[1]];
    if (oldEnd > oldStart || newEnd > newStart) edits.push({ oldStart, oldEnd, newStart, newEnd });
    [oldStart, newStart] = [oldEnd + 1, newEnd + 1];
  }
  return edits;
}

const marked = (mark: string, lines: string[]): string =>
  lines.map((line) => mark + (line.endsWith("\n") ? line : `${line}\n\\ No newline at end of file\n`)).join("");

function hunkText(before: string[], after: string[], edits: Edit[], context: number): string {
  const [first, last] = [edits[0] as Edit, edits.at(-1) as Edit];
  const [above, below] = [Math.min(context, first.oldStart), Math.min(context, before.length - last.oldEnd)];
  const range = (start: number, end: number) => `${end > start ? start + 1 : start},${end - start}`;
  const header = `@@ -${range(first.oldStart - above, last.oldEnd + below)} +${range(first.newStart - above, last.newEnd + below)} @@\n`;
  const body = edits.map(
    ({ oldStart, oldEnd, newStart, newEnd }, index) =>
      marked(" ", before.slice(edits[index - 1]?.oldEnd ?? oldStart - above, oldStart)) +
      marked("-", before.slice(oldStart, oldEnd)) +
      marked("+", after.slice(newStart, newEnd)),
  );
  return header + body.join("") + marked(" ", before.slice(last.oldEnd, last.oldEnd + below));
}

export function diffHunks(beforeText: string, afterText: string, context = 3): TextDiff {
  const [before, after] = [splitLines(beforeText), splitLines(afterText)];
  const hunks: Edit[][] = [];
  let [added, removed] = [0, 0];
  for (const edit of editsBetween(before, after)) {
    const previous = hunks.at(-1)?.at(-1);
    if (!previous || edit.oldStart - previous.oldEnd > 2 * context) hunks.push([]);
    hunks.at(-1)?.push(edit);
    added += edit.newEnd - edit.newStart;
    removed += edit.oldEnd - edit.oldStart;
  }
  const text = hunks.map((edits) => hunkText(before, after, edits, context)).join("");
  return { text: text.slice(0, -1), added, removed };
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
