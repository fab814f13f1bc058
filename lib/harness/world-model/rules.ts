// lib/harness/world-model holds the agent's rules, runs them in a sandbox, and judges what they predicted.

import { CadetError } from "../../support/errors.ts";
import { headline } from "../../support/text.ts";
import type { GatedAction, Prediction } from "../record/entries.ts";
import { unboundedGlob } from "./judge.ts";
import type { Fault } from "./sandbox.thread.ts";
import type { RuleSandbox } from "./sandbox.ts";

const maxRules = 200;
const maxFilesRead = 100;

export interface WorldRule {
  name: string;
  revision: number;
  line: number;
  /** It matches everyday actions too, so it is no irreversible action's own. */
  broad: boolean;
}

export interface WorldModel {
  /** How many sources it was built from. */
  revision: number;
  /** Newest first, as they are tried. */
  rules: WorldRule[];
  /** The sources that still have a rule, by revision. */
  sources: Map<number, string>;
}

export const noModel: WorldModel = { revision: 0, rules: [], sources: new Map() };

/** A model threw, ran past a limit or gave no valid prediction. */
export class ModelFault extends CadetError {}

/** A file before an action: its text, absent, or why that cannot be known. */
export type Before = (path: string) => { text?: string } | { unavailable: string };

export type Forecast =
  | { kind: "unmatched" }
  | { kind: "unavailable"; why: string }
  | { kind: "predicted"; rule: WorldRule; prediction: Prediction; readFiles: boolean };

function faultIn({ rules, sources }: WorldModel, { message, stack = "", rule: name }: Fault): ModelFault {
  const rule = rules.find((each) => each.name === name);
  const [, revision = rule?.revision, line = rule?.line] = /model-(\d+)\.js:(\d+)/.exec(stack) ?? [];
  const text = sources.get(Number(revision))?.split("\n")[Number(line) - 1];
  const where = `${rule ? `Rule "${rule.name}"` : "The model"} failed${line ? ` at line ${line}` : ""}`;
  return new ModelFault(`${where}: ${headline(message, 300)}${text ? `\n  ${headline(text, 200)}` : ""}`);
}

/** The model after one more source has added, replaced and removed rules. */
export async function revise(sandbox: RuleSandbox, model: WorldModel, source: string): Promise<WorldModel> {
  const revision = model.revision + 1;
  const sources = new Map([[revision, source]]);
  const reply = await sandbox.ask({ question: JSON.stringify({ revision }), sources, files: new Map() });
  if ("fault" in reply) throw faultIn({ ...model, sources }, reply.fault);
  const declared: (WorldRule & { removed?: true })[] = "answer" in reply ? JSON.parse(reply.answer) : [];
  if (declared.length === 0) throw new ModelFault("The source calls neither rule(...) nor remove(name).");

  let { rules } = model;
  for (const { name, line, broad, removed } of declared) {
    const others = rules.filter((rule) => rule.name !== name);
    if (removed && others.length === rules.length)
      throw new ModelFault(`There is no rule "${headline(name)}" to remove.`);
    rules = removed ? others : [{ name, revision, line, broad }, ...others];
    if (rules.length > maxRules) throw new ModelFault(`A model has at most ${maxRules} rules.`);
  }
  const inUse = [...model.sources, ...sources].filter(([each]) => rules.some((rule) => rule.revision === each));
  return { revision, rules, sources: new Map(inUse) };
}

/** What the newest matching rule expects of an action. A rule is run again for each file that it turns out to need. */
export async function predict(
  sandbox: RuleSandbox,
  model: WorldModel,
  action: GatedAction,
  before: Before,
): Promise<Forecast> {
  const { rules, sources } = model;
  const question = JSON.stringify({ rules, action });
  const files = new Map<string, string | undefined>();
  while (files.size <= maxFilesRead) {
    const reply = await sandbox.ask({ question, sources, files });
    if ("fault" in reply) throw faultIn(model, reply.fault);
    if ("needs" in reply) {
      const file = before(reply.needs);
      if ("unavailable" in file) return { kind: "unavailable", why: file.unavailable };
      files.set(reply.needs, file.text);
      continue;
    }
    const { rule: name, prediction }: { rule?: string; prediction?: Prediction } = JSON.parse(reply.answer);
    const rule = rules.find((each) => each.name === name);
    if (!rule || !prediction) return { kind: "unmatched" };
    const glob = unboundedGlob(prediction, action);
    if (!glob) return { kind: "predicted", rule, prediction, readFiles: files.size > 0 };
    throw faultIn(model, { rule: name, message: `${glob} matches everything. Name the paths, or say "unknown"` });
  }
  throw new ModelFault(`A rule may read at most ${maxFilesRead} files.`);
}
