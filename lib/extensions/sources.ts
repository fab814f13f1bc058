import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import type { PluginFolder } from "../prompts/source.ts";
import { type Source, type Sources, visibleNamesIn } from "../prompts/source.ts";
import type { Runtime } from "../runtime/context.ts";
import { isCredentialFile } from "../security/credential-files.ts";
import { modelReadRefusal } from "../security/paths.ts";
import { pluginFiles, projectPluginsFolder, smallFileText } from "../security/trust.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { decodeText } from "../support/files.ts";
import { fieldsOf } from "../support/json.ts";
import { scoped } from "../support/scoped.ts";
import { formatBytes } from "../support/text.ts";
import { looksBinary, regularFileSize } from "../workspace/text-file.ts";
import { displayPath, realPath, type Workspace } from "../workspace/workspace.ts";
import { claudePlugins } from "./claude-setup.ts";
import { noteUnsupported } from "./unsupported.ts";

/** Whose a file is. */
export type SetupScope = Source["scope"];

export interface Plugin extends PluginFolder {
  scope: SetupScope;
  enabled: boolean;
  /** Claude Code installed it, and owns its folder. */
  fromClaude?: boolean;
}

const maxGuidanceBytes = 256 * 1024;

const warned = scoped((_: Runtime) => ({ texts: new Set<string>(), count: 0 }));

/** How many problems have been met, repeats included. */
export const warningCount = (runtime: Runtime): number => warned(runtime).count;

/** Tells the user of a problem in their setup, once, however often the setup is read. */
export function warnOnce(runtime: Runtime, text: string): void {
  warned(runtime).count++;
  if (warned(runtime).texts.has(text)) return;
  warned(runtime).texts.add(text);
  runtime.front.emit({ type: "notice", level: "warning", text });
}

/** Why a real path may not be read as guidance. A project's guidance gets no further than `read` would. */
function refusal(runtime: Runtime, scope: SetupScope, path: string): string | undefined {
  if (scope === "user") return isCredentialFile(path) ? `${path} is a credential file.` : undefined;
  return modelReadRefusal(runtime, path);
}

function createSource(runtime: Runtime, scope: SetupScope): Source {
  const { workspace } = runtime;
  const warn = (text: string) => warnOnce(runtime, text);
  function load(path: string): string {
    const reason = refusal(runtime, scope, path);
    if (reason) throw new CadetError(reason);
    if ((regularFileSize(workspace, path) ?? 0) > maxGuidanceBytes) {
      throw new CadetError(`It is over ${formatBytes(maxGuidanceBytes)}. Split it.`);
    }
    const bytes = readFileSync(path);
    if (looksBinary(bytes)) throw new CadetError("It is not text.");
    return decodeText(bytes).replace(/\r\n?/g, "\n");
  }
  return {
    scope,
    warn,
    unsupported: (path, parts) => noteUnsupported(runtime, path, parts),
    read(written) {
      if (!existsSync(written)) return undefined;
      try {
        const path = realPath(written);
        return { path, text: load(path) };
      } catch (error) {
        warn(`Skipped ${displayPath(workspace, written)}. ${describeError(error)}`);
        return undefined;
      }
    },
  };
}

export const sourcesOf = scoped(
  (runtime: Runtime): Sources => ({
    workspace: runtime.workspace,
    user: createSource(runtime, "user"),
    project: createSource(runtime, "project"),
    plugins: () => enabledPlugins(runtime),
  }),
);

export function pluginsFolder({ home, root }: Workspace, scope: SetupScope): string {
  return scope === "user" ? join(home, "plugins") : join(root, projectPluginsFolder);
}

/** A manifest that cannot be read counts as empty here. It is reported when its hooks and servers are read. */
function manifestIn(folder: string): Plugin["manifest"] {
  try {
    return fieldsOf(Bun.JSONC.parse(smallFileText(join(folder, pluginFiles.manifest)) ?? "{}"));
  } catch {
    return {};
  }
}

/** The user's plugins, the project's, then those of Claude Code's whose names are still free. */
export function installedPlugins(runtime: Runtime): Plugin[] {
  const { workspace, settings } = runtime;
  const describe = (name: string, folder: string, scope: SetupScope): Plugin => ({
    name,
    folder,
    scope,
    source: sourcesOf(runtime)[scope],
    manifest: manifestIn(folder),
    enabled: settings["plugins.enabled"][name] !== false,
  });
  const shared = pluginsFolder(workspace, "user") === pluginsFolder(workspace, "project");
  const scopes: SetupScope[] = shared ? ["user"] : ["user", "project"];
  const own = scopes.flatMap((scope) => {
    const [source, folder] = [sourcesOf(runtime)[scope], pluginsFolder(workspace, scope)];
    return (existsSync(folder) ? visibleNamesIn({ source, folder }) : []).map((name) =>
      describe(name, join(folder, name), scope),
    );
  });
  const others = claudePlugins(runtime).filter(({ name }) => !own.some((plugin) => plugin.name === name));
  return [...own, ...others.map(({ name, folder }) => ({ ...describe(name, folder, "user"), fromClaude: true }))];
}

export const enabledPlugins = (runtime: Runtime): Plugin[] =>
  installedPlugins(runtime).filter(({ enabled }) => enabled);

export function warnUntrusted(runtime: Runtime, path: string, what: string): void {
  warnOnce(runtime, `Ignoring the ${what} of ${displayPath(runtime.workspace, path)} until you run \`cadet trust\`.`);
}
