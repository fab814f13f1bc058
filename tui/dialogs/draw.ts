import { stripControlCharacters } from "../../lib/support/text.ts";
import type { Painter } from "../screen/painter.ts";
import { asManyAsFit, blank, bold, fit, muted, oneLine, row, spaces, span, widthOf, wrap } from "../text/rows.ts";
import type { Dialog } from "./dialog.ts";

const listWidth = 76;
const pageWidth = 104;
/** The first row under the banner, which a dialog leaves whole when there is room. */
const belowBanner = 9;
/** With fewer rows than this, a question needs them all. */
const smallHeight = 18;

/** The place and content of a dialog in a window of this size. */
export function placeDialog(dialog: Dialog, screenWidth: number, screenHeight: number) {
  const wanted = dialog.docked || dialog.fullScreen ? screenWidth : dialog.wide ? pageWidth : listWidth;
  const width = dialog.unboxed ? screenWidth : Math.min(screenWidth - 2, wanted);
  const inset = dialog.unboxed ? 0 : 2;
  const padding = screenHeight >= 22 && !dialog.compact ? 1 : 0;
  const warning = dialog.warning
    ? wrap([span(stripControlCharacters(dialog.warning), "warning")], width - 2 * inset)
    : [];
  const above = [...(padding ? [blank] : []), ...(dialog.warning ? [...warning.slice(0, 4), blank] : [])];
  const coversTopLine = dialog.fullScreen || (dialog.docked && screenHeight < smallHeight);
  const room = Math.max(3, screenHeight - (coversTopLine ? 2 : 4) - above.length - padding);
  const view = dialog.view(width - 2 * inset, room);
  // What does not fit goes from the top, since the answer is given at the bottom.
  const all = [...above, ...view.rows];
  const rows = all.slice(-(screenHeight - 2 - padding));
  const caret = view.caret && { ...view.caret, row: view.caret.row + above.length - (all.length - rows.length) };
  const height = rows.length + 2 + padding;
  const y = dialog.docked ? screenHeight - height : Math.min(belowBanner, screenHeight - height - 1);
  const x = Math.floor((screenWidth - width) / 2);
  return { dialog, rows, caret, hints: view.hints, inset, x, y: Math.max(0, y), width, height };
}

export function drawDialog(painter: Painter, placed: ReturnType<typeof placeDialog>): void {
  const { dialog, rows, caret, inset, x, y, width, height } = placed;
  const line = (text: string) => span(dialog.unboxed ? text.replace(/[╭╮╰╯]/, "─") : text, dialog.tone ?? "muted");
  const rule = (label: number) => line("─".repeat(Math.max(0, width - 5 - label)));
  const title = fit([bold(oneLine(dialog.title))], width - 6);
  const hints = asManyAsFit(
    placed.hints.map((hint) => [muted(hint)]),
    width - 6,
  );
  const sides = dialog.unboxed ? blank : row(line("│"), spaces(width - 2), line("│"));
  const frame = [
    row(line("╭─ "), ...title, span(" "), rule(widthOf(title)), line("╮")),
    ...Array.from({ length: height - 2 }, () => sides),
    row(line("╰"), rule(widthOf(hints)), span(" "), ...hints, line(" ─╯")),
  ];
  painter.veiled = false;
  painter.clear(dialog.unboxed ? placed : { x: x - 1, y, width: width + 2, height });
  painter.rows(frame, placed);
  painter.rows(rows, { x: x + inset, y: y + 1, width: width - 2 * inset, height });
  if (caret || !dialog.leavesToDraft) painter.cursor = caret && { x: x + inset + caret.column, y: y + 1 + caret.row };
}
