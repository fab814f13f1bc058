import type { CommandResult } from "../../lib/dispatch/command.ts";
import { plural } from "../../lib/support/text.ts";

const maxLines = 300;
const maxChars = 30_000;

/** As much of a listing as is worth a model's context. `advice` is given when some is left out. */
export function boundedLines(lines: string[], advice: string): CommandResult {
  let count = 0;
  for (let chars = 0; count < Math.min(lines.length, maxLines) && chars < maxChars; count++) {
    chars += (lines[count] as string).length;
  }
  const note = count < lines.length ? `Only the first ${plural(count, "line")} are shown. ${advice}` : undefined;
  return { text: lines.slice(0, count).join("\n"), note };
}
