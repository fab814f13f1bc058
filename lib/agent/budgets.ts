import { plural } from "../support/text.ts";
import { formatDuration } from "../support/time.ts";
import type { Agent, Supervisor } from "./agent.ts";

const warnAtShare = 0.8;

/** Tells the model once when each budget is low, so that it can finish before it is cut off. */
export function budgetSupervisor({ context, maxSteps }: Agent): Supervisor {
  const { settings, task } = context;
  const warned = new Set<number>();
  let steps = 0;
  return {
    beforeRequest() {
      if (++steps === maxSteps && maxSteps > 1)
        return { tell: "This is your last step. Answer with what you have, and say what is left." };
      const budgets = [
        { limit: maxSteps, used: steps - 1, describe: (left: number) => plural(left, "step") },
        { limit: settings["agent.maxSeconds"] * 1000, used: Date.now() - task.startedAt, describe: formatDuration },
        {
          limit: settings["agent.maxCost"],
          used: task.usage.cost ?? 0,
          describe: (left: number) => `$${left.toPrecision(2)}`,
        },
      ];
      const low = budgets.flatMap(({ limit, used, describe }, index) => {
        if (limit === 0 || used < warnAtShare * limit || used >= limit || warned.has(index)) return [];
        warned.add(index);
        return describe(limit - used);
      });
      return low.length > 0
        ? { tell: `Only ${low.join(" and ")} left. Finish what matters most, then answer.` }
        : undefined;
    },
  };
}
