import { existsSync } from "node:fs";
import { join } from "node:path";
import { type } from "arktype";
import { writePlanned } from "../../lib/actions/files.ts";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { readGuidance } from "../../lib/extensions/guidance.ts";
import { reloadExtensions, sendsInstructions } from "../../lib/extensions/lifecycle.ts";
import { starterInstructions } from "../../lib/prompts/starter.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { requireLastingEffect } from "../../lib/runtime/sessions.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { columns, estimateTokens, plural } from "../../lib/support/text.ts";
import { displayPath, realPath } from "../../lib/workspace/workspace.ts";
import usage from "./context-usage.ts";

const input = type({ "verbose?": "boolean" });
const args = { verbose: { help: "Print the text that the model gets", alias: "v" } };

function report({ verbose }: typeof input.infer, { runtime, workspace }: Context): CommandResult {
  const withInstructions = sendsInstructions(runtime);
  const { text, documents, waiting } = readGuidance(runtime, { withInstructions });
  const files = [...documents.map((document) => ({ ...document, globs: [] })), ...waiting].map((file) => ({
    path: displayPath(workspace, file.path),
    tokens: estimateTokens(file.text),
    globs: file.globs,
  }));
  const rows = files.map(({ path, tokens, globs }) => [path, plural(tokens, "token"), globs.join(", ") || "always"]);
  const none = withInstructions
    ? "This project has no instructions. `context create` starts a CADET.md."
    : "Instructions and rules are off until `context reload` or the next start. No file was changed.";
  const size = `Instructions, skills and memory add about ${plural(estimateTokens(text), "token")} to each request.`;
  const note = files.length === 0 ? none : size;
  return { text: verbose ? text : columns(rows), note, data: files };
}

const target = ({ workspace }: Context): string => realPath(join(workspace.root, "CADET.md"));

const show = defineCommand({
  about: "List the instruction files and rules, and when each applies",
  input,
  args,
  access: () => [],
  run: report,
});

const create = defineCommand({
  about: "Start a CADET.md with the project's build and test commands",
  input,
  args,
  access: (_, context) => [{ kind: "write", path: target(context) }],
  plan(_, context) {
    const path = target(context);
    if (existsSync(path)) throw new CadetError("CADET.md already exists. Edit it, then run `context reload`.");
    return [{ path, after: Buffer.from(starterInstructions(context.workspace.root)) }];
  },
  async run(given, context) {
    const written = await writePlanned(given, context);
    reloadExtensions(context.runtime);
    const note = "Add what a newcomer should know: conventions, layout and what not to touch.";
    return given.verbose ? report(given, context) : { ...written, note };
  },
});

const reload = defineCommand({
  about: "Read instructions, rules, skills, memory, hooks and MCP servers again for the next task",
  input,
  args,
  access: () => [],
  run(given, context) {
    reloadExtensions(context.runtime, { withInstructions: true });
    return report(given, context);
  },
});

const clear = defineCommand({
  about: "Stop sending instructions and rules in this shell or script, until `context reload`",
  input,
  args,
  access: () => [],
  run(given, context) {
    requireLastingEffect(context, "Type `/context clear` in the shell, or put it before the tasks of a script (-s).");
    reloadExtensions(context.runtime, { withInstructions: false });
    return report(given, context);
  },
});

export default defineVerbs({ show, usage, create, reload, clear }, "show");
