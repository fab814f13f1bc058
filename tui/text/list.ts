import type { Choice } from "../../lib/events.ts";
import { bold, clamp, hang, indent, muted, oneLine, pad, type Row, span, spread, wrap } from "./rows.ts";

export interface ListItem extends Choice {
  /** A few words at the right edge, such as an age. */
  tag?: string;
  /** More that a search finds it by. */
  keywords?: string;
}

/** A highlight among choices, and the window of them that is shown. */
export class List<Item extends ListItem = ListItem> {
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
    return shown.map(({ label, hint, tag }, offset): Row => {
      const isSelected = this.first + offset === this.index;
      const name = [isSelected ? bold(oneLine(label), "accent") : span(oneLine(label))];
      const spans = hint ? [...pad(name, column), muted(`  ${oneLine(hint)}`)] : name;
      const marker = bold(isSelected ? "› " : "  ", "accent");
      const line = spread(spans, tag ? [muted(`${tag} `)] : [], width - 2);
      return { gutter: [marker], spans: line, shade: isSelected ? "raised" : undefined };
    });
  }

  /** Every item, with nothing cut off. The highlight shows only while the list has the keys. */
  wrappedRows(width: number, hasKeys: boolean): Row[] {
    return this.items.flatMap(({ label }, index) => {
      const isSelected = hasKeys && index === this.index;
      const rows = wrap([isSelected ? bold(oneLine(label), "accent") : span(oneLine(label))], width - 5);
      const hung = hang([bold(isSelected ? "› " : "  ", "accent")], [...rows.slice(0, 1), ...indent(3, rows.slice(1))]);
      return hung.map((line): Row => ({ ...line, shade: isSelected ? "raised" : undefined }));
    });
  }
}
