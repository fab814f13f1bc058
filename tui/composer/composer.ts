// tui/composer owns what the user is typing: the draft, its completions, its history and its pastes.

import type { KeyEvent } from "@opentui/core";
import { CadetError } from "../../lib/support/errors.ts";
import { stripControlCharacters } from "../../lib/support/text.ts";
import { chordOf } from "../screen/input.ts";
import type { Screen } from "../screen/screen.ts";
import type { CompletionSource } from "./completion.ts";
import { Completion } from "./completion.ts";
import { redraft, withoutEscape } from "./draft.ts";
import { Editor } from "./editor.ts";
import { History } from "./history.ts";
import { Pastes } from "./pastes.ts";

const newLineChords = ["shift+return", "linefeed", "ctrl+j"];
/** Longer text would make each key slow, so it stays behind a marker. */
const longestDraft = 100_000;

/** The draft, with its history, completion and pastes. */
export class Composer {
  readonly editor: Editor;
  readonly completion: Completion;
  readonly history: History;
  readonly pastes = new Pastes();
  lastTypedAt = Number.NEGATIVE_INFINITY;
  /** While browsing history: the unsent draft, then the earlier lines. */
  private browsing?: { lines: string[]; index: number };

  constructor(screen: Screen, home: string, source: () => CompletionSource | undefined) {
    this.editor = new Editor(screen.renderer);
    this.completion = new Completion(source, () => screen.redraw());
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

  insert(text: string): void {
    this.editor.insert(text);
    this.refresh();
  }

  paste(text: string): void {
    this.insert(this.pastes.take(text));
  }

  /** Replaces the draft with text from elsewhere. It opens no list, which would take the arrows and Enter. */
  load(text: string): void {
    this.editor.set(text.length > longestDraft ? this.pastes.take(text) : stripControlCharacters(text));
    this.completion.update("", 0);
  }

  /** Puts an earlier draft before whatever has been typed since. */
  putBack(draft: string): void {
    this.load(this.text ? `${draft}\n${withoutEscape(this.text)}` : draft);
  }

  /** Writes out the pasted text nearest to the caret, to be edited. False when the draft holds none. */
  openPaste(): boolean {
    const { text, caret } = this.editor;
    const markers = this.pastes.markersIn(text).filter(({ kind }) => kind === "text");
    const marker = markers.findLast(({ start }) => start <= caret) ?? markers[0];
    if (!marker) return false;
    if (marker.text.length > longestDraft)
      throw new CadetError("That paste is too long for the draft. Ctrl+G opens it.");
    const rest = text.slice(marker.end);
    const opened = redraft(text, withoutEscape(text.slice(0, marker.start)) + marker.text + rest);
    this.set(opened, opened.length - rest.length);
    return true;
  }

  /** A backslash before Enter breaks the line, for terminals that send Shift+Enter as Enter. */
  continueLine(): boolean {
    const { text, caret } = this.editor;
    if (text[caret - 1] !== "\\") return false;
    this.set(`${text.slice(0, caret - 1)}\n${text.slice(caret)}`, caret);
    return true;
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
    const { value } = list.selected;
    // A folder stays open, so that the list goes on to what is in it.
    const isFolder = value.endsWith("/");
    const word = /\s/.test(value) ? `"${value}"` : value;
    const start = `${this.text.slice(0, token.start)}${word}${isFolder ? "" : " "}`;
    this.set(start + this.text.slice(token.end).replace(isFolder ? /^/ : /^ /, ""), start.length);
  }

  private browse(by: 1 | -1): void {
    if (!this.browsing && by < 0) return;
    this.browsing ??= { lines: [this.text, ...this.history.recent()], index: 0 };
    const line = this.browsing.lines[this.browsing.index + by];
    if (line === undefined) return;
    this.browsing.lines[this.browsing.index] = this.text;
    this.browsing.index += by;
    if (this.browsing.index === 0) this.browsing = undefined;
    this.load(line);
  }

  /** A marker acts as one character: the caret steps over it, and deleting part of it deletes it all. */
  private editAroundMarkers(key: KeyEvent): void {
    const { editor } = this;
    const { text: before, caret: caretBefore } = editor;
    editor.key(key);
    const { text, caret } = editor;
    const removed = before.length - text.length;
    const isDeletion = removed > 0 && text === before.slice(0, caret) + before.slice(caret + removed);
    if (!isDeletion && text !== before) return;
    const markers = this.pastes.markersIn(before);
    const around = (index: number) => markers.find(({ start, end }) => start < index && index < end);
    const [first, last] = [around(caret), around(caret + removed)];
    if (!first && !last) return;
    const [from, to] = [first?.start ?? caret, last?.end ?? caret + removed];
    if (isDeletion) editor.set(before.slice(0, from) + before.slice(to), from);
    else editor.caret = caret < caretBefore ? from : to;
  }

  key(key: KeyEvent): void {
    const { editor, completion } = this;
    const chord = chordOf(key);
    const vertical = chord === "up" ? -1 : chord === "down" ? 1 : undefined;
    const predicted = chord === "right" && editor.caret === this.text.length && completion.prediction?.rest;
    if (vertical && completion.isOpen) completion.move(vertical);
    else if (vertical && editor.atEdge(vertical)) this.browse(vertical < 0 ? 1 : -1);
    else {
      if (predicted) editor.insert(predicted);
      else if (newLineChords.includes(chord)) editor.insert("\n");
      else if (chord === "ctrl+u") editor.set("");
      else this.editAroundMarkers(key);
      this.lastTypedAt = performance.now();
      this.refresh();
    }
  }
}
