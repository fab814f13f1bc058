/* Follows the line that is being typed at a terminal, for as long as its keys mean the same in every program. */

export interface TypedLine {
  text: string;
  /** The key or text that edited it in a way that only the program knows. From then on, `text` is not the line. */
  editedWith?: string;
}

export interface Keystrokes {
  text: string;
  keys: string[];
}

interface Typing {
  /** The lines that the keystrokes complete or add to, as far as they are known. */
  typed: string;
  /** What makes one of those lines unknown. */
  editedWith?: string;
  /** What is then left on the line. */
  unfinished: TypedLine;
}

const enterKeys = ["Enter", "Ctrl+M", "Ctrl+J"];

/** On an empty line these end the input, redraw or send a signal. On any other, programs differ. */
const emptyLineKeys = ["Ctrl+D", "Ctrl+L", "Ctrl+Z", "Ctrl+\\"];

/** In their languages, `!` starts an ordinary line. */
const withoutHistoryReferences = /^(\S*\/)?(i?python[\d.]*|i?pdb3?|pytest|node|bun|deno|irb)(\s[^;&|]*)?$/;

/** A shell completes a word at a tab, and takes `!!`, `!git` and `^old^new` from its history. */
function expansionIn(text: string, program: string): string | undefined {
  if (/\S *\t/.test(text)) return "Tab";
  if (withoutHistoryReferences.test(program)) return undefined;
  return /(?<=^[ \t]*)(![^\s=(]+|\^.+\^)|(?<= )!!/m.exec(text)?.[0];
}

/** The text after a key, or `undefined` if that depends on the program. */
function textAfter(text: string, key: string): string | undefined {
  if (enterKeys.includes(key)) return `${text}\n`;
  if (key === "Space") return `${text} `;
  const line = text.slice(text.lastIndexOf("\n") + 1);
  if (key === "Ctrl+U") return text.slice(0, text.length - line.length);
  // Past ASCII, programs disagree on how much one Backspace erases.
  if (key === "Backspace" && /^[ -~]*$/.test(line)) return line === "" ? text : text.slice(0, -1);
  return emptyLineKeys.includes(key) && line === "" ? text : undefined;
}

/** A line that ends in a backslash goes on. */
const lastLine = (text: string): string => text.split(/(?<!\\)\n/).at(-1) ?? "";

/** In a menu, keys choose and edit no line. That holds only until the first Enter, which may end the menu. */
export function followTyping(
  earlier: TypedLine,
  { text, keys }: Keystrokes,
  startsInMenu: boolean,
  program = "",
): Typing {
  const ended: TypedLine[] = [];
  let line = { ...earlier, text: earlier.text + text };
  let isInMenu = startsInMenu && !text.includes("\n");
  if (!isInMenu) line.editedWith ??= expansionIn(line.text, program);
  for (const key of keys) {
    const next = textAfter(line.text, key);
    if (key === "Ctrl+C") {
      ended.push(line);
      line = { text: "" };
    } else if (next !== undefined) line.text = next;
    else if (!isInMenu) line.editedWith ??= key;
    if (key === "Ctrl+C" || enterKeys.includes(key)) isInMenu = false;
  }
  const lines = [...ended, line];
  // An edited line may hold anything while its known text is empty, so only Enter ends it.
  const isOver =
    lastLine(line.text) === "" && (keys.length > 0 ? enterKeys.includes(keys.at(-1) as string) : text.endsWith("\n"));
  return {
    typed: lines
      .map((each) => each.text)
      .join("\n")
      .trim(),
    editedWith: lines.find((each) => each.editedWith)?.editedWith,
    unfinished: { text: lastLine(line.text), editedWith: isOver ? undefined : line.editedWith },
  };
}
