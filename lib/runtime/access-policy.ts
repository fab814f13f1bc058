// Gathers from a context all that lib/security needs to decide access.

import type { AccessPolicy } from "../security/policy.ts";
import { scoped } from "../support/scoped.ts";
import type { Context, Runtime } from "./context.ts";
import { grantsOf } from "./grants.ts";
import { readOnlyReason } from "./mode.ts";

const changesOf = scoped((_runtime: Runtime): { firstAt?: number } => ({}));

/** Called before an action that may change files. What appears from then on may be the run's own work. */
export function noteChangeStarts(runtime: Runtime): void {
  changesOf(runtime).firstAt ??= Date.now();
}

/** `tools` are the names that rules may call the command by. */
export function accessPolicyOf(context: Context, tools: string[] = []): AccessPolicy {
  const { runtime, caller, settings, workspace } = context;
  return {
    caller,
    tools,
    settings,
    workspace,
    readOnlyReason: readOnlyReason(context),
    fullAccess: runtime.options.fullAccess,
    approvesAll: runtime.autoApprove || !settings["security.requireConfirmation"],
    grants: caller === "model" ? grantsOf(runtime).map(({ rule }) => rule) : [],
    firstChangeAt: changesOf(runtime).firstAt,
  };
}
