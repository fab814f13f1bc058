import { clamp, type Row } from "../text/rows.ts";

/** Rows that may be more than fit, and how far they are scrolled. */
export class Pager {
  private offset = 0;
  private page = 1;
  private laidOut?: { width: number; rows: Row[] };

  constructor(private readonly layOut: (width: number) => Row[]) {}

  window(width: number, height: number): { rows: Row[]; above: number; below: number } {
    if (this.laidOut?.width !== width) this.laidOut = { width, rows: this.layOut(width) };
    const { rows } = this.laidOut;
    this.page = Math.max(1, height);
    this.offset = clamp(this.offset, 0, rows.length - this.page);
    const end = this.offset + this.page;
    return { rows: rows.slice(this.offset, end), above: this.offset, below: Math.max(0, rows.length - end) };
  }

  key(chord: string): void {
    const far = Number.MAX_SAFE_INTEGER;
    const moves: Record<string, number> = {
      up: -1,
      down: 1,
      pageup: -this.page,
      pagedown: this.page,
      home: -far,
      end: far,
    };
    this.offset += moves[chord] ?? 0;
  }
}
