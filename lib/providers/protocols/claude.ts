import { claudeVersion } from "../families.ts";
import type { Effort, RequestPlan } from "./protocol.ts";

/** Reasoning tokens, for models that take a budget in place of a level. */
export const budgets: Record<Effort, number> = {
  none: 0,
  minimal: 1024,
  low: 2048,
  medium: 8192,
  high: 16_384,
  xhigh: 24_576,
  max: 32_000,
};

const smallestBudget = budgets.minimal;
const usualLimit = 16_384;

/** For a protocol that needs a limit. It leaves room for the prompt where the catalog's figure is the whole window. */
export function outputLimit({ maxTokens, endpoint }: RequestPlan): number {
  return maxTokens ?? Math.min(endpoint.maxOutput ?? usualLimit, Math.max(usualLimit, Math.floor(endpoint.window / 2)));
}

/** How much to think, in the fields of Messages. Claude refuses a temperature while it thinks, and always from 4.7. */
export function thinkingOf(plan: RequestPlan): {
  fields?: { thinking: object; output_config?: object };
  temperature?: number;
} {
  const { effort } = plan;
  const version = claudeVersion(plan.endpoint.model);
  const temperature = plan.temperature === undefined || version >= 4.7 ? undefined : Math.min(1, plan.temperature);
  if (!effort) return { temperature };
  if (effort === "none") return { fields: { thinking: { type: "disabled" } }, temperature };
  if (version >= 4.6) {
    return {
      fields: { thinking: { type: "adaptive" }, output_config: { effort: effort === "minimal" ? "low" : effort } },
    };
  }
  const budget = Math.min(budgets[effort], outputLimit(plan) - smallestBudget);
  return budget < smallestBudget
    ? { temperature }
    : { fields: { thinking: { type: "enabled", budget_tokens: budget } } };
}

/** A tool's schema with a plain object at its root, which is all that Messages and Converse take. */
export function objectSchema({ anyOf, oneOf, allOf, ...schema }: Record<string, unknown>): Record<string, unknown> {
  const branches = [anyOf, oneOf, allOf].flat().filter(Boolean) as { properties?: object }[];
  const properties = Object.assign({}, ...branches.map((branch) => branch.properties), schema.properties);
  return { ...schema, type: "object", properties };
}
