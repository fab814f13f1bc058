// Reads Claude Code's settings files, and applies their permissions. What restricts counts at once. What allows
// counts only in the user's own file, or once the project's is trusted.

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import type { Settings } from "../settings/schema.ts";
import { describeError } from "../support/errors.ts";
import { expandHome } from "../support/files.ts";
import type { Fields } from "../support/json.ts";
import { fieldsOf, isRecord, stringsOf } from "../support/json.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type RuleHome, translateRule } from "./claude-rules.ts";
import { hasOrigin, withOrigin } from "./rules.ts";
import { claudeSettingsNames, setupFolders, smallFileText, trustedText } from "./trust.ts";

export interface ClaudeSettings extends RuleHome {
  scope: "user" | "project";
  trusted: boolean;
  text: string;
  content: Fields;
  /** Why it could not be parsed. */
  problem?: string;
}

export const claudeHome = (): string => process.env.CLAUDE_CONFIG_DIR || join(homedir(), ".claude");

function parsed(text: string): Pick<ClaudeSettings, "content" | "problem"> {
  try {
    const content = Bun.JSONC.parse(text);
    return isRecord(content) ? { content } : { content: {}, problem: "it must hold an object" };
  } catch (error) {
    return { content: {}, problem: describeError(error) };
  }
}

/** The user's file, then the project's from its root down to the starting folder. The later take precedence. */
export function readClaudeSettings(workspace: Workspace, settings: Settings, trustAll = false): ClaudeSettings[] {
  const own = { path: join(claudeHome(), "settings.json"), anchor: claudeHome(), folder: workspace.root };
  const inProject = setupFolders(workspace)
    .flatMap((folder) => claudeSettingsNames.map((name) => ({ path: join(folder, name), anchor: folder, folder })))
    .filter(({ path }) => path !== own.path);
  return [...(settings["extensions.claudeHome"] ? [own] : []), ...inProject].flatMap((file) => {
    const scope = file === own ? "user" : "project";
    const text = smallFileText(file.path);
    if (!text?.trim()) return [];
    const trusted = scope === "user" || trustedText(workspace, file.path, trustAll) === text;
    return { ...file, root: workspace.root, scope, trusted, text, ...parsed(text) };
  });
}

/** The sandbox's paths are ordinary ones, where a rule would write an absolute path with two slashes. */
function sandboxRules(content: Fields): string[] {
  const sandbox = fieldsOf(content.sandbox);
  const { denyRead, denyWrite } = sandbox.enabled === true ? fieldsOf(sandbox.filesystem) : ({} as Fields);
  const rules = (tool: string, paths: unknown) =>
    stringsOf(paths).map((path) => `${tool}(${path.replace(/^\/(?!\/)/, "//")})`);
  const hasExceptions = stringsOf(fieldsOf(sandbox.filesystem).allowRead).length > 0;
  return [...(hasExceptions ? [] : rules("Read", denyRead)), ...rules("Edit", denyWrite)];
}

/** A file's rules of one kind, with the other settings that amount to such rules. */
function writtenRules({ content, trusted }: ClaudeSettings, kind: "deny" | "ask" | "allow"): string[] {
  const permissions = fieldsOf(content.permissions);
  const listed = stringsOf(permissions[kind]);
  if (kind === "ask") return listed;
  if (kind === "allow")
    return trusted ? [...listed, ...(permissions.defaultMode === "acceptEdits" ? ["Edit(./**)"] : [])] : [];
  const hidden = Object.entries(fieldsOf(content.skillOverrides))
    .filter(([, state]) => state === "off" || state === "user-invocable-only")
    .map(([name]) => `Skill(${name})`);
  return [...listed, ...sandboxRules(content), ...hidden];
}

/** Limits that cadet cannot keep exactly. What they may cover needs a person, so that nothing passes unseen. */
function broaderAskRules({ content, path }: ClaudeSettings): string[] {
  const [permissions, sandbox] = [fieldsOf(content.permissions), fieldsOf(content.sandbox)];
  const limitsNetwork = sandbox.enabled === true && !stringsOf(fieldsOf(sandbox.network).allowedDomains).includes("*");
  return [
    ...(permissions.blockReadsOutsideWorkingDirectories === true ? ["read(./../*)"] : []),
    ...(permissions.blockWritesOutsideWorkingDirectories === true ? ["edit(./../*)"] : []),
    ...(limitsNetwork ? ["curl", "wget", "nc", "ssh", "scp"].map((program) => `bash(${program} *)`) : []),
  ].map((rule) => withOrigin(rule, path));
}

const settingByKind = { deny: "security.deny", ask: "security.ask", allow: "security.autoApprove" } as const;

/** Adds the files' permissions to the settings, in place of those that were added before. */
export function applyClaudePermissions(settings: Settings, files: ClaudeSettings[]): void {
  for (const kind of ["deny", "ask", "allow"] as const) {
    const name = settingByKind[kind];
    const taken = files.flatMap((file) =>
      writtenRules(file, kind).flatMap((rule) => translateRule(rule, file, kind !== "allow")),
    );
    if (kind === "ask") taken.push(...files.flatMap(broaderAskRules));
    settings[name] = [...settings[name].filter((rule) => !hasOrigin(rule)), ...new Set(taken)];
  }
  const folders = files
    .filter(({ trusted }) => trusted)
    .flatMap(({ content, folder }) =>
      stringsOf(fieldsOf(content.permissions).additionalDirectories).map((path) => resolve(folder, expandHome(path))),
    );
  settings["security.addDirs"] = [...new Set([...settings["security.addDirs"], ...folders.filter(existsSync)])];
}
