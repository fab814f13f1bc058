import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, resolve } from "node:path";
import { saveSettings } from "../../settings/files.ts";
import type { Settings } from "../../settings/schema.ts";
import { CadetError } from "../../support/errors.ts";
import { isWithin } from "../../support/files.ts";
import type { Connector } from "../connectors/connector.ts";

/** A change to one provider's setup. What is absent stays as it is, and `null` removes. */
export interface SetupChange {
  connector: Connector;
  options?: Record<string, string | null>;
  key?: string | null;
  /** Makes this the active provider and model. "" is the provider's default. */
  model?: string;
  window?: { model: string; tokens: number | null };
  price?: { model: string; rates: number[] | null };
}

export interface SaveTarget {
  settings: Settings;
  home: string;
  settingsFile: string;
}

function changed<T>(record: Record<string, T> | undefined, changes: Record<string, T | null | undefined>) {
  const entries = Object.entries({ ...record, ...changes }).filter(([, value]) => value != null);
  return Object.fromEntries(entries) as Record<string, T>;
}

/** The settings that a change gives. Assigning them makes it last for the session. */
export function withChange(
  settings: Settings,
  { connector: { id }, options, key, model, window, price }: SetupChange,
): Settings {
  const next = { ...settings };
  const { "ai.providerOptions": allOptions, "ai.providerApiKeys": keys, "ai.modelContextTokens": windows } = settings;
  if (options) next["ai.providerOptions"] = { ...allOptions, [id]: changed(allOptions[id], options) };
  if (key !== undefined) next["ai.providerApiKeys"] = changed(keys, { [id]: key });
  if (window) next["ai.modelContextTokens"] = changed(windows, { [`${id}/${window.model}`]: window.tokens });
  if (price) next["ai.modelPrices"] = changed(settings["ai.modelPrices"], { [`${id}/${price.model}`]: price.rates });
  return model === undefined ? next : { ...next, "ai.provider": id, "ai.model": model };
}

/** `--config` can name any file, and one in a repository or a shared folder is no place for a key. */
export async function checkKeyCanBeSaved({ home, settingsFile }: SaveTarget): Promise<void> {
  const { findProject, realPath } = await import("../../workspace/workspace.ts");
  const folder = realPath(dirname(resolve(settingsFile)));
  if (isWithin(home, folder)) return;
  let existing = folder;
  while (!existsSync(existing)) existing = dirname(existing);
  if (isWithin(realPath(homedir()), folder) && !findProject(existing).isRepository) return;
  const cause = `${settingsFile} is in a repository or outside your home folder, so no key is saved there.`;
  throw new CadetError(`${cause} Use the provider's environment variable, or leave out --config.`);
}

/** Saves a change in one atomic write, and applies it to the session. */
export async function saveChange(change: SetupChange, target: SaveTarget): Promise<void> {
  const { connector, options = {}, key, model, window, price } = change;
  const values: Record<string, unknown> = {};
  if (key) await checkKeyCanBeSaved(target);
  if (key !== undefined) values[`ai.providerApiKeys.${connector.id}`] = key ?? undefined;
  if (model !== undefined) Object.assign(values, { "ai.provider": connector.id, "ai.model": model || undefined });
  if (window) values[`ai.modelContextTokens.${connector.id}/${window.model}`] = window.tokens ?? undefined;
  if (price) values[`ai.modelPrices.${connector.id}/${price.model}`] = price.rates ?? undefined;
  for (const [name, value] of Object.entries(options)) {
    values[`ai.providerOptions.${connector.id}.${name}`] = value ?? undefined;
  }
  await saveSettings(target.settingsFile, values);
  Object.assign(target.settings, withChange(target.settings, change));
}
