// This folder owns the text that a model is given: cadet's templates, and the user's instructions, rules, skills,
// workflows and sub-agents. This file finds the folders and files that hold them.

import { existsSync, readdirSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { describeError, errorCode } from "../support/errors.ts";
import { isWithin } from "../support/files.ts";
import { regenerableNames, walkTree } from "../workspace/tree.ts";
import type { Workspace } from "../workspace/workspace.ts";

export interface Document {
  /** Real and absolute. */
  path: string;
  /** With LF line endings and no byte-order mark. */
  text: string;
}

/** Reads guidance. What may be read is decided above this layer. */
export interface Source {
  scope: "user" | "project";
  /** `undefined` for a file that is missing, or that may not be shown to a model. */
  read(path: string): Document | undefined;
  warn(text: string): void;
  /** Records the parts of a file that cadet does not act on. */
  unsupported(path: string, parts: string[]): void;
}

export interface PluginFolder {
  name: string;
  folder: string;
  source: Source;
  /** Its `plugin.json`. */
  manifest: Record<string, unknown>;
}

/** A folder of skills, rules, workflows or sub-agents, and whose it is. */
export interface PromptFolder {
  source: Source;
  folder: string;
  plugin?: PluginFolder;
}

export interface Sources {
  workspace: Workspace;
  /** The user's own files may link anywhere. */
  user: Source;
  /** A project's files may not lead out of it. */
  project: Source;
  /** The enabled plugins. */
  plugins(): PluginFolder[];
}

/** The folders where one kind of file is kept. */
export interface Locations {
  /** In cadet's home, a project's `.cadet` and a plugin, whose manifest may give more paths under the same name. */
  own: string[];
  /** Other agents' folders in a project. */
  project: string[];
  /** Other agents' folders in the home folder. */
  home: string[];
}

const maxFolderEntries = 2000;
const maxFolderDepth = 4;

/** The folders from the project's root down to one inside it. */
export function foldersDownTo(root: string, folder: string): string[] {
  return folder === root || !isWithin(root, folder) ? [root] : [...foldersDownTo(root, dirname(folder)), folder];
}

/** The paths that a plugin's manifest gives under a key, as far as they stay inside the plugin. */
export function manifestPaths({ folder, manifest }: PluginFolder, key: string): string[] {
  const written = [manifest[key]].flat().filter((path) => typeof path === "string");
  const paths = written.map((path) => resolve(folder, path.replace(/^\$\{CLAUDE_PLUGIN_ROOT\}/, ".")));
  return paths.filter((path) => isWithin(folder, path));
}

function pluginPromptFolders(plugin: PluginFolder, names: string[]): PromptFolder[] {
  const folders = names.flatMap((name) => [join(plugin.folder, name), ...manifestPaths(plugin, name)]);
  return [...new Set(folders)].map((folder) => ({ source: plugin.source, folder, plugin }));
}

/** The locations that exist, nearest to the work first: the project, the user, then plugins. */
export function promptFoldersOf(
  { workspace, user, project, plugins }: Sources,
  { own, ...others }: Locations,
): PromptFolder[] {
  const under = (source: Source, base: string, names: string[]) =>
    names.map((name) => ({ source, folder: join(base, name) }));
  const inProject = [...own.map((name) => `.cadet/${name}`), ...others.project];
  return [
    ...foldersDownTo(workspace.root, workspace.cwd)
      .reverse()
      .filter((folder) => folder !== homedir())
      .flatMap((folder) => under(project, folder, inProject)),
    ...under(user, workspace.home, own),
    ...under(user, homedir(), others.home),
    ...plugins().flatMap((plugin) => pluginPromptFolders(plugin, own)),
  ].filter(({ folder }) => existsSync(folder));
}

/** A folder's visible entries, in an order that is the same on every machine. */
export function visibleNamesIn({ source, folder }: PromptFolder): string[] {
  try {
    const names = readdirSync(folder).filter((name) => !name.startsWith(".") && !regenerableNames.includes(name));
    if (names.length > maxFolderEntries) source.warn(`Only the first ${maxFolderEntries} entries of ${folder} count.`);
    return names.sort().slice(0, maxFolderEntries);
  } catch (error) {
    if (errorCode(error) !== "ENOTDIR") source.warn(`Skipped a folder. ${describeError(error)}`);
    return [];
  }
}

/** The files under a folder, as paths from it. */
export function visibleFilesUnder({ source, folder }: PromptFolder): string[] {
  const files: string[] = [];
  // A folder that is reached again by a link is not entered again.
  const entered = new Set([statSync(folder).ino]);
  function list(parent: string): { folders: string[] } {
    const folders: string[] = [];
    for (const name of visibleNamesIn({ source, folder: join(folder, parent) })) {
      const path = parent + name;
      const stats = existsSync(join(folder, path)) ? statSync(join(folder, path)) : undefined;
      if (stats?.isFile()) files.push(path);
      if (!stats?.isDirectory() || entered.has(stats.ino) || path.split("/").length > maxFolderDepth) continue;
      entered.add(stats.ino);
      folders.push(`${path}/`);
    }
    return { folders };
  }
  for (const _ of walkTree("", list)) {
    if (files.length + entered.size <= maxFolderEntries) continue;
    source.warn(`${folder} holds over ${maxFolderEntries} files. The rest were skipped.`);
    break;
  }
  return files;
}

/** The Markdown files under a folder, or the one file that a manifest named. `name` is the path from it, with no extension. */
export function markdownUnder(place: PromptFolder): { path: string; name: string }[] {
  const isFile = statSync(place.folder).isFile();
  return (isFile ? [basename(place.folder)] : visibleFilesUnder(place)).flatMap((file) => {
    const name = file.replace(/\.(md|mdc|markdown)$/i, "");
    return name === file ? [] : { path: isFile ? place.folder : join(place.folder, file), name };
  });
}

/** Keeps the first of each name. */
export function firstByName<Item extends { name: string }>(items: Item[]): Item[] {
  return [...Map.groupBy(items, ({ name }) => name).values()].flatMap((same) => same.slice(0, 1));
}

/** A file's or a folder's name as a word that can be typed after a slash. */
export function commandName(written: string): string {
  return written.toLowerCase().replace(/[^\p{L}\p{N}_.:-]+/gu, "-");
}
