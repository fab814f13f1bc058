import { existsSync } from "node:fs";
import { type } from "arktype";
import { mayShow, roomFor } from "../../lib/actions/files.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { Access } from "../../lib/security/access.ts";
import { CadetError, describeError } from "../../lib/support/errors.ts";
import { plural } from "../../lib/support/text.ts";
import { anchorGlob, glob } from "../../lib/workspace/search/glob.ts";
import { isGlob } from "../../lib/workspace/search/pattern.ts";
import { existingSpelling } from "../../lib/workspace/spelling.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";
import { defaultLimit, type ReadRequest, type ReadResult, readNumbered } from "./reading.ts";

/** A name such as `[id].tsx` is a file when there is one. */
const isPattern = (written: string, { workspace }: Context) =>
  isGlob(written) && !existsSync(resolvePath(workspace, written));

/** Each file once, under the first name that led to it. A pattern that matches nothing stays, to be reported. */
async function expand(paths: string[], context: Context): Promise<string[]> {
  const { workspace, signal } = context;
  const names = new Map<string, string>();
  for (const written of paths) {
    const options = { files: true, folders: false, signal };
    const found = isPattern(written, context) ? await glob(context, anchorGlob(workspace, written), options) : [];
    for (const name of found.length > 0 ? found : [written]) {
      const path = resolvePath(workspace, name);
      if (!names.has(path)) names.set(path, name);
    }
  }
  return [...names.values()];
}

async function readOrExplain(request: ReadRequest, context: Context): Promise<ReadResult> {
  const { path } = request;
  try {
    if (isPattern(path, context)) throw new CadetError(`No file matches ${path}.`);
    if (!mayShow(context, resolvePath(context.workspace, path))) throw new CadetError(`${path} is closed to a model.`);
    const { images, pdfs, ...result } = await readNumbered(request, context);
    return images || pdfs ? { ...result, note: "To see it, use read." } : result;
  } catch (error) {
    context.signal.throwIfAborted();
    return { text: "", note: describeError(error), data: { path, error: describeError(error) } };
  }
}

export default defineCommand({
  input: type({
    paths: "string[] >= 1",
    "offset?": "number.integer >= 0",
    "limit?": "number.integer >= 1",
    "max_files?": "number.integer >= 1",
    "max_total_lines?": "number.integer >= 1",
  }),
  args: {
    paths: { help: "Files and globs", positional: "rest" },
    offset: { help: "First line of each file, from 1", alias: "o" },
    limit: { help: "Lines of each file (default 2000)", alias: "l" },
    max_files: { help: "Most files to read (default 50)" },
    max_total_lines: { help: "Most lines in all (default 20000)" },
  },
  about: "A file that cannot be read is reported in its place. The command fails only if none could be read.",
  prepare: (given, { workspace }) => ({
    ...given,
    paths: given.paths.map((path) => existingSpelling(workspace, path)),
  }),
  access(input, context) {
    const { workspace } = context;
    return input.paths.flatMap((written): Access[] => {
      if (isPattern(written, context)) return [{ kind: "read", path: anchorGlob(workspace, written).folder }];
      const path = resolvePath(workspace, written);
      // A closed file is reported in its place and never opened, so it does not spoil the reading of the others.
      return mayShow(context, path) ? [{ kind: "read", path }] : [];
    });
  },
  async run({ paths, offset, limit = defaultLimit, max_files = 50, max_total_lines = 20_000 }, context) {
    const files = await expand(paths, context);
    const results: ReadResult[] = [];
    let lines = max_total_lines;
    let maxChars = roomFor(context);
    for (const path of files) {
      if (results.length === max_files || lines <= 0 || maxChars <= 0) break;
      const result = await readOrExplain({ path, offset, limit: Math.min(limit, lines), maxChars }, context);
      results.push(result);
      lines -= result.data.lines?.length ?? 0;
      maxChars -= result.text.length;
    }

    const sections = results.map(({ text, note, data }) =>
      [`==> ${data.path} <==`, text, note && `[${note}]`].filter(Boolean).join("\n"),
    );
    const left = files.slice(results.length);
    const named = `${left.slice(0, 20).join(", ")}${left.length > 20 ? ", …" : ""}`;
    const failed = results.every(({ data }) => data.error);
    return {
      text: sections.join("\n\n"),
      note: left.length > 0 ? `The limit was reached, with ${plural(left.length, "file")} unread: ${named}` : undefined,
      data: results.map(({ data }) => data),
      ...(failed && { status: "failed", error: "No file could be read." }),
    };
  },
});
