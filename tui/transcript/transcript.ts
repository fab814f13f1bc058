// tui/transcript turns events into entries, and lays out those that are in view.

import { countLines } from "../../lib/support/text.ts";
import { blank, type Row } from "../text/rows.ts";
import { StreamLayout } from "../text/stream.ts";
import type { Entry, Text } from "./entries.ts";
import { entryRows, isFocusable, isOpenable, needsGap } from "./layout.ts";
import { Spill, type Stored } from "./spill.ts";

/** All that memory holds of an entry once it is finished. */
interface Slot {
  content: Entry | Stored;
  /** Its rows when last laid out, or a guess. Only the scrollbar relies on it. */
  height: number;
  /** A blank row comes before it. */
  gap: boolean;
  open: boolean;
  openable: boolean;
  focusable: boolean;
  settled: boolean;
}

const cleared: Slot = {
  content: { kind: "text", text: "", format: "plain" },
  height: 0,
  gap: false,
  open: false,
  openable: false,
  focusable: false,
  settled: true,
};

const cachedEntries = 150;

/** A list of entries that are laid out only when they come into view. An entry's index never changes. */
export class Transcript {
  readonly slots: Slot[] = [];
  /** The entry that Tab has reached. */
  focused?: number;
  private readonly spill: Spill;
  private readonly laidOut = new Map<number, Row[]>();
  private readonly streams = new WeakMap<Entry, StreamLayout>();
  private width = 80;
  private latest?: Entry;

  constructor(folder: string) {
    this.spill = new Spill(folder);
  }

  /** Adds an entry that will still change. Call `changed` when it has, and `settle` when it no longer will. */
  begin(entry: Entry, open = false): number {
    const gap = needsGap(this.latest, entry);
    this.latest = entry;
    const [openable, focusable] = [isOpenable(entry), isFocusable(entry)];
    return this.slots.push({ content: entry, height: gap ? 2 : 1, gap, open, openable, focusable, settled: false }) - 1;
  }

  add(entry: Entry): void {
    this.settle(this.begin(entry));
  }

  changed(index: number): void {
    this.laidOut.delete(index);
  }

  settle(index: number, { inMemory = false } = {}): void {
    const slot = this.slots[index];
    if (!slot || !("kind" in slot.content)) return;
    if (slot.content.kind === "text") slot.height = Math.max(slot.height, countLines(slot.content.text));
    slot.settled = true;
    if (!inMemory) slot.content = this.spill.put(slot.content) ?? slot.content;
    this.changed(index);
  }

  toggle(index: number): void {
    const slot = this.slots[index];
    if (slot?.openable) slot.open = !slot.open;
    this.changed(index);
  }

  focus(index: number | undefined): void {
    for (const affected of [this.focused, index]) if (affected !== undefined) this.changed(affected);
    this.focused = index;
  }

  resize(width: number): void {
    if (width === this.width) return;
    this.width = width;
    this.laidOut.clear();
  }

  rows(index: number): Row[] {
    const slot = this.slots[index];
    if (!slot || slot === cleared) return [];
    const rows = this.laidOut.get(index) ?? this.layOut(slot, index);
    // Setting it again makes it the newest, so the first key is always the one longest out of view.
    this.laidOut.delete(index);
    this.laidOut.set(index, rows);
    if (this.laidOut.size > cachedEntries) this.laidOut.delete(this.laidOut.keys().next().value as number);
    return rows;
  }

  entry(index: number): Entry | undefined {
    const content = this.slots[index]?.content;
    return content && ("kind" in content ? content : this.spill.get<Entry>(content));
  }

  private streamedRows(entry: Text, above: Row[]): Row[] {
    if (this.streams.get(entry)?.width !== this.width) this.streams.set(entry, new StreamLayout(this.width, above));
    return (this.streams.get(entry) as StreamLayout).update(entry.text);
  }

  private layOut(slot: Slot, index: number): Row[] {
    const entry = this.entry(index) as Entry;
    const focused = index === this.focused;
    const above = slot.gap ? [blank] : [];
    const whole = () => {
      const body = entryRows(entry, { width: this.width, open: slot.open || focused, focused });
      return body.length > 0 ? above.concat(body) : body;
    };
    const rows = entry.kind === "text" && entry.streaming ? this.streamedRows(entry, above) : whole();
    slot.height = rows.length;
    return rows;
  }

  /** Forgets every finished entry. Those that still change keep their indexes, so their writers need not know. */
  clear(): void {
    for (const [index, slot] of this.slots.entries()) if (slot.settled) this.slots[index] = cleared;
    while (this.slots.at(-1) === cleared) this.slots.pop();
    this.laidOut.clear();
    this.latest = undefined;
    this.spill.close();
  }

  close(): void {
    this.spill.close();
  }
}
