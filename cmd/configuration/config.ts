import { type } from "arktype";
import { chooseSetting } from "../../lib/actions/settings.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { placeholder } from "../../lib/security/secrets.ts";
import { type SettingName, schema, settingNames } from "../../lib/settings/schema.ts";
import { parseValue, requireSetting, valueText } from "../../lib/settings/values.ts";
import { isRecord, valueAt } from "../../lib/support/json.ts";
import { columns } from "../../lib/support/text.ts";

function masked(value: unknown): unknown {
  return isRecord(value)
    ? Object.fromEntries(Object.keys(value).map((key) => [key, placeholder]))
    : value && placeholder;
}

/** The password in an address, or the value of a parameter such as `apiKey`. */
const inAddress = /(?<=^\w+:\/\/[^/:@]*:)[^/]+(?=@)|(?<=[?&][\w-]*(?:key|token|secret|password|sig)=)[^&#]+/gi;

function shownValue({ settings, runtime }: Context, name: SettingName): unknown {
  const hidden = (_key: string, value: unknown) =>
    typeof value === "string" ? runtime.secrets.redact(value.replace(inAddress, placeholder)) : value;
  const value = schema[name].secret ? masked(settings[name]) : settings[name];
  return value && JSON.parse(JSON.stringify(value), hidden);
}

function listSettings(context: Context, names: SettingName[]) {
  const { origins, unknown, user } = context.runtime.settingsFiles;
  const rows = names.map((name) => [
    name,
    valueText(shownValue(context, name)) + (origins[name] ? `  (from ${origins[name]})` : ""),
  ]);
  const ignored = unknown.map(({ key, file }) => `${key} in ${file} is not a setting, and has no effect.`);
  const data = Object.fromEntries(names.map((name) => [name, shownValue(context, name) ?? null]));
  return { text: columns(rows), note: [`Settings are saved in ${user}.`, ...ignored].join("\n"), data };
}

export default defineCommand({
  input: type({ "name?": "string", "value?": "string", "unset?": "boolean", "project?": "boolean" }),
  args: {
    name: { help: "A setting such as ai.model, or a section such as ai", positional: true },
    value: { help: "Its new value. A list is JSON, or has commas between its items", positional: "rest" },
    unset: { help: "Remove the saved value, so that the default applies" },
    project: { help: "Save in the project's .cadet folder, not in yours" },
  },
  access: ({ value, unset }) => (value !== undefined || unset ? [{ kind: "setup" }] : []),
  async run({ name = "", value, unset, project }, context) {
    const changes = value !== undefined || unset;
    const section = settingNames.filter((each) => name === "" || each.startsWith(`${name.toLowerCase()}.`));
    if (section.length > 0 && !changes) return listSettings(context, section);

    const path = requireSetting(name);
    if (changes) {
      const saved = await chooseSetting(
        context,
        name,
        value === undefined ? undefined : parseValue(path, value),
        project,
      );
      return { text: "", note: saved };
    }
    const data = valueAt(shownValue(context, path.name), path.keys);
    return { text: valueText(data), note: schema[path.name].help, data: data ?? null };
  },
});
