// Gathers from a context all that lib/security needs to decide access.

import type { AccessPolicy } from "../security/policy.ts";
import { hasOrigin, parseRule } from "../security/rules.ts";
import type { Settings } from "../settings/schema.ts";
import { scoped } from "../support/scoped.ts";
import { someOf } from "../support/text.ts";
import type { Context, Runtime } from "./context.ts";
import { grantsOf } from "./grants.ts";
import { approvesAll, approvesUnattended, readOnlyReason } from "./mode.ts";

const changePeriodsOf = scoped((_runtime: Runtime): NonNullable<AccessPolicy["changePeriods"]> => []);

/** The lines that the reader sandbox has stopped. Given again, they are asked about. */
export const linesThatNeedMore = scoped((_runtime: Runtime) => new Set<string>());

/** Marks the time in which an action may change files, so that new files count as the run's own. A job's never ends. */
export function changePeriod(runtime: Runtime, outlivesStep: boolean): Disposable {
  const period = { start: Date.now(), end: Number.POSITIVE_INFINITY };
  changePeriodsOf(runtime).push(period);
  return {
    [Symbol.dispose]() {
      if (!outlivesStep) period.end = Date.now();
    },
  };
}

/** A skill's rules bind a model for one task. The rules from another agent's files never bind a person. */
function settingsFor({ caller, settings, task }: Context): Settings {
  const denied = settings["security.deny"];
  const binding =
    caller === "model" ? [...denied, ...(task.rules?.deny ?? [])] : denied.filter((rule) => !hasOrigin(rule));
  return binding.length === denied.length ? settings : { ...settings, "security.deny": binding };
}

export const checkScriptsOf = ({ task }: Pick<Context, "task">): string[] => [...(task.check?.scripts.keys() ?? [])];

/** What a model may do with nobody to ask, in words for it. Empty when it may do all that a person could approve. */
export function describeAllowances(context: Context): string {
  if (approvesUnattended(context)) return "";
  const { settings, grants = [] } = accessPolicyOf({ ...context, caller: "model" });
  const rules = [...settings["security.autoApprove"], ...grants].map((rule) =>
    rule === "read-only" ? "reading the project, read-only commands" : parseRule(rule).source,
  );
  return `Allowed without approval: ${someOf(rules, 30) || "nothing"}.`;
}

/** `tools` are the names that rules may call the command by. */
export function accessPolicyOf(context: Context, tools: string[] = []): AccessPolicy {
  const { runtime, caller, workspace } = context;
  return {
    caller,
    tools,
    settings: settingsFor(context),
    workspace,
    readOnlyReason: readOnlyReason(context),
    fullAccess: runtime.options.fullAccess,
    approvesAll: approvesAll(context),
    grants:
      caller === "model" ? [...grantsOf(runtime).map(({ rule }) => rule), ...(context.task.rules?.allow ?? [])] : [],
    changePeriods: changePeriodsOf(runtime),
    linesThatNeedMore: linesThatNeedMore(runtime),
    checkScripts: checkScriptsOf(context),
  };
}
