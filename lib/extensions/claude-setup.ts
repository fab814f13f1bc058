// What Claude Code's settings files hold besides permissions, which lib/security applies when a run starts.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { commandName } from "../prompts/source.ts";
import type { Runtime } from "../runtime/context.ts";
import { notify } from "../runtime/context.ts";
import type { ClaudeSettings } from "../security/claude-settings.ts";
import { applyClaudePermissions, claudeHome, readClaudeSettings } from "../security/claude-settings.ts";
import { isSecretName } from "../security/redaction/names.ts";
import { CadetError } from "../support/errors.ts";
import { readTextIfPresent } from "../support/files.ts";
import { fieldsOf, parseObject, stringsOf } from "../support/json.ts";
import { scoped } from "../support/scoped.ts";
import { mainCheckout } from "../workspace/workspace.ts";
import { noteUnsupported } from "./unsupported.ts";

const cacheOf = scoped((_: Runtime): { files?: ClaudeSettings[] } => ({}));

/** Read once, so that what a model writes in a run cannot lift a rule. */
export function claudeSettingsOf(runtime: Runtime): ClaudeSettings[] {
  const { workspace, settings, options } = runtime;
  cacheOf(runtime).files ??= readClaudeSettings(mainCheckout(workspace), settings, options.trustProject);
  return cacheOf(runtime).files as ClaudeSettings[];
}

export function forgetClaudeSettings(runtime: Runtime): void {
  cacheOf(runtime).files = undefined;
}

export const trustedClaudeSettings = (runtime: Runtime): ClaudeSettings[] =>
  claudeSettingsOf(runtime).filter(({ trusted }) => trusted);

/** A file that cannot be read may have been meant to forbid something, so no model works until it is mended. */
function refuseToRun({ path, text, problem, content }: ClaudeSettings, { options }: Runtime): void {
  if (problem && /"(deny|ask)"/.test(text))
    throw new CadetError(`${path} cannot be read (${problem}), so its rules cannot be kept. Correct it, or remove it.`);
  if (options.fullAccess && fieldsOf(content.permissions).disableBypassPermissionsMode === "disable")
    throw new CadetError(`${path} sets disableBypassPermissionsMode, which forbids --full-access. Pass -y instead.`);
}

/** cadet cannot filter by domain, so a list of domains cuts commands off altogether, unless the user has chosen otherwise. */
function limitNetwork({ path, content }: ClaudeSettings, { settings, settingsFiles, front }: Runtime): void {
  const sandbox = fieldsOf(content.sandbox);
  const { allowedDomains, deniedDomains } = fieldsOf(sandbox.network);
  const isLimited = (allowedDomains && !stringsOf(allowedDomains).includes("*")) || stringsOf(deniedDomains).length > 0;
  if (
    sandbox.enabled !== true ||
    !isLimited ||
    settingsFiles.origins["security.network"] ||
    !settings["security.network"]
  )
    return;
  settings["security.network"] = false;
  const remedy = "To give them the whole network, set security.network to true.";
  notify(front, "warning", `Commands reach only loopback, because ${path} limits their domains. ${remedy}`);
}

/** Brings the run in line with the settings files, before a model works. */
export function applyClaudeSettings(runtime: Runtime): void {
  const files = claudeSettingsOf(runtime);
  for (const file of files) {
    refuseToRun(file, runtime);
    limitNetwork(file, runtime);
  }
  applyClaudePermissions(runtime.settings, files);
  const variables = trustedClaudeSettings(runtime)
    .flatMap(({ content }) => Object.entries(fieldsOf(content.env)))
    .filter(([name, value]) => /^\w+$/.test(name) && !name.startsWith("ANTHROPIC_") && typeof value !== "object")
    .map(([name, value]) => [name, keptSecret(runtime, name, String(value))]);
  runtime.environment.everywhere = Object.fromEntries(variables);
}

/** Gives a value back. If its name says that it is a secret, it is kept out of requests and logs from then on. */
export function keptSecret({ secrets }: Runtime, name: string, value: string): string {
  if (isSecretName(name) && value.length >= 12) secrets.add(value.replace(/^(Bearer|Basic|token) +/i, ""));
  return value;
}

/** The plugins that the settings turn on, in the folders where Claude Code installed them. */
export function claudePlugins(runtime: Runtime): { name: string; folder: string }[] {
  const choices = trustedClaudeSettings(runtime).flatMap(({ path, content }) =>
    Object.entries(fieldsOf(content.enabledPlugins)).map(([id, isOn]) => [id, { path, isOn }] as const),
  );
  const enabled = [...new Map(choices)].filter(([, { isOn }]) => isOn);
  if (enabled.length === 0 || !runtime.settings["extensions.claudeHome"]) return [];
  const record = parseObject(readTextIfPresent(join(claudeHome(), "plugins/installed_plugins.json")) ?? "");
  return enabled.flatMap(([id, { path }]) => {
    const installs = [fieldsOf(record?.plugins)[id]].flat().map(fieldsOf);
    const here = installs.find(({ projectPath }) => projectPath === runtime.workspace.root) ?? installs[0];
    const folder = stringsOf(here?.installPath).find(existsSync);
    if (folder) return { name: commandName(id.replace(/@.*/, "")), folder };
    noteUnsupported(runtime, path, [`the plugin ${id}, which is not installed (see \`cadet plugins add\`)`]);
    return [];
  });
}
