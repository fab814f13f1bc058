import { CadetError } from "../support/errors.ts";
import { didYouMean } from "../support/suggest.ts";
import { type SettingName, schema, settingNames } from "./schema.ts";

export interface SettingPath {
  name: SettingName;
  /** Keys inside a record setting, such as the connector in `ai.providerApiKeys.openai`. */
  keys: string[];
}

const recordDepth = (name: SettingName): number => schema[name].definition.split("Record<").length - 1;

/** Finds a setting by its name in any letter case, by its `-D` property, or by a path into it. */
export function findSetting(written: string): SettingPath | undefined {
  const lower = written.toLowerCase();
  const bare = lower.replace(/^cadet\./, "");
  for (const name of settingNames) {
    if (name.toLowerCase() === bare || schema[name].property?.toLowerCase() === lower) return { name, keys: [] };
    if (lower.startsWith(`${name.toLowerCase()}.`) && recordDepth(name) > 0) {
      // The last key takes the remaining dots, which model ids are full of.
      const parts = written.slice(name.length + 1).split(".");
      const outer = parts.splice(0, Math.min(parts.length, recordDepth(name)) - 1);
      return { name, keys: [...outer, parts.join(".")] };
    }
  }
  return undefined;
}

export function requireSetting(written: string): SettingPath {
  const path = findSetting(written);
  if (path) return path;
  throw new CadetError(
    `There is no setting ${written}.${didYouMean(written, settingNames)} \`cadet config\` lists them all.`,
  );
}

/** The value that typed text means for a setting. Text that means nothing is left for validation to reject. */
export function parseValue({ name, keys }: SettingPath, text: string): unknown {
  const { definition } = schema[name];
  const trimmed = text.trim();
  const holdsRecord = keys.length < recordDepth(name);
  if (holdsRecord || (definition.includes("[]") && trimmed.startsWith("["))) {
    try {
      return Bun.JSONC.parse(trimmed);
    } catch {
      return text;
    }
  }
  if (definition.endsWith("[]")) return trimmed ? trimmed.split(",").map((item) => item.trim()) : [];
  if (definition === "boolean") {
    return /^(true|yes|on|1)$/i.test(trimmed) || (/^(false|no|off|0)$/i.test(trimmed) ? false : text);
  }
  return definition.includes("number") && trimmed !== "" && Number.isFinite(Number(trimmed)) ? Number(trimmed) : text;
}

/** A value as a person would type it. */
export const valueText = (value: unknown): string =>
  typeof value === "string" ? value : (JSON.stringify(value) ?? "");

/**
 * The whole setting's value for what was given at a path, or an error that names the setting, what it allows and where
 * the value came from.
 */
export async function validateSetting({ name, keys }: SettingPath, given: unknown, origin: string): Promise<unknown> {
  const value = keys.reduceRight((inner, key) => ({ [key]: inner }), given);
  const { type } = await import("arktype");
  const { definition } = schema[name];
  const choices = definition.match(/(?<=')[\w-]+(?=')/g) ?? [];
  const choice = choices.find((each) => typeof value === "string" && each.toLowerCase() === value.trim().toLowerCase());
  const checked = type.raw(definition)(choice ?? value);
  if (!(checked instanceof type.errors)) return checked;
  const problems = checked.issues.map(({ path, message }) => `${[name, ...path].join(".")} ${message}`);
  throw new CadetError(`${problems.join("; ")}. Correct it in ${origin}.`);
}
