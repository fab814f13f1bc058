import { type } from "arktype";
import { respellPath, writePlanned } from "../../lib/actions/files.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

export default defineCommand({
  input: type({ path: "string", old_string: "string", new_string: "string", "replace_all?": "boolean" }),
  args: {
    path: { help: "The file", positional: true },
    old_string: { help: "Exact text, without line numbers", positional: true },
    new_string: { help: "Text to put in its place", positional: true },
    replace_all: { help: "Replace every occurrence", alias: "all" },
  },
  prepare: respellPath,
  access: ({ path }, { workspace }) => [{ kind: "write", path: resolvePath(workspace, path) }],
  async plan({ path, old_string: oldText, new_string: newText, replace_all: all }, context) {
    const { planReplacements } = await import("../../lib/workspace/replace.ts");
    return [planReplacements(context, resolvePath(context.workspace, path), [{ oldText, newText, all }])];
  },
  run: writePlanned,
});
