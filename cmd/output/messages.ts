import { type ConsolaInstance, createConsola, LogLevels, type LogObject } from "consola/core";
import { stripControlCharacters } from "../../lib/support/text.ts";
import type { Stream } from "./streams.ts";
import type { OutputStyle } from "./style.ts";

/** consola's levels for `ui.verbosityLevel`: problems only, progress, everything. */
const levels = [LogLevels.warn, LogLevels.info, LogLevels.debug];

const appearances = {
  error: { marker: "error", role: "error" },
  warn: { marker: "warning", role: "warning" },
  success: { marker: "success", role: "success" },
  fail: { marker: "error", role: "error" },
  start: { marker: "step", role: "accent" },
  ready: { marker: "iteration", role: "muted" },
} as const;

function format({ type, args }: LogObject, { markers, width, paint, plain }: OutputStyle): string {
  const text = plain(stripControlCharacters(args.join(" ")));
  const appearance = appearances[type as keyof typeof appearances];
  const marker = appearance ? `${markers[appearance.marker]} ` : "";
  // With every line marked, a fence inside a message cannot open a code block in whatever shows the log.
  if (text.includes("```") && type !== "log") return text.replace(/^/gm, `${marker || `${markers.fenced} `}`);
  // `log` is a program's output, which is shown as printed.
  const wrapped = width > 20 && type !== "log" ? Bun.wrapAnsi(text, width - marker.length, { trim: false }) : text;
  if (!appearance) return paint("muted", wrapped);
  const body = wrapped.replaceAll("\n", `\n${" ".repeat(marker.length)}`);
  return paint(appearance.role, marker) + (type === "ready" ? paint("muted", body) : body);
}

/** cadet's own messages, marked, wrapped and filtered by verbosity. */
export function createMessages(stream: Stream, style: OutputStyle, verbosity: number): ConsolaInstance {
  return createConsola({
    level: levels[verbosity],
    // Two steps may well print the same line.
    throttle: 0,
    reporters: [{ log: (entry) => stream.write(`${format(entry, style)}\n`) }],
  });
}
