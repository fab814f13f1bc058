import type { Choice } from "../../lib/events.ts";
import { bold, clamp, fit, muted, oneLine, pad, type Row, span } from "./rows.ts";

/** A highlight among choices, and the window of them that is shown. */
export class List<Item extends Choice = Choice> {
  private first = 0;
  private longestLabel?: number;

  constructor(
    readonly items: Item[] = [],
    public index = 0,
  ) {}

  get selected(): Item | undefined {
    return this.items[this.index];
  }

  /** A step wraps around the ends, and a page stops at them. */
  move(by: number): void {
    const { length } = this.items;
    if (length === 0) return;
    this.index = Math.abs(by) === 1 ? (this.index + by + length) % length : clamp(this.index + by, 0, length - 1);
  }

  rows(width: number, height: number): Row[] {
    this.first = clamp(this.first, this.index - height + 1, this.index);
    const shown = this.items.slice(this.first, this.first + height);
    this.longestLabel ??= this.items.reduce((most, { label }) => Math.max(most, Bun.stringWidth(label)), 0);
    const column = Math.min(this.longestLabel, Math.floor(width * 0.62));
    return shown.map(({ label, hint }, offset): Row => {
      const isSelected = this.first + offset === this.index;
      const name = [isSelected ? bold(oneLine(label), "accent") : span(oneLine(label))];
      const spans = hint ? [...pad(name, column), muted(`  ${oneLine(hint)}`)] : name;
      const marker = bold(isSelected ? "› " : "  ", "accent");
      return { gutter: [marker], spans: fit(spans, width - 2), shade: isSelected ? "raised" : undefined };
    });
  }
}
