import type { CliRenderer, KeyEvent } from "@opentui/core";
import type { Runtime } from "../../lib/runtime/context.ts";
import { stripControlCharacters } from "../../lib/support/text.ts";
import { chordOf } from "../screen/input.ts";
import { Completion } from "./completion.ts";
import { Editor } from "./editor.ts";
import { History } from "./history.ts";
import { Pastes } from "./pastes.ts";

const newLineChords = ["shift+return", "alt+return", "linefeed", "ctrl+j"];

/** The draft, with its history, completion and pastes. */
export class Composer {
  readonly editor: Editor;
  readonly completion: Completion;
  readonly history: History;
  readonly pastes = new Pastes();
  lastTypedAt = Number.NEGATIVE_INFINITY;
  /** While browsing history: the unsent draft, then the earlier lines. */
  private browsing?: { lines: string[]; index: number };

  constructor(renderer: CliRenderer, home: string, runtime: () => Runtime | undefined, redraw: () => void) {
    this.editor = new Editor(renderer);
    this.completion = new Completion(runtime, redraw);
    this.history = new History(home);
  }

  get text(): string {
    return this.editor.text;
  }

  set(text: string, caret?: number): void {
    this.editor.set(text, caret);
    this.refresh();
  }

  refresh(): void {
    this.completion.update(this.editor.text, this.editor.caret);
  }

  paste(text: string): void {
    this.editor.insert(this.pastes.take(text));
    this.refresh();
  }

  /** Empties the draft once it is sent. A draft that history was hiding comes back. */
  sent(): void {
    const draft = this.browsing?.index ? this.browsing.lines[0] : "";
    this.browsing = undefined;
    this.editor.reset();
    if (draft) this.editor.insert(draft);
    this.refresh();
  }

  clear(): void {
    if (this.browsing?.index) this.sent();
    else this.set("");
  }

  /** Puts the highlighted choice of the open list in place of the word at the caret. */
  complete(): void {
    const { token, list } = this.completion;
    if (!token || !list.selected) return;
    const start = `${this.text.slice(0, token.start)}${list.selected.value} `;
    this.set(start + this.text.slice(token.start + token.query.length).replace(/^ /, ""), start.length);
  }

  private browse(by: 1 | -1): void {
    if (!this.browsing && by < 0) return;
    this.browsing ??= { lines: [this.text, ...this.history.recent()], index: 0 };
    const line = this.browsing.lines[this.browsing.index + by];
    if (line === undefined) return;
    this.browsing.lines[this.browsing.index] = this.text;
    this.browsing.index += by;
    if (this.browsing.index === 0) this.browsing = undefined;
    this.editor.set(stripControlCharacters(line));
    // A recalled command opens no list, which would take the arrows.
    this.completion.update("", 0);
  }

  key(key: KeyEvent): void {
    const { editor, completion } = this;
    const chord = chordOf(key);
    const vertical = chord === "up" ? -1 : chord === "down" ? 1 : undefined;
    const predicted = chord === "right" && editor.caret === this.text.length && completion.prediction?.rest;
    if (vertical && completion.isOpen) completion.list.move(vertical);
    else if (vertical && editor.atEdge(vertical)) this.browse(vertical < 0 ? 1 : -1);
    else {
      if (predicted) editor.insert(predicted);
      else if (newLineChords.includes(chord)) editor.insert("\n");
      else if (chord === "ctrl+u") editor.set("");
      else editor.key(key);
      this.lastTypedAt = performance.now();
      this.refresh();
    }
  }
}
