import { existsSync, readFileSync } from "node:fs";
import type { Runtime } from "../dispatch/context.ts";
import type { Source, Sources } from "../prompts/source.ts";
import { isCredentialFile } from "../security/credential-files.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { decodeText, isWithin } from "../support/files.ts";
import { scoped } from "../support/scoped.ts";
import { formatBytes } from "../support/text.ts";
import { looksBinary, regularFileSize } from "../workspace/text-file.ts";
import { displayPath, realPath } from "../workspace/workspace.ts";

const maxGuidanceBytes = 256 * 1024;

const warned = scoped((_: Runtime) => new Set<string>());

/** Tells the user of a problem in their setup, once, however often the setup is read. */
export function warnOnce(runtime: Runtime, text: string): void {
  if (warned(runtime).has(text)) return;
  warned(runtime).add(text);
  runtime.front.emit({ type: "notice", level: "warning", text });
}

function source(runtime: Runtime, owner: keyof Sources): Source {
  const { workspace } = runtime;
  const warn = (text: string) => warnOnce(runtime, text);
  function load(path: string): string {
    if (isCredentialFile(path)) throw new CadetError("It is a credential file.");
    if (owner === "project" && !isWithin(workspace.root, path)) throw new CadetError("It is outside the project.");
    if ((regularFileSize(workspace, path) ?? 0) > maxGuidanceBytes) {
      throw new CadetError(`It is over ${formatBytes(maxGuidanceBytes)}. Split it.`);
    }
    const bytes = readFileSync(path);
    if (looksBinary(bytes)) throw new CadetError("It is not text.");
    return decodeText(bytes).replace(/\r\n?/g, "\n");
  }
  return {
    workspace,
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
  (runtime: Runtime): Sources => ({ user: source(runtime, "user"), project: source(runtime, "project") }),
);
