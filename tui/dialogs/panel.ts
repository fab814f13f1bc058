// A question with a few answers, above the composer. It can arrive at any moment, so it takes no key that could belong
// to a draft: typing goes on below it, and a letter or digit answers only when the draft is empty and no other follows.

import type { KeyEvent } from "@opentui/core";
import type { Choice } from "../../lib/events.ts";
import { typedBy } from "../screen/input.ts";
import type { Shell } from "../state.ts";
import { List } from "../text/list.ts";
import { fit, muted, type Row, row } from "../text/rows.ts";
import type { Dialog } from "./dialog.ts";
import { type PanelText, panelLayout } from "./panel-layout.ts";
import { newField } from "./questions.ts";

export interface Option extends Choice {
  /** Answers as its number does. */
  letter?: string;
  /** Its effect lasts, so its letter only highlights it. */
  needsEnter?: boolean;
  /** Choosing it opens a field with this prompt. */
  asks?: string;
}

export interface Panel extends PanelText, Pick<Dialog, "tone" | "isOffer"> {
  /** With none, only words answer it. */
  options: Option[];
  initial?: number;
  /** Its first highlighted option does no harm, so even a stray Enter may choose it. */
  hasSafeDefault?: boolean;
  /** What Esc does, in a word. */
  escape: string;
  /** A draft that is sent from the composer answers it, as this option. */
  wordsAnswer?: string;
  /** It follows from a menu, so nobody is typing a draft. */
  ownsKeys?: boolean;
}

export interface PanelAnswer {
  value: string;
  words?: string;
}

/** Longer than the gap between two letters of a word. */
const loneKeyMs = 400;
/** A key that is held down repeats more quickly than this, and then never answers. */
const keyRepeatMs = 120;
/** Shift+Tab does nothing: it would move up from the first option to the last, the one that grants most. */
const optionMoves: Record<string, number> = { up: -1, down: 1, tab: 1 };
const panelKeys = ["up", "down", "tab", "shift+tab", "pageup", "pagedown", "ctrl+o", "escape"];

function panelDialog({ dialogs, composer }: Shell, panel: Panel, answer: (value: PanelAnswer) => void): Dialog {
  const { options, initial = 0, wordsAnswer, ownsKeys } = panel;
  const list = new List(
    options.map((option, index) => ({ ...option, label: `${index + 1}. ${option.label}` })),
    initial,
  );
  const layout = panelLayout(panel);
  const field = newField(dialogs);
  /** The option whose field is open. */
  let asking: Option | undefined;
  /** A key that is an answer, unless it proves to be the start of a draft. */
  let held: { text: string; timer?: Timer } | undefined;
  /** The arrows were used after the last edit of the draft, so Enter is meant for the list. */
  let pointedAt = false;
  let lastEnterAt = Number.NEGATIVE_INFINITY;

  const enterAnswers = () => options.length > 0 && (ownsKeys || pointedAt || composer.text === "");
  const optionFor = (text = "") =>
    options.findIndex(({ letter }, index) => [letter, String(index + 1)].includes(text.toLowerCase()));

  function release(): string {
    const text = held?.text ?? "";
    clearTimeout(held?.timer);
    held = undefined;
    return text;
  }
  function choose(): void {
    release();
    const option = list.selected as Option;
    if (option.asks) asking = option;
    else answer({ value: option.value });
    dialogs.screen.redraw();
  }
  function backToDraft(): void {
    if (held) list.index = initial;
    if (held) composer.insert(release());
    pointedAt = false;
  }
  function pressShortcut(text: string): void {
    list.index = optionFor(text);
    const waitsForEnter = list.selected?.needsEnter && text.toLowerCase() === list.selected.letter;
    if (ownsKeys) choose();
    else held = { text, timer: waitsForEnter ? undefined : setTimeout(choose, loneKeyMs) };
  }

  function leavesToDraft(chord: string, key: KeyEvent): boolean {
    if (asking || ownsKeys) return false;
    // With no text of its own to scroll, the question is about what the transcript shows.
    if (composer.completion.isOpen || (chord.startsWith("page") && !layout.scrolls())) return true;
    if (panelKeys.includes(chord) || (chord === "return" && enterAnswers())) return false;
    if (!held && composer.text === "" && optionFor(typedBy(key)) !== -1) return false;
    backToDraft();
    return true;
  }

  function key(chord: string, event: KeyEvent): void {
    const move = optionMoves[chord];
    const text = typedBy(event);
    if (asking && chord === "return") answer({ value: asking.value, words: field.editor.text.trim() || undefined });
    else if (asking) field.editor.key(event);
    else if (chord === "return") {
      // One that closely follows an Enter or an answer was meant for that.
      const now = performance.now();
      const isStray =
        !held && !pointedAt && (now - dialogs.lastSubmitAt <= loneKeyMs || now - lastEnterAt < keyRepeatMs);
      if (!isStray || ownsKeys || panel.hasSafeDefault) choose();
      lastEnterAt = now;
    } else if (text && optionFor(text) !== -1) pressShortcut(text);
    else if (move) {
      release();
      if (enterAnswers()) list.move(move);
      pointedAt = true;
    } else layout.key(chord);
  }

  function view(width: number, height: number): ReturnType<Dialog["view"]> {
    const input = field.row(width, asking?.asks ?? "");
    let cutsOptions = false;
    function answerRows(most: number): Row[] {
      if (asking) return [input.row];
      if (options.length === 0) return [row(...fit([muted("Type your answer, and press Enter.")], width))];
      cutsOptions = list.wrappedRows(width, Number.POSITIVE_INFINITY, false).length > most;
      return list.wrappedRows(width, most, enterAnswers());
    }
    dialog.title = layout.title(width);
    const rows = layout.rows(width, height, answerRows);
    const enter = asking || options.length === 0 ? "enter send" : enterAnswers() ? "enter select" : "↑↓ to answer";
    const position = cutsOptions ? [`↑↓ ${list.index + 1}/${options.length}`] : [];
    const caret = asking ? { row: rows.length - 1, column: input.column } : undefined;
    return { rows, caret, hints: [...position, enter, `esc ${panel.escape}`] };
  }

  const dialog: Dialog = {
    title: panel.heading,
    docked: true,
    tone: panel.tone,
    isOffer: panel.isOffer,
    leavesToDraft,
    key,
    view,
    answerInWords: wordsAnswer ? (words) => answer({ value: wordsAnswer, words }) : undefined,
    scroll: layout.scroll,
    paste(text) {
      if (asking) return field.paste(text);
      backToDraft();
      composer.paste(text);
    },
    closed() {
      release();
      field.closed();
    },
  };
  return dialog;
}

/** Resolves with `undefined` after Esc, or when the signal aborts. */
export function askInPanel(shell: Shell, panel: Panel, signal?: AbortSignal): Promise<PanelAnswer | undefined> {
  return shell.dialogs.open<PanelAnswer>((answer) => panelDialog(shell, panel, answer), signal);
}
