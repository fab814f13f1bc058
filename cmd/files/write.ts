import { existsSync } from "node:fs";
import { type } from "arktype";
import { writePlanned } from "../../lib/actions/files.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { withoutLookalike } from "../../lib/workspace/spelling.ts";
import { displayPath, resolvePath } from "../../lib/workspace/workspace.ts";
import { pipedInput } from "./piped.ts";

const input = type({ path: "string", "content?": "string", "force?": "boolean", "input?": "boolean" });

type WriteInput = typeof input.infer & { piped?: Uint8Array };

/** A model cannot see how an accent or a space is stored in a name. A person's path is taken exactly. */
function onLookalike(given: WriteInput, { workspace }: Context): WriteInput {
  const path = resolvePath(workspace, given.path);
  const found = withoutLookalike(path);
  return found === path ? given : { ...given, path: displayPath(workspace, found) };
}

export default defineCommand({
  input,
  args: {
    path: { help: "The file", positional: true },
    content: { help: "Its whole content", positional: "rest" },
    force: { help: "Overwrite without asking", alias: "f", commandLineOnly: true },
    input: { help: "Read the content from standard input", alias: "i", commandLineOnly: true },
  },
  async prepare(written: WriteInput, context): Promise<WriteInput> {
    const given = context.caller === "model" ? onLookalike(written, context) : written;
    if (given.content !== undefined && given.input)
      throw new CadetError("Give the content as words or by -i, not both.");
    if (given.content !== undefined) return given;
    const piped = await pipedInput(context, given.input);
    if (piped) return { ...given, piped };
    const ways = context.caller === "model" ? "in content" : "after the file's name, or through a pipe";
    throw new CadetError(`There is nothing to write. Give the text ${ways}.`);
  },
  access({ path: written, force }, { workspace }) {
    const path = resolvePath(workspace, written);
    const confirm = !force && existsSync(path) ? `Overwrite ${displayPath(workspace, path)}?` : undefined;
    return [{ kind: "write", path, confirm }];
  },
  async plan({ path: written, content = "", piped }: WriteInput, context) {
    const { inSameForm, loadFile } = await import("../../lib/workspace/text-file.ts");
    const path = resolvePath(context.workspace, written);
    const before = loadFile(context, path);
    if (context.caller === "person") return [{ path, before, after: piped ?? Buffer.from(content) }];
    return [{ path, before, after: before ? inSameForm(before, content, written) : Buffer.from(content) }];
  },
  run: writePlanned,
});
