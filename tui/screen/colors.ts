import { RGBA } from "@opentui/core";
import { inkFor, mix, readableOn, type Theme } from "../../lib/settings/themes.ts";
import type { Shade, Tone } from "../text/rows.ts";

/** A tone or shade that is absent is drawn in the terminal's own colours. */
export interface Colors {
  tones: Partial<Record<Tone, RGBA>>;
  shades: Partial<Record<Shade, RGBA>>;
}

export const noColors: Colors = { tones: {}, shades: {} };

/**
 * A theme's colours for one terminal. Text and background stay the terminal's own. Shades are made from its
 * background, so there are none until it is known, and tinted ones need more than 256 colours.
 */
export function colorsFor(theme: Theme, background: string | undefined, trueColor: boolean): Colors {
  const colors: Colors = { tones: {}, shades: {} };
  for (const [tone, color] of Object.entries(theme)) {
    colors.tones[tone as Tone] = RGBA.fromHex(background ? readableOn(background, color) : color);
  }
  if (!background) return colors;
  const toward = (color: string, share: number) => RGBA.fromHex(mix(background, color, share));
  const ink = inkFor(background);
  colors.tones.faint = toward(ink, 0.22);
  colors.shades.raised = toward(ink, ink === "#000000" ? 0.055 : 0.08);
  colors.shades.selected = trueColor ? toward(theme.accent, 0.35) : toward(ink, 0.25);
  if (trueColor) {
    colors.shades.added = toward(theme.success, 0.13);
    colors.shades.removed = toward(theme.error, 0.13);
    colors.shades.addedWord = toward(theme.success, 0.28);
    colors.shades.removedWord = toward(theme.error, 0.28);
  }
  return colors;
}

/** The colour in a terminal's answer to the OSC 11 query for its background. */
export function reportedBackground(sequence: string): string | undefined {
  const channels = /\]11;rgba?:(\w\w)\w*\/(\w\w)\w*\/(\w\w)/.exec(sequence)?.slice(1);
  return channels && `#${channels.join("")}`;
}
