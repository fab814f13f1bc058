// Describes, checks and saves settings for the shell's editor.

import { chooseSetting } from "../../lib/actions/settings.ts";
import { asPerson } from "../../lib/dispatch/submit.ts";
import type { Runtime } from "../../lib/runtime/context.ts";
import { schema, settingNames } from "../../lib/settings/schema.ts";
import { parseValue, requireSetting, validateSetting, valueText } from "../../lib/settings/values.ts";
import { describeError } from "../../lib/support/errors.ts";
import { valueAt } from "../../lib/support/json.ts";
import type { SettingsEditor } from "../../tui/dispatcher.ts";

/** The values of a setting that has only a few. */
function choicesOf(definition: string): string[] | undefined {
  if (definition === "boolean") return ["true", "false"];
  return /^'[^']*'( \| '[^']*')*$/.test(definition) ? definition.slice(1, -1).split("' | '") : undefined;
}

export function settingsEditor(runtime: Runtime): SettingsEditor {
  const { settings, secrets, settingsFiles } = runtime;
  return {
    file: settingsFiles.user,
    list: () =>
      settingNames.map((name) => ({
        name,
        shown: schema[name].secret ? "hidden" : secrets.redact(valueText(settings[name])),
      })),
    field(written) {
      const { name, keys } = requireSetting(written);
      const { help, secret = false, definition } = schema[name];
      const isTable = definition.startsWith("Record<") && keys.length === 0;
      return {
        help,
        secret,
        text: secret ? "" : valueText(valueAt(settings[name], keys)),
        choices: choicesOf(definition),
        entries: isTable ? Object.keys(settings[name] ?? {}) : undefined,
      };
    },
    async problemWith(written, text) {
      const path = requireSetting(written);
      const checked = validateSetting(path, parseValue(path, text), "the field below");
      return checked.then(() => undefined, describeError);
    },
    save: (written, text, signal) =>
      asPerson(runtime, "preferences", { signal }, async (context) => {
        const value = text.trim() === "" ? undefined : parseValue(requireSetting(written), text);
        return { text: await chooseSetting(context, written, value) };
      }),
  };
}
