import type { Usage } from "./events.ts";
import { formatCount, plural } from "./support/text.ts";
import { formatDuration } from "./support/time.ts";

const rateWindowMs = 5000;

export function formatCost(cost: number): string {
  return `$${cost.toFixed(cost < 1 ? 4 : 2)}`;
}

function tokenParts({ inputTokens, cachedTokens, outputTokens, estimated }: Usage): string[] {
  const mark = estimated ? "~" : "";
  const split =
    cachedTokens > 0 ? ` (${formatCount(cachedTokens)} cached · ${formatCount(inputTokens - cachedTokens)} new)` : "";
  return [`${mark}${formatCount(inputTokens)} in${split}`, `${mark}${formatCount(outputTokens)} out`];
}

function priceParts({ cost, estimated }: Usage, plan: boolean): string[] {
  return plan ? ["on your plan"] : cost === undefined ? [] : [(estimated ? "~" : "") + formatCost(cost)];
}

export function describeUsage(usage: Usage, plan = false): string {
  return [plural(usage.requests, "request"), ...tokenParts(usage), ...priceParts(usage, plan)].join(" · ");
}

/** Makes the line for each finished request. It remembers the last few, for the session's recent rate of output. */
export function requestDescriber(): (request: { usage: Usage; durationMs: number; plan: boolean }) => string {
  let recent: { endedAt: number; durationMs: number; tokens: number }[] = [];
  return ({ usage, durationMs, plan }) => {
    const now = performance.now();
    const since = now - rateWindowMs;
    recent = [
      ...recent.filter(({ endedAt }) => endedAt > since),
      { endedAt: now, durationMs, tokens: usage.outputTokens },
    ];
    // A request counts for the share of it that fell inside the window.
    const lately = recent.reduce(
      (sum, each) => sum + each.tokens * Math.min(1, (each.endedAt - since) / each.durationMs),
      0,
    );
    const rate = (tokens: number, ms: number) => formatCount((tokens * 1000) / Math.max(ms, 1));
    const output = `${rate(usage.outputTokens, durationMs)} out/s (${rate(lately, rateWindowMs)} over 5s)`;
    return [
      ...tokenParts(usage),
      formatDuration(durationMs),
      `${rate(usage.inputTokens, durationMs)} in/s`,
      output,
      ...priceParts(usage, plan),
    ].join(" · ");
  };
}
