import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { editNotebook } from "../../lib/workspace/notebook/edit.ts";
import { cellsOf, findCell, parseNotebook } from "../../lib/workspace/notebook/notebook.ts";

const code = (source, more = {}) => ({
  cell_type: "code",
  execution_count: null,
  metadata: {},
  outputs: [],
  source,
  ...more,
});
const notebook = (cells, minor = 4) => ({ cells, metadata: {}, nbformat: 4, nbformat_minor: minor });

test("an edit leaves the bytes of the other cells alone", () => {
  const odd =
    '{"cell_type":"raw",  "metadata": {"n": [1.0, NaN, -Infinity, "NaN"], "big": 12345678901234567890}, "source": "\\u00e9\\/"}';
  const text = `{\n "cells": [\n  ${odd},\n  ${JSON.stringify(code(["x"]))},\n  ${odd}\n ],\n "metadata": {"v": 1e-05}\n}`;
  for (const mode of ["replace", "insert", "delete"]) {
    const edited = editNotebook(text, { cell: "1", mode, source: "y" }, "n");
    expect(edited).toStartWith(`{\n "cells": [\n  ${odd},\n  `);
    expect(edited).toEndWith(`  ${odd}\n ],\n "metadata": {"v": 1e-05}\n}`);
  }
});

test("any edits give the text that Jupyter's own layout would", async () => {
  const edit = fc.record({
    mode: fc.constantFrom("replace", "insert", "delete"),
    at: fc.nat(),
    source: fc.string({ minLength: 1 }),
  });
  const layout = fc.tuple(fc.constantFrom(0, 1, 2, "\t"), fc.constantFrom("\n", "\r\n"));
  const faithful = fc.property(fc.array(edit), layout, (edits, [indent, ending]) => {
    const cells = [];
    const saved = () => `${JSON.stringify(notebook(cells), null, indent)}\n`.replaceAll("\n", ending);
    for (const { mode, at, source } of edits) {
      if (cells.length === 0 && mode !== "insert") continue;
      const index = at % (cells.length + Number(mode === "insert"));
      const edited = editNotebook(saved(), { cell: String(index), mode, source: `${source}\n😀` }, "n");
      cells.splice(index, Number(mode !== "insert"), ...(mode === "delete" ? [] : [code([`${source}\n`, "😀"])]));
      expect(edited).toBe(saved());
    }
  });
  await fc.assert(faithful, { seed: 7, numRuns: 300 });
});

test("a replaced cell keeps its id and metadata, and loses what its type or new source makes wrong", () => {
  const own = { id: "abc", metadata: { tags: ["t"] } };
  const ran = code(["1"], { ...own, execution_count: 3, outputs: [{ output_type: "stream", text: "1" }] });
  const replaced = (type) =>
    JSON.parse(editNotebook(JSON.stringify(notebook([ran])), { cell: "abc", mode: "replace", source: "2", type }, "n"));
  expect(replaced(undefined).cells).toEqual([code(["2"], own)]);
  expect(replaced("markdown").cells).toEqual([{ cell_type: "markdown", source: ["2"], ...own }]);
});

test("a replaced cell's metadata keeps its numbers as written, beside an output of megabytes", () => {
  const metadata = '{"n": 1.0, "big": 12345678901234567890, "x": NaN}';
  const log = JSON.stringify(code("", { outputs: [{ output_type: "stream", text: 'NaN"\n'.repeat(1e6) }] }));
  const text = `{"cells": [${log}, {"cell_type": "raw", "metadata": ${metadata}, "source": "a"}]}`;
  expect(editNotebook(text, { cell: "1", mode: "replace", source: "b" }, "n")).toEndWith(
    `${metadata},"source":["b"]}]}`,
  );
  expect(cellsOf(parseNotebook(text, "n"))[0].outputs[0].includes("0")).toBe(false);
});

test("a new cell gets an id where the format has them", () => {
  const edited = editNotebook(JSON.stringify(notebook([], 5)), { cell: "end", mode: "insert", source: "" }, "n");
  expect(JSON.parse(edited).cells[0].id).toMatch(/^[\da-f]{8}$/);
});

test("outputs are shown as text, without colours or image data", () => {
  const outputs = [
    { output_type: "stream", text: ["a\n", "b\n"] },
    { output_type: "display_data", data: { "text/plain": "<Figure>", "image/png": "AAAA", "text/html": "<b>" } },
    { output_type: "error", ename: "E", evalue: "v", traceback: ["\x1b[31mE\x1b[0m: v"] },
  ];
  const [cell] = cellsOf(parseNotebook(JSON.stringify(notebook([code("x", { outputs })])), "n"));
  expect(cell.outputs).toEqual(["a\nb", "<Figure>\n[image/png]", "E: v"]);
});

test("a number that is also another cell's id is not guessed at", () => {
  const cells = notebook([code("", { id: "1" }), code("", { id: "2" })]);
  expect(() => findCell(cells, "1")).toThrow("Write #1 or id:1");
  expect(["#1", "id:1", "2"].map((name) => findCell(cells, name))).toEqual([1, 0, 1]);
  expect(() => findCell(cells, "7")).toThrow("has 2 cells, numbered from 0");
});

test.each([
  ["", "is empty"],
  ["{", "not valid JSON"],
  ['{"cells": [\n<<<<<<< HEAD\n', "merge conflict"],
  ['{"worksheets": []}', "format 3"],
  ["null", "not a Jupyter notebook"],
  ['{"cells": [{"cell_type": "code", "source": 1}]}', "cells[0].source"],
])("%j is refused with its cause", (text, message) => {
  expect(() => parseNotebook(text, "n")).toThrow(message);
});
