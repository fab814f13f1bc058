// Fits a panel into the rows that it has. Whatever does not fit is counted in a notice, and can be scrolled to.

import { countLines, plural, showControlCharacters } from "../../lib/support/text.ts";
import { diffRows } from "../text/diff.ts";
import { highlight } from "../text/highlight.ts";
import { blank, fit, indent, muted, type Row, row, span, wrap, wrapCode } from "../text/rows.ts";
import { Pager } from "./pager.ts";
import { headed } from "./questions.ts";

export interface PanelText {
  question: string;
  /** The title when the question is too long for one. */
  heading: string;
  detail?: string;
  /** `diff`, a language to colour the detail as, or nothing. */
  format?: string;
  remark?: string;
}

const previewRows = 14;
/** With room for fewer rows of a detail that is cut, the panel changes to its compact layout. */
const fewestRows = 3;

function cutNotice({ above, below }: { above: number; below: number }, keys: string, width: number): Row[] {
  if (above + below === 0) return [];
  const hidden = [above > 0 && `${plural(above, "line")} above`, below > 0 && plural(below, "more line")];
  return [row(...fit([span(`  … ${hidden.filter(Boolean).join(", ")}`, "warning"), muted(` · ${keys}`)], width))];
}

export function panelLayout({ question, heading, detail = "", format = "", remark }: PanelText) {
  const text = showControlCharacters(detail).replace(/\n$/, "");
  // The frame takes two more columns of a title's row than of the others.
  const headedAt = (width: number) => headed(showControlCharacters(question), heading, width - 2);
  const remarkRows = (width: number) =>
    remark ? indent(2, wrap([muted(showControlCharacters(remark))], width - 2)) : [];
  const detailRows = (width: number) =>
    format === "diff" ? diffRows(text, width) : indent(2, wrapCode(highlight(text, format), width - 2));
  function* allRows(width: number): Generator<Row> {
    yield* headedAt(width).lead(width).slice(0, -1);
    if (text) yield* detailRows(width);
    yield* remarkRows(width);
  }
  const detailPager = new Pager(detailRows, countLines(text));
  const compactPager = new Pager(allRows, countLines(text));
  let pager: Pager | undefined;
  let isEnlarged = false;

  /** Only the detail may be cut. Absent when there is no room for that. */
  function spacious(width: number, height: number, answers: Row[]): Row[] | undefined {
    const top = headedAt(width).lead(width);
    const bottom = [...(remark ? [...remarkRows(width), blank] : []), ...answers];
    const room = height - top.length - bottom.length;
    pager = text ? detailPager : undefined;
    if (!text) return room >= 0 ? [...top, ...bottom] : undefined;
    const shown = detailPager.window(width, Math.min(room - 2, isEnlarged ? room : previewRows));
    const notice = cutNotice(shown, "pgup/pgdn · ctrl+o enlarge", width);
    const middle = [...shown.rows, ...notice, blank];
    const fits = middle.length <= room && (notice.length === 0 || shown.rows.length >= fewestRows);
    return fits ? [...top, ...middle, ...bottom] : undefined;
  }

  /** All the text scrolls as one, and has the first claim on the rows. */
  function compact(width: number, height: number, answerRows: (most: number) => Row[]): Row[] {
    pager = compactPager;
    const wanted = compactPager.rowCount(width);
    const answers = answerRows(Math.max(height - wanted, Math.floor(height / 2)));
    const room = height - answers.length;
    const shown = compactPager.window(width, wanted > room ? room - 1 : room);
    return [...shown.rows, ...cutNotice(shown, "pgup/pgdn", width), ...answers];
  }

  return {
    title: (width: number) => headedAt(width).title,
    /** Whether the last frame had text of the panel's own to scroll. */
    scrolls: () => pager !== undefined,
    scroll: (rows: number) => pager?.scroll(rows),
    key(chord: string): void {
      if (chord === "ctrl+o") isEnlarged = !isEnlarged;
      else pager?.key(chord);
    },
    /** `answerRows` gives the options, or the open field, in at most so many rows. */
    rows: (width: number, height: number, answerRows: (most: number) => Row[]): Row[] =>
      spacious(width, height, answerRows(Number.POSITIVE_INFINITY)) ?? compact(width, height, answerRows),
  };
}
