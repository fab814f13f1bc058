import { proveFirst, redAdvice, sendRule, suggestRule, thenProceed } from "./advice.ts";
import { presentFiles } from "./before.ts";
import { type Certificate, type GatedAction, ofType } from "./record/entries.ts";
import { certify, type HarnessRun } from "./state.ts";
import { type Forecast, ModelFault, predict } from "./world-model/rules.ts";

export type Predicted = Extract<Forecast, { kind: "predicted" }>;

/** With no world model there is no forecast. */
export type Admission = { refusal: string } | { forecast?: Predicted; untested?: boolean };

/** Actions that ran, and those that a kill left with no outcome. */
function actionsTaken({ ledger: { entries } }: HarnessRun): number {
  return ofType(entries, "action").length - ofType(entries, "outcome").filter(({ finding }) => !finding).length;
}

function admitBlind(run: HarnessRun, gated: GatedAction): Admission {
  const { blindActions } = run.policy;
  if (!gated.irreversible && actionsTaken(run) < blindActions) return {};
  const rules = new Set([...ofType(run.ledger.entries, "action").map(({ action }) => action), gated].map(suggestRule));
  const why = gated.irreversible
    ? "An irreversible action needs a world model."
    : `The ${blindActions} changes allowed without a world model are used up.`;
  return { refusal: `${why} Send \`model\` ${thenProceed} These rules will do:\n${[...rules].join("\n")}` };
}

/** A rule is an irreversible action's own when it speaks for nothing reversible. */
function isOwnRule({ evaluation, ledger }: HarnessRun, { rule, prediction }: Predicted): boolean {
  const servesOthers = evaluation.findings.some((finding) => {
    const entry = ledger.entries[finding.entry];
    return finding.rule === rule.name && entry?.type === "action" && !entry.action.irreversible;
  });
  return !rule.broad && !servesOthers && prediction.ok !== "unknown";
}

async function admitByRule(run: HarnessRun, gated: GatedAction, certificate: Certificate): Promise<Admission> {
  if (certificate.state === "none") return admitBlind(run, gated);
  if (certificate.state === "red")
    return { refusal: `${redAdvice(run, certificate)}\nPut \`proceed\` in the same reply.` };

  let forecast: Forecast;
  try {
    forecast = await predict(run.environment.sandbox, run.evaluation.model, gated, presentFiles(run.environment));
  } catch (error) {
    if (!(error instanceof ModelFault)) throw error;
    return { refusal: `${error.message}\nSend \`model\` with that rule corrected, ${thenProceed}` };
  }
  if (forecast.kind !== "predicted") return { refusal: `No rule matches this action. ${sendRule(gated)}` };
  if (gated.irreversible && !isOwnRule(run, forecast))
    return { refusal: `An irreversible action needs a rule of its own, with ok true or false. ${sendRule(gated)}` };
  return { forecast, untested: certificate.untested.includes(forecast.rule.name) };
}

/** The commit gate: whether an action that may change something runs now. It reads the policy and the record only. */
export async function admit(run: HarnessRun, gated: GatedAction): Promise<Admission> {
  const certificate = certify(run);
  const admission = await admitByRule(run, gated, certificate);
  if (!gated.irreversible || certificate.held > 0) return admission;
  return { refusal: "refusal" in admission ? `${admission.refusal}\n${proveFirst}` : proveFirst };
}
