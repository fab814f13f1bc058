import { type Agent, failed, type Supervisor, type Verdict } from "../agent/agent.ts";
import type { ToolCall } from "../providers/model.ts";
import { plural } from "../support/text.ts";
import { recordCheck } from "./check.ts";
import { commitGate } from "./commit.ts";
import { ofType } from "./record/entries.ts";
import { type HarnessRun, heldSteps } from "./state.ts";

const maxIdleClaims = 3;
const maxIdlePlans = 8;

/** The model and its waivers come before the plan that they are for, and the claim to be done after it. */
const turns: Record<string, number> = { model: -2, note: -1, finish: 1 };

const ownTools = ["model", "certify", "proceed", "ledger", "note", "finish"];

/** Puts each reply through the gate as one plan, runs the check after it, and decides what `done` is worth. */
export function planSupervisor(run: HarnessRun, agent: Agent): Supervisor {
  const { check } = run.policy;
  const gate = commitGate(run);
  let unchecked = false;
  /** The check's result, for as long as nothing can have happened since. */
  let fresh: { ok: boolean; output: string } | undefined;
  let checkMayClaim = true;
  let claim: string | undefined;
  let idleClaims = 0;
  let idlePlans = 0;

  function refuseDone(answer: string, why: string, next: string): Verdict {
    if (++idleClaims < maxIdleClaims) return { tell: `The task is not done. ${why}\n${next}` };
    return { end: { text: answer, format: "markdown", status: "failed", error: why } };
  }

  function aStepFailed(): boolean {
    const { messages } = agent.conversation;
    const results = messages.slice(messages.findLastIndex(({ role }) => role === "assistant"));
    return results.some((message) => message.role === "tool" && message.isError);
  }

  /** A check that passed at the start cannot show that the task is done. */
  function checkDecides(): boolean {
    return checkMayClaim && fresh?.ok === true && ofType(run.ledger.entries, "check")[0]?.ok === false;
  }

  function verdictOnPlan(news: string[]): Verdict {
    const { finish } = run.plan;
    if (checkDecides()) {
      checkMayClaim = false;
      claim = finish?.status === "done" ? finish.summary : `The check passes: ${check}`;
    } else if (finish?.status === "stuck") return failed(`Stuck: ${finish.summary}`);
    else if (finish && heldSteps(run).length === 0 && fresh?.ok !== false && aStepFailed())
      return refuseDone(
        finish.summary,
        "A step sent with `finish` failed or did not run.",
        "Look at its result first.",
      );
    else claim = finish?.summary;
    return news.length > 0 ? { tell: news.join("\n\n") } : undefined;
  }

  return {
    beforeRequest() {
      [fresh, claim] = [undefined, undefined];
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
        return failed(`Stuck: the gate refused ${maxIdlePlans} plans in a row. Reword the task, or try another model.`);

      if (check && unchecked && heldSteps(run).length === 0) {
        unchecked = false;
        fresh = await recordCheck(run, check);
        // A refused `finish` shows the output itself.
        if (!plan.finish) news.push(`The check \`${check}\` ${fresh.ok ? "passes" : "fails"}:\n${fresh.output}`);
      }
      return verdictOnPlan(news);
    },
    claim: () => claim,
    async onAnswer(answer) {
      const held = heldSteps(run).length;
      if (held > 0) {
        const next = 'Call `proceed` to run them, or `proceed` with {"drop": true} if they are not needed.';
        return refuseDone(answer, `${plural(held, "step is", "steps are")} held and did not run.`, next);
      }
      const result = check && (fresh ?? (await recordCheck(run, check)));
      if (!result || result.ok) return undefined;
      return refuseDone(
        answer,
        `The check fails: ${check}`,
        `Fix the cause, or call \`finish\` with "stuck".\n\n${result.output}`,
      );
    },
  };
}
