// A question with a few answers, above the composer. It can arrive at any moment, so it takes no key that could belong
// to a draft: typing goes on below it, and a letter or digit answers only when the draft is empty and no other follows.

import type { KeyEvent } from "@opentui/core";
import type { Choice } from "../../lib/events.ts";
import { countLines, plural, showControlCharacters } from "../../lib/support/text.ts";
import { typedBy } from "../screen/input.ts";
import type { Shell } from "../state.ts";
import { diffRows } from "../text/diff.ts";
import { highlight } from "../text/highlight.ts";
import { List } from "../text/list.ts";
import { blank, fit, indent, muted, type Row, row, span, wrap, wrapCode } from "../text/rows.ts";
import type { Dialog } from "./dialog.ts";
import { Pager } from "./pager.ts";
import { headed, listMoves, newField } from "./questions.ts";

export interface Option extends Choice {
  /** Answers as its number does. */
  letter?: string;
  /** Its effect lasts, so its letter only highlights it. */
  needsEnter?: boolean;
  /** Choosing it opens a field with this prompt. */
  asks?: string;
}

export interface Panel extends Pick<Dialog, "tone" | "isOffer"> {
  question: string;
  /** The title when the question is too long for one. */
  heading: string;
  detail?: string;
  /** `diff`, a language to colour the detail as, or nothing. */
  format?: string;
  remark?: string;
  options: Option[];
  initial?: number;
  /** What Esc does, in a word. */
  escape: string;
  /** A message that is sent from the composer answers it, as this option. */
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
const previewRows = 14;
const panelKeys = ["up", "down", "tab", "shift+tab", "pageup", "pagedown", "ctrl+o", "escape"];

/** What is being agreed to: its first rows, with a count of the rest, all of which can be brought into view. */
function newDetail(detail: string, format = "") {
  const text = showControlCharacters(detail).replace(/\n$/, "");
  const pager = new Pager(
    (width) => (format === "diff" ? diffRows(text, width) : indent(2, wrapCode(highlight(text, format), width - 2))),
    countLines(text),
  );
  let whole = false;
  return {
    pager,
    key(chord: string): void {
      if (chord === "ctrl+o") whole = !whole;
      else pager.key(chord);
    },
    rows(width: number, room: number): Row[] {
      if (!text) return [];
      const { rows, above, below } = pager.window(width, Math.min(room - 2, whole ? room : previewRows));
      const hidden = [above > 0 && `${plural(above, "line")} above`, below > 0 && plural(below, "more line")];
      const notice = [
        span(`  … ${hidden.filter(Boolean).join(", ")}`, "warning"),
        muted(" · pgup/pgdn · ctrl+o enlarge"),
      ];
      return [...rows, ...(above + below > 0 ? [row(...fit(notice, width))] : []), blank];
    },
  };
}

function panelDialog({ dialogs, composer }: Shell, panel: Panel, answer: (value: PanelAnswer) => void): Dialog {
  const { options, initial = 0, wordsAnswer, ownsKeys } = panel;
  const list = new List(
    options.map((option, index) => ({ ...option, label: `${index + 1}. ${option.label}` })),
    initial,
  );
  const detail = newDetail(panel.detail ?? "", panel.format);
  const { title, lead } = headed(showControlCharacters(panel.question), panel.heading);
  const field = newField(dialogs);
  /** The option whose field is open. */
  let asking: Option | undefined;
  /** A key that is an answer, unless it proves to be the start of a draft. */
  let held: { text: string; timer?: Timer } | undefined;
  /** The arrows were used after the last edit of the draft, so Enter is meant for the list. */
  let pointedAt = false;
  let draftSentAt = Number.NEGATIVE_INFINITY;

  const enterAnswers = () => ownsKeys || pointedAt || composer.text === "";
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
    // With no detail of its own to scroll, the question is about what the transcript shows.
    if (composer.completion.isOpen || (chord.startsWith("page") && !panel.detail)) return true;
    if (panelKeys.includes(chord) || (chord === "return" && enterAnswers())) return false;
    if (!held && composer.text === "" && optionFor(typedBy(key)) !== -1) return false;
    if (chord === "return") draftSentAt = performance.now();
    backToDraft();
    return true;
  }

  function key(chord: string, event: KeyEvent): void {
    const move = listMoves[chord];
    const text = typedBy(event);
    if (asking && chord === "return") answer({ value: asking.value, words: field.editor.text.trim() || undefined });
    else if (asking) field.editor.key(event);
    else if (chord === "return") {
      // An Enter that bounced after sending a draft is no answer.
      if (held || pointedAt || performance.now() - draftSentAt > loneKeyMs) choose();
    } else if (text && optionFor(text) !== -1) pressShortcut(text);
    else if (move) {
      release();
      if (enterAnswers()) list.move(move);
      pointedAt = true;
    } else detail.key(chord);
  }

  function view(width: number, height: number): ReturnType<Dialog["view"]> {
    const remark = panel.remark
      ? [...indent(2, wrap([muted(showControlCharacters(panel.remark))], width - 2)), blank]
      : [];
    const input = field.row(width, asking?.asks ?? "");
    const bottom = [...remark, ...(asking ? [input.row] : list.wrappedRows(width, enterAnswers()))];
    const top = lead(width);
    const rows = [...top, ...detail.rows(width, height - top.length - bottom.length), ...bottom];
    const enter = asking ? "enter send" : enterAnswers() ? "enter select" : "↑↓ to answer";
    const caret = asking ? { row: rows.length - 1, column: input.column } : undefined;
    return { rows, caret, hints: [enter, `esc ${panel.escape}`] };
  }

  return {
    title,
    docked: true,
    tone: panel.tone,
    isOffer: panel.isOffer,
    leavesToDraft,
    key,
    view,
    answerInWords: wordsAnswer ? (words) => answer({ value: wordsAnswer, words }) : undefined,
    scroll: (rows) => detail.pager.scroll(rows),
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
}

/** Resolves with `undefined` after Esc, or when the signal aborts. */
export function askInPanel(shell: Shell, panel: Panel, signal?: AbortSignal): Promise<PanelAnswer | undefined> {
  return shell.dialogs.open<PanelAnswer>((answer) => panelDialog(shell, panel, answer), signal);
}
