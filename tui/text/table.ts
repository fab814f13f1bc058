import { blank, type Row, row, type Span, spaces, span, widthOf, wrap } from "./rows.ts";

export interface Cell {
  spans: Span[];
  align?: string;
}

const gap = 3;
const narrowestColumn = 8;

/** Narrow columns keep their width, and the wide ones share what is left. */
function columnWidths(wanted: number[], room: number): number[] {
  const widths = [...wanted];
  const narrowFirst = [...wanted.entries()].sort(([, a], [, b]) => a - b);
  let left = room;
  for (const [place, [column, width]] of narrowFirst.entries()) {
    const given = Math.min(width, Math.floor(left / (wanted.length - place)));
    widths[column] = given;
    left -= given;
  }
  return widths;
}

function aligned(spans: Span[], width: number, align?: string): Span[] {
  const slack = width - widthOf(spans);
  const before = align === "right" ? slack : align === "center" ? Math.floor(slack / 2) : 0;
  return [spaces(before), ...spans, spaces(slack - before + gap)];
}

function recordRows(cells: Cell[], widths: number[]): Row[] {
  const wrapped = cells.map(({ spans }, column) => wrap(spans, widths[column] ?? 0));
  return Array.from({ length: Math.max(...wrapped.map(({ length }) => length)) }, (_, line) => ({
    spans: cells.flatMap(({ align }, at) => aligned(wrapped[at]?.[line]?.spans ?? [], widths[at] ?? 0, align)),
  }));
}

/** Aligned columns under a rule. A table with too many for the width becomes a list of `heading: value` lines. */
export function tableRows([headings = [], ...records]: Cell[][], width: number): Row[] {
  const wanted = headings.map(({ spans }, column) =>
    records.reduce((widest, cells) => Math.max(widest, widthOf(cells[column]?.spans)), Math.max(2, widthOf(spans))),
  );
  const widths = columnWidths(wanted, width - gap * (headings.length - 1));
  if (records.length > 0 && widths.some((given, at) => given < Math.min(narrowestColumn, wanted[at] ?? 0))) {
    const field = ({ spans }: Cell, at: number) => wrap([...(headings[at]?.spans ?? []), span(": "), ...spans], width);
    return records.flatMap((cells) => [blank, ...cells.flatMap(field)]).slice(1);
  }
  const rule = row(span(widths.map((size) => "─".repeat(Math.max(0, size))).join(" ".repeat(gap)), "faint"));
  const body = records.map((cells) => recordRows(cells, widths));
  const spaced = body.some(({ length }) => length > 1);
  return [
    ...recordRows(headings, widths),
    rule,
    ...body.flatMap((rows, index) => (spaced && index > 0 ? [blank, ...rows] : rows)),
  ];
}
