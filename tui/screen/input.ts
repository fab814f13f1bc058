import type { KeyEvent, KeyHandler } from "@opentui/core";

export interface InputListener {
  key(key: KeyEvent): void;
  paste(text: string): void;
}

/** A key's name with its modifiers, such as `ctrl+p` or `shift+tab`. */
export function chordOf({ name, ctrl, meta, shift }: KeyEvent): string {
  const key = name === "kpenter" ? "return" : name.toLowerCase();
  return `${ctrl ? "ctrl+" : ""}${meta ? "alt+" : ""}${shift ? "shift+" : ""}${key}`;
}

/** The text that a key types, if it types any. */
export function typedBy({ name, ctrl, meta, sequence }: KeyEvent): string | undefined {
  if (ctrl || meta) return undefined;
  return name === "space" ? " " : /^\P{Cc}+$/u.test(sequence) ? sequence : undefined;
}

const pastedBy = (key: KeyEvent): string | undefined =>
  typedBy(key) ?? (/^[\r\n\t]$/.test(key.sequence) ? key.sequence : undefined);

/** How long a paste may pause between two reads. */
const pasteGapMs = 40;

/**
 * Delivers keys and pastes. Some terminals send a paste as bare keys, whose Enter would submit its first line.
 * Nobody types Enter and more text within one read, so such a read, with those that follow at once, is a paste.
 */
export function listenForInput(keys: KeyHandler, listener: InputListener): void {
  let read: KeyEvent[] = [];
  let pasted = "";
  let pasteTimer: Timer | undefined;

  function endPaste(): void {
    clearTimeout(pasteTimer);
    const text = pasted;
    pasted = "";
    if (text) listener.paste(text);
  }

  function deliver(): void {
    const batch = read;
    read = [];
    if (batch.length === 0) return;
    const parts = batch.map(pastedBy);
    const text = parts.includes(undefined) ? undefined : parts.join("");
    if (text !== undefined && (pasted || /\r[^\r]/.test(text))) {
      pasted += text;
      clearTimeout(pasteTimer);
      pasteTimer = setTimeout(endPaste, pasteGapMs);
      return;
    }
    endPaste();
    for (const key of batch) listener.key(key);
  }

  keys.on("keypress", (key) => {
    if (read.push(key) === 1) queueMicrotask(deliver);
  });
  keys.on("paste", ({ bytes }) => {
    deliver();
    endPaste();
    listener.paste(new TextDecoder().decode(bytes));
  });
}
