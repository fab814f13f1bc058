// Reads hooks from a file in Claude Code's format.

import { basename, dirname } from "node:path";
import type { Actor } from "../../runtime/context.ts";
import { CadetError } from "../../support/errors.ts";
import { type Fields, isRecord } from "../../support/json.ts";
import type { Workspace } from "../../workspace/workspace.ts";
import type { SetupFile } from "../setup-files.ts";
import { parseSetup } from "../setup-files.ts";
import { otherKeys } from "../unsupported.ts";

/** Each event, and whether its hooks guard an action, which they can then refuse. */
const guardsByEvent = {
  SessionStart: false,
  UserPromptSubmit: true,
  UserPromptExpansion: true,
  PreSkillShellCommand: true,
  PreToolUse: true,
  PermissionRequest: true,
  Notification: false,
  PostToolUse: false,
  PostToolUseFailure: false,
  SubagentStart: false,
  SubagentStop: false,
  PreCompact: false,
  PostCompact: false,
  Stop: false,
  SessionEnd: false,
};

export type HookEvent = keyof typeof guardsByEvent;

export const isGuard = ({ event }: Hook): boolean => guardsByEvent[event];

const commonKeys = ["type", "if", "timeout", "onFailure", "once", "statusMessage", "description"];

/** For each type of hook, the key that it cannot do without, then its other keys. */
const keysByType = {
  command: ["command", "args", "shell", "async", "asyncRewake", "rewakeMessage", "rewakeSummary"],
  http: ["url", "headers", "allowedEnvVars"],
  prompt: ["prompt", "model", "continueOnBlock"],
  agent: ["prompt", "model"],
  mcp_tool: ["tool", "server", "input"],
};

export interface Hook {
  event: HookEvent;
  /** Tested against a tool's names, an agent's, or how a session or a compaction started. */
  matcher: RegExp;
  type: keyof typeof keysByType | "unknown";
  /** Its command, address, prompt or tool. */
  target: string;
  /** The whole of it, as written. */
  fields: Fields;
  file: SetupFile;
  /** Set when it belongs to one sub-agent. */
  actor?: Actor;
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

const malformed = (event: string, { path }: SetupFile): CadetError =>
  new CadetError(
    `${event} in ${path} must look like [{"matcher": "Edit", "hooks": [{"type": "command", "command": "…"}]}]. ` +
      "Correct it, or pass --no-hooks.",
  );

function hookFrom(fields: unknown, place: Pick<Hook, "event" | "matcher" | "file">): Hook {
  if (!isRecord(fields)) throw malformed(place.event, place.file);
  const type = String(fields.type ?? "command") as keyof typeof keysByType;
  if (!Object.hasOwn(keysByType, type)) return { ...place, fields, type: "unknown", target: type };
  const target = fields[keysByType[type][0] as string];
  if (typeof target !== "string") throw malformed(place.event, place.file);
  return { ...place, fields, type, target };
}

function unsupportedParts(hook: Hook): string[] {
  const { event, type, target, fields, matcher } = hook;
  if (type === "unknown")
    return [`a ${event} hook of type ${target}${isGuard(hook) ? ", so what it guards is refused" : ""}`];
  const known = [...commonKeys, ...keysByType[type], "matcher"];
  const parts = otherKeys(fields, known).map((key) => `${key} in a ${event} hook`);
  if (fields.if !== undefined && !/ToolUse|Permission|Shell/.test(event))
    parts.push(`a ${event} hook with "if", which only tool events have`);
  if (event === "Notification" && !matcher.test("permission_prompt"))
    parts.push("Notification hooks, except for permission_prompt");
  // A matcher is tested against a tool's name alone, so this one never matches, in Claude Code either.
  if (/^\w+\(.*[ :].*\)$/.test(matcher.source)) parts.push(`the matcher ${matcher.source}, which belongs in "if"`);
  return parts;
}

/** The hooks of a file, and the parts of it that are not used. A malformed hook is an error, since it may be a guard. */
export function hooksIn(file: SetupFile): { hooks: Hook[]; unsupported: string[] } {
  const content = parseSetup(file);
  const isHookFile = basename(file.path).endsWith("hooks.json");
  const listed = content.disableAllHooks === true ? {} : (content.hooks ?? (isHookFile ? content : {}));
  // A plugin's manifest may also name files, which are read as files of their own.
  const tables = file.plugin ? [listed].flat().filter((table) => typeof table !== "string") : [listed];
  if (!tables.every(isRecord)) throw malformed("Each event", file);

  const unsupported = isHookFile && content.modules ? ["modules"] : [];
  const events = tables.flatMap((table) => Object.entries(isRecord(table.hooks) ? table.hooks : table));
  const hooks = events.flatMap(([name, groups]) => {
    const event = Object.keys(guardsByEvent).find((known) => known.toLowerCase() === name.toLowerCase()) as HookEvent;
    if (!event) {
      if (Array.isArray(groups) && groups.length > 0) unsupported.push(`${name} hooks`);
      return [];
    }
    return [groups].flat().flatMap((group) => {
      if (!isRecord(group)) throw malformed(name, file);
      const matcher = compileMatcher(String(group.matcher ?? ""), file);
      if (group.hooks && group.if) unsupported.push(`"if" beside a ${name} matcher, where it belongs in the hook`);
      return [group.hooks ?? group].flat().map((fields) => hookFrom(fields, { event, matcher, file }));
    });
  });
  return { hooks, unsupported: [...unsupported, ...hooks.flatMap(unsupportedParts)] };
}

/** `hooks.json` in cadet's own folder or a project's `.cadet`, as opposed to another agent's file. */
export function isCadetFile({ path, plugin }: SetupFile, { home }: Workspace): boolean {
  return !plugin && (dirname(path) === home || basename(dirname(path)) === ".cadet");
}
