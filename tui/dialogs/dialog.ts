import type { KeyEvent } from "@opentui/core";
import type { Screen } from "../screen/screen.ts";
import type { Row, Tone } from "../text/rows.ts";

interface DialogView {
  rows: Row[];
  /** The keys that work, the most useful first. */
  hints: string[];
  caret?: { row: number; column: number };
}

export interface Dialog {
  title: string;
  /** It sits above the composer, under what led to it. */
  docked?: boolean;
  /** It has no blank row above and below its content. */
  compact?: boolean;
  /** It takes the whole window. */
  fullScreen?: boolean;
  /** It needs no answer: sending a draft closes it. */
  isOffer?: boolean;
  /** It changes how the screen behind it looks, so that stays in full colour. */
  previews?: boolean;
  /** It spans the screen and has no sides, so that the terminal's own selection takes only its text. */
  unboxed?: boolean;
  /** A warning that came just before it opened, which it would otherwise cover. */
  warning?: string;
  tone?: Tone;
  /** Wider than a list needs. */
  wide?: boolean;
  view(width: number, height: number): DialogView;
  /** Escape never arrives: it closes the dialog with no answer. */
  key(chord: string, key: KeyEvent): void;
  /** Asked first for each key. True sends the key to the composer, which then keeps the caret. */
  leavesToDraft?(chord: string, key: KeyEvent): boolean;
  /** Takes a draft that is sent from the composer as its answer. */
  answerInWords?(text: string): void;
  paste?(text: string): void;
  /** The mouse wheel, in rows. */
  scroll?(rows: number): void;
  closed?(): void;
}

interface Opened {
  dialog: Dialog;
  cancel(): void;
}

/** The open dialogs. The first has the screen and the keys, and the others wait their turn. */
export class Dialogs {
  private opened: Opened[] = [];
  /** For the next dialog of the running command. */
  warning?: string;
  /** When Enter was last pressed at the composer, or a dialog last closed. */
  lastSubmitAt = Number.NEGATIVE_INFINITY;

  constructor(readonly screen: Screen) {}

  get current(): Opened | undefined {
    return this.opened[0];
  }

  noteSubmit(): void {
    this.lastSubmitAt = performance.now();
  }

  cancelAll(): void {
    for (const { cancel } of this.opened) cancel();
  }

  /** Resolves with the dialog's answer, or with `undefined` when it is cancelled or the signal aborts. */
  open<T>(create: (answer: (value: T) => void) => Dialog, signal?: AbortSignal): Promise<T | undefined> {
    if (signal?.aborted) return Promise.resolve(undefined);
    return new Promise((resolve) => {
      const close = (value?: T) => {
        this.opened = this.opened.filter((other) => other !== opened);
        signal?.removeEventListener("abort", opened.cancel);
        opened.dialog.closed?.();
        this.noteSubmit();
        this.screen.redraw();
        resolve(value);
      };
      const opened: Opened = { dialog: create(close), cancel: () => close() };
      if (!opened.dialog.docked) opened.dialog.warning = this.warning;
      this.warning = undefined;
      signal?.addEventListener("abort", opened.cancel);
      this.opened.push(opened);
      this.screen.redraw();
    });
  }
}
