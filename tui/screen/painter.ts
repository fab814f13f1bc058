import { type OptimizedBuffer, RGBA, TextAttributes } from "@opentui/core";
import type { Tone } from "../text/rows.ts";
import { head, type Row, type Shade, type Span, widthOf } from "../text/rows.ts";
import { type Colors, noColors } from "./colors.ts";

export interface Area {
  x: number;
  y: number;
  width: number;
  height: number;
}

export const ownText = RGBA.defaultForeground();
const ownBackground = RGBA.defaultBackground();

/** Each substitute is one cell wide, like its glyph, so one layout serves both kinds of terminal. */
const asciiFor = new Map(
  Object.entries({
    "+": "✓╭╮╰╯",
    x: "✗",
    "!": "⚠",
    ">": "›▸→↳",
    v: "▾↓",
    "^": "↑",
    "*": "•●✦",
    o: "○",
    ":": "⋮",
    "<": "←",
    "-": "─·⠙⠦",
    "|": "│┃▎⠸⠇",
    "/": "⠋⠴⠼",
    "\\": "⠹⠧⠏",
    "#": "━█▀▄",
    "~": "…",
  }).flatMap(([substitute, glyphs]) => [...glyphs].map((glyph) => [glyph, substitute] as const)),
);

const tonesForTints: Partial<Record<Shade, Tone>> = { added: "success", removed: "error" };

/** Draws rows into one frame. */
export class Painter {
  cursor?: { x: number; y: number };
  /** What is drawn now lies behind a dialog, and recedes. */
  veiled = false;

  constructor(
    readonly buffer: OptimizedBuffer,
    private readonly colors: Colors,
    private readonly unicode: boolean,
  ) {}

  clear({ x, y, width, height }: Area, shade?: Shade): void {
    const line = " ".repeat(Math.max(0, width));
    const background = (shade && this.colors.shades[shade]) || ownBackground;
    for (let at = y; at < y + height; at++) this.buffer.drawText(line, x, at, ownText, background);
  }

  spans(spans: Span[], x: number, y: number, width: number, shade?: Shade): void {
    const { shades } = this.colors;
    // Where a diff's line cannot be tinted, its text takes the colour, and its changed words are underlined.
    const untinted = shade && !shades[shade] ? tonesForTints[shade] : undefined;
    let used = 0;
    for (const given of spans) {
      const part: Span = this.veiled ? { text: given.text, tone: "faint" } : { ...given, tone: untinted ?? given.tone };
      const wanted = part.shade ?? shade;
      const background = wanted && shades[wanted];
      const size = Bun.stringWidth(part.text);
      const cut = used + size > width ? head(part.text, width - used) : part.text;
      const text = this.unicode ? cut : cut.replace(/\P{ASCII}/gu, (glyph) => asciiFor.get(glyph) ?? glyph);
      const color =
        part.color && this.colors !== noColors ? RGBA.fromHex(part.color) : part.tone && this.colors.tones[part.tone];
      const attributes =
        (part.bold ? TextAttributes.BOLD : 0) |
        (part.italic ? TextAttributes.ITALIC : 0) |
        (part.underline ? TextAttributes.UNDERLINE : 0) |
        (part.strike ? TextAttributes.STRIKETHROUGH : 0) |
        (!color && (part.tone === "muted" || part.tone === "faint") ? TextAttributes.DIM : 0) |
        (!background && part.shade ? TextAttributes.BOLD | TextAttributes.UNDERLINE : 0) |
        (!background && shade === "selected" ? TextAttributes.INVERSE : 0);
      if (text) this.buffer.drawText(text, x + used, y, color || ownText, background || ownBackground, attributes);
      used += size;
      if (used >= width) return;
    }
  }

  rows(rows: Row[], { x, y, width, height }: Area): void {
    for (const [index, { gutter = [], spans, shade: own, half, margin = 0 }] of rows
      .slice(0, Math.max(0, height))
      .entries()) {
      const shade = this.veiled ? undefined : own;
      const { raised } = this.colors.shades;
      if (half && raised && this.unicode && !this.veiled) {
        this.buffer.drawText((half === "upper" ? "▀" : "▄").repeat(width), x, y + index, raised, ownBackground);
      }
      const start = margin > 0 ? Math.max(0, widthOf(gutter) - margin) : 0;
      if (shade) this.clear({ x: x + start, y: y + index, width: width - start, height: 1 }, shade);
      const shaded = gutter.findIndex((_part, at) => widthOf(gutter.slice(0, at)) >= start);
      this.spans(gutter.slice(0, shaded), x, y + index, start);
      this.spans(gutter.slice(shaded), x + start, y + index, width - start, shade);
      this.spans(spans, x + widthOf(gutter), y + index, width - widthOf(gutter), shade);
    }
  }
}
