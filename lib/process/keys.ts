/* The keys that can be pressed in a job's terminal, by name, as xterm sends them. */

const escapeKey = "\x1b";

/** A program chooses which of two prefixes these have. */
const cursorKeys: Record<string, string> = { Up: "A", Down: "B", Right: "C", Left: "D", Home: "H", End: "F" };

const plainKeys: Record<string, string> = {
  Enter: "\r",
  Tab: "\t",
  "Shift+Tab": `${escapeKey}[Z`,
  Space: " ",
  Backspace: "\x7f",
  Escape: escapeKey,
  Delete: `${escapeKey}[3~`,
  PageUp: `${escapeKey}[5~`,
  PageDown: `${escapeKey}[6~`,
  ...Object.fromEntries([..."PQRS"].map((letter, index) => [`F${index + 1}`, `${escapeKey}O${letter}`])),
  ...Object.fromEntries(
    [15, 17, 18, 19, 20, 21, 23, 24].map((code, index) => [`F${index + 5}`, `${escapeKey}[${code}~`]),
  ),
};

const otherNames: Record<string, string> = { esc: "Escape", return: "Enter" };

export const keyList =
  "Enter, Tab, Space, Backspace, Escape, Delete, Up, Down, Left, Right, Home, End, PageUp, PageDown, F1, Ctrl+C";

/** A key's usual name, from any letter case. `C-c` and `^C` are Ctrl+C too. */
export function keyNamed(written: string): string | undefined {
  const letter = /^(?:ctrl[+-]|c-|\^)([a-z[\\\]^_])$/i.exec(written)?.[1];
  if (letter) return `Ctrl+${letter.toUpperCase()}`;
  const wanted = written.toLowerCase();
  const names = [...Object.keys(plainKeys), ...Object.keys(cursorKeys)];
  return Object.hasOwn(otherNames, wanted) ? otherNames[wanted] : names.find((name) => name.toLowerCase() === wanted);
}

/** What pressing a key sends, given its usual name. */
export function keySequence(name: string, applicationCursor: boolean): string {
  if (name.startsWith("Ctrl+")) return String.fromCharCode(name.charCodeAt(5) & 0x1f);
  return plainKeys[name] ?? `${escapeKey}${applicationCursor ? "O" : "["}${cursorKeys[name]}`;
}
