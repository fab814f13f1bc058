import type { Choice } from "../../lib/events.ts";
import { bold, clamp, fit, hang, indent, muted, oneLine, pad, type Row, span, spread, wrap } from "./rows.ts";

export interface ListItem extends Choice {
  /** A few words at the right edge, such as an age. */
  tag?: string;
  /** More that a search finds it by. */
  keywords?: string;
}

/** A label in at most so many rows. An ellipsis marks a cut. */
function wrappedItem(label: string, isSelected: boolean, width: number, most: number): Row[] {
  const wrapped = wrap([isSelected ? bold(oneLine(label), "accent") : span(oneLine(label))], width - 5);
  const rows = wrapped.slice(0, most);
  const last = rows.at(-1);
  if (last && wrapped.length > most) last.spans = fit([...last.spans, muted("…")], width - 5);
  const hung = hang([bold(isSelected ? "› " : "  ", "accent")], [...rows.slice(0, 1), ...indent(3, rows.slice(1))]);
  return hung.map((line): Row => ({ ...line, shade: isSelected ? "raised" : undefined }));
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

  /**
   * Every item in full if `height` allows. Otherwise the selected one gets the rows that it needs, and
   * those around it one each. The highlight shows only while the list has the keys.
   */
  wrappedRows(width: number, height: number, hasKeys: boolean): Row[] {
    const itemRows = (index: number, most: number) =>
      wrappedItem(this.items[index]?.label ?? "", hasKeys && index === this.index, width, most);
    const all = this.items.flatMap((_item, index) => itemRows(index, Number.POSITIVE_INFINITY));
    if (all.length <= height) return all;
    const selected = itemRows(this.index, height);
    const count = Math.min(this.items.length, height - selected.length + 1);
    const first = Math.max(0, this.index - count + 1);
    return Array.from({ length: count }, (_, offset) =>
      first + offset === this.index ? selected : itemRows(first + offset, 1),
    ).flat();
  }
}
