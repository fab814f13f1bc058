// This folder owns the settings: their declarations in sections/, their files, and the order in which values apply.

import { agentSettings } from "./sections/agent.ts";
import { appearanceSettings } from "./sections/appearance.ts";
import { connectionSettings } from "./sections/connection.ts";
import { extensionSettings } from "./sections/extensions.ts";
import { gitSettings } from "./sections/git.ts";
import { loggingSettings } from "./sections/logging.ts";
import { outputSettings } from "./sections/output.ts";
import { requestSettings } from "./sections/requests.ts";
import { searchSettings } from "./sections/search.ts";
import { securitySettings } from "./sections/security.ts";
import { webSettings } from "./sections/web.ts";
import { optional, type Setting } from "./setting.ts";

const table = {
  ...connectionSettings,
  ...requestSettings,
  ...agentSettings,
  ...securitySettings,
  ...searchSettings,
  ...gitSettings,
  ...outputSettings,
  ...appearanceSettings,
  ...extensionSettings,
  ...webSettings,
  ...loggingSettings,
  baseDir: optional("string", "Folder for all state but the settings file."),
};

export type SettingName = keyof typeof table;

/** Every setting's value by its dotted name, with defaults filled in. */
export type Settings = { [Name in SettingName]: (typeof table)[Name]["fallback"] };

export const schema: Record<SettingName, Setting> = table;

export const settingNames = Object.keys(table) as SettingName[];

export function defaultSettings(): Settings {
  return Object.fromEntries(settingNames.map((name) => [name, schema[name].fallback])) as Settings;
}
