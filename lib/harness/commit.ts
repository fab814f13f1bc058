import { describeCall, resultText } from "../agent/steps.ts";
import type { Gate } from "../runtime/context.ts";
import { type Action, type Context, notify } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { succeeded, withNote } from "../runtime/result.ts";
import { sha256 } from "../support/files.ts";
import { keepEnds } from "../support/text.ts";
import { repairAdvice } from "./advice.ts";
import { describeFinding, describeListed, replayOne } from "./certificate.ts";
import { admit, type Predicted } from "./gate.ts";
import { describeAction, effectsOf, followFiles, isGoverned, labelOf, recordExternal } from "./observe.ts";
import type { EntryFinding, Finding, GatedAction } from "./record/entries.ts";
import { type HarnessRun, heldSteps } from "./state.ts";
import { isDefinite, judge } from "./world-model/judge.ts";

const keptOfRead = 2000;
const keptOfChange = 40_000;

type Next = () => Promise<CommandResult>;

export const excerpt = (text: string, limit = keptOfRead): string => keepEnds(text, limit, () => "…");

async function read(run: HarnessRun, action: Action, next: Next): Promise<CommandResult> {
  const result = await next();
  followFiles(run, action);
  const text = resultText(result);
  const label = labelOf(run, action);
  run.ledger.append({ type: "read", label, ok: succeeded(result), output: excerpt(text), digest: sha256(text) });
  return heldSteps(run).length > 0 && action.access.length > 0
    ? withNote(result, "(The held steps have not run yet.)")
    : result;
}

/** The same call must be free to come again once the gate is open, so the loop guard is kept out of it. */
function keepBack(
  { plan }: HarnessRun,
  stop: NonNullable<HarnessRun["plan"]["stop"]>,
  { call }: Action,
): CommandResult {
  if (call && !stop.drops) plan.held.push(call);
  const text = stop.drops
    ? `Not run. ${stop.advice}`
    : stop.told
      ? "Held, behind the step above."
      : `Held, not run yet. ${stop.advice}`;
  stop.told = true;
  return { text, status: "failed", waited: true, held: true };
}

/** The checkpoint has the last word on what a rule read, since a file may change while an approval waits. */
async function findingFor(
  { environment, evaluation }: HarnessRun,
  gated: GatedAction,
  forecast: Predicted | undefined,
  outcome: Parameters<typeof replayOne>[3],
): Promise<Finding> {
  if (!forecast) return { verdict: "unmatched" };
  const replayed =
    forecast.readFiles && (await replayOne(environment, evaluation.model, gated, outcome).catch(() => undefined));
  return replayed && replayed.verdict !== "unchecked"
    ? replayed
    : judge(forecast.rule.name, forecast.prediction, outcome);
}

function reasonToPause(gated: GatedAction, forecast?: Predicted, untested?: boolean): string | undefined {
  if (gated.irreversible) return "An irreversible step ends a plan.";
  if (forecast && !isDefinite(forecast.prediction)) return 'A step predicted as "unknown" ends a plan.';
  return untested ? `The step before it was the first test of rule "${forecast?.rule.name}".` : undefined;
}

function surprise(run: HarnessRun, listed: EntryFinding, result: CommandResult): CommandResult {
  run.plan.stop = { drops: true, advice: "The surprise above ended the plan. Send this again if it still holds." };
  const advice = `${repairAdvice(run, [listed])}\nYour next changes can go in the same reply.`;
  return withNote(
    result,
    `Surprise at ${describeListed(listed)}. Changes wait until the world model is repaired.\n${advice}`,
  );
}

async function change(run: HarnessRun, action: Action, context: Context, next: Next): Promise<CommandResult> {
  const { plan, ledger } = run;
  plan.attempted = true;
  if (plan.stop) return keepBack(run, plan.stop, action);
  const [label, gated] = [labelOf(run, action), await describeAction(run, action, context)];
  const admission = await admit(run, gated);
  if ("refusal" in admission) {
    ledger.append({ type: "refusal", label, why: admission.refusal });
    plan.stop = { advice: admission.refusal };
    return keepBack(run, plan.stop, action);
  }

  const { forecast, untested } = admission;
  recordExternal(run);
  followFiles(run, action);
  const { index } = ledger.append({
    type: "action",
    label,
    action: gated,
    rule: forecast?.rule.name,
    prediction: forecast?.prediction,
  });
  const result = await next();
  const ran = result.execution !== undefined;
  const ok = succeeded(result);
  const outcome = {
    ok,
    output: excerpt(resultText(result), keptOfChange),
    ...effectsOf(run, action, gated, result),
  };
  const counts = result.status !== "stopped" && (ran || !gated.applies);
  const finding = counts ? await findingFor(run, gated, forecast, outcome) : undefined;
  ledger.append({ type: "outcome", of: index, ...outcome, finding });
  plan.acted ||= ran;
  if (!finding) return result;

  const listed = { entry: index, label, ...finding };
  run.evaluation.findings.push(listed);
  const report = forecast
    ? `${describeFinding(finding)} ${JSON.stringify(forecast.prediction)}`
    : "run with no world model";
  notify(context, run.verbose ? "info" : "debug", `Entry ${index}, ${report}`);
  if (finding.verdict === "mismatch") return surprise(run, listed, result);
  const pause = reasonToPause(gated, forecast, untested);
  if (pause) plan.stop = { advice: `${pause} Call \`proceed\` to run the held steps; do not send them again.` };
  return result;
}

/** The one way to the world: every action is recorded, and every change passes the gate first. */
export function commitGate(run: HarnessRun): Gate {
  return async (action, context, next) => {
    if (isGoverned(action)) return change(run, action, context, next);
    const { stop, held } = run.plan;
    // Stopping a server now would take it from the held command that is to query it.
    const mustWait = action.name === "job" && held.some((call) => /^(bash|job)\b/.test(describeCall(call).command));
    if (mustWait && stop && !stop.drops) return keepBack(run, stop, action);
    return read(run, action, next);
  };
}
