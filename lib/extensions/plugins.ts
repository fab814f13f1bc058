import { cpSync, existsSync, lstatSync, readlinkSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, isAbsolute, join } from "node:path";
import { commandName } from "../prompts/source.ts";
import type { Context, Runtime } from "../runtime/context.ts";
import { pluginFiles } from "../security/trust.ts";
import { CadetError } from "../support/errors.ts";
import { isWithin, makePrivateDir, readTextIfPresent, uniqueId } from "../support/files.ts";
import type { Fields } from "../support/json.ts";
import { stringsOf } from "../support/json.ts";
import { didYouMean } from "../support/suggest.ts";
import { realPath, resolvePath } from "../workspace/workspace.ts";
import { parseSetup } from "./setup-files.ts";
import { installedPlugins, type Plugin, pluginsFolder } from "./sources.ts";

const maxPluginFiles = 50_000;

const parts = ["skills", "workflows", "commands", "agents", "rules", ...Object.values(pluginFiles)];

export function findPlugin(runtime: Runtime, name: string): Plugin {
  const plugins = installedPlugins(runtime);
  const plugin = plugins.find((candidate) => candidate.name === name);
  if (plugin) return plugin;
  const names = plugins.map((candidate) => candidate.name);
  throw new CadetError(`There is no plugin "${name}".${didYouMean(name, names)} \`plugins\` lists them.`);
}

/** The plugin's own description, or else the kinds of thing that it holds. */
export function describePlugin({ manifest, folder }: Plugin): string {
  return stringsOf(manifest.description)[0] || parts.filter((part) => existsSync(join(folder, part))).join(", ");
}

/** A link that leads out of a plugin could show a model any file of the user's, so it is not copied. */
function copyPlugin(from: string, to: string): void {
  let files = 0;
  const filter = (path: string) => {
    if (++files > maxPluginFiles)
      throw new CadetError(`${from} holds over ${maxPluginFiles} files, too many for a plugin.`);
    const stats = lstatSync(path);
    if (stats.isSymbolicLink()) return !isAbsolute(readlinkSync(path)) && isWithin(from, realPath(path));
    return basename(path) !== ".git" && (stats.isFile() || stats.isDirectory());
  };
  cpSync(from, to, { recursive: true, verbatimSymlinks: true, filter });
}

function manifestOf(folder: string): Fields {
  const path = join(folder, pluginFiles.manifest);
  const text = readTextIfPresent(path);
  return text ? parseSetup({ path, text }) : {};
}

/** Copies a folder, or clones a git repository, into the user's plugins. It appears there whole or not at all. */
export async function installPlugin(origin: string, { workspace, signal }: Context): Promise<string> {
  const installed = makePrivateDir(pluginsFolder(workspace, "user"));
  const staging = join(installed, `.staging-${uniqueId()}`);
  try {
    let from = resolvePath(workspace, origin);
    if (/^((https?|ssh|file):\/\/|[\w.-]+@[\w.-]+:)/.test(origin)) {
      from = join(staging, "clone");
      const { git } = await import("../workspace/git/git.ts");
      await git(workspace, ["clone", "--quiet", "--depth=1", "--", origin, from], { signal });
    } else if (!existsSync(from) || !statSync(from).isDirectory() || isWithin(from, installed)) {
      throw new CadetError(`${origin} is neither a plugin's folder nor a git address.`);
    }
    if (!parts.some((part) => existsSync(join(from, part)))) {
      throw new CadetError(`${origin} is not a plugin: it has none of ${parts.join(", ")}.`);
    }
    const folderName = basename(isWithin(staging, from) ? origin : from, ".git");
    const name = commandName(String(manifestOf(from).name ?? folderName)).replace(/[.:]/g, "-");
    if (existsSync(join(installed, name))) {
      throw new CadetError(`${name} is already installed. To replace it, run \`plugins remove ${name}\` first.`);
    }
    copyPlugin(from, join(staging, "copy"));
    renameSync(join(staging, "copy"), join(installed, name));
    return name;
  } finally {
    rmSync(staging, { recursive: true, force: true });
  }
}
