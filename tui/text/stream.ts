// Lays out Markdown that is still arriving. What later text cannot change is laid out once, so a frame costs the same
// at the end of a long answer as at its start. The finished answer is laid out again as a whole.

import { splitMarkdown } from "../../lib/support/markdown.ts";
import { markdown } from "./formats.ts";
import { blank, indent, type Row } from "./rows.ts";

const codeLinesPerPiece = 40;
/** A list, table or paragraph that grows past this is cut too, at some cost to its looks until the answer ends. */
const longestPiece = 2000;

interface Piece {
  source: string;
  /** It goes on with the block before it, so no blank row comes between. */
  continues: boolean;
  /** Its first rows are a table's heading, repeated only so that the rest reads as a table. */
  repeatsHeading?: boolean;
}

/** Cuts before the last item or line, else between words, and gives the rest what it needs to be read by itself. */
function cutLongBlock(piece: Piece): [done: Piece, rest: Piece] | undefined {
  const { source } = piece;
  const item = [...source.matchAll(/\n(?=(?:[-*+]|\d+[.)]) )/g)].at(-1)?.index ?? -1;
  const cuts = [item, source.lastIndexOf("\n"), source.lastIndexOf(" "), source.search(/[\udc00-\udfff]?$/) - 1];
  const at = cuts.find((index) => index > source.length / 2);
  if (at === undefined) return undefined;
  const done = source.slice(0, at);
  const fences = done.match(/^ *(?:```|~~~).*/gm) ?? [];
  const fence = fences.length % 2 ? `${fences.at(-1)?.trim()}\n` : undefined;
  const heading = fence ? undefined : /^.*\|.*\n[-|: ]+\n/.exec(done)?.[0];
  const rest = (fence ?? heading ?? "") + source.slice(at).replace(/^\s/, "");
  return [
    { ...piece, source: done },
    { source: rest, continues: true, repeatsHeading: heading !== undefined },
  ];
}

export class StreamLayout {
  /** The same array each time. Those past `finishedRows` are replaced. */
  private readonly rows: Row[];
  private finishedRows: number;
  private taken = 0;
  private open: Piece = { source: "", continues: false };

  constructor(
    readonly width: number,
    private readonly above: Row[],
  ) {
    this.rows = [...above];
    this.finishedRows = above.length;
  }

  private add({ source, continues, repeatsHeading }: Piece): void {
    const all = markdown().markdownRows(source, this.width - 2);
    const rule = repeatsHeading ? all.findIndex(({ spans }) => spans[0]?.text.startsWith("─")) : -1;
    if (this.rows.length > this.above.length && all.length > 0 && !continues) this.rows.push(blank);
    for (const row of indent(2, all.slice(rule + 1))) this.rows.push(row);
  }

  /** `text` must be the last one with more at its end. */
  update(text: string): Row[] {
    const pieces = splitMarkdown(this.open.source + text.slice(this.taken), codeLinesPerPiece).map(
      ({ source, continuesCode }, index): Piece =>
        index === 0 ? { ...this.open, source } : { source, continues: continuesCode },
    );
    this.taken = text.length;
    const last = pieces.pop() as Piece;
    this.open = { ...last, source: last.source.slice(0, -1) };
    const cut = this.open.source.length > longestPiece && cutLongBlock(this.open);
    if (cut) {
      pieces.push(cut[0]);
      this.open = cut[1];
    }
    this.rows.length = this.finishedRows;
    for (const piece of pieces) this.add(piece);
    this.finishedRows = this.rows.length;
    this.add(this.open);
    return this.rows;
  }
}
