import { asManyAsFit, blank, bold, muted, type Row, row, type Span, span, wrap } from "../text/rows.ts";
import type { Welcome } from "./entries.ts";

export const welcomeMs = 1000;

/** Two pixels make a cell. The empty top line is room for the bounce. */
const wordmark = [
  "                            ",
  "                #           ",
  "                #        #  ",
  " ####  ###   ####  ###  ####",
  "#         # #   # #   #  #  ",
  "#      #### #   # #####  #  ",
  "#     #   # #   # #      #  ",
  " ####  ####  ####  ####   ##",
];

export const wordmarkRows = wordmark.length / 2;

const letterWidth = 6;
const columns = 28;

/** The letters are revealed from the left, each hops as it appears, and then a sparkle crosses them. */
function wordmarkRow(line: number, progress: number): Row {
  const revealed = (progress / 0.45) * columns;
  const sparkle = ((progress - 0.55) / 0.45) * (columns + 6) - 3;
  const spans = Array.from({ length: columns }, (_, column): Span => {
    const sinceLetter = revealed - (Math.floor(column / letterWidth) + 1) * letterWidth;
    const lift = sinceLetter > 0 && sinceLetter < 7 ? 1 : 0;
    const lit = (pixel: number) => column < revealed && wordmark[line * 2 + pixel + lift]?.[column] === "#";
    const glyph = lit(0) ? (lit(1) ? "█" : "▀") : lit(1) ? "▄" : " ";
    if (line === 0 && glyph === " " && column === Math.round(sparkle)) return span("✦", "warning");
    return span(glyph, Math.abs(column - sparkle + line) < 2 && progress < 1 ? "text" : "accent");
  });
  return { spans };
}

export function welcomeRows({ progress, large, restrictions }: Welcome, width: number): Row[] {
  const hint = (key: string, meaning: string) => [span(key), muted(` ${meaning}`)];
  const hints = [hint("/", "commands"), hint("@", "files"), hint("ctrl+p", "settings"), hint("F1", "help")];
  return [
    ...(large && width >= 50
      ? Array.from({ length: wordmarkRows }, (_, line) => wordmarkRow(line, progress))
      : [row(bold("cadet", "accent"))]),
    blank,
    row(...asManyAsFit(hints, width, span("   "))),
    ...(restrictions.length > 0 ? wrap([span(restrictions.join(" · "), "warning")], width) : []),
  ];
}
