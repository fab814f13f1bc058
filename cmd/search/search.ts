import { type } from "arktype";
import { indexingOptions } from "../../lib/actions/indexing.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { searchIndex } from "../../lib/workspace/index/search.ts";
import { displayPath } from "../../lib/workspace/workspace.ts";
import { shortLine } from "./bounded.ts";

export default defineCommand({
  input: type({ words: "string", "limit?": "1 <= number.integer <= 1000" }),
  args: {
    words: { help: "Plain words or names, in any order", positional: "rest" },
    limit: { help: "Most files to show (default 10)", alias: "l" },
  },
  about: "Brings the index up to date, then ranks the files. One that defines a name comes before those that use it.",
  access: (_input, { workspace }) => [{ kind: "read", path: workspace.cwd, recursive: true }],
  async run({ words, limit = 10 }, context) {
    const found = await searchIndex(context, words, { ...indexingOptions(context), limit });
    const hits = found.map(({ path, score, lines }) => ({
      path: displayPath(context.workspace, path),
      score: Number(score.toFixed(2)),
      lines: lines.map(({ line, text, at }) => ({ line, text: shortLine(context, text, at, 200) })),
    }));
    const rows = hits.flatMap(({ path, lines }) =>
      lines.length > 0 ? lines.map(({ line, text }) => `${path}:${line}:${text}`) : path,
    );
    const notes = [
      hits.length === 0 && "No file has those words.",
      !context.settings["indexing.enabled"] && "indexing.enabled is false, so the index was not brought up to date.",
    ];
    return { text: rows.join("\n"), note: notes.filter(Boolean).join(" ") || undefined, data: hits };
  },
});
