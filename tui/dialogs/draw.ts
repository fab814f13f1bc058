import type { Painter } from "../screen/painter.ts";
import { asManyAsFit, bold, fit, muted, oneLine, row, spaces, span, widthOf } from "../text/rows.ts";
import type { Dialog } from "./dialog.ts";

const listWidth = 76;
const pageWidth = 104;

/** The place and content of a dialog in a window of this size. */
export function placeDialog(dialog: Dialog, screenWidth: number, screenHeight: number) {
  const width = Math.min(screenWidth - 2, dialog.docked ? screenWidth : dialog.wide ? pageWidth : listWidth);
  const padding = screenHeight >= 18 ? 1 : 0;
  const view = dialog.view(width - 4, Math.max(3, screenHeight - 4 - 2 * padding));
  const height = view.rows.length + 2 + 2 * padding;
  const y = dialog.docked ? screenHeight - height : Math.min(Math.floor(screenHeight / 6), screenHeight - height - 1);
  return { dialog, view, padding, x: Math.floor((screenWidth - width) / 2), y: Math.max(0, y), width, height };
}

export function drawDialog(painter: Painter, placed: ReturnType<typeof placeDialog>): void {
  const { dialog, view, padding, x, y, width, height } = placed;
  const line = (text: string) => span(text, dialog.tone ?? "muted");
  const rule = (label: number) => line("─".repeat(Math.max(0, width - 5 - label)));
  const title = fit([bold(oneLine(dialog.title))], width - 6);
  const hints = asManyAsFit(
    view.hints.map((hint) => [muted(hint)]),
    width - 6,
  );
  const frame = [
    row(line("╭─ "), ...title, span(" "), rule(widthOf(title)), line("╮")),
    ...Array.from({ length: height - 2 }, () => row(line("│"), spaces(width - 2), line("│"))),
    row(line("╰"), rule(widthOf(hints)), span(" "), ...hints, line(" ─╯")),
  ];
  painter.veiled = false;
  painter.clear({ x: x - 1, y, width: width + 2, height });
  painter.rows(frame, placed);
  painter.rows(view.rows, { x: x + 2, y: y + 1 + padding, width: width - 4, height });
  painter.cursor = view.caret && { x: x + 2 + view.caret.column, y: y + 1 + padding + view.caret.row };
}
