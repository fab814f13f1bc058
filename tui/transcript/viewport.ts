import { clamp, type Row } from "../text/rows.ts";
import type { Transcript } from "./transcript.ts";

/** A row of an entry. Unlike a row number, it stays put while entries above it grow, open or reflow. */
export interface Place {
  entry: number;
  row: number;
}

export const comparePlaces = (a: Place, b: Place): number => a.entry - b.entry || a.row - b.row;

interface VisibleRow extends Place {
  content: Row;
}

/** The part of a transcript that is on screen. */
export class Viewport {
  /** The first visible row. Absent while the view follows the output. */
  top?: Place;
  height = 1;

  constructor(readonly transcript: Transcript) {}

  private moved({ entry, row }: Place, by: number): Place {
    const { transcript } = this;
    let [at, offset] = [entry, row + by];
    while (offset < 0 && at > 0) offset += transcript.rows(--at).length;
    while (at < transcript.slots.length && offset >= transcript.rows(at).length) offset -= transcript.rows(at++).length;
    return { entry: at, row: Math.max(0, offset) };
  }

  private lastPage(): Place {
    return this.moved({ entry: this.transcript.slots.length, row: 0 }, -this.height);
  }

  private first(): Place {
    if (!this.top) return this.lastPage();
    const { entry, row } = this.top;
    return { entry, row: clamp(row, 0, this.transcript.rows(entry).length - 1) };
  }

  visible(): VisibleRow[] {
    const rows: VisibleRow[] = [];
    let { entry, row } = this.first();
    for (; entry < this.transcript.slots.length && rows.length < this.height; entry++, row = 0) {
      const shown = this.transcript.rows(entry).slice(row, row + this.height - rows.length);
      rows.push(...shown.map((content, index) => ({ entry, row: row + index, content })));
    }
    return rows;
  }

  /** Reaching the end follows the output again. */
  goTo(place: Place): void {
    this.top = comparePlaces(place, this.lastPage()) < 0 ? place : undefined;
  }

  scroll(by: number): void {
    this.goTo(this.moved(this.first(), by));
  }

  /** Brings a row to the middle of the view. */
  reveal(place: Place): void {
    this.goTo(this.moved(place, -Math.floor(this.height / 2)));
  }

  follow(): void {
    this.top = undefined;
  }

  /** Keeps the rows on screen where they are while something changes. */
  anchored(change: () => void): void {
    const top = this.first();
    change();
    this.goTo(top);
  }

  private rowsBefore(entry: number): number {
    const { slots } = this.transcript;
    let rows = 0;
    for (let index = 0; index < entry; index++) rows += slots[index]?.height ?? 0;
    return rows;
  }

  /** The scrollbar's thumb, in rows. Absent when everything fits. */
  thumb(): { start: number; size: number } | undefined {
    const { entry, row } = this.first();
    const total = this.rowsBefore(this.transcript.slots.length);
    if (total <= this.height) return undefined;
    const size = Math.max(1, Math.round(this.height ** 2 / total));
    const share = clamp((this.rowsBefore(entry) + row) / (total - this.height), 0, 1);
    return { start: Math.round(share * (this.height - size)), size };
  }

  /** Jumps to a share of the way through, from 0 to 1. */
  jump(share: number): void {
    const { slots } = this.transcript;
    let row = Math.round(clamp(share, 0, 1) * Math.max(0, this.rowsBefore(slots.length) - this.height));
    let entry = 0;
    for (let slot = slots[0]; slot && row >= slot.height; slot = slots[++entry]) row -= slot.height;
    if (share >= 1) this.follow();
    else this.goTo({ entry, row });
  }
}
