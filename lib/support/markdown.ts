export interface MarkdownPiece {
  /** Ends in a newline that the text may not have yet. */
  source: string;
  /** It goes on with the code block of the piece before, and repeats that block's opening fence. */
  continuesCode: boolean;
}

/**
 * Splits Markdown that is still arriving, so that later text can change only the last piece. It cuts between blocks,
 * and in a code block after `maxCodeLines`. A numbered list stays whole, since its numbers depend on its earlier items.
 */
export function splitMarkdown(text: string, maxCodeLines = Number.POSITIVE_INFINITY): MarkdownPiece[] {
  const pieces: MarkdownPiece[] = [];
  let lines: string[] = [];
  let continuesCode = false;
  let fence: { opening: string; marks: string } | undefined;
  function cut(next: string[]): void {
    pieces.push({ source: `${lines.join("\n")}\n`, continuesCode });
    [lines, continuesCode] = [next, next.length > 0];
  }
  for (const line of text.split("\n")) {
    if (fence?.opening && lines.length >= maxCodeLines && !line.startsWith(fence.marks)) cut([fence.opening]);
    else if (!fence && lines.at(-1) === "" && /^[^\s\d]/.test(line)) cut([]);
    lines.push(line);
    const [, margin, marks, info] = /^( *)(`{3,}|~{3,})([^`]*)$/.exec(line) ?? [];
    if (marks && !fence) fence = { opening: margin ? "" : line, marks };
    else if (fence && marks?.startsWith(fence.marks) && !info?.trim()) fence = undefined;
  }
  cut([]);
  return pieces;
}

/** A code block whose fence is longer than any in the text. */
export function fenced(text: string, language = ""): string {
  const longest = (text.match(/`{3,}/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const fence = "`".repeat(longest + 1);
  return `${fence}${language}\n${text}\n${fence}`;
}
