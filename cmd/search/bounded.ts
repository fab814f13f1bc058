import { redactorFor, roomFor } from "../../lib/actions/files.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { shorten } from "../../lib/support/cut.ts";
import { plural } from "../../lib/support/text.ts";

const maxLines = 300;
const maxLineChars = 500;
const maxChars = 30_000;

/** One line of a match, as short as a listing needs. */
export function shortLine(context: Context, line: string, width = maxLineChars): string {
  return line.length > width ? shorten(redactorFor(context)(line), width) : line;
}

/** As much of a listing as is worth a model's context. `advice` is given when some is left out. */
export function boundedLines(context: Context, lines: string[], advice: string): CommandResult {
  const shown: string[] = [];
  let room = Math.min(maxChars, roomFor(context));
  for (const line of lines.slice(0, maxLines)) {
    if (room <= 0) break;
    shown.push(shortLine(context, line));
    room -= Math.min(line.length, maxLineChars) + 1;
  }
  const note =
    shown.length < lines.length ? `Only the first ${plural(shown.length, "line")} are shown. ${advice}` : undefined;
  return { text: shown.join("\n"), note };
}
