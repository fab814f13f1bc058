/* Checks the syntax of what the file commands wrote, with parsers that last as long as the run. */

import type { Context, Runtime } from "../runtime/context.ts";
import { defineService } from "../runtime/services.ts";
import { writablePaths } from "../security/writable.ts";
import { isWithin } from "../support/files.ts";
import { once } from "../support/scoped.ts";
import type { PlannedChange } from "../workspace/changes.ts";
import { findInstalled, gofmt, python } from "../workspace/syntax/programs.ts";
import { newSyntaxError } from "../workspace/syntax/syntax.ts";
import { displayPath } from "../workspace/workspace.ts";

/** Of a large patch, only this many files are checked. */
const maxFilesChecked = 100;

function openParsers(runtime: Runtime) {
  const writable = once(() => writablePaths(runtime, false));
  const find = (name: string) => findInstalled(name, (path) => writable().some((folder) => isWithin(folder, path)));
  const stopping = new AbortController();
  return {
    python: once(() => python(find("python3"), stopping.signal)),
    go: once(() => find("gofmt").map(gofmt)[0]),
    stop: () => stopping.abort(),
  };
}

const parsersOf = defineService("syntax", openParsers, (parsers) => parsers.stop());

/** Starts Python while the model thinks, so that its first edit does not wait for it. */
export function expectPythonEdit({ runtime }: Context): void {
  parsersOf(runtime).python();
}

/** A note on the files that these changes left unparsable, if there are any. */
export async function syntaxNote(
  { runtime, workspace }: Context,
  changes: PlannedChange[],
): Promise<string | undefined> {
  const notes: string[] = [];
  for (const change of changes.slice(0, maxFilesChecked)) {
    const name = displayPath(workspace, change.path);
    // The change is made, so a parser that breaks must not make it look failed.
    const note = await newSyntaxError(change, name, parsersOf(runtime)).catch(() => undefined);
    if (note) notes.push(note);
  }
  return notes.join("\n") || undefined;
}
