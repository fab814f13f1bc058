import { type } from "arktype";
import { respellPath, writePlanned } from "../../lib/actions/files.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { decodeText } from "../../lib/support/files.ts";
import { editNotebook } from "../../lib/workspace/notebook/edit.ts";
import { editable, loadExistingFile } from "../../lib/workspace/text-file.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";
import { pipedInput } from "./piped.ts";

const input = type({
  path: "string",
  cell: "string",
  "source?": "string",
  "mode?": "'replace' | 'insert' | 'delete'",
  "type?": "'code' | 'markdown'",
  "input?": "boolean",
});

export default defineCommand({
  input,
  args: {
    path: { help: "The notebook", positional: true },
    cell: { help: "The cell's number, from 0, or its id", positional: true },
    source: { help: "The cell's new source", positional: "rest" },
    mode: { help: "What to do (default replace)", alias: "m" },
    type: { help: "The cell's type", alias: "t" },
    input: { help: "Read the source from standard input", alias: "i" },
  },
  about: "A new cell goes before the one named, or last for `end`. Replacing a cell clears its outputs.",
  async prepare(written: typeof input.infer, context) {
    const given = respellPath(written, context);
    const hasWords = given.source !== undefined;
    if (hasWords && given.input) throw new CadetError("Give the source as words or by -i, not both.");
    if (hasWords || given.mode === "delete") return given;
    const piped = await pipedInput(context, given.input);
    if (!piped) throw new CadetError("The cell's source is missing. Give it after the cell, in quotes.");
    return { ...given, source: decodeText(piped).replace(/\r?\n$/, "") };
  },
  access: ({ path }, { workspace }) => [{ kind: "write", path: resolvePath(workspace, path) }],
  plan({ path: written, cell, source = "", mode = "replace", type }: typeof input.infer, context) {
    const path = resolvePath(context.workspace, written);
    const before = loadExistingFile(context, path);
    const file = editable(before, written);
    return [{ path, before, after: file.encode(editNotebook(file.text, { cell, source, mode, type }, written)) }];
  },
  run: writePlanned,
});
