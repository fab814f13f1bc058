// lib/workspace/notebook reads and edits Jupyter notebooks.

import { type } from "arktype";
import { CadetError, describeError } from "../../support/errors.ts";
import { headline, plural } from "../../support/text.ts";

const lines = type("string | string[]");
const output = type({
  output_type: "string",
  "text?": lines,
  "data?": { "text/plain?": lines, "[string]": "unknown" },
  "ename?": "string",
  "evalue?": "string",
  "traceback?": "string[]",
});
const cell = type({ cell_type: "string", source: lines, "id?": "string", "outputs?": output.array() });
const notebook = type({ cells: cell.array(), "nbformat?": "number", "nbformat_minor?": "number" });

export type Notebook = typeof notebook.infer;

export interface NotebookCell {
  /** From 0, as Jupyter's tools count. */
  index: number;
  id?: string;
  type: string;
  source: string;
  outputs: string[];
}

/** Python writes NaN and Infinity, which JSON lacks, and Jupyter reads them. Each becomes a 0, padded so that no position moves. */
export function asStrictJson(text: string): string {
  const stringOrConstant = /"[^"\\]*(?:\\.[^"\\]*)*"|NaN|Infinity/g;
  return text.replace(stringOrConstant, (token) => (token.startsWith('"') ? token : "0".padEnd(token.length)));
}

export function parseNotebook(text: string, name: string): Notebook {
  let value: unknown;
  try {
    value = JSON.parse(asStrictJson(text));
  } catch (error) {
    if (text.trim() === "") throw new CadetError(`${name} is empty. Save it once in Jupyter, or write its JSON.`);
    const cause = /^<{7} /m.test(text) ? "it has a merge conflict" : describeError(error);
    throw new CadetError(`${name} is not valid JSON: ${cause}. Open it with read to repair it.`);
  }
  if (Object.hasOwn(value ?? {}, "worksheets")) {
    throw new CadetError(`${name} is in notebook format 3. Convert it with: jupyter nbconvert --to notebook`);
  }
  const checked = notebook(value);
  if (checked instanceof type.errors)
    throw new CadetError(`${name} is not a Jupyter notebook: ${headline(checked.summary, 200)}`);
  return checked;
}

const joined = (text: string | string[] = "") => [text].flat().join("");

function describeOutput({ text, data = {}, ename, evalue, traceback }: typeof output.infer): string {
  if (ename) return Bun.stripANSI(traceback?.join("\n") || `${ename}: ${evalue}`);
  const shown = joined(text ?? data["text/plain"]).trimEnd();
  // Other kinds repeat the plain text in a richer form, but an image adds something.
  const others = Object.keys(data).filter((kind) => kind !== "text/plain" && (!shown || kind.startsWith("image/")));
  return [Bun.stripANSI(shown), ...others.map((kind) => `[${kind}]`)].filter(Boolean).join("\n");
}

export function cellsOf({ cells }: Notebook): NotebookCell[] {
  return cells.map(({ id, cell_type, source, outputs = [] }, index) => ({
    index,
    id,
    type: cell_type,
    source: joined(source),
    outputs: outputs.map(describeOutput),
  }));
}

/** The position of a cell named by its number or its id. With `orEnd`, the place after the last counts too. */
export function findCell({ cells }: Notebook, written: string, orEnd = false): number {
  const number = /^#?\d+$/.test(written) ? Number(written.replace("#", "")) : Number.NaN;
  const byNumber = number < cells.length + Number(orEnd) ? number : -1;
  const byId = cells.findIndex(({ id }) => id === written.replace(/^id:/, ""));
  if (byId !== -1 && byNumber !== -1 && byId !== byNumber) {
    throw new CadetError(`${written} is both a cell's number and another's id. Write #${written} or id:${written}.`);
  }
  if (byId !== -1 || byNumber !== -1) return Math.max(byId, byNumber);
  if (orEnd && written === "end") return cells.length;
  const count = plural(cells.length, "cell");
  throw new CadetError(`There is no cell ${written}. The notebook has ${count}, numbered from 0; see notebookread.`);
}
