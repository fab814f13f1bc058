import { formatCount, stripControlCharacters } from "../../lib/support/text.ts";
import { Editor } from "../composer/editor.ts";
import type { ListItem } from "../text/list.ts";
import { List } from "../text/list.ts";
import { blank, bold, muted, type Row, row, span, wrap, wrapExact } from "../text/rows.ts";
import type { Dialogs } from "./dialog.ts";
import { Pager } from "./pager.ts";

export const listMoves: Record<string, number> = { up: -1, down: 1, tab: 1, "shift+tab": -1 };

const listHeight = 12;
const longestTitle = 50;

/** A short question is a dialog's title. A longer one goes in its body, where it can wrap. */
export function headed(
  question: string,
  otherwise: string,
  titleRoom = longestTitle,
): { title: string; lead(width: number): Row[] } {
  const [first = "", ...rest] = stripControlCharacters(question).trim().split("\n");
  const fits = Bun.stringWidth(first) <= Math.min(titleRoom, longestTitle);
  const body = (fits ? rest : [first, ...rest]).join("\n").trim();
  return { title: fits ? first : otherwise, lead: (width) => (body ? [...wrap([span(body)], width), blank] : []) };
}

/** A one-line field, with the parts of a dialog that every field has. */
export function newField({ screen }: Dialogs, initial = "") {
  const editor = new Editor(screen.renderer);
  editor.insert(stripControlCharacters(initial));
  return {
    editor,
    paste(text: string): void {
      const trimmed = stripControlCharacters(text).trim();
      editor.insert(trimmed.replace(/\s*[\n\t]\s*/g, " "));
    },
    closed: () => editor.destroy(),
    row(width: number, placeholder: string, masked = false) {
      const { spans, column } = editor.line(width - 2, masked);
      return { row: row(bold("› ", "accent"), ...(editor.text ? spans : [muted(placeholder)])), column: column + 2 };
    },
  };
}

/** The choices that hold every word of the query, those that hold them in the label first. */
function matching<Item extends ListItem>(choices: Item[], query: string): Item[] {
  const words = query.toLowerCase().split(" ").filter(Boolean);
  const holds = (text: string) => words.every((word) => text.toLowerCase().includes(word));
  const inLabel = choices.filter(({ label }) => holds(label));
  const exact = inLabel.filter(({ label }) => label.toLowerCase() === query.toLowerCase());
  const anywhere = choices.filter(({ label, hint = "", keywords = "" }) => holds(`${label} ${hint} ${keywords}`));
  if (anywhere.length === 0) return choices.filter(({ fallback }) => fallback);
  return [...new Set([...exact, ...inLabel, ...anywhere])];
}

interface PickOptions<Item> {
  signal?: AbortSignal;
  /** The value to highlight at first. */
  initial?: string;
  onHighlight?(item: Item): void;
  wide?: boolean;
  /** What Enter does, in a word or two. */
  verb?: string;
}

/** A searchable list. */
export function pick<Item extends ListItem>(
  dialogs: Dialogs,
  question: string,
  choices: Item[],
  { signal, initial, onHighlight, wide, verb = "select" }: PickOptions<Item> = {},
): Promise<Item | undefined> {
  return dialogs.open<Item>((answer) => {
    const { title, lead } = headed(question, "Choose");
    const field = newField(dialogs);
    const start = choices.findIndex(({ value }) => value === initial);
    let list = new List(choices, Math.max(0, start));
    function change(edit: () => void): void {
      const before = field.editor.text;
      edit();
      if (field.editor.text !== before) list = new List(matching(choices, field.editor.text));
      if (list.selected) onHighlight?.(list.selected);
    }
    return {
      title,
      wide,
      previews: onHighlight !== undefined,
      scroll: (rows) => change(() => list.move(rows)),
      closed: field.closed,
      paste: (text) => change(() => field.paste(text)),
      key(chord, key) {
        const move = {
          ...listMoves,
          "ctrl+r": 1,
          "ctrl+n": 1,
          "ctrl+p": -1,
          pageup: -listHeight,
          pagedown: listHeight,
        }[chord];
        if (chord !== "return") change(() => (move ? list.move(move) : field.editor.key(key)));
        else if (list.selected) answer(list.selected);
      },
      view(width, height) {
        const { spans, column } = field.editor.line(width - 2);
        const top = [
          ...lead(width),
          row(span("  "), ...(field.editor.text ? spans : [muted("Type to search")])),
          blank,
        ];
        const size = Math.max(1, Math.min(wide ? 2 * listHeight : listHeight, choices.length, height - top.length));
        const found = list.items.length > 0 ? list.rows(width, size) : [row(muted("  Nothing matches"))];
        const position = list.items.length > size ? [`${list.index + 1}/${formatCount(list.items.length)}`] : [];
        return {
          rows: [...top, ...found, ...Array<Row>(size - found.length).fill(blank)],
          hints: [...position, `enter ${verb}`, "esc back"],
          caret: { row: top.length - 2, column: column + 2 },
        };
      },
    };
  }, signal);
}

export function askText(
  dialogs: Dialogs,
  question: string,
  { masked = false, initial = "", link }: { masked?: boolean; initial?: string; link?: string },
  signal?: AbortSignal,
): Promise<string | undefined> {
  return dialogs.open<string>((answer) => {
    const { title, lead } = headed(question, "Question");
    const field = newField(dialogs, initial);
    const address = stripControlCharacters(link ?? "");
    const copied = address !== "" && dialogs.screen.renderer.copyToClipboardOSC52(address);
    const advice = `The address to open${copied ? ", also sent to your clipboard" : ""}. Shift and drag selects it.`;
    return {
      title,
      unboxed: address !== "",
      closed: field.closed,
      paste: field.paste,
      key(chord, key) {
        if (chord === "return") answer(field.editor.text);
        else if (chord !== "linefeed" && chord !== "alt+return") field.editor.key(key);
      },
      view(width) {
        const addressRows = [...wrap([muted(advice)], width), ...wrapExact([span(address, "accent")], width), blank];
        const top = [...(address ? addressRows : []), ...lead(width)];
        const input = field.row(width, "", masked);
        const caret = { row: top.length, column: input.column };
        const hints = ["enter accept", "esc back", ...(field.editor.text ? ["ctrl+u clear"] : [])];
        return { rows: [...top, input.row], hints, caret };
      },
    };
  }, signal);
}

/** Text to read, which scrolls. */
export async function showPage(dialogs: Dialogs, title: string, layOut: (width: number) => Row[]): Promise<void> {
  const pager = new Pager(layOut);
  await dialogs.open<true>((close) => ({
    title,
    wide: true,
    scroll: (rows) => pager.scroll(rows),
    key: (chord) => (["return", "f1", "q"].includes(chord) ? close(true) : pager.key(chord)),
    view(width, height) {
      const { rows, above, below } = pager.window(width, height);
      return { rows, hints: [...(above + below > 0 ? ["↑↓ scroll"] : []), "esc close"] };
    },
  }));
}
