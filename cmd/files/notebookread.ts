import { type } from "arktype";
import { markSeen, respellPath } from "../../lib/actions/files.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { decodeText } from "../../lib/support/files.ts";
import { keepEnds, plural } from "../../lib/support/text.ts";
import { cellsOf, findCell, type NotebookCell, parseNotebook } from "../../lib/workspace/notebook/notebook.ts";
import { loadExistingFile } from "../../lib/workspace/text-file.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

/** For a model that reads a whole notebook, where one training log would bury the code. */
const briefOutputChars = 2000;

function show({ index, id, type, source, outputs }: NotebookCell, outputChars: number): string {
  const cut = (dropped: number) => `${plural(dropped, "character")} left out; see notebookread -c ${index}`;
  const output = keepEnds(outputs.join("\n"), outputChars, cut);
  const heading = `[cell ${index}, ${type}${id ? `, id ${id}` : ""}]`;
  return [heading, source.trimEnd(), output && `[output]\n${output}`].filter(Boolean).join("\n");
}

export default defineCommand({
  input: type({ path: "string", "cell?": "string" }),
  args: {
    path: { help: "The notebook", positional: true },
    cell: { help: "Only this cell: its number, from 0, or its id", alias: "c" },
  },
  prepare: respellPath,
  access: ({ path }, { workspace }) => [{ kind: "read", path: resolvePath(workspace, path) }],
  run({ path: written, cell }, context) {
    const path = resolvePath(context.workspace, written);
    const bytes = loadExistingFile(context, path);
    const notebook = parseNotebook(decodeText(bytes), written);
    const only = cell === undefined ? undefined : findCell(notebook, cell);
    const cells = cellsOf(notebook).filter(({ index }) => index === (only ?? index));
    markSeen(context, path, bytes);
    const outputChars = context.caller === "model" && !cell ? briefOutputChars : Number.POSITIVE_INFINITY;
    const text = cells.map((shown) => show(shown, outputChars)).join("\n\n");
    return { text, note: cells.length === 0 ? `${written} has no cells.` : undefined, data: cells };
  },
});
