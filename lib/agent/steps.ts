import type { CommandResult } from "../dispatch/command.ts";
import type { Action, Interceptor } from "../dispatch/context.ts";
import { chain, dispatch, failure } from "../dispatch/dispatch.ts";
import type { ToolCall } from "../providers/model.ts";
import { headline } from "../support/text.ts";
import { type Agent, append } from "./agent.ts";
import type { LoopGuard } from "./guard.ts";
import { invocationFor } from "./tools.ts";

const refused = (text: string): CommandResult => ({ text, status: "failed" });

/** A result as the model reads it. */
export function resultText({ text, error, note }: CommandResult): string {
  return [text.replace(/\n$/, ""), error, note].filter(Boolean).join("\n") || "(no output)";
}

function describeCall({ name, arguments: text }: ToolCall): { command: string; label: string; reason?: string } {
  const [input] = Bun.JSONL.parseChunk(text).values as (Record<string, unknown> | undefined)[];
  const field = (key: string) => (typeof input?.[key] === "string" ? input[key] : undefined);
  const subject = field("command") ?? [field("pattern"), field("path")].filter(Boolean).join(" ");
  const label = headline(name === "cadet" && subject ? subject : `${name} ${subject}`, 200);
  const reason = field("description");
  return { command: label.split(" ", 1)[0] ?? name, label, reason: reason && headline(reason, 200) };
}

const onlyReads = ({ readOnly, questions, access }: Action): boolean =>
  readOnly &&
  questions.length === 0 &&
  access.length > 0 &&
  access.every(({ kind }) => kind === "read" || kind === "shell");

/** Runs one call as a numbered step. `held` is a reason not to run it at all. */
async function runStep(
  agent: Agent,
  call: ToolCall,
  guard: LoopGuard,
  gate: Interceptor,
  held?: string,
): Promise<CommandResult> {
  const { emit, task, runtime } = agent.context;
  const index = ++task.steps;
  const id = `${task.id}-${index}`;
  const context = { ...agent.context, step: id };
  const started = performance.now();
  emit({
    type: "step_start",
    id,
    index,
    ...describeCall({ ...call, arguments: runtime.secrets.redact(call.arguments) }),
  });

  let mayHaveChanged = false;
  const watch: Interceptor = (action, _context, next) => {
    mayHaveChanged = !onlyReads(action) && action.access.length > 0;
    return next();
  };
  const refusal = held ?? guard.refusal(call);
  const result = refusal
    ? refused(refusal)
    : await invocationFor(call, agent).then(
        (invocation) => dispatch(invocation, context, chain([gate, watch])),
        (error) => failure(error, context),
      );
  const ok = (result.status ?? "done") === "done";
  if (!refusal) guard.record(call, result, mayHaveChanged && (ok || result.error !== undefined));
  emit({
    type: "step_end",
    id,
    index,
    ok,
    text: resultText(result),
    changes: result.changes ?? [],
    durationMs: performance.now() - started,
  });
  return result;
}

/**
 * Runs a reply's calls and appends their results, each as soon as those before it are in.
 * Reads run side by side. Anything else waits for what came before it, and is waited for.
 */
export async function runCalls(
  agent: Agent,
  calls: ToolCall[],
  guard: LoopGuard,
  cutOff?: ToolCall,
): Promise<CommandResult[]> {
  const gates = agent.supervisors.flatMap(({ gate }) => gate ?? []);
  const results: CommandResult[] = [];
  let earlier: Promise<unknown> = Promise.resolve();

  for (const call of calls) {
    const before = earlier;
    const mayGoOn = Promise.withResolvers<void>();
    const inOrder: Interceptor = async (action, _context, next) => {
      if (onlyReads(action)) mayGoOn.resolve();
      else await before;
      return next();
    };
    const skipped = agent.context.signal.aborted || results.some(({ endsRun, skipsRest }) => endsRun || skipsRest);
    const held = skipped
      ? "Not run, because of how an earlier call ended."
      : call === cutOff
        ? cutOffAdvice
        : undefined;
    earlier = Promise.all([runStep(agent, call, guard, chain([inOrder, ...gates]), held), before]).then(([result]) => {
      const isError = (result.status ?? "done") !== "done";
      const images = agent.model.seesImages ? result.images : undefined;
      const unseen = result.images && !images ? "\nThe image is left out: this model cannot see images." : "";
      append(agent, {
        role: "tool",
        callId: call.id,
        name: call.name,
        text: resultText(result) + unseen,
        isError,
        images,
      });
      results.push(result);
    });
    await Promise.race([mayGoOn.promise, earlier]);
  }
  await earlier;
  return results;
}

const cutOffAdvice = "Not run: the token limit cut this call off. Send it again in smaller pieces.";
