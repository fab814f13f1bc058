import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { diffContents } from "../../lib/workspace/diff.ts";
import { existingSpelling } from "../../lib/workspace/spelling.ts";
import { loadExistingFile } from "../../lib/workspace/text-file.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

export default defineCommand({
  input: type({
    "from?": "string",
    "to?": "string",
    "unified?": "number.integer >= 0",
    "stat?": "boolean",
    "session?": "boolean",
  }),
  args: {
    from: { help: "The old file", positional: true },
    to: { help: "The new file", positional: true },
    unified: { help: "Lines of context (default 3)", alias: "U" },
    stat: { help: "Only count the added and removed lines" },
    session: { help: "With no files: all that the session changed" },
  },
  about: "It succeeds whether or not the files differ. With no files it prints what the last task changed, as a patch.",
  prepare(given, { workspace }) {
    const { from, to } = given;
    if (from === undefined) return given;
    if (to === undefined)
      throw new CadetError("Name two files, or none. For what one task changed, use `task diff ID`.");
    return { ...given, from: existingSpelling(workspace, from), to: existingSpelling(workspace, to) };
  },
  access: ({ from, to }, { workspace }) =>
    [from, to].flatMap((path) => (path === undefined ? [] : { kind: "read", path: resolvePath(workspace, path) })),
  async run({ from, to, unified, stat, session }, context) {
    if (from === undefined || to === undefined)
      return (await import("../undo/diff.ts")).diffOfTasks({ session, stat }, context);
    const [before, after] = [from, to].map((path) => loadExistingFile(context, resolvePath(context.workspace, path)));
    const { text, added, removed } = diffContents(before, after, unified);
    const data = { from, to, same: text === "", added, removed };
    if (data.same) return { text, note: "The files are the same.", data };
    if (added + removed === 0) return { text, data };
    if (stat) return { text: `${from} => ${to} (+${added} -${removed})`, data };
    return { text: `--- ${from}\n+++ ${to}\n${text}`, format: "diff", data };
  },
});
