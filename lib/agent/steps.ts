import { chain, dispatch } from "../dispatch/dispatch.ts";
import type { ToolCall } from "../providers/model.ts";
import { pdfLeftOut } from "../providers/protocols/history.ts";
import type { Action, Context, Gate, Task } from "../runtime/context.ts";
import type { CommandResult } from "../runtime/result.ts";
import { failure, succeeded, withNote } from "../runtime/result.ts";
import { parseObject } from "../support/json.ts";
import { scoped } from "../support/scoped.ts";
import { headline } from "../support/text.ts";
import { type Agent, append } from "./agent.ts";
import { createLoopGuard } from "./guard.ts";
import { noticeSources } from "./notices.ts";
import { invocationFor } from "./tools.ts";

export const guardOf = scoped(({ context }: Agent) =>
  createLoopGuard({
    workspaceState: workspaceStateOf(context.task),
    revision: () => context.task.revision,
    isWaiting: () => [...noticeSources(context.actor)].some((source) => source.isRunning?.()),
  }),
);

/** Gives a hash of the task's changed files and their contents, worked out once for each revision. */
function workspaceStateOf(task: Task): () => number | bigint {
  let known = { revision: -1, state: 0 as number | bigint };
  return () => {
    const state = () => Bun.hash([...task.changedFiles].map(String).sort().join("\0"));
    if (known.revision !== task.revision) known = { revision: task.revision, state: state() };
    return known.state;
  };
}

const cutOffAdvice = "Not run: the token limit cut this call off. Send it again in smaller pieces.";

/** Whether a reply's remaining calls are left out, after those that gave these results. */
export function skipsTheRest({ context }: Agent, results: CommandResult[]): boolean {
  return context.signal.aborted || results.some(({ endsRun, skipsRest }) => endsRun || skipsRest);
}

const refused = (text: string): CommandResult => ({ text, status: "failed" });

/** A result as the model reads it. */
export function resultText({ text, error, note }: CommandResult): string {
  return [text.replace(/\n$/, ""), error, note].filter(Boolean).join("\n") || "(no output)";
}

interface StepLabel {
  command: string;
  label: string;
  reason?: string;
}

export function describeCall({ name, arguments: text }: ToolCall): StepLabel {
  const input = parseObject(text);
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

/** Runs work as the task's next numbered step, between its two events. */
export async function asStep(
  parent: Context,
  shown: StepLabel,
  work: (step: string) => Promise<CommandResult>,
): Promise<CommandResult> {
  const { emit, task } = parent;
  const index = ++task.steps;
  const id = `${task.id}-${index}`;
  const started = performance.now();
  emit({ type: "step_start", id, index, ...shown });
  const result = await work(id);
  const durationMs = performance.now() - started;
  emit({
    type: "step_end",
    id,
    index,
    ok: succeeded(result),
    held: result.held,
    text: resultText(result),
    changes: result.changes ?? [],
    durationMs,
  });
  return result;
}

async function runCall(agent: Agent, call: ToolCall, step: string, first: Gate): Promise<CommandResult> {
  const { context } = agent;
  const guard = guardOf(agent);
  const gates = agent.supervisors.flatMap(({ gate }) => gate ?? []);
  const refusal = guard.refusal(call);
  if (refusal) return refused(refusal);
  let mayHaveChanged = false;
  const watch: Gate = (action, _context, next) => {
    mayHaveChanged = !onlyReads(action) && action.access.length > 0;
    return next();
  };
  const result = await invocationFor(call, agent).then(
    (invocation) => dispatch({ ...invocation, step, call }, context, chain([first, ...gates, watch])),
    (error) => failure(error, context),
  );
  return withNote(
    result,
    guard.record(call, result, mayHaveChanged && (succeeded(result) || result.error !== undefined)),
  );
}

/** Runs one call as a step, through `first` and every supervisor's gate. `held` is a reason not to run it. */
export function runStep(agent: Agent, call: ToolCall, first: Gate = chain([]), held?: string): Promise<CommandResult> {
  const shown = describeCall({ ...call, arguments: agent.context.runtime.secrets.redact(call.arguments) });
  return asStep(agent.context, shown, async (step) => (held ? refused(held) : runCall(agent, call, step, first)));
}

/**
 * Runs a reply's calls and appends their results, each as soon as those before it are in.
 * Reads run side by side. Anything else waits for what came before it, and is waited for.
 */
export async function runCalls(agent: Agent, calls: ToolCall[], cutOff?: ToolCall): Promise<CommandResult[]> {
  const results: CommandResult[] = [];
  let earlier: Promise<unknown> = Promise.resolve();

  for (const call of calls) {
    const before = earlier;
    const mayGoOn = Promise.withResolvers<void>();
    const inOrder: Gate = async (action, _context, next) => {
      if (onlyReads(action)) mayGoOn.resolve();
      else await before;
      return next();
    };
    const skipped = skipsTheRest(agent, results);
    const held = skipped
      ? "Not run, because of how an earlier call ended."
      : call === cutOff
        ? cutOffAdvice
        : undefined;
    earlier = Promise.all([runStep(agent, call, inOrder, held), before]).then(([result]) => {
      const isError = !succeeded(result);
      const images = agent.model.seesImages ? result.images : undefined;
      const unseen = result.images && !images ? "\nThe image is left out: this model cannot see images." : "";
      if (result.changes?.length) agent.conversation.saveChanges?.(result.changes);
      append(agent, {
        role: "tool",
        callId: call.id,
        name: call.name,
        text: resultText(result) + unseen + (result.pdfs && !agent.model.readsPdfs ? pdfLeftOut : ""),
        isError,
        images,
        pdfs: agent.model.readsPdfs ? result.pdfs : undefined,
      });
      results.push(result);
    });
    await Promise.race([mayGoOn.promise, earlier]);
  }
  await earlier;
  return results;
}
