// The only writers of a runtime's mode and approval, which are read-only to all other code.

import type { Mode } from "../events.ts";
import type { Context, Runtime } from "./context.ts";

export function switchMode(runtime: Runtime, mode: Mode): void {
  Object.assign(runtime, { mode });
  const { session } = runtime;
  if (session && (session.state.mode ?? "agent") !== mode) session.update({ mode });
}

export function setAutoApprove(runtime: Runtime, autoApprove: boolean): void {
  Object.assign(runtime, { autoApprove });
}

/** Whether `-y`, or the setting that means the same, is in effect. */
export function approvesAll({ runtime, settings }: Pick<Context, "runtime" | "settings">): boolean {
  return runtime.autoApprove || !settings["security.requireConfirmation"];
}

/** Whether an ordinary approval needs no person: it is given at once, or a model is asked. */
export function approvesUnattended(context: Context): boolean {
  return approvesAll(context) || context.settings["security.commandApproval"] === "auto";
}

/** Why this caller may change nothing, when that is so. */
export function readOnlyReason({ runtime, settings, caller, actor }: Context): string | undefined {
  if (settings["security.readOnlyMode"]) return "Read-only mode is on (--read-only, security.readOnlyMode).";
  if (caller === "person") return undefined;
  if (actor.readOnly) return "This task is read-only. Describe the change instead.";
  return runtime.mode === "plan" ? "Plan mode is read-only. Describe the change instead." : undefined;
}
