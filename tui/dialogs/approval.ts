import type { Approval, ApprovalRequest, Choice } from "../../lib/events.ts";
import { plural, showControlCharacters } from "../../lib/support/text.ts";
import { diffRows } from "../text/diff.ts";
import { List } from "../text/list.ts";
import { blank, fit, indent, muted, type Row, row, span, wrap, wrapExact } from "../text/rows.ts";
import type { Dialogs } from "./dialog.ts";
import { Pager } from "./pager.ts";
import { headed, listMoves, newField } from "./questions.ts";

const previewRows = 10;

/** What is being agreed to: its first rows, with a count of the rest, all of which can be brought into view. */
function newDetail(detail: string, isDiff: boolean) {
  const text = showControlCharacters(detail).replace(/\n$/, "");
  const pager = new Pager((width) =>
    indent(2, isDiff ? diffRows(text, width - 2) : wrapExact([span(text)], width - 2)),
  );
  let whole = false;
  return {
    key(chord: string): void {
      if (chord === "v") whole = !whole;
      else pager.key(chord);
    },
    rows(width: number, room: number): Row[] {
      if (!text) return [];
      const { rows, above, below } = pager.window(width, Math.min(room - 2, whole ? room : previewRows));
      const hidden = [above > 0 && `${plural(above, "line")} above`, below > 0 && plural(below, "more line")];
      const notice = [span(`  … ${hidden.filter(Boolean).join(", ")}`, "warning"), muted(" · v view all · pgup/pgdn")];
      return [...rows, ...(above + below > 0 ? [row(...fit(notice, width))] : []), blank];
    },
  };
}

/** A capital answers as its small letter does. */
const unshifted = (chord: string): string => chord.replace(/^shift\+(?=.$)/, "");

const numbered = <Item extends Choice>(choices: Item[]): Item[] =>
  choices.map((choice, index) => ({ ...choice, label: `${index + 1}. ${choice.label}` }));

export async function askApproval(dialogs: Dialogs, request: ApprovalRequest, signal: AbortSignal): Promise<Approval> {
  const always = { value: "session", label: `Yes, and don't ask again for ${request.scope} this session`, keys: ["a"] };
  const list = new List(
    numbered([
      { value: "once", label: "Yes, once", keys: ["y"] },
      ...(request.scope ? [always] : []),
      { value: "no", label: "No, and tell cadet what to do instead", keys: ["n", "3"] },
    ]),
  );
  const detail = newDetail(request.detail, request.format === "diff");
  const { title, lead } = headed(showControlCharacters(request.title), "Approve this?");
  const approval = await dialogs.open<Approval>((answer) => {
    const field = newField(dialogs);
    let explaining = false;
    function choose(value: string | undefined): void {
      if (value === "once" || value === "session") answer({ choice: value });
      else explaining = true;
    }
    return {
      title,
      docked: true,
      tone: "warning",
      closed: field.closed,
      paste: (text) => explaining && field.paste(text),
      key(chord, key) {
        const letter = unshifted(chord);
        const direct = list.items.find(({ keys }, index) => keys.includes(letter) || letter === String(index + 1));
        const move = listMoves[chord];
        if (explaining && chord === "return")
          answer({ choice: "no", instruction: field.editor.text.trim() || undefined });
        else if (explaining) field.editor.key(key);
        else if (direct || chord === "return") choose((direct ?? list.selected)?.value);
        else if (move) list.move(move);
        else detail.key(letter);
      },
      view(width, height) {
        const reason = request.reason
          ? [...indent(2, wrap([muted(showControlCharacters(request.reason))], width - 2)), blank]
          : [];
        const input = field.row(width, "What should cadet do instead?");
        const bottom = [...reason, ...(explaining ? [input.row] : list.rows(width, 3))];
        const top = lead(width);
        const rows = [...top, ...detail.rows(width, height - top.length - bottom.length), ...bottom];
        const caret = explaining ? { row: rows.length - 1, column: input.column } : undefined;
        return { rows, caret, hints: [explaining ? "enter send" : "enter select", "esc refuse"] };
      },
    };
  }, signal);
  return approval ?? { choice: "no" };
}

export async function askConfirmation(
  dialogs: Dialogs,
  question: string,
  options: { detail?: string; byDefault?: boolean },
  signal?: AbortSignal,
): Promise<boolean> {
  const choices = numbered([
    { value: "y", label: "Yes" },
    { value: "n", label: "No" },
  ]);
  const list = new List(choices, options.byDefault ? 0 : 1);
  const isDiff = /^@@ -\d/m.test(options.detail ?? "");
  const detail = newDetail(options.detail ?? "", isDiff);
  const { title, lead } = headed(showControlCharacters(question), "Confirm");
  const confirmed = await dialogs.open<boolean>(
    (answer) => ({
      title,
      wide: isDiff,
      key(chord) {
        const letter = chord === "return" ? list.selected?.value : unshifted(chord);
        const move = listMoves[chord];
        if (letter === "y" || letter === "1") answer(true);
        else if (letter === "n" || letter === "2") answer(false);
        else if (move) list.move(move);
        else detail.key(unshifted(chord));
      },
      view(width, height) {
        const top = lead(width);
        const rows = [...top, ...detail.rows(width, height - top.length - 2), ...list.rows(width, 2)];
        return { rows, hints: ["enter select", "esc no"] };
      },
    }),
    signal,
  );
  return confirmed === true;
}
