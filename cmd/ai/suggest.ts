import { type } from "arktype";
import { readRequest } from "../../lib/agent/input.ts";
import { runOneShot } from "../../lib/agent/one-shot.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

export default defineCommand({
  input: type({
    kind: "'improvements' | 'tests' | 'refactoring' | 'documentation' | 'performance'",
    "file?": "string > 0",
  }),
  args: {
    kind: { help: "improvements, tests, refactoring, documentation or performance", positional: true },
    file: { help: "The file. Without one, the whole project", positional: true },
  },
  access: ({ file = "." }, { workspace }) => [{ kind: "read", path: resolvePath(workspace, file) }],
  async run({ kind, file }, context) {
    const request = await readRequest(
      `Suggest ${kind === "performance" ? "gains in performance" : kind} for ${file ?? "this project"}.`,
      context,
    );
    return runOneShot(context, { template: "suggest", request, path: file && resolvePath(context.workspace, file) });
  },
});
