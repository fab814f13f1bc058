import { checkpointed } from "../actions/recording.ts";
import type { ActionContext, Context } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { keepEnds } from "../support/text.ts";
import type { Agent, Supervisor } from "./agent.ts";
import { asStep, resultText } from "./steps.ts";

const maxIdleClaims = 3;

/** Runs the user's check as a step. It is confined, because it runs code that the model may have written. */
export async function runCheck(command: string, context: Context): Promise<CommandResult> {
  const { runShell } = await import("../actions/shell.ts");
  const { task, runtime, actor } = context;
  const result = await asStep(context, { command: "check", label: `check ${command}` }, async (step) => {
    const running: ActionContext = { ...context, step, caller: "model", confined: true };
    runtime.secrets.refresh("anything");
    const { value: ran } = await checkpointed(running, { label: `check ${command}` }, (given) =>
      runShell(command, given),
    );
    runtime.secrets.refresh("anything");
    const limit = actor.resultChars ?? Number.POSITIVE_INFINITY;
    return { text: keepEnds(runtime.secrets.redact(resultText(ran)), limit, () => "…"), status: ran.status };
  });
  context.signal.throwIfAborted();
  task.checked = !result.status;
  return result;
}

/** `--check`: an answer stands only if the command succeeds. */
export function checkSupervisor({ context }: Agent, command: string): Supervisor {
  let idleClaims = 0;
  return {
    gate(action, _context, next) {
      if (!action.readOnly) idleClaims = 0;
      return next();
    },
    async onAnswer(answer) {
      const { status, text } = await runCheck(command, context);
      if (!status) return undefined;
      if (++idleClaims < maxIdleClaims)
        return { tell: `The task is not done: the check \`${command}\` fails. Fix the cause.\n\n${text}` };
      return {
        end: { text: answer, format: "markdown", status: "failed", error: `The check still fails: ${command}` },
      };
    },
  };
}
