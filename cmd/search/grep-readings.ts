/* What `grep` does when it finds nothing: it tries the other things that the request may have meant. */

import type { Context } from "../../lib/runtime/context.ts";
import { type CommandResult, withNote } from "../../lib/runtime/result.ts";
import { InvalidPattern } from "../../lib/workspace/search/grep.ts";
import { hasFiles, openScope } from "../../lib/workspace/search/scope.ts";
import { type GrepRequest, reportMatches } from "./grep-report.ts";

interface OtherReading {
  change: Partial<GrepRequest>;
  /** Completes "There are matches …". */
  meaning: string;
  /** How a person asks for it. */
  advice: string;
}

/** Whether the pattern's own text may be there although the pattern does not match it. */
function mayBeText(pattern: string): boolean {
  const isPlainlyAnExpression = /\\[bswdSWD](?![a-z])|\\[.()[\]{}|]/.test(pattern);
  return !isPlainlyAnExpression && /[[\](){}^$+?*\\]/.test(pattern.replace(/\.[*+]/g, ""));
}

function otherReadings({ pattern, fixed, invert }: GrepRequest): OtherReading[] {
  if (fixed || invert || pattern.includes("\n")) return [];
  if (mayBeText(pattern)) {
    return [{ change: { fixed: true }, meaning: "for the pattern as plain text", advice: "Add -F to see them." }];
  }
  // GNU grep's basic syntax.
  const change = { pattern: pattern.replace(/\\([|()])|[()]/g, (sign, bare?: string) => bare ?? `\\${sign}`) };
  return pattern.includes("\\|") ? [{ change, meaning: 'with \\| read as "or"', advice: "Write | for that." }] : [];
}

const anyCase: OtherReading = {
  change: { anyCase: true },
  meaning: "in files whose names differ from the glob in letter case",
  advice: "Change the glob's case to see them.",
};

const nothing = (note: string): CommandResult => ({ text: "", note, data: [] });

/** A model gets another reading's matches. A person is only told of them, since a script may rely on empty output. */
async function tryReading(context: Context, request: GrepRequest, { change, meaning, advice }: OtherReading) {
  const isModel = context.caller === "model";
  const found = await reportMatches(context, { ...request, ...change, ...(!isModel && { output: "files" }) }).catch(
    unlessInvalid,
  );
  if (!found || found instanceof InvalidPattern) return undefined;
  return isModel
    ? withNote(found, `Nothing matches as written. These are the matches ${meaning}.`)
    : nothing(`Nothing matches as written, but there are matches ${meaning}. ${advice}`);
}

function unlessInvalid(error: unknown): InvalidPattern {
  if (error instanceof InvalidPattern) return error;
  throw error;
}

export async function searchAsMeant(context: Context, request: GrepRequest): Promise<CommandResult> {
  const { pattern, include = [], target } = request;
  const found = await reportMatches(context, request).catch(unlessInvalid);
  if (found && !(found instanceof InvalidPattern)) return found;
  if (found && context.caller === "person") throw found;

  const coversNoFile =
    !found &&
    include.length > 0 &&
    !(await hasFiles(openScope(context, target, { ...request, signal: context.signal })));
  for (const reading of coversNoFile ? [anyCase] : otherReadings(request)) {
    const result = await tryReading(context, request, reading);
    if (result) return result;
  }
  if (found) throw found;
  if (coversNoFile) return nothing(`No file matches ${include.join(" or ")}, so nothing was searched.`);
  const hint =
    !request.multiline && /\n|\\n/.test(pattern) ? " A match lies within one line, so search for one line of it." : "";
  return nothing(`No matches.${hint}`);
}
