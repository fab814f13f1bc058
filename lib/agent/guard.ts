import type { ToolCall } from "../providers/model.ts";
import type { CommandResult } from "../runtime/result.ts";
import { parseObject } from "../support/json.ts";
import { headline } from "../support/text.ts";

const longestCycle = 8;
const barrenLimit = 10;
const refusalLimit = 3;

type Hash = number | bigint;

/** Refuses only repetition that cannot bring anything new. Its memory is its own, so compaction cannot erase it. */
export interface LoopGuard {
  /** Why this call must not run, if it must not. */
  refusal(call: ToolCall): string | undefined;
  record(call: ToolCall, result: CommandResult, mayHaveChanged: boolean): void;
  /** It has refused several calls with no progress between them. */
  isStuck(): boolean;
}

function callKey({ name, arguments: text }: ToolCall): Hash {
  const input = parseObject(text);
  if (!input) return Bun.hash(name + text);
  // A reworded description does not make a command a different one.
  const fields = Object.entries(input).filter(([field]) => field !== "description");
  return Bun.hash(name + JSON.stringify(fields.sort(([a], [b]) => (a < b ? -1 : 1))));
}

export function createLoopGuard(): LoopGuard {
  const repeats = new Map<Hash, { result: Hash; times: number }>();
  const seen = new Set<Hash>();
  let recent: { call: Hash; step: Hash }[] = [];
  let barren = 0;
  let refusals = 0;

  function wouldRepeatCycle(call: Hash): boolean {
    for (let length = 2; length <= longestCycle && 2 * length <= recent.length; length++) {
      const [earlier, later] = [recent.slice(-2 * length, -length), recent.slice(-length)];
      if (later[0]?.call === call && later.every(({ step }, index) => step === earlier[index]?.step)) return true;
    }
    return false;
  }

  function objection(call: ToolCall): string | undefined {
    const key = callKey(call);
    if ((repeats.get(key)?.times ?? 0) >= 2)
      return "It already gave the same result twice, and nothing has changed since.";
    if (wouldRepeatCycle(key)) return "It would start a sequence that has already run twice with the same results.";
    if (barren < barrenLimit) return undefined;
    barren = 0;
    return `Your last ${barrenLimit} calls showed nothing new.`;
  }

  return {
    refusal(call) {
      const reason = objection(call);
      if (!reason) return undefined;
      refusals++;
      return `Not run: ${headline(`${call.name} ${call.arguments}`, 160)}\n${reason} Use what you have, try something different, or finish.`;
    },
    record(call, result, mayHaveChanged) {
      if (result.waited) {
        // Time has passed, so what gave the same result before may give another now.
        repeats.clear();
        [recent, barren] = [[], 0];
        return;
      }
      const key = callKey(call);
      const outcome = Bun.hash(`${result.status} ${result.error} ${result.text} ${result.changes?.[0]?.diff}`);
      const step = Bun.hash(`${key} ${outcome}`);
      // Two different changes often print the same thing, or nothing, and are progress all the same.
      const novelty = mayHaveChanged ? step : outcome;
      const isNew = !seen.has(novelty);
      seen.add(novelty);
      if (isNew) [barren, refusals] = [0, 0];
      else barren++;
      if (isNew && mayHaveChanged) repeats.clear();
      const earlier = repeats.get(key);
      repeats.set(key, { result: outcome, times: earlier?.result === outcome ? earlier.times + 1 : 1 });
      recent = [...recent.slice(1 - 2 * longestCycle), { call: key, step }];
    },
    isStuck: () => refusals >= refusalLimit,
  };
}
