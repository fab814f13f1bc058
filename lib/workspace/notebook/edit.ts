import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { CadetError } from "../../support/errors.ts";
import { uniqueId } from "../../support/files.ts";
import { splitLines } from "../diff.ts";
import { endingAt, toLf } from "../replace.ts";
import { findCell, type Notebook, parseNotebook } from "./notebook.ts";

export interface CellEdit {
  cell: string;
  mode: "replace" | "insert" | "delete";
  source: string;
  /** A replaced cell otherwise keeps its type, and a new one is code. */
  type?: string;
}

const endOf = ({ offset, length }: Node) => offset + length;

/** The white space from the start of a node's line up to the node, or to its key. */
function indentOf(text: string, { offset }: Node): string {
  return /^[ \t]*/.exec(text.slice(text.lastIndexOf("\n", offset) + 1, offset))?.[0] ?? "";
}

/** How the file lays out its JSON, so that what is added looks like the rest. */
function layoutOf(text: string, list: Node) {
  const step = indentOf(text, list);
  const ending = text.trim().includes("\n") ? endingAt(text, list.offset) : "";
  return {
    /** Leads to a line at some depth. Empty for JSON on one line. */
    breakTo: (depth: number) => ending && ending + step.repeat(depth),
    write: (value: unknown, depth: number) =>
      JSON.stringify(value, null, step).replaceAll("\n", ending + step.repeat(depth)),
  };
}

/** The fields that nbformat 4 allows for the type. Outputs belong to the old source, so they go. */
function cellWith(base: object, type: string, source: string): object {
  const { outputs: _outputs, execution_count: _count, attachments, ...kept } = base as Record<string, unknown>;
  const own = type === "code" ? { execution_count: null, outputs: [] } : { attachments };
  const fields = Object.entries({ ...kept, ...own, cell_type: type, source: splitLines(toLf(source)) });
  return Object.fromEntries(fields.sort(([a], [b]) => (a < b ? -1 : 1)));
}

function newCell({ nbformat_minor: minor = 0 }: Notebook, { type = "code", source }: CellEdit): object {
  // Ids came with format 4.5, and are invalid before it.
  return cellWith({ metadata: {}, id: minor >= 5 ? uniqueId() : undefined }, type, source);
}

/** A notebook's text with one cell changed. The text of every other cell, and of the metadata, stays as it is. */
export function editNotebook(text: string, edit: CellEdit, name: string): string {
  const notebook = parseNotebook(text, name);
  const index = findCell(notebook, edit.cell, edit.mode === "insert");
  const list = findNodeAtLocation(parseTree(text) as Node, ["cells"]) as Node;
  if (list.children?.length !== notebook.cells.length) throw new CadetError(`${name} has "cells" twice. Remove one.`);
  const [previous, node, next] = [index - 1, index, index + 1].map((at) => list.children?.[at]);
  const { breakTo, write } = layoutOf(text, list);
  const splice = (start: number, end: number, put = "") => text.slice(0, start) + put + text.slice(end);

  if (edit.mode === "insert" || !node) {
    const added = write(newCell(notebook, edit), 2);
    if (node) return splice(node.offset, node.offset, `${added},${breakTo(2)}`);
    if (previous) return splice(endOf(previous), endOf(previous), `,${breakTo(2)}${added}`);
    return splice(list.offset, endOf(list), `[${breakTo(2)}${added}${breakTo(1)}]`);
  }
  if (edit.mode === "delete") {
    if (next) return splice(node.offset, next.offset);
    return previous ? splice(endOf(previous), endOf(node)) : splice(list.offset, endOf(list), "[]");
  }
  const old = notebook.cells[index] as Notebook["cells"][number];
  return splice(node.offset, endOf(node), write(cellWith(old, edit.type ?? old.cell_type, edit.source), 2));
}
