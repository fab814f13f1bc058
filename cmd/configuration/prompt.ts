import { existsSync, rmSync } from "node:fs";
import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import {
  builtInTemplates,
  loadTemplate,
  overrideFile,
  overrideText,
  type TemplateName,
  writeExamples,
} from "../../lib/prompts/templates.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { decodeText, writeAtomic } from "../../lib/support/files.ts";
import { columns, headline, plural } from "../../lib/support/text.ts";
import { loadExistingFile } from "../../lib/workspace/text-file.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

const names = Object.keys(builtInTemplates) as TemplateName[];
const named = type({ name: type.enumerated(...names) });
const nameArg = { name: { help: "The template, as `prompt list` names it", positional: true } } as const;

function readAll({ workspace }: Context) {
  return Promise.all(
    names.map(async (name) => ({
      name,
      overridden: existsSync(overrideFile(workspace, name)),
      content: await loadTemplate(workspace, name),
    })),
  );
}

const list = defineCommand({
  access: () => [],
  async run(_input, context) {
    if (context.caller === "person") writeExamples(context.workspace);
    const data = await readAll(context);
    return {
      text: columns(
        data.map(({ name, overridden, content }) => [name, overridden ? "yours" : "built in", headline(content, 70)]),
      ),
      data,
    };
  },
});

const show = defineCommand({
  input: named,
  args: nameArg,
  access: () => [],
  run: async ({ name }, { workspace }) => ({ text: await loadTemplate(workspace, name) }),
});

const edit = defineCommand({
  input: named.and({ "content?": "string", "file?": "string" }),
  args: {
    ...nameArg,
    content: { help: "The new text. Empty removes that part of the prompt", alias: "c" },
    file: { help: "A file with the new text", alias: "f" },
  },
  about: "Save an override. With no text, it starts as the current one, for you to edit",
  access: () => [{ kind: "setup" }],
  async run({ name, content, file }, context) {
    const { workspace } = context;
    if (content !== undefined && file !== undefined) throw new CadetError("Give the text by -c or by -f, not both.");
    const fromFile =
      file === undefined ? undefined : decodeText(loadExistingFile(context, resolvePath(workspace, file)));
    const path = overrideFile(workspace, name);
    const text = content ?? fromFile ?? (existsSync(path) ? undefined : builtInTemplates[name].trim());
    if (text !== undefined) writeAtomic(path, overrideText(name, text));
    writeExamples(workspace);
    return { text: path, note: `The next task uses the "content" of that file as the ${name} prompt.` };
  },
});

const reset = defineCommand({
  input: named,
  args: nameArg,
  about: "Go back to the built-in text",
  access: () => [{ kind: "setup" }],
  run({ name }, { workspace }) {
    rmSync(overrideFile(workspace, name), { force: true });
    return { text: "", note: `The ${name} prompt is the built-in one.` };
  },
});

const reload = defineCommand({
  about: "Read the overrides now, and report a broken one. Every task reads them afresh",
  access: () => [],
  run: async (_input, context) => ({
    text: `Read ${plural((await readAll(context)).filter(({ overridden }) => overridden).length, "override")}.`,
  }),
});

export default defineVerbs({ list, show, edit, reset, reload }, "list");
