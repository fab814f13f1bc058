import type { Settings } from "../settings/schema.ts";
import type { Endpoint } from "./endpoint.ts";
import { claudeVersion } from "./families.ts";
import type { Effort } from "./protocols/protocol.ts";

export const efforts: Effort[] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

/** The default of Codex and of pi. */
const usualEffort = "medium";

/** Of two levels that are equally near, the higher. Any level of thinking is nearer to another than to none. */
export function nearestEffort(chosen: Effort, offered: readonly string[] = []): Effort {
  const distance = (effort: Effort) => Math.abs(efforts.indexOf(effort) - efforts.indexOf(chosen));
  const candidates = efforts.filter((effort) => offered.includes(effort) && (effort !== "none" || chosen === "none"));
  return candidates.reverse().sort((a, b) => distance(a) - distance(b))[0] ?? chosen;
}

/** The effort to ask for. Unless one is chosen, a model that is known to reason does so. */
export function effortFor({ reasoning, model, efforts: offered }: Endpoint, settings: Settings): Effort | undefined {
  if (reasoning === false) return undefined;
  const chosen = settings["ai.effort"];
  if (chosen) return nearestEffort(chosen, offered);
  const version = claudeVersion(model);
  // These take a temperature or think, but not both, and the temperature was asked for.
  if (version > 0 && version < 4.7 && settings["ai.temperature"] !== undefined) return undefined;
  const reasons = reasoning ?? (version >= 4 && version < Infinity);
  return reasons ? nearestEffort(usualEffort, offered) : undefined;
}
