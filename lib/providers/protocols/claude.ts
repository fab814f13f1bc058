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

interface Thinking {
  fields?: { thinking: object; output_config?: object };
  temperature?: number;
  /** The beta that lets a model with a budget think between calls, and not only before the first. */
  beta?: string;
}

/** How much to think, in the fields of Messages. Claude refuses a temperature while it thinks, and always from 4.7. */
export function thinkingOf(plan: RequestPlan): Thinking {
  const { effort, maxTokens = Infinity, hints } = plan;
  const version = claudeVersion(plan.endpoint.model);
  const temperature = plan.temperature === undefined || version >= 4.7 ? undefined : Math.min(1, plan.temperature);
  if (!effort) return { temperature };
  if (effort === "none") return { fields: { thinking: { type: "disabled" } }, temperature };
  if (version >= 4.6 || plan.quirks.adaptiveThinking) {
    // From 4.7 the default is to stream nothing while thinking, which cannot be told from a stalled reply.
    const thinking = { type: "adaptive", display: hints && version >= 4.7 ? "summarized" : undefined };
    return { fields: { thinking, output_config: { effort: effort === "minimal" ? "low" : effort } } };
  }
  const budget = Math.min(budgets[effort], maxTokens - smallestBudget);
  if (budget < smallestBudget) return { temperature };
  const beta = hints && version >= 4 ? "interleaved-thinking-2025-05-14" : undefined;
  return { fields: { thinking: { type: "enabled", budget_tokens: budget } }, beta };
}
