// The hooks around a model's tool call: the guards before approval, and those that follow the tool.

import { dispatch } from "../../dispatch/dispatch.ts";
import type { Action, Context, Interceptor, Reviewer, Task } from "../../runtime/context.ts";
import { askerOf } from "../../runtime/context.ts";
import { approvesUnattended } from "../../runtime/mode.ts";
import type { CommandResult } from "../../runtime/result.ts";
import { succeeded, withNote } from "../../runtime/result.ts";
import type { Question } from "../../security/policy.ts";
import type { Fields } from "../../support/json.ts";
import { stringsOf } from "../../support/json.ts";
import { scoped } from "../../support/scoped.ts";
import { headline } from "../../support/text.ts";
import type { HookEvent } from "./config.ts";
import type { HookReply } from "./reply.ts";
import { contextsOf, objectionIn, reasonsOf, withVerdict } from "./reply.ts";
import { fire } from "./run.ts";
import type { HookedCall } from "./tool-calls.ts";
import { hookedCalls, responseText, rewrittenInput, toolResponse } from "./tool-calls.ts";

type ReviewOutcome = Awaited<ReturnType<Reviewer>>;
type ReviewContext = Parameters<Reviewer>[1];

/** The guards' replies to a call that they rewrote, by its new input. They do not run again on what they wrote. */
const rewritten = scoped((_: Task) => new Map<string, HookReply[]>());

/** What the guards of a call have to add to its result. */
const notesOf = scoped((_: Action): string[] => []);

const callFields = ({ name, input }: HookedCall, { step }: ReviewContext) => ({
  tool_name: name,
  tool_input: input,
  tool_use_id: step,
});

async function fireForEach(event: HookEvent, calls: HookedCall[], context: ReviewContext): Promise<HookReply[][]> {
  const replies: HookReply[][] = [];
  for (const call of calls) replies.push(await fire(event, callFields(call, context), context, call));
  return replies;
}

/** Runs the call that a hook wants instead. It takes the whole dispatch path again, so it is screened as any other. */
async function runRewritten(
  action: Action,
  updated: Fields,
  replies: HookReply[],
  context: ReviewContext,
): Promise<CommandResult> {
  const input = rewrittenInput(action, updated);
  if (!input) return { text: `A hook wants this call made with: ${JSON.stringify(updated)}`, status: "failed" };
  const { name, verb, tool, command, step, call } = action;
  rewritten(context.task).set(step ?? "", replies);
  try {
    const result = await dispatch({ name, verb, tool, command, step, call, input }, context);
    return withNote(result, `A hook changed this call to ${headline(JSON.stringify(input), 200)}`);
  } finally {
    rewritten(context.task).delete(step ?? "");
  }
}

/** A refusal, or the result of a rewritten call, when the replies come to either. */
async function outcomeOf(
  action: Action,
  calls: HookedCall[],
  replies: HookReply[],
  context: ReviewContext,
): Promise<ReviewOutcome | undefined> {
  const text = objectionIn(replies, "A hook blocked this.");
  if (text) return { result: { text, status: "failed", endsRun: withVerdict(replies, "stop").length > 0 } };
  const { updatedInput } = replies.findLast((reply) => reply.updatedInput) ?? {};
  const isNew = updatedInput && !calls.some(({ input }) => Bun.deepMatch(updatedInput, input));
  if (!isNew || rewritten(context.task).has(action.step ?? "")) return undefined;
  return {
    result: await runRewritten(
      action,
      { ...(action.name.startsWith("mcp__") ? {} : calls[0]?.input), ...updatedInput },
      replies,
      context,
    ),
  };
}

/** A hook's `allow` answers what `-y` would, and only when every part of the call has one. Its `ask` needs a person. */
function questionsAfter(questions: Question[], calls: HookedCall[], replies: HookReply[][]): Question[] {
  const asking = withVerdict(replies.flat(), "ask");
  if (asking.length > 0) {
    const reason = `A hook asks for a person's yes. ${reasonsOf(asking)}`.trim();
    const { name, input } = calls[0] as HookedCall;
    const detail = stringsOf(input.command ?? input.file_path)[0] ?? JSON.stringify(input, null, 2);
    return [
      { needs: "person", title: `Allow ${name}?`, detail, reason, remedy: reason },
      ...questions.filter(({ needs }) => needs !== "approval"),
    ];
  }
  const isAllowed = replies.every((each) => withVerdict(each, "allow").length > 0);
  return isAllowed ? questions.filter(({ needs }) => needs !== "approval") : questions;
}

function needsSomeone(questions: Question[], context: Context): boolean {
  return questions.some(({ needs }) => needs !== "approval" || !approvesUnattended(context));
}

export const reviewAction: Reviewer = async (action, context) => {
  let { questions } = action;
  if (context.caller !== "model") return { questions };
  const calls = hookedCalls(action, context);
  const earlier = rewritten(context.task).get(action.step ?? "");
  const given: HookReply[] = [];
  for (const event of ["PreToolUse", "PermissionRequest"] as const) {
    if (event === "PermissionRequest" && !needsSomeone(questions, context)) break;
    const replies = earlier && event === "PreToolUse" ? [earlier] : await fireForEach(event, calls, context);
    given.push(...replies.flat());
    const outcome = await outcomeOf(action, calls, given, context);
    if (outcome) return outcome;
    questions = questionsAfter(questions, calls, replies);
  }
  notesOf(action).push(contextsOf(given));
  if (needsSomeone(questions, context) && askerOf(context)) {
    const fields = {
      notification_type: "permission_prompt",
      title: "cadet",
      message: `cadet needs your permission to use ${calls[0]?.name}`,
    };
    await fire("Notification", fields, context, ["permission_prompt"]);
  }
  return { questions };
};

export const afterTool: Interceptor = async (action, context, next) => {
  const started = performance.now();
  const result = await next();
  if (context.caller !== "model" || context.signal.aborted) return result;

  const duration_ms = Math.round(performance.now() - started);
  const event = succeeded(result) ? "PostToolUse" : "PostToolUseFailure";
  const replies: HookReply[] = [];
  for (const call of hookedCalls(action, context)) {
    const outcome = succeeded(result)
      ? { tool_response: toolResponse(call, result) }
      : { error: [result.error, result.text].filter(Boolean).join("\n").trim(), is_interrupt: false };
    replies.push(...(await fire(event, { ...callFields(call, context), ...outcome, duration_ms }, context, call)));
  }
  const stops = withVerdict(replies, "stop");
  if (stops.length > 0)
    return { ...result, text: `A hook stopped the task. ${reasonsOf(stops)}`, status: "failed", endsRun: true };

  const { updatedOutput } = replies.findLast((reply) => reply.updatedOutput != null) ?? {};
  const shown =
    updatedOutput === undefined ? result : { ...result, text: responseText(updatedOutput), images: undefined };
  const objections = withVerdict(replies, "block").map(({ reason }) => reason);
  const said = [...notesOf(action), ...objections, contextsOf(replies)].filter(Boolean).join("\n");
  return withNote(shown, said && `A hook reports:\n${said}`);
};
