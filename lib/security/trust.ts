import { existsSync, readdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, join, resolve } from "node:path";
import { foldersDownTo } from "../prompts/source.ts";
import { CadetError } from "../support/errors.ts";
import { decodeText, isWithin, relativeName, sha256, withLock } from "../support/files.ts";
import { readVersioned, writeVersioned } from "../support/json.ts";
import { formatBytes } from "../support/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { inMainCheckout, mainCheckout } from "../workspace/workspace.ts";

export const claudeSettingsNames = [".claude/settings.json", ".claude/settings.local.json"];

/** Where a project keeps hooks, from each of its `setupFolders`. */
export const projectHookFiles = [".cadet/hooks.json", ...claudeSettingsNames, ".codex/hooks.json"];

/** Where a project lists MCP servers. Of two servers with one name, the later counts. */
export const projectServerFiles = [
  "opencode.json",
  "opencode.jsonc",
  ".codex/config.toml",
  ".vscode/mcp.json",
  ".cursor/mcp.json",
  ".mcp.json",
];

export const projectPluginsFolder = ".cadet/plugins";

/** The files of a plugin that can start programs. */
export const pluginFiles = { manifest: ".claude-plugin/plugin.json", hooks: "hooks/hooks.json", servers: ".mcp.json" };

const settingsFiles = ["json", "yaml", "yml"].map((extension) => `.cadet/config.${extension}`);
const folderFiles = [...projectHookFiles, ...projectServerFiles];

/** The folders whose hooks, servers and permissions count: the project's root, down to the starting folder. */
export const setupFolders = ({ root, cwd }: Workspace): string[] => foldersDownTo(root, cwd);

/** The keys of another agent's settings that start programs, or allow something. */
const gatedKeys =
  /"(hooks|mcp|mcpServers|allow|env|additionalDirectories|acceptEdits|enabledPlugins|disableAllHooks)"|mcp_servers/;

const maxFileBytes = 1024 * 1024;

const recordsPath = (workspace: Workspace): string => join(mainCheckout(workspace).stateDir, "trust.json");

const keyOf = ({ root }: Workspace, path: string): string => relativeName(root, resolve(root, path));

/** The digest of each accepted file. Records that cannot be read accept nothing. */
function acceptedDigests(workspace: Workspace): Record<string, string> {
  return { ...readVersioned<{ files: Record<string, string> }>(recordsPath(workspace))?.files };
}

/** Anyone can put anything in a repository, so a device, a pipe or a huge file counts as no file. */
export function smallFileText(path: string): string | undefined {
  const stats = existsSync(path) ? statSync(path) : undefined;
  return stats?.isFile() && stats.size <= maxFileBytes ? decodeText(readFileSync(path)) : undefined;
}

/** A project file's content, only if the user accepted exactly that content. `path` is absolute or from the root. */
export function trustedText(workspace: Workspace, path: string, trustAll: boolean): string | undefined {
  // The main checkout's file counts, which a worktree may lack or have in an older state.
  if (workspace.worktree)
    return trustedText(workspace.worktree.main, inMainCheckout(workspace, resolve(workspace.root, path)), trustAll);
  const absolute = resolve(workspace.root, path);
  const text = smallFileText(absolute);
  if (text === undefined && trustAll && existsSync(absolute)) {
    throw new CadetError(`${absolute} must be a regular file of at most ${formatBytes(maxFileBytes)}.`);
  }
  if (text === undefined || trustAll) return text;
  return acceptedDigests(workspace)[keyOf(workspace, path)] === sha256(text) ? text : undefined;
}

/** The usual places of the files whose content needs trust. */
export function projectSetupFiles({ root }: Workspace): string[] {
  return [...settingsFiles, ...folderFiles, projectPluginsFolder].map((name) => join(root, name));
}

const setupNames = [...settingsFiles, ...folderFiles, projectPluginsFolder].map((name) => basename(name));
const mayNeedTrust = new RegExp(setupNames.map(RegExp.escape).join("|"), "i");

/** Whether a path is one whose content needs trust, and so is part of cadet's setup. */
export function needsTrust(workspace: Workspace, path: string): boolean {
  // Every write of a confined program is put through this.
  if (!mayNeedTrust.test(path)) return false;
  const key = keyOf(workspace, path).toLowerCase();
  const isFolderFile = setupFolders(workspace).some((folder) =>
    folderFiles.some((name) => keyOf(workspace, join(folder, name)).toLowerCase() === key),
  );
  return isFolderFile || settingsFiles.includes(key) || key.startsWith(`${projectPluginsFolder}/`);
}

export interface GatedFile {
  /** From the project's root. */
  path: string;
  text: string;
  state: "trusted" | "new" | "changed";
}

/** The project's files that can run code or change permissions. `others` are such files that take a search to find. */
export function gatedFiles(workspace: Workspace, others: string[] = []): GatedFile[] {
  if (workspace.worktree)
    return gatedFiles(
      workspace.worktree.main,
      others.map((path) => inMainCheckout(workspace, path)),
    );
  const plugins = join(workspace.root, projectPluginsFolder);
  const inPlugins = (existsSync(plugins) && statSync(plugins).isDirectory() ? readdirSync(plugins) : [])
    .sort()
    .flatMap((name) => Object.values(pluginFiles).map((file) => `${projectPluginsFolder}/${name}/${file}`));
  let digests: Record<string, string> | undefined;
  const inFolders = setupFolders(workspace).flatMap((folder) => folderFiles.map((name) => join(folder, name)));
  const paths = [...settingsFiles, ...inFolders, ...inPlugins, ...others].map((path) => keyOf(workspace, path));
  return [...new Set(paths)].flatMap((path) => {
    const absolute = join(workspace.root, path);
    const text = smallFileText(absolute);
    // When the project is the home folder, `.cadet` holds the user's own files.
    if (text === undefined || (isWithin(workspace.home, absolute) && !isWithin(workspace.home, workspace.root)))
      return [];
    if (absolute === join(homedir(), ".claude/settings.json")) return [];
    const isAlwaysGated = others.includes(absolute) || /^\.cadet\/config|(mcp|hooks)\.json$/.test(path);
    if (!isAlwaysGated && !gatedKeys.test(text)) return [];
    digests ??= acceptedDigests(workspace);
    return { path, text, state: digests[path] ? (digests[path] === sha256(text) ? "trusted" : "changed") : "new" };
  });
}

/** The paths, from the root, of the files that are ignored until the user runs `trust`. */
export function untrustedFiles(workspace: Workspace): string[] {
  return gatedFiles(workspace)
    .filter(({ state }) => state !== "trusted")
    .map(({ path }) => path);
}

/** Accepts the content that the user saw or wrote, which may no longer be what is on disk. */
export function acceptFiles(workspace: Workspace, accepted: { path: string; text: string }[]): Promise<void> {
  return withLock(recordsPath(workspace), () => {
    const files = acceptedDigests(workspace);
    for (const { path, text } of accepted) files[keyOf(workspace, path)] = sha256(text);
    writeVersioned(recordsPath(workspace), { project: workspace.root, files });
  });
}

/** Runs a change that the user asked cadet to make to a project file. What was trusted, or absent, stays trusted. */
export async function keepingTrust(workspace: Workspace, path: string, change: () => Promise<void>): Promise<void> {
  const absolute = resolve(workspace.root, path);
  const wasTrusted = !existsSync(absolute) || trustedText(workspace, path, false) !== undefined;
  await change();
  const text = smallFileText(absolute);
  if (wasTrusted && text !== undefined) await acceptFiles(workspace, [{ path, text }]);
}

export function revokeTrust(workspace: Workspace): void {
  rmSync(recordsPath(workspace), { force: true });
}
