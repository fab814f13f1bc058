import { actionLabel } from "../actions/label.ts";
import type { Denial } from "../events.ts";
import { describeAllowances } from "../runtime/access-policy.ts";
import type { Action, Context } from "../runtime/context.ts";
import { type CommandResult, withNote } from "../runtime/result.ts";
import { headline } from "../support/text.ts";

/** Lists an action of a model's that was not allowed in its task's result. The model is told what it may do instead. */
export function denied(action: Action, result: CommandResult, context: Context): CommandResult {
  const { caller, task, workspace, runtime } = context;
  if (caller === "person") return result;
  const { redact } = runtime.secrets;
  const denial: Denial = {
    action: headline(redact(actionLabel(action, workspace)), 200),
    status: result.status === "blocked" ? "blocked" : "refused",
    reason: redact(result.text),
    irreversible: action.irreversible || undefined,
    worker: context.actor.worker,
  };
  if (!task.denied.some((earlier) => Bun.deepEquals(earlier, denial))) task.denied.push(denial);
  return denial.status === "blocked" ? withNote(result, describeAllowances(context)) : result;
}
