// The front matter of a skill, a workflow or a sub-agent that runs programs, allows something or picks a provider.
// In a project it counts only once the user trusts that file. Front matter that only restricts needs no trust.

import { dirname } from "node:path";
import { nestedField, textField } from "../prompts/front-matter.ts";
import type { PromptFile } from "../prompts/prompt-file.ts";
import { splitModelName } from "../providers/selection.ts";
import type { Actor, Runtime } from "../runtime/context.ts";
import { translateRule } from "../security/claude-rules.ts";
import { trustedText } from "../security/trust.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { startHooks } from "./lifecycle.ts";
import type { ModelChoice } from "./model-choice.ts";
import { fillVariables, locationVariables, withAgentPrefixes } from "./setup-files.ts";
import { warnUntrusted } from "./sources.ts";

/** Whether a file has front matter that waits for trust. */
export function asksForTrust({ page }: PromptFile): boolean {
  const picksProvider = splitModelName(textField(page, "model")) !== undefined;
  const acceptsEdits = textField(page, "permissionmode") === "acceptEdits";
  return page.fields.has("hooks") || page.fields.has("allowed-tools") || picksProvider || acceptsEdits;
}

function isTrusted({ workspace, options }: Runtime, { source, path }: PromptFile): boolean {
  return source.scope === "user" || trustedText(workspace, path, !!options.trustProject) !== undefined;
}

/** The variables that a file's text may use. */
export function promptVariables(
  { workspace, session, settings }: Runtime,
  { path, plugin }: PromptFile,
): Record<string, string> {
  const own = { SKILL_DIR: dirname(path), SESSION_ID: session?.id ?? "", EFFORT: settings["ai.effort"] ?? "" };
  return { ...locationVariables(workspace, { folder: workspace.root, plugin }), ...withAgentPrefixes(own) };
}

/** Claude Code's rules from a file, as cadet's. */
export function rulesFrom(runtime: Runtime, file: PromptFile, written: string[], restricts: boolean): string[] {
  const { root } = runtime.workspace;
  const variables = promptVariables(runtime, file);
  const home = { path: file.path, anchor: root, folder: root, root };
  const rules = written.flatMap((rule) => translateRule(fillVariables(rule, variables), home, restricts));
  if (restricts || rules.length === 0 || isTrusted(runtime, file)) return rules;
  warnUntrusted(runtime, file.path, "allowed tools");
  return [];
}

export function modelChoiceOf(runtime: Runtime, file: PromptFile): ModelChoice {
  const { page, path } = file;
  return {
    model: textField(page, "model"),
    effort: textField(page, "effort"),
    path,
    trusted: isTrusted(runtime, file),
  };
}

/** Starts a file's own hooks: for one sub-agent, or else for the rest of the session. */
export async function startOwnHooks(runtime: Runtime, file: PromptFile, actor?: Actor): Promise<void> {
  const { page, path, source, plugin } = file;
  if (!page.fields.has("hooks") || !runtime.settings["hooks.enabled"]) return;
  if (!isTrusted(runtime, file)) return warnUntrusted(runtime, path, "hooks");
  let text: string;
  try {
    text = JSON.stringify({ hooks: nestedField(page, "hooks") ?? {} });
  } catch (error) {
    throw new CadetError(
      `The hooks in ${path} are not YAML (${describeError(error)}). Correct them, or pass --no-hooks.`,
    );
  }
  (await startHooks(runtime)).add(
    runtime,
    { path, text, scope: source.scope, folder: runtime.workspace.root, plugin },
    actor,
  );
}
