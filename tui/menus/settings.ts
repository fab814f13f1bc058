import { chooseSetting } from "../../lib/actions/settings.ts";
import { asPerson } from "../../lib/dispatch/submit.ts";
import type { Runtime } from "../../lib/runtime/context.ts";
import { type SettingName, schema, settingNames } from "../../lib/settings/schema.ts";
import { nest, parseValue, requireSetting, validateSetting, valueAt } from "../../lib/settings/values.ts";
import { describeError } from "../../lib/support/errors.ts";
import { askConfirmation } from "../dialogs/approval.ts";
import { askText, pick } from "../dialogs/questions.ts";
import { enqueue } from "../requests.ts";
import { note, type Shell } from "../state.ts";

const asText = (value: unknown): string => (typeof value === "string" ? value : (JSON.stringify(value) ?? ""));

/** The values of a setting that has only a few. */
function choicesOf({ definition }: (typeof schema)[SettingName]): string[] | undefined {
  if (definition === "boolean") return ["true", "false"];
  return /^'[^']*'( \| '[^']*')*$/.test(definition) ? definition.slice(1, -1).split("' | '") : undefined;
}

/** Asks until the value is valid. An empty answer restores the default. Absent when the person backs out. */
async function askValue(
  { dialogs }: Shell,
  { settings }: Runtime,
  written: string,
): Promise<{ value: unknown } | undefined> {
  const path = requireSetting(written);
  const { help, secret } = schema[path.name];
  const choices = choicesOf(schema[path.name])?.map((value) => ({ value, label: value }));
  let initial = secret ? "" : asText(valueAt(settings[path.name], path.keys));
  let advice = "Leave it empty for the default.";
  for (;;) {
    const text = choices
      ? (await pick(dialogs, `${written}\n${help}`, choices, { initial }))?.value
      : await askText(dialogs, `${written}\n${help}\n${advice}`, { initial, masked: secret });
    if (text === undefined) return undefined;
    if (text.trim() === "") return { value: undefined };
    const value = parseValue(path, text);
    try {
      await validateSetting(path.name, nest(path, value), "the field below");
      return { value };
    } catch (error) {
      [initial, advice] = [text, describeError(error)];
    }
  }
}

/** A record is edited one entry at a time, so a secret one never has to be shown. */
async function askEntry({ dialogs }: Shell, { settings }: Runtime, name: SettingName): Promise<string | undefined> {
  if (!schema[name].definition.startsWith("Record<")) return name;
  const known = Object.keys(settings[name] ?? {}).join(", ") || "none yet";
  const key = await askText(dialogs, `${name}\n${schema[name].help}\nWhich entry? (${known})`, {});
  return key?.trim() ? `${name}.${key.trim()}` : undefined;
}

export function saveSetting(shell: Shell, written: string, value: unknown): void {
  enqueue(shell, {
    label: `Save ${written}`,
    async run(runtime, signal) {
      const { status, text } = await asPerson(runtime, "preferences", { signal }, async (context) => ({
        text: await chooseSetting(context, written, value),
      }));
      note(shell, status === "done" ? "success" : "error", text);
    },
  });
}

/** The typed editor of every setting. Nothing is written until a save is confirmed. */
export async function editSettings(shell: Shell, runtime: Runtime): Promise<void> {
  const { settings, secrets, settingsFiles } = runtime;
  const shown = (name: SettingName) => (schema[name].secret ? "hidden" : secrets.redact(asText(settings[name])));
  const choices = settingNames.map((name) => ({ value: name, label: name, hint: shown(name) || "not set" }));
  for (let initial: string | undefined; ; ) {
    const name: SettingName | undefined = (await pick(shell.dialogs, "Settings", choices, { initial }))?.value;
    if (!name) return;
    initial = name;
    const written = await askEntry(shell, runtime, name);
    const answer = written ? await askValue(shell, runtime, written) : undefined;
    if (!written || !answer) continue;
    const value = schema[name].secret ? "what you typed, stored as plain text" : asText(answer.value);
    const detail = `${written} = ${answer.value === undefined ? "the default" : value}\nin ${settingsFiles.user}`;
    if (await askConfirmation(shell.dialogs, "Save this setting?", { detail, byDefault: true })) {
      return saveSetting(shell, written, answer.value);
    }
  }
}
