import { join } from "node:path";
import type { Context } from "../runtime/context.ts";
import { plural } from "../support/text.ts";
import { type ProjectView, pastFiles } from "./before.ts";
import {
  type Certificate,
  type EntryFinding,
  type EntryOf,
  type Finding,
  type GatedAction,
  type LedgerEntry,
  type Observed,
  ofType,
  transitionsOf,
} from "./record/entries.ts";
import { judge } from "./world-model/judge.ts";
import { ModelFault, noModel, predict, revise, type WorldModel } from "./world-model/rules.ts";
import { createSandbox, type RuleSandbox } from "./world-model/sandbox.ts";

/** A world model, and how it fares on each recorded action. While the model stays, a new action only adds a finding. */
export interface Evaluation {
  model: WorldModel;
  findings: EntryFinding[];
}

export interface ReplayEnvironment extends ProjectView {
  sandbox: RuleSandbox;
}

/** Where a run's world models are tried: a sandbox, and the workspace as seen from the folder where the run began. */
export function openReplayEnvironment(
  { runtime, settings, workspace, signal, task }: Context,
  folder: string,
): ReplayEnvironment {
  const cwd = join(workspace.root, folder);
  return { runtime, settings, workspace: { ...workspace, cwd }, runningTask: task.id, sandbox: createSandbox(signal) };
}

/** Runs a world model on one action, against the workspace as it was then. */
export async function replayOne(
  environment: ReplayEnvironment,
  model: WorldModel,
  action: GatedAction,
  outcome: Observed & Pick<EntryOf<"outcome">, "checkpoint">,
): Promise<Finding> {
  if (model.rules.length === 0) return { verdict: "unmatched" };
  const forecast = await predict(environment.sandbox, model, action, pastFiles(environment, outcome.checkpoint));
  if (forecast.kind === "predicted") return judge(forecast.rule.name, forecast.prediction, outcome);
  return forecast.kind === "unmatched" ? { verdict: "unmatched" } : { verdict: "unchecked", why: forecast.why };
}

/** Runs the whole ledger through a world model. */
export async function replay(
  environment: ReplayEnvironment,
  model: WorldModel,
  entries: readonly LedgerEntry[],
): Promise<Evaluation> {
  const findings: EntryFinding[] = [];
  for (const { action, outcome } of transitionsOf(entries)) {
    const finding = await replayOne(environment, model, action.action, outcome).catch((error) => {
      throw error instanceof ModelFault
        ? new ModelFault(`On entry ${action.index} (${action.label}): ${error.message}`)
        : error;
    });
    findings.push({ entry: action.index, label: action.label, ...finding });
  }
  return { model, findings };
}

/** Builds a ledger's final world model from its sources, and replays it. */
export async function replayRecord(
  environment: ReplayEnvironment,
  entries: readonly LedgerEntry[],
): Promise<Evaluation> {
  let model = noModel;
  for (const { source } of ofType(entries, "model")) model = await revise(environment.sandbox, model, source);
  return replay(environment, model, entries);
}

export function certificateOf({ model, findings }: Evaluation, entries: readonly LedgerEntry[]): Certificate {
  const waivers = new Set(ofType(entries, "note").map(({ waive }) => waive));
  const groups = Object.groupBy(model.revision === 0 ? [] : findings, ({ entry, verdict }) =>
    verdict === "mismatch" && waivers.has(entry) ? "waived" : verdict === "unmatched" ? "mismatch" : verdict,
  );
  const { held = [], mismatch: mismatches = [], waived = [], unknown = [], unchecked = [] } = groups;
  const proven = new Set(held.map(({ rule }) => rule));
  const names = model.rules.map(({ name }) => name).reverse();
  return {
    state: model.revision === 0 ? "none" : mismatches.length > 0 ? "red" : held.length > 0 ? "green" : "unproven",
    revision: model.revision,
    actions: findings.length,
    held: held.length,
    mismatches,
    waived,
    unknown,
    unchecked,
    exercised: names.filter((name) => proven.has(name)),
    untested: names.filter((name) => !proven.has(name)),
  };
}

export function describeFinding({ verdict, rule, why }: Finding): string {
  if (verdict === "unmatched") return "no rule matches it";
  const plain = verdict === "held" ? "the prediction held" : "unknown";
  return rule ? `rule "${rule}": ${why ?? plain}` : (why ?? plain);
}

export const describeListed = (listed: EntryFinding): string =>
  `entry ${listed.entry} (${listed.label}): ${describeFinding(listed)}`;

export function certificateHeadline({ state, revision, actions, held, mismatches }: Certificate): string {
  const recorded = plural(actions, "recorded action");
  if (state === "none") return `No world model, and ${recorded}.`;
  if (state === "red") return `World model ${revision} is red: it fails on ${mismatches.length} of ${recorded}.`;
  if (state === "green") return `World model ${revision} is green: ${plural(held, "prediction")} held, of ${recorded}.`;
  return `World model ${revision} is unproven until a definite prediction holds. Nothing contradicts it.`;
}

/** The lines under a certificate's headline. Each list keeps its latest `limit` entries. */
export function certificateDetails(certificate: Certificate, limit = Number.POSITIVE_INFINITY): string[] {
  const rules = (title: string, names: string[]) => (names.length > 0 ? [`${title} rules: ${names.join(", ")}`] : []);
  const list = (title: string, listed: EntryFinding[]) => [
    ...listed.slice(-limit).map((each) => `${title}: ${describeListed(each)}`),
    ...(listed.length > limit ? [`${title}: ${listed.length - limit} earlier ones too`] : []),
  ];
  return [
    ...rules("Exercised", certificate.exercised),
    ...rules("Untested", certificate.untested),
    ...list("Mismatch", certificate.mismatches),
    ...list("Waived", certificate.waived),
    ...list("Not predicted", certificate.unknown),
    ...list("Not checked", certificate.unchecked),
  ];
}
