import { existsSync } from "node:fs";
import { type } from "arktype";
import { writePlanned } from "../../lib/actions/files.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { impliedSessionId } from "../../lib/runtime/sessions.ts";
import { asMarkdown, exportSession } from "../../lib/session/export.ts";
import { findSession, sessionFile } from "../../lib/session/session.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { readBytesIfPresent } from "../../lib/support/files.ts";
import { mapStrings } from "../../lib/support/json.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

const input = type({ "id?": "string > 0", "format?": "'markdown' | 'md' | 'json'", "output?": "string > 0" });

async function exported({ id, format, output }: typeof input.infer, { runtime, workspace }: Context) {
  const source = id ? findSession(workspace, id) : impliedSessionId(runtime);
  if (!source) throw new CadetError("There is no session to export. A task starts one.");
  // An export is made to be shared, and a value may have become a known secret since it was logged.
  runtime.secrets.refresh("anything");
  const data = mapStrings(exportSession(sessionFile(workspace, source)), runtime.secrets.redact);
  const isJson = format ? format === "json" : /\.json$/i.test(output ?? "");
  return { text: isJson ? `${JSON.stringify(data, null, 2)}\n` : asMarkdown(data), data };
}

export const exportVerb = defineCommand({
  input,
  args: {
    id: { help: "The session. Without it, the current one", positional: true },
    format: { help: "Markdown by default, and JSON for a file that is named so" },
    output: { help: "Write it to this file", alias: "o" },
  },
  about: "Print the whole conversation, with every call and its result",
  access({ output }, { workspace }) {
    // A session may hold what a model is no longer allowed to read.
    if (!output) return [{ kind: "setup" }];
    const path = resolvePath(workspace, output);
    return [{ kind: "setup" }, { kind: "write", path, confirm: existsSync(path) ? `Overwrite ${output}?` : undefined }];
  },
  async plan(given, context) {
    if (!given.output) return [];
    const path = resolvePath(context.workspace, given.output);
    return [{ path, before: readBytesIfPresent(path), after: Buffer.from((await exported(given, context)).text) }];
  },
  run: (given, context) => (given.output ? writePlanned(given, context) : exported(given, context)),
});
