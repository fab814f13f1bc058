import { CadetError } from "../../support/errors.ts";
import { isRecord } from "../../support/json.ts";
import { parseSetup, type SetupFile } from "../setup-files.ts";

const hookEvents = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "Stop",
  "SessionEnd",
] as const;

export type HookEvent = (typeof hookEvents)[number];

export interface Hook {
  event: HookEvent;
  /** Tested against a tool's names, or against how the session started. */
  matcher: RegExp;
  command: string;
  timeoutSeconds?: number;
  file: SetupFile;
}

/** A list of names must match whole, and anything else is a regular expression. */
function compileMatcher(matcher: string, { path }: SetupFile): RegExp {
  if (matcher === "" || matcher === "*") return /(?:)/;
  if (/^[\w|, -]+$/.test(matcher)) return new RegExp(`^(?:${matcher.trim().replace(/ *[,|] */g, "|")})$`, "i");
  try {
    return new RegExp(matcher, "i");
  } catch {
    throw new CadetError(
      `The matcher "${matcher}" in ${path} is not a regular expression. Correct it, or pass --no-hooks.`,
    );
  }
}

/** The hooks of a file in Claude Code's format. A malformed one is an error, since it may be a guard. */
export function hooksIn(file: SetupFile, warn: (text: string) => void): Hook[] {
  const content = parseSetup(file);
  if (content.disableAllHooks === true) return [];
  const listed = content.hooks ?? (file.path.endsWith("hooks.json") ? content : {});
  const malformed = (event: string) =>
    new CadetError(
      `${event} in ${file.path} must look like [{"matcher": "Edit", "hooks": [{"type": "command", "command": "…"}]}]. ` +
        "Correct it, or pass --no-hooks.",
    );
  if (typeof listed === "string" && file.plugin) {
    if (!listed.endsWith("hooks/hooks.json")) warn(`${file.path} names ${listed}, but only hooks/hooks.json is read.`);
    return [];
  }
  if (!isRecord(listed)) throw malformed("Each event");

  return Object.entries(listed).flatMap(([name, groups]) => {
    const event = hookEvents.find((known) => known.toLowerCase() === name.toLowerCase());
    if (!event) {
      if (Array.isArray(groups)) warn(`cadet has no ${name} event, so those hooks in ${file.path} do not run.`);
      return [];
    }
    return [groups].flat().flatMap((group) => {
      if (!isRecord(group)) throw malformed(name);
      const matcher = compileMatcher(String(group.matcher ?? ""), file);
      return [group.hooks ?? group].flat().flatMap((hook): Hook | [] => {
        if (!isRecord(hook)) throw malformed(name);
        const { type = "command", command, timeout } = hook;
        if (type !== "command") {
          warn(`Only command hooks run, so a ${name} hook of type ${type} in ${file.path} does not.`);
          return [];
        }
        if (typeof command !== "string") throw malformed(name);
        const timeoutSeconds = Number(timeout) > 0 ? Math.min(Number(timeout), 86_400) : undefined;
        return { event, matcher, command, timeoutSeconds, file };
      });
    });
  });
}
