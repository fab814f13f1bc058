import { bold, muted, type Row, type Shade, type Span, span, wrapCode } from "./rows.ts";

function styled(line: string, inHunk: boolean): { part: Span; shade?: Shade } {
  if (!inHunk && /^(\+\+\+|---|diff) /.test(line)) return { part: bold(line) };
  if (line.startsWith("+")) return { part: span(line, "success"), shade: "added" };
  if (line.startsWith("-")) return { part: span(line, "error"), shade: "removed" };
  return { part: /^(@@|\\)/.test(line) ? muted(line) : span(line) };
}

/** A unified diff, exactly as printed but in colour. */
export function diffRows(diff: string, width: number): Row[] {
  // Only a hunk's length tells a removed line that starts with `-- ` from the header of the next file.
  let oldLinesLeft = 0;
  let newLinesLeft = 0;
  return diff.split("\n").flatMap((line) => {
    const { part, shade } = styled(line, oldLinesLeft > 0 || newLinesLeft > 0);
    const hunk = /^@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@/.exec(line);
    if (hunk) [oldLinesLeft, newLinesLeft] = [Number(hunk[1] ?? 1), Number(hunk[2] ?? 1)];
    if (/^[- ]/.test(line)) oldLinesLeft--;
    if (/^[+ ]/.test(line)) newLinesLeft--;
    return wrapCode([part], width).map((wrapped) => ({ ...wrapped, shade }));
  });
}
