import { existsSync } from "node:fs";
import { resolve } from "node:path";
import type { ToolCall } from "../../providers/model.ts";
import { readOnlyReason } from "../../runtime/mode.ts";
import { succeeded } from "../../runtime/result.ts";
import { parseObject } from "../../support/json.ts";
import { stampOf } from "../../workspace/tree.ts";
import type { Agent, Supervisor } from "../agent.ts";
import { describeCall } from "../steps.ts";

const isEdit = (call: ToolCall): boolean =>
  ["edit", "write", "patch", "apply_patch", "replace", "multiedit", "notebookedit"].includes(
    describeCall(call).command,
  );

/** A model whose edit failed may report the error as its answer, which a script would take for success. */
export function failedEditSupervisor({ context }: Agent): Supervisor {
  /** By each failed call's label: its file's state then, or the workspace's if it named no file that exists. */
  const failures = new Map<string, { path?: string; state: string }>();
  let hasAsked = false;
  const stateOf = (path?: string) => String(path ? stampOf(path) : Bun.hash(String([...context.task.changedFiles])));

  function existingFile(call: ToolCall): string | undefined {
    const named = parseObject(call.arguments)?.path;
    if (typeof named !== "string") return undefined;
    const path = resolve(context.workspace.cwd, named);
    return existsSync(path) ? path : undefined;
  }

  return {
    afterCalls(calls, results) {
      for (const [index, call] of calls.entries()) {
        const result = results[index];
        if (!result || !isEdit(call)) continue;
        const { label } = describeCall(call);
        // A blocked edit has an exit code of its own, and a held one is still to come.
        if (result.status === "failed" && !result.held && !result.skipsRest) {
          const path = existingFile(call);
          failures.set(label, { path, state: stateOf(path) });
        } else if (succeeded(result)) failures.delete(label);
      }
      return undefined;
    },
    onAnswer() {
      // A later change to the file, by any means, counts as the model's way of mending it.
      const [failed] = failures.entries().find(([, { path, state }]) => stateOf(path) === state) ?? [];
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
