import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { namesIn, type Shelf, type Source, type Sources } from "../prompts/source.ts";
import type { Runtime } from "../runtime/context.ts";
import { isCredentialFile } from "../security/credential-files.ts";
import { modelReadRefusal } from "../security/paths.ts";
import { projectPluginsFolder } from "../security/trust.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { decodeText } from "../support/files.ts";
import { scoped } from "../support/scoped.ts";
import { formatBytes } from "../support/text.ts";
import { looksBinary, regularFileSize } from "../workspace/text-file.ts";
import { displayPath, realPath, type Workspace } from "../workspace/workspace.ts";

/** Whose a file is. */
export type Scope = "user" | "project";

export interface Plugin extends Shelf {
  name: string;
  scope: Scope;
  enabled: boolean;
}

const maxGuidanceBytes = 256 * 1024;

const warned = scoped((_: Runtime) => new Set<string>());

/** Tells the user of a problem in their setup, once, however often the setup is read. */
export function warnOnce(runtime: Runtime, text: string): void {
  if (warned(runtime).has(text)) return;
  warned(runtime).add(text);
  runtime.front.emit({ type: "notice", level: "warning", text });
}

/** Why a real path may not be read as guidance. A project's guidance gets no further than `read` would. */
function refusal(runtime: Runtime, scope: Scope, path: string): string | undefined {
  if (scope === "user") return isCredentialFile(path) ? `${path} is a credential file.` : undefined;
  return modelReadRefusal(runtime, path);
}

function createSource(runtime: Runtime, scope: Scope): Source {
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
    warn,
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

export function pluginsFolder({ home, root }: Workspace, scope: Scope): string {
  return scope === "user" ? join(home, "plugins") : join(root, projectPluginsFolder);
}

export function installedPlugins(runtime: Runtime): Plugin[] {
  const { workspace, settings } = runtime;
  const shared = pluginsFolder(workspace, "user") === pluginsFolder(workspace, "project");
  const scopes: Scope[] = shared ? ["user"] : ["user", "project"];
  return scopes.flatMap((scope) => {
    const [source, folder] = [sourcesOf(runtime)[scope], pluginsFolder(workspace, scope)];
    return (existsSync(folder) ? namesIn({ source, folder }) : []).map((name) => ({
      name,
      scope,
      source,
      folder: join(folder, name),
      enabled: settings["plugins.enabled"][name] !== false,
    }));
  });
}

export const enabledPlugins = (runtime: Runtime): Plugin[] =>
  installedPlugins(runtime).filter(({ enabled }) => enabled);
