import type { ToolCall } from "../../providers/model.ts";
import { readOnlyReason } from "../../runtime/mode.ts";
import { succeeded } from "../../runtime/result.ts";
import type { Agent, Supervisor } from "../agent.ts";
import { describeCall } from "../steps.ts";

const isEdit = (call: ToolCall): boolean =>
  ["edit", "write", "patch", "apply_patch", "replace", "multiedit", "notebookedit"].includes(
    describeCall(call).command,
  );

/** A model whose edit failed may report the error as its answer, which a script would take for success. */
export function failedEditSupervisor({ context }: Agent): Supervisor {
  let failed: string | undefined;
  let revision = context.task.revision;
  let hasAsked = false;
  return {
    afterCalls(calls, results) {
      const failures = new Set<string>();
      for (const [index, call] of calls.entries()) {
        const result = results[index];
        if (!result || !isEdit(call)) continue;
        // A blocked edit has an exit code of its own, and a held one is still to come.
        if (result.status === "failed" && !result.held && !result.skipsRest) failures.add(describeCall(call).label);
        else if (succeeded(result)) failures.delete(describeCall(call).label);
      }
      // Any change in a later reply counts as the model's way of mending it.
      if (failures.size > 0 || context.task.revision !== revision) [failed] = failures;
      revision = context.task.revision;
      return undefined;
    },
    onAnswer() {
      if (!failed || hasAsked || readOnlyReason(context)) return undefined;
      hasAsked = true;
      return {
        tell:
          `Your \`${failed}\` did not succeed. If the request needs that change and you may make it, do so now. ` +
          "If you cannot, call the cadet tool with `fail <reason>`. If the task is done all the same, give your answer again in full.",
      };
    },
  };
}
