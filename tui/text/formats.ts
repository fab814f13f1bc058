import type { TextFormat } from "../../lib/events.ts";
import { once } from "../../lib/support/scoped.ts";
import { keepEnds, plural, stripControlCharacters } from "../../lib/support/text.ts";
import { type Row, span, type Tone, wrap, wrapExact } from "./rows.ts";

// The first frame needs neither, and drawing cannot await.
export const diffs = once((): typeof import("./diff.ts") => require("./diff.ts"));
export const markdown = once((): typeof import("./markdown.ts") => require("./markdown.ts"));

const mostChars = 1_000_000;

/** Text from a model or a program as rows. */
export function formattedRows(whole: string, format: TextFormat, width: number, tone?: Tone): Row[] {
  const text = keepEnds(
    whole,
    mostChars,
    (cut) => `${plural(cut, "character")} not shown. The command line prints all.`,
  );
  if (format === "markdown") return markdown().markdownRows(text, width);
  const safe = stripControlCharacters(text).trimEnd();
  if (!safe) return [];
  if (format === "colors") {
    const parts = safe.split(/(#[\da-f]{6}[^#\n]*)/);
    return wrapExact(
      parts.map((text, index) => ({ text, color: index % 2 ? text.slice(0, 7) : undefined })),
      width,
    );
  }
  return format === "diff" ? [...diffs().diffRows(safe, width)] : wrap([span(safe, tone)], width);
}
