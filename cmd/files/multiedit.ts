import { type } from "arktype";
import { respellPath, writePlanned } from "../../lib/actions/files.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { CadetError, describeError } from "../../lib/support/errors.ts";
import { planReplacements, type Replacement } from "../../lib/workspace/replace.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

const editList = type({ old_string: "string", new_string: "string", "replace_all?": "boolean" }).array();

function replacementsOf(words: string[], all: boolean | undefined): Replacement[] {
  if (words.length % 2 === 0) {
    const olds = words.filter((_word, index) => index % 2 === 0);
    return olds.map((oldText, index) => ({ oldText, newText: words[index * 2 + 1] as string, all }));
  }
  const [json = ""] = words;
  if (words.length > 1 || !json.trimStart().startsWith("[")) {
    throw new CadetError("The last edit has no new text. Give the edits as quoted pairs: OLD NEW OLD NEW.");
  }
  try {
    const edits = editList.assert(JSON.parse(json));
    return edits.map((edit) => ({ oldText: edit.old_string, newText: edit.new_string, all: edit.replace_all ?? all }));
  } catch (error) {
    throw new CadetError(`The edits are not a JSON list of old_string and new_string: ${describeError(error)}`);
  }
}

export default defineCommand({
  input: type({ path: "string", edits: "string[] >= 1", "replace_all?": "boolean" }),
  args: {
    path: { help: "The file", positional: true },
    edits: { help: 'Pairs of old and new text, or one JSON list of {"old_string", "new_string"}', positional: "rest" },
    replace_all: { help: "Replace every occurrence of each old text", alias: "r" },
  },
  about: "The edits are made in order, each on the result of the last. If one fails, none is made.",
  prepare: respellPath,
  access: ({ path }, { workspace }) => [{ kind: "write", path: resolvePath(workspace, path) }],
  plan: ({ path, edits, replace_all: all }, context) => [
    planReplacements(context, resolvePath(context.workspace, path), replacementsOf(edits, all)),
  ],
  run: writePlanned,
});
