import { type Agent, failed, type Supervisor, type Verdict } from "../agent/agent.ts";
import { runCheck } from "../agent/verdict/check.ts";
import type { ToolCall } from "../providers/model.ts";
import { plural } from "../support/text.ts";
import { commitGate } from "./commit.ts";
import { type HarnessRun, heldSteps } from "./state.ts";

const maxIdleClaims = 3;
const maxIdlePlans = 8;

/** The model and its waivers come before the plan that they are for, and the claim to be done after it. */
const turns: Record<string, number> = { model: -2, note: -1, finish: 1 };

const ownTools = ["model", "certify", "proceed", "ledger", "note", "finish"];

/** Puts each reply through the gate as one plan, runs the check after it, and decides what `done` is worth. */
export function planSupervisor(run: HarnessRun, agent: Agent): Supervisor {
  const { context } = run;
  // A worker's task may have a check, but that is the main agent's to pass.
  const check = context.actor.worker === undefined && run.policy.check ? context.task.check : undefined;
  const gate = commitGate(run);
  let unchecked = false;
  let claim: string | undefined;
  let idleClaims = 0;
  let idlePlans = 0;

  function refuseDone(answer: string, why: string, next: string): Verdict {
    if (++idleClaims < maxIdleClaims) return { tell: `The task is not done. ${why}\n${next}` };
    return { end: { text: answer, format: "markdown", status: "failed", reason: "stuck", error: why } };
  }

  function aStepFailed(): boolean {
    const { messages } = agent.conversation;
    const results = messages.slice(messages.findLastIndex(({ role }) => role === "assistant"));
    return results.some((message) => message.role === "tool" && message.isError);
  }

  function verdictOnPlan(news: string[]): Verdict {
    const { finish } = run.plan;
    if (finish?.status === "stuck") return failed(`Stuck: ${finish.summary}`, "gave_up");
    if (finish && heldSteps(run).length === 0 && aStepFailed())
      return refuseDone(
        finish.summary,
        "A step sent with `finish` failed or did not run.",
        "Look at its result first.",
      );
    claim = finish?.summary;
    return news.length > 0 ? { tell: news.join("\n\n") } : undefined;
  }

  return {
    beforeRequest() {
      claim = undefined;
      return undefined;
    },
    beforeCalls(calls: ToolCall[]) {
      run.plan = { waiting: heldSteps(run), held: [] };
      return calls.toSorted((a, b) => (turns[a.name] ?? 0) - (turns[b.name] ?? 0));
    },
    gate: (action, context, next) => (ownTools.includes(action.tool ?? "") ? next() : gate(action, context, next)),
    async afterCalls() {
      const { plan } = run;
      const news: string[] = [];
      const replaced = plan.attempted ? plan.waiting.splice(0).length : 0;
      if (replaced > 0)
        news.push(
          `This reply had changes and no \`proceed\`, so they replace the ${plural(replaced, "step")} held before.`,
        );
      if (plan.acted) [unchecked, idleClaims, idlePlans] = [true, 0, 0];
      else if (plan.attempted && plan.stop && ++idlePlans >= maxIdlePlans)
        return failed(
          `Stuck: the gate refused ${maxIdlePlans} plans in a row. Reword the task, or try another model.`,
          "stuck",
        );

      // A `finish` has the check run for it, as any answer does.
      if (check && unchecked && !plan.finish && heldSteps(run).length === 0) {
        unchecked = false;
        const { passed, output } = await runCheck(context, check);
        const next = passed ? "\nDo whatever else the request asks, then finish." : "";
        news.push(`The check \`${check.command}\` ${passed ? "passes" : "fails"}:\n${output}${next}`);
      }
      return verdictOnPlan(news);
    },
    claim: () => claim,
    onAnswer(answer) {
      const held = heldSteps(run).length;
      if (held === 0) return undefined;
      const next = 'Call `proceed` to run them, or `proceed` with {"drop": true} if they are not needed.';
      return refuseDone(answer, `${plural(held, "step is", "steps are")} held and did not run.`, next);
    },
  };
}
