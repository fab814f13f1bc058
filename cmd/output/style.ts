import type { Settings } from "../../lib/settings/schema.ts";
import { type Theme, themes } from "../../lib/settings/themes.ts";

type Role = "accent" | "success" | "warning" | "error" | "muted";

const unicodeMarkers = { success: "✓", warning: "⚠", error: "✗", step: "▸", iteration: "•", fenced: "ℹ" };
const asciiMarkers = {
  success: "[OK]",
  warning: "[WARN]",
  error: "[ERR]",
  step: "--",
  iteration: "[*]",
  fenced: "[i]",
};

export interface OutputStyle {
  markers: typeof unicodeMarkers;
  color: boolean;
  /** Columns to wrap cadet's own messages to, or 0. */
  width: number;
  paint(role: Role, text: string): string;
  paintDiff(diff: string): string;
  paintColors(text: string): string;
  /** cadet's own punctuation, in characters that the terminal has. */
  plain(text: string): string;
}

export function hasUnicode({ LC_ALL, LC_CTYPE, LANG, TERM }: NodeJS.ProcessEnv): boolean {
  const locale = LC_ALL || LC_CTYPE || LANG;
  return TERM !== "linux" && (locale ? /utf-?8/i.test(locale) : true);
}

export function styleFor(settings: Settings, isTerminal: boolean): OutputStyle {
  const { env } = process;
  const color = isTerminal && settings["ui.colorEnabled"] && !env.NO_COLOR && env.TERM !== "dumb";
  const unicode = hasUnicode(env);
  const theme: Theme = themes[settings["ui.colorTheme"]];
  const depth = /truecolor|24bit/.test(env.COLORTERM ?? "") ? "ansi-16m" : "ansi-256";
  const paint = (role: Role, text: string) =>
    color && text ? `${Bun.color(theme[role], depth)}${text}\x1b[39m` : text;
  const diffRoles: Record<string, Role> = { "+": "success", "-": "error", "@": "muted" };
  return {
    markers: unicode ? unicodeMarkers : asciiMarkers,
    color,
    // Captured output has no width, and a break put into it would land in what another program reads.
    width:
      settings["ui.terminalWidth"] ??
      (Number(env.COLUMNS) || (isTerminal ? process.stderr.columns || process.stdout.columns || 0 : 0)),
    paint,
    paintDiff: (diff) =>
      color ? diff.replace(/^[+@-].*/gm, (line) => paint(diffRoles[line[0] ?? ""] ?? "muted", line)) : diff,
    paintColors: (text) =>
      color ? text.replace(/(#[\da-f]{6})[^#\n]*/g, (part, hex) => `${Bun.color(hex, depth)}${part}\x1b[39m`) : text,
    plain: (text) => (unicode ? text : text.replaceAll("·", "|").replaceAll("…", "...")),
  };
}
