import type { CommandResult } from "../dispatch/command.ts";
import type { Context } from "../dispatch/context.ts";
import { keepEnds } from "../support/text.ts";
import type { Agent, Supervisor } from "./agent.ts";
import { resultText } from "./steps.ts";

const maxIdleClaims = 3;

/** Runs the user's check as a step. It is confined, because it runs code that the model may have written. */
export async function runCheck(command: string, context: Context): Promise<CommandResult> {
  const { runShell } = await import("../dispatch/shell.ts");
  const { task, emit, runtime, actor } = context;
  const index = ++task.steps;
  const id = `${task.id}-${index}`;
  const started = performance.now();
  emit({ type: "step_start", id, index, command: "check", label: `check ${command}` });
  await runtime.secrets.refresh("anything");
  (await import("../dispatch/confining.ts")).prepareForBuilds(context);
  const result = await runShell(command, { ...context, caller: "model", step: id, unwatched: true });
  await runtime.secrets.refresh("anything");
  const text = keepEnds(
    runtime.secrets.redact(resultText(result)),
    actor.resultChars ?? Number.POSITIVE_INFINITY,
    () => "…",
  );
  emit({ type: "step_end", id, index, ok: !result.status, text, changes: [], durationMs: performance.now() - started });
  context.signal.throwIfAborted();
  task.checked = !result.status;
  return { text, status: result.status };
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
