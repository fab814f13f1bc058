import type { TextFormat } from "../../lib/events.ts";
import { once } from "../../lib/support/scoped.ts";
import { harmless } from "../../lib/support/text.ts";
import { diffRows } from "./diff.ts";
import { type Row, span, type Tone, wrapExact } from "./rows.ts";

export const markdown = once((): typeof import("./markdown.ts") => require("./markdown.ts"));

/** Text from a model or a program as rows. */
export function formattedRows(text: string, format: TextFormat, width: number, tone?: Tone): Row[] {
  if (format === "markdown") return markdown().markdownRows(text, width);
  const safe = harmless(text).trimEnd();
  if (!safe) return [];
  if (format === "colors") {
    const parts = safe.split(/(#[\da-f]{6}[^#\n]*)/);
    return wrapExact(
      parts.map((text, index) => ({ text, color: index % 2 ? text.slice(0, 7) : undefined })),
      width,
    );
  }
  return format === "diff" ? diffRows(safe, width) : wrapExact([span(safe, tone)], width);
}
