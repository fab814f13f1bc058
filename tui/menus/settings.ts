import { askConfirmation } from "../dialogs/approval.ts";
import { askText, pick } from "../dialogs/questions.ts";
import type { SettingsEditor } from "../dispatcher.ts";
import { enqueue } from "../requests.ts";
import { note, type Shell } from "../state.ts";

/** Asks until the value is valid. An empty answer restores the default. Absent when the person backs out. */
async function askValue({ dialogs }: Shell, editor: SettingsEditor, name: string): Promise<string | undefined> {
  const { help, secret, text: current, choices } = editor.field(name);
  const items = choices?.map((value) => ({ value, label: value }));
  let initial = current;
  let advice = "Leave it empty for the default.";
  for (;;) {
    const text = items
      ? (await pick(dialogs, `${name}\n${help}`, items, { initial }))?.value
      : await askText(dialogs, `${name}\n${help}\n${advice}`, { initial, masked: secret });
    const problem = text?.trim() && (await editor.problemWith(name, text));
    if (!problem) return text;
    [initial, advice] = [text ?? "", problem];
  }
}

/** A table is edited one entry at a time, so a secret one never has to be shown. */
async function askEntry({ dialogs }: Shell, editor: SettingsEditor, name: string): Promise<string | undefined> {
  const { help, entries } = editor.field(name);
  if (!entries) return name;
  const key = await askText(dialogs, `${name}\n${help}\nWhich entry? (${entries.join(", ") || "none yet"})`, {});
  return key?.trim() ? `${name}.${key.trim()}` : undefined;
}

export function saveSetting(shell: Shell, name: string, text: string): void {
  enqueue(shell, {
    label: `Save ${name}`,
    async run(dispatcher, signal) {
      const saved = await (await dispatcher.settingsEditor()).save(name, text, signal);
      note(shell, saved.status === "done" ? "success" : "error", saved.text);
    },
  });
}

/** The typed editor of every setting. Nothing is written until a save is confirmed. */
export async function editSettings(shell: Shell): Promise<void> {
  const editor = await (await shell.opened).settingsEditor();
  const choices = editor.list().map(({ name, shown }) => ({ value: name, label: name, hint: shown || "not set" }));
  for (let initial: string | undefined; ; ) {
    initial = (await pick(shell.dialogs, "Settings", choices, { initial }))?.value;
    if (!initial) return;
    const name = await askEntry(shell, editor, initial);
    const text = name && (await askValue(shell, editor, name));
    if (!name || text === undefined) continue;
    const value = editor.field(name).secret ? "what you typed, stored as plain text" : text;
    const detail = `${name} = ${text.trim() === "" ? "the default" : value}\nin ${editor.file}`;
    if (await askConfirmation(shell, "Save this setting?", { detail, byDefault: true, ownsKeys: true }))
      return saveSetting(shell, name, text);
  }
}
