import { clamp, type Row } from "../text/rows.ts";

/** So many rows past the window are laid out, which makes the count of those below exact for most texts. */
const lookAhead = 100;

/** Rows that may be more than fit, and how far they are scrolled. They are laid out only as far as they are read. */
export class Pager {
  private offset = 0;
  private page = 1;
  private laidOut?: { width: number; rows: Row[]; rest?: Iterator<Row> };

  /** `lineCount` stands in for the number of rows until the last has been laid out. */
  constructor(
    private readonly layOut: (width: number) => Iterable<Row>,
    private readonly lineCount = 0,
  ) {}

  /** The rows as far as they have been read, and the number of all. */
  private layOutAhead(width: number): { rows: Row[]; total: number } {
    if (this.laidOut?.width !== width) this.laidOut = { width, rows: [], rest: this.layOut(width)[Symbol.iterator]() };
    const { laidOut } = this;
    const { rows } = laidOut;
    while (laidOut.rest && rows.length < Math.max(0, this.offset) + this.page + lookAhead) {
      const { done, value } = laidOut.rest.next();
      if (done) laidOut.rest = undefined;
      else rows.push(value);
    }
    return { rows, total: laidOut.rest ? Math.max(rows.length, this.lineCount) : rows.length };
  }

  rowCount(width: number): number {
    return this.layOutAhead(width).total;
  }

  window(width: number, height: number): { rows: Row[]; above: number; below: number } {
    this.page = Math.max(1, height);
    const { rows, total } = this.layOutAhead(width);
    this.offset = clamp(this.offset, 0, rows.length - this.page);
    const end = this.offset + this.page;
    return { rows: rows.slice(this.offset, end), above: this.offset, below: Math.max(0, total - end) };
  }

  scroll(by: number): void {
    this.offset += by;
  }

  key(chord: string): void {
    const far = Number.MAX_SAFE_INTEGER;
    const moves: Record<string, number> = {
      up: -1,
      down: 1,
      pageup: -this.page,
      pagedown: this.page,
      space: this.page,
      home: -far,
      end: far,
    };
    this.scroll(moves[chord] ?? 0);
  }
}
