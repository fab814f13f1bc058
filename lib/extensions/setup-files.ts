import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import type { PluginFolder } from "../prompts/source.ts";
import { manifestPaths } from "../prompts/source.ts";
import type { Runtime } from "../runtime/context.ts";
import { claudeHome } from "../security/claude-settings.ts";
import { pluginFiles, projectHookFiles, projectServerFiles, setupFolders, trustedText } from "../security/trust.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { makePrivateDir, readTextIfPresent } from "../support/files.ts";
import { type Fields, fieldsOf, isRecord } from "../support/json.ts";
import { scoped } from "../support/scoped.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { mainCheckout } from "../workspace/workspace.ts";
import { claudeSettingsOf } from "./claude-setup.ts";
import { enabledPlugins, type SetupScope, warnUntrusted } from "./sources.ts";

/** A file that names programs to run: the user's own, or a project's that the user trusts. */
export interface SetupFile {
  path: string;
  text: string;
  scope: SetupScope;
  /** The folder that its programs start in: the one whose setup it is, or else the project's root. */
  folder: string;
  plugin?: PluginFolder;
}

const kinds = {
  hooks: { user: "hooks.json", project: projectHookFiles },
  servers: { user: "mcp.json", project: projectServerFiles },
};

type Kind = keyof typeof kinds;

/** MCP servers that a host supplies for its session, by name. */
export const hostServers = scoped((_: Runtime): Fields => ({}));

/** What Claude Code would call each tool of a plugin's server, by cadet's name for it. The plugin's hooks expect that. */
export const pluginNamesOf = scoped((_: Runtime) => new Map<string, string>());

export const userServerFile = ({ home }: Workspace): string => join(home, kinds.servers.user);

/** A plugin's manifest and usual file, then the files that its manifest names. */
export function pluginSetupPaths(plugin: PluginFolder, kind: Kind): string[] {
  const usual = [pluginFiles.manifest, pluginFiles[kind]].map((file) => join(plugin.folder, file));
  const named = manifestPaths(plugin, kind === "hooks" ? "hooks" : "mcpServers").filter((path) =>
    path.endsWith(".json"),
  );
  return [...new Set([...usual, ...named])];
}

function pluginSetupFiles(runtime: Runtime, kind: Kind): SetupFile[] {
  const { workspace, options } = runtime;
  return enabledPlugins(runtime).flatMap((plugin) =>
    pluginSetupPaths(plugin, kind).flatMap((path) => {
      const { scope } = plugin;
      const text = scope === "user" ? readTextIfPresent(path) : trustedText(workspace, path, !!options.trustProject);
      // The usual files are warned of when a run starts.
      const isUsual = Object.values(pluginFiles).some((name) => path === join(plugin.folder, name));
      if (text === undefined && !isUsual && existsSync(path)) warnUntrusted(runtime, path, kind);
      return { path, text: text ?? "", scope, folder: workspace.root, plugin };
    }),
  );
}

function userSetupFiles(runtime: Runtime, kind: Kind): SetupFile[] {
  const { home, root } = runtime.workspace;
  const claudeFiles = kind === "hooks" ? claudeSettingsOf(runtime).filter(({ scope }) => scope === "user") : [];
  const paths = [...claudeFiles.map(({ path }) => path), join(home, kinds[kind].user)];
  return paths.map((path) => ({ path, text: readTextIfPresent(path) ?? "", scope: "user", folder: root }));
}

/** A run in a worktree has the setup of the user's checkout, some of which is in no commit, and starts it in the worktree. */
function projectSetupFiles({ workspace, options }: Runtime, kind: Kind): SetupFile[] {
  const checkout = mainCheckout(workspace);
  const place = (folder: string) => join(workspace.root, relative(checkout.root, folder));
  return setupFolders(checkout).flatMap((folder) =>
    kinds[kind].project.flatMap((name) => {
      const path = join(folder, name);
      if (path === join(claudeHome(), "settings.json") || path === join(workspace.home, kinds[kind].user)) return [];
      return {
        path,
        text: trustedText(checkout, path, !!options.trustProject) ?? "",
        scope: "project",
        folder: place(folder),
      };
    }),
  );
}

/** The files of one kind that count now: plugins', the user's, then the project's down to the starting folder. */
export function setupFiles(runtime: Runtime, kind: Kind): SetupFile[] {
  return [pluginSetupFiles, userSetupFiles, projectSetupFiles]
    .flatMap((find) => find(runtime, kind))
    .filter(({ text }) => text.trim());
}

export function parseSetup({ path, text }: Pick<SetupFile, "path" | "text">): Fields {
  try {
    const parsed = path.endsWith(".toml") ? Bun.TOML.parse(text) : Bun.JSONC.parse(text);
    if (!isRecord(parsed)) throw new Error("it must hold an object");
    return parsed;
  } catch (error) {
    throw new CadetError(`${path} cannot be read (${describeError(error)}). Correct it, or remove it.`);
  }
}

/** A plugin's options: from the environment, as Claude Code passes them to hooks, or else the manifest's defaults. */
function pluginOptions({ manifest }: PluginFolder): [string, string][] {
  return Object.entries(fieldsOf(manifest.userConfig)).flatMap(([key, option]) => {
    const name = optionVariable(key);
    const value = process.env[name] ?? fieldsOf(option).default;
    return value === undefined ? [] : [[name, String(value)]];
  });
}

/** The variable that `${user_config.KEY}` stands for. */
export const optionVariable = (key: string): string => `CLAUDE_PLUGIN_OPTION_${key.toUpperCase()}`;

/** Each value under cadet's name for it and Claude Code's, such as `CADET_PROJECT_DIR` and `CLAUDE_PROJECT_DIR`. */
export function withAgentPrefixes(values: Record<string, string>): Record<string, string> {
  return Object.fromEntries(
    ["CADET", "CLAUDE"].flatMap((agent) => Object.entries(values).map(([name, value]) => [`${agent}_${name}`, value])),
  );
}

/** The variables that hooks, servers and prompts find their own files by. */
export function locationVariables(
  { home }: Workspace,
  { folder, plugin }: Pick<SetupFile, "folder" | "plugin">,
): Record<string, string> {
  const places = {
    PROJECT_DIR: folder,
    ...(plugin && {
      PLUGIN_ROOT: plugin.folder,
      PLUGIN_DATA: makePrivateDir(join(home, "plugin-data", plugin.name)),
    }),
  };
  return { ...withAgentPrefixes(places), ...Object.fromEntries(plugin ? pluginOptions(plugin) : []) };
}

/** Fills in `${NAME}` for the given variables, and leaves all other text as it is. */
export function fillVariables(text: string, variables: Record<string, string | undefined>): string {
  return text.replace(/\$\{(user_config\.)?([A-Za-z]\w*)\}/g, (written, isOption, name) => {
    const key = isOption ? optionVariable(name) : name;
    return (Object.hasOwn(variables, key) ? variables[key] : undefined) ?? written;
  });
}
