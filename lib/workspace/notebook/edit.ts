import { findNodeAtLocation, type Node, parseTree } from "jsonc-parser";
import { CadetError } from "../../support/errors.ts";
import { uniqueId } from "../../support/files.ts";
import { toLf } from "../../support/text.ts";
import { splitLines } from "../diff.ts";
import { endingAt } from "../replace.ts";
import { asStrictJson, findCell, parseNotebook } from "./notebook.ts";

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

/** A cell's fields, each as JSON text. */
type CellFields = Record<string, string | undefined>;

/** Writes cells in the file's own layout, and in Jupyter's order of fields. */
function layoutOf(text: string, list: Node) {
  const step = indentOf(text, list);
  const ending = text.trim().includes("\n") ? endingAt(text, list.offset) : "";
  /** Leads to a line at some depth. Empty for JSON on one line. */
  const breakTo = (depth: number) => ending && ending + step.repeat(depth);

  /** Only the fields that nbformat 4 allows for the type. Outputs belong to the old source, so they go. */
  function writeCell(kept: CellFields, type: string, source: string): string {
    const isCode = type === "code";
    const fields: CellFields = {
      ...kept,
      attachments: isCode ? undefined : kept.attachments,
      cell_type: JSON.stringify(type),
      execution_count: isCode ? "null" : undefined,
      outputs: isCode ? "[]" : undefined,
      source: JSON.stringify(splitLines(toLf(source)), null, step).replaceAll("\n", breakTo(3)),
    };
    const names = Object.keys(fields).filter((name) => fields[name] !== undefined);
    const lines = names.sort().map((name) => `${breakTo(3)}${JSON.stringify(name)}:${ending && " "}${fields[name]}`);
    return `{${lines.join(",")}${breakTo(2)}}`;
  }
  return { breakTo, writeCell };
}

function fieldsOf(text: string, cell: Node): CellFields {
  const pairs = (cell.children ?? []).map((property) => property.children as [Node, Node]);
  return Object.fromEntries(pairs.map(([key, value]) => [key.value, text.slice(value.offset, endOf(value))]));
}

/** A notebook's text with one cell changed. The text of every other cell, and of the metadata, stays as it is. */
export function editNotebook(text: string, edit: CellEdit, name: string): string {
  const notebook = parseNotebook(text, name);
  const index = findCell(notebook, edit.cell, edit.mode === "insert");
  const list = findNodeAtLocation(parseTree(asStrictJson(text)) as Node, ["cells"]) as Node;
  if (list.children?.length !== notebook.cells.length) throw new CadetError(`${name} has "cells" twice. Remove one.`);
  const [previous, node, next] = [index - 1, index, index + 1].map((at) => list.children?.[at]);
  const { breakTo, writeCell } = layoutOf(text, list);
  const splice = (start: number, end: number, put = "") => text.slice(0, start) + put + text.slice(end);

  if (edit.mode === "insert" || !node) {
    // Ids came with format 4.5, and are invalid before it.
    const id = (notebook.nbformat_minor ?? 0) >= 5 ? `"${uniqueId()}"` : undefined;
    const added = writeCell({ id, metadata: "{}" }, edit.type ?? "code", edit.source);
    if (node) return splice(node.offset, node.offset, `${added},${breakTo(2)}`);
    if (previous) return splice(endOf(previous), endOf(previous), `,${breakTo(2)}${added}`);
    return splice(list.offset, endOf(list), `[${breakTo(2)}${added}${breakTo(1)}]`);
  }
  if (edit.mode === "delete") {
    if (next) return splice(node.offset, next.offset);
    return previous ? splice(endOf(previous), endOf(node)) : splice(list.offset, endOf(list), "[]");
  }
  const type = edit.type ?? notebook.cells[index]?.cell_type ?? "code";
  return splice(node.offset, endOf(node), writeCell(fieldsOf(text, node), type, edit.source));
}
