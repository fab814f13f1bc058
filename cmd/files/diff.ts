import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { diffContents } from "../../lib/workspace/diff.ts";
import { existingSpelling } from "../../lib/workspace/spelling.ts";
import { loadExistingFile } from "../../lib/workspace/text-file.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

export default defineCommand({
  input: type({ from: "string", to: "string", "unified?": "number.integer >= 0", "stat?": "boolean" }),
  args: {
    from: { help: "The old file", positional: true },
    to: { help: "The new file", positional: true },
    unified: { help: "Lines of context (default 3)", alias: "U" },
    stat: { help: "Only count the added and removed lines" },
  },
  about: "It succeeds whether or not the files differ.",
  prepare: (given, { workspace }) => ({
    ...given,
    from: existingSpelling(workspace, given.from),
    to: existingSpelling(workspace, given.to),
  }),
  access: ({ from, to }, { workspace }) =>
    [from, to].map((path) => ({ kind: "read", path: resolvePath(workspace, path) })),
  run({ from, to, unified, stat }, context) {
    const [before, after] = [from, to].map((path) => loadExistingFile(context, resolvePath(context.workspace, path)));
    const { text, added, removed } = diffContents(before, after, unified);
    const data = { from, to, same: text === "", added, removed };
    if (data.same) return { text, note: "The files are the same.", data };
    if (added + removed === 0) return { text, data };
    if (stat) return { text: `${from} => ${to} (+${added} -${removed})`, data };
    return { text: `--- ${from}\n+++ ${to}\n${text}`, format: "diff", data };
  },
});
