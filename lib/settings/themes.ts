import type { Settings } from "./schema.ts";

export interface Theme {
  accent: string;
  success: string;
  warning: string;
  error: string;
  muted: string;
  /** Keywords in code. The other kinds of token reuse the colours above. */
  keyword: string;
}

export type ThemeName = Settings["ui.colorTheme"];

export type AccentName = Settings["ui.accent"];

const theme = (
  accent: string,
  success: string,
  warning: string,
  error: string,
  muted: string,
  keyword: string,
): Theme => ({ accent, success, warning, error, muted, keyword });

export const themes: Record<ThemeName, Theme> = {
  modern: theme("#5b9cf5", "#3fb56f", "#d9a032", "#ef5f67", "#8b919b", "#b583f0"),
  matrix: theme("#00ff41", "#00d936", "#b6ff00", "#ff3b30", "#3d8f4c", "#7dffb0"),
  default: theme("#2aa7c9", "#34a853", "#c9a100", "#e04343", "#8a8a8a", "#c061cb"),
  "solarized-dark": theme("#268bd2", "#859900", "#b58900", "#dc322f", "#657b83", "#6c71c4"),
  "solarized-light": theme("#268bd2", "#859900", "#b58900", "#dc322f", "#839496", "#d33682"),
  monokai: theme("#66d9ef", "#a6e22e", "#e6db74", "#f92672", "#908b75", "#ae81ff"),
  dracula: theme("#bd93f9", "#50fa7b", "#f1fa8c", "#ff5555", "#7786b8", "#ff79c6"),
  nord: theme("#88c0d0", "#a3be8c", "#ebcb8b", "#bf616a", "#7b88a1", "#b48ead"),
  "gruvbox-dark": theme("#83a598", "#b8bb26", "#fabd2f", "#fb4934", "#928374", "#d3869b"),
  "one-dark": theme("#61afef", "#98c379", "#e5c07b", "#e06c75", "#7f848e", "#c678dd"),
};

export const themeNames = Object.keys(themes) as ThemeName[];

/** `theme` keeps the theme's own accent. */
export const accents: Record<AccentName, string | undefined> = {
  theme: undefined,
  graphite: "#a9b4c2",
  forest: "#5fb37c",
  ember: "#f0874d",
};

export function accentedTheme(name: ThemeName, accent: AccentName): Theme {
  return { ...themes[name], accent: accents[accent] ?? themes[name].accent };
}

type Rgb = [number, number, number];

const channels = (color: string): Rgb => Bun.color(color, "[rgb]") ?? [0, 0, 0];

/** The colour that lies `share` of the way from one to the other. */
export function mix(from: string, to: string, share: number): string {
  const target = channels(to);
  const mixed = channels(from).map((value, index) => Math.round(value + ((target[index] ?? 0) - value) * share));
  return `#${Buffer.from(mixed).toString("hex")}`;
}

function luminance(color: string): number {
  const [red, green, blue] = channels(color).map((value) =>
    value <= 10 ? value / 255 / 12.92 : ((value / 255 + 0.055) / 1.055) ** 2.4,
  ) as Rgb;
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

/** The contrast ratio of WCAG 2, from 1 to 21. */
export function contrast(a: string, b: string): number {
  const [first, second] = [luminance(a) + 0.05, luminance(b) + 0.05];
  return Math.max(first / second, second / first);
}

/** Black or white, whichever stands out more on this background. */
export function inkFor(background: string): string {
  return contrast("#000000", background) > contrast("#ffffff", background) ? "#000000" : "#ffffff";
}

/** The least contrast that WCAG 2 accepts for text. */
export const readableContrast = 4.5;

/** A colour darkened or lightened just enough to be read on this background, so that every theme suits every terminal. */
export function readableOn(background: string, color: string): string {
  let adjusted = color;
  for (let share = 0.05; share < 1.01 && contrast(adjusted, background) < readableContrast; share += 0.05) {
    adjusted = mix(color, inkFor(background), Math.min(1, share));
  }
  return adjusted;
}
