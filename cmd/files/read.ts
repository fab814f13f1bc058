import { existsSync } from "node:fs";
import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { existingSpelling } from "../../lib/workspace/spelling.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

const input = type({ path: "string", "offset?": "number.integer >= 0", "limit?": "number.integer >= 1" });

/** `partial` is the path as it was written, when another was found for it. */
type ReadInput = typeof input.infer & { partial?: string };

export default defineCommand({
  input,
  args: {
    path: { help: "The file", positional: true },
    offset: { help: "First line, from 1", alias: "o" },
    limit: { help: "Number of lines (default 2000)", alias: "l" },
  },
  async prepare(given: ReadInput, context): Promise<ReadInput> {
    if (existsSync(resolvePath(context.workspace, given.path))) return given;
    const respelled = existingSpelling(context.workspace, given.path);
    if (respelled !== given.path) return { ...given, path: respelled, partial: given.path };
    const { completePath } = await import("../../lib/workspace/search/partial-path.ts");
    const [path, another] = await completePath(context, given.path);
    return path && !another ? { ...given, path, partial: given.path } : given;
  },
  access: ({ path }, { workspace }) => [{ kind: "read", path: resolvePath(workspace, path) }],
  async run({ path, offset, limit, partial }: ReadInput, context) {
    const { readNumbered } = await import("./reading.ts");
    const result = await readNumbered({ path, offset, limit }, context);
    if (!partial) return result;
    return { ...result, note: `This is ${path}, the only file that fits ${partial}. ${result.note ?? ""}`.trim() };
  },
});
