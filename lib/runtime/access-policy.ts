// Gathers from a context all that lib/security needs to decide access.

import type { AccessPolicy } from "../security/policy.ts";
import { hasOrigin } from "../security/rules.ts";
import type { Settings } from "../settings/schema.ts";
import { scoped } from "../support/scoped.ts";
import type { Context, Runtime } from "./context.ts";
import { grantsOf } from "./grants.ts";
import { readOnlyReason } from "./mode.ts";

const changesOf = scoped((_runtime: Runtime): { firstAt?: number } => ({}));

/** Called before an action that may change files. What appears from then on may be the run's own work. */
export function noteChangeStarts(runtime: Runtime): void {
  changesOf(runtime).firstAt ??= Date.now();
}

/** A skill's rules bind a model for one task. The rules from another agent's files never bind a person. */
function settingsFor({ caller, settings, task }: Context): Settings {
  const denied = settings["security.deny"];
  const binding =
    caller === "model" ? [...denied, ...(task.rules?.deny ?? [])] : denied.filter((rule) => !hasOrigin(rule));
  return binding.length === denied.length ? settings : { ...settings, "security.deny": binding };
}

/** `tools` are the names that rules may call the command by. */
export function accessPolicyOf(context: Context, tools: string[] = []): AccessPolicy {
  const { runtime, caller, settings, workspace } = context;
  return {
    caller,
    tools,
    settings: settingsFor(context),
    workspace,
    readOnlyReason: readOnlyReason(context),
    fullAccess: runtime.options.fullAccess,
    approvesAll: runtime.autoApprove || !settings["security.requireConfirmation"],
    grants:
      caller === "model" ? [...grantsOf(runtime).map(({ rule }) => rule), ...(context.task.rules?.allow ?? [])] : [],
    firstChangeAt: changesOf(runtime).firstAt,
  };
}
