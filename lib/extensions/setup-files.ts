import { join } from "node:path";
import type { Runtime } from "../runtime/context.ts";
import { pluginFiles, projectHookFiles, projectServerFiles, trustedText } from "../security/trust.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { readTextIfPresent } from "../support/files.ts";
import { isRecord } from "../support/json.ts";
import { scoped } from "../support/scoped.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { enabledPlugins, type Scope } from "./sources.ts";

/** A file that names programs to run: the user's own, or a project's that the user trusts. */
export interface SetupFile {
  path: string;
  text: string;
  scope: Scope;
  /** The folder of the plugin that it belongs to. */
  plugin?: string;
}

export type Fields = Record<string, unknown>;

const kinds = {
  hooks: { user: "hooks.json", project: projectHookFiles },
  servers: { user: "mcp.json", project: projectServerFiles },
};

/** MCP servers that a host supplies for its session, by name. */
export const hostServers = scoped((_: Runtime): Fields => ({}));

export const userServerFile = ({ home }: Workspace): string => join(home, kinds.servers.user);

/** The files of one kind that count now: plugins', the user's, then the project's. */
export function setupFiles(runtime: Runtime, kind: keyof typeof kinds): SetupFile[] {
  const { workspace, options } = runtime;
  const own = join(workspace.home, kinds[kind].user);
  const candidates: Omit<SetupFile, "text">[] = [
    ...enabledPlugins(runtime).flatMap(({ folder, scope }) =>
      [pluginFiles.manifest, pluginFiles[kind]].map((file) => ({ path: join(folder, file), scope, plugin: folder })),
    ),
    { path: own, scope: "user" },
    ...kinds[kind].project.map((file) => ({ path: join(workspace.root, file), scope: "project" as const })),
  ];
  return candidates.flatMap((file) => {
    const text =
      file.scope === "user" ? readTextIfPresent(file.path) : trustedText(workspace, file.path, !!options.trustProject);
    return text?.trim() ? { ...file, text } : [];
  });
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

/** The variables that hooks and servers find their own files by, under cadet's names and Claude Code's. */
export function locationVariables({ root }: Workspace, plugin?: string): Record<string, string> {
  return {
    CADET_PROJECT_DIR: root,
    CLAUDE_PROJECT_DIR: root,
    ...(plugin && { CADET_PLUGIN_ROOT: plugin, CLAUDE_PLUGIN_ROOT: plugin }),
  };
}
