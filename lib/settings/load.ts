import { CadetError } from "../support/errors.ts";
import { isRecord } from "../support/json.ts";
import { parseDocument, type SettingsFiles, settingsVersion } from "./files.ts";
import { defaultSettings, type SettingName, type Settings, schema, settingNames } from "./schema.ts";
import { findSetting, parseValue, requireSetting, type SettingPath, validateSetting } from "./values.ts";

/** A setting given for one run, by `-D` or by the flag named in `origin`. Text is parsed as the setting requires. */
export interface Override {
  name: string;
  value: unknown;
  origin: string;
  /** It adds to a list, where other values replace it. */
  adds?: boolean;
}

/** A value that someone chose, in a file or for one run, already validated. */
interface Chosen extends Override {
  name: SettingName;
}

async function chosenAt(path: SettingPath, given: unknown, origin: string): Promise<Chosen> {
  const value = typeof given === "string" ? parseValue(path, given) : given;
  return { name: path.name, value: await validateSetting(path, value, origin), origin };
}

export async function fromFile(
  file: string,
  text: string | undefined,
  unknown: SettingsFiles["unknown"],
  only?: SettingName,
): Promise<Chosen[]> {
  if (text === undefined) return [];
  const { version = settingsVersion, $schema: _, ...document } = await parseDocument(text, file);
  if (Number(version) > settingsVersion) {
    throw new CadetError(`${file} is in settings format ${version}, which is newer than this cadet. Upgrade cadet.`);
  }
  const chosen: Chosen[] = [];
  async function visit(key: string, value: unknown): Promise<void> {
    const path = findSetting(key);
    if (value === null || (only && path && path.name !== only)) return;
    if (path) chosen.push(await chosenAt(path, value, file));
    else if (!key.includes(".") && isRecord(value)) {
      for (const [inner, innerValue] of Object.entries(value)) await visit(`${key}.${inner}`, innerValue);
    } else if (settingNames.some((name) => name.startsWith(`${key.toLowerCase()}.`))) {
      throw new CadetError(`${key} must be an object of settings. Correct it in ${file}.`);
    } else unknown.push({ key, file });
  }
  for (const [key, value] of Object.entries(document)) await visit(key, value);
  return chosen;
}

export function fromOverrides(overrides: Override[]): Promise<Chosen[]> {
  return Promise.all(
    overrides.map(async ({ name, value, origin, adds }) => ({
      ...(await chosenAt(requireSetting(name), value, origin)),
      adds,
    })),
  );
}

/** `CADET_<SECTION>_<NAME>`, with or without underscores between the name's words. */
export function environmentOverrides(env: Record<string, string | undefined>): Override[] {
  const letters = (text: string) => text.replace(/[._]/g, "").toLowerCase();
  // The one variable without the prefix comes first, so that the prefixed one wins.
  const variables = Object.keys(env).filter((variable) => variable.startsWith("CADET_"));
  return [...(env.CHECKPOINTS_ENABLED ? ["CHECKPOINTS_ENABLED"] : []), ...variables].flatMap((variable) => {
    const name = settingNames.find((candidate) => letters(candidate) === letters(variable.replace(/^CADET_/, "")));
    const blank = env[variable] === "" && name && !schema[name].definition.startsWith("string");
    return name && !blank ? [{ name, value: env[variable], origin: variable }] : [];
  });
}

function merged(under: unknown, over: unknown): unknown {
  if (!isRecord(under) || !isRecord(over)) return over;
  const entries = Object.entries(over).map(([key, value]) => [key, merged(under[key], value)]);
  return { ...under, ...Object.fromEntries(entries) };
}

/** Lays layers of chosen values over the defaults, the later over the earlier. */
export function resolveSettings(layers: Chosen[][]): { settings: Settings; origins: SettingsFiles["origins"] } {
  const values: Record<string, unknown> = defaultSettings();
  const origins: SettingsFiles["origins"] = {};
  for (const layer of layers) {
    // A model that was chosen with one provider means nothing to another.
    const provider = values["ai.provider"];
    if (provider && layer.some(({ name, value }) => name === "ai.provider" && value !== provider))
      values["ai.model"] = "";
    for (const { name, value, origin, adds } of layer) {
      // No later layer may lift a denial.
      const accumulates = adds || name === "security.deny" || name === "security.ask";
      values[name] = accumulates ? [values[name], value].flat() : merged(values[name], value);
      origins[name] = origin;
    }
  }
  return { settings: values as Settings, origins };
}
