import { existsSync } from "node:fs";
import { type } from "arktype";
import { respellPath } from "../../lib/actions/files.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { displayPath, resolvePath } from "../../lib/workspace/workspace.ts";

const input = type({
  pattern: "string",
  "path?": "string",
  "include?": "string[]",
  "exclude?": "string[]",
  "ignore_case?": "boolean",
  "files_only?": "boolean",
  "context?": "number.integer >= 0",
  "after?": "number.integer >= 0",
  "before?": "number.integer >= 0",
  "word?": "boolean",
  "whole_line?": "boolean",
  "fixed?": "boolean",
  "multiline?": "boolean",
  "invert?": "boolean",
  "count?": "boolean",
  "line_number?": "boolean",
  "column?": "boolean",
  "max_depth?": "number.integer >= 1",
});

export default defineCommand({
  input,
  args: {
    pattern: { help: "Regular expression", positional: true },
    path: { help: "File or folder to search", alias: "p", positional: true },
    include: { help: "Only files matching a glob, such as *.{ts,js}" },
    exclude: { help: "Skip files and folders matching a glob", alias: "e", commandLineOnly: true },
    ignore_case: { help: "Ignore letter case", alias: "i" },
    files_only: { help: "List only the file names", alias: "l" },
    context: { help: "Lines to show around each match", alias: "C" },
    after: { help: "Lines to show after each match", alias: "A", commandLineOnly: true },
    before: { help: "Lines to show before each match", alias: "B", commandLineOnly: true },
    word: { help: "Match whole words", alias: "w", commandLineOnly: true },
    whole_line: { help: "Match whole lines", alias: "x", commandLineOnly: true },
    fixed: { help: "Take the pattern as plain text", alias: "F", commandLineOnly: true },
    multiline: { help: "Let a match span lines, and . match a line break", alias: "U", commandLineOnly: true },
    invert: { help: "Show the lines that do not match", alias: "v", commandLineOnly: true },
    count: { help: "Count the matching lines of each file", alias: "c", commandLineOnly: true },
    line_number: { help: "Number the lines, unless --no-line-number", alias: "n", commandLineOnly: true },
    column: { help: "Show the column of each match", commandLineOnly: true },
    max_depth: { help: "Levels of folders to enter", commandLineOnly: true },
  },
  async prepare(given: typeof input.infer, context) {
    const { workspace } = context;
    const respelled = respellPath(given, context);
    const { path = "." } = respelled;
    if (given.include?.length || existsSync(resolvePath(workspace, path)) || !/[*?[{]/.test(path)) return respelled;
    // A glob in place of the path, such as src/**/*.ts.
    const { anchorGlob } = await import("../../lib/workspace/search/glob.ts");
    const { folder, pattern } = anchorGlob(workspace, path);
    return { ...given, path: displayPath(workspace, folder), include: [pattern] };
  },
  access: ({ path = "." }, { workspace }) => [{ kind: "read", path: resolvePath(workspace, path), recursive: true }],
  async run(given, context) {
    const { searchAsMeant } = await import("./grep-readings.ts");
    const { path = ".", context: around, before = around, after = around } = given;
    return searchAsMeant(context, {
      ...given,
      fromStart: true,
      target: resolvePath(context.workspace, path),
      maxDepth: given.max_depth,
      ignoreCase: given.ignore_case,
      wholeLine: given.whole_line,
      numbered: given.line_number !== false,
      before,
      after,
      output: given.files_only ? "files" : given.count ? "counts" : "lines",
    });
  },
});
