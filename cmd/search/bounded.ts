import { redactorFor, roomFor } from "../../lib/actions/files.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { firstChars, lastChars, shorten } from "../../lib/support/cut.ts";
import { plural } from "../../lib/support/text.ts";

const maxLines = 300;
const maxLineChars = 500;
const maxChars = 30_000;

/** Only this much around a match is redacted. It holds far more than is shown, since a secret may be long. */
export const redactedReach = 4000;

/** A line as short as a listing needs: its start, or the part around position `at`. */
export function shortLine(context: Context, line: string, at = 0, width = maxLineChars): string {
  if (line.length <= width) return line;
  const redact = redactorFor(context);
  const start = firstChars(line, at);
  const before = start.length > redactedReach ? `…${lastChars(start, redactedReach)}` : start;
  const text = redact(before + shorten(line.slice(start.length), redactedReach));
  // The line is redacted in one piece, for a secret may span the match. That moves the match.
  const lead = firstChars(text, redact(before).length);
  if (lead.length <= width / 2) return shorten(text, width);
  const shownLead = lastChars(lead, Math.floor(width / 3));
  return `…${shorten(shownLead + text.slice(lead.length), width)}`;
}

/** The start of a listing, within the limits for a model. `advice` is given when some is left out. */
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
