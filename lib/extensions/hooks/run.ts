// Picks the hooks of an event and runs them: in order, or in the background.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { recordedAside } from "../../actions/launching.ts";
import type { Actor, Context, Runtime } from "../../runtime/context.ts";
import { deriveContext, notify } from "../../runtime/context.ts";
import { defineService } from "../../runtime/services.ts";
import type { Conversation } from "../../session/conversation.ts";
import { describeError } from "../../support/errors.ts";
import type { Fields } from "../../support/json.ts";
import { stringsOf } from "../../support/json.ts";
import { scoped } from "../../support/scoped.ts";
import { headline, keepEnds } from "../../support/text.ts";
import { formatDuration, within } from "../../support/time.ts";
import { agentTypeOf, factsOf } from "../actors.ts";
import { runCommandHook } from "./command.ts";
import type { Hook, HookEvent } from "./config.ts";
import { isCadetFile, isGuard } from "./config.ts";
import type { HookReply } from "./reply.ts";
import { interpret } from "./reply.ts";
import type { HookedCall } from "./tool-calls.ts";
import { meetsCondition } from "./tool-calls.ts";
import { syncTranscript } from "./transcript.ts";

const maxMessageChars = 10_000;
const maxExitSeconds = 10;
const maxTimeoutSeconds = 86_400;

/** How long an exit waits for background hooks, which is enough to send a notification. */
const backgroundGraceMs = 500;

export interface HookState {
  /** From the setup's files. */
  configured: Hook[];
  /** From the skills and sub-agents that have been used. */
  added: Hook[];
  /** The session whose start hooks have run, and the context that its end hooks will run in. */
  started?: { id?: string; context: Context };
  background: Set<{ ended: Promise<void>; actor: Actor; wakes: boolean }>;
  exiting: AbortController;
  /** Holds the transcripts. It is temporary, because a confined hook cannot read cadet's own folder. */
  folder?: string;
}

/** It outlives a reload, which must not start or end the session again. */
export const hookStateOf = defineService(
  "hooks",
  (_: Runtime): HookState => ({ configured: [], added: [], background: new Set(), exiting: new AbortController() }),
  endSession,
);

/** What hooks have to tell an agent before its next request. */
export const newsFor = scoped((_: Actor): string[] => []);

/** The same from `asyncRewake` hooks, which also sends back an agent that has answered. */
export const wakingNewsFor = scoped((_: Actor): string[] => []);

async function endSession(state: HookState): Promise<void> {
  const settled = () => Promise.all([...state.background].map(({ ended }) => ended));
  try {
    const context = state.started && deriveContext(state.started.context, { signal: state.exiting.signal });
    if (context) await fire("SessionEnd", { reason: "other" }, context, ["other"]);
    await within(backgroundGraceMs, settled());
  } finally {
    state.exiting.abort();
    await settled();
    if (state.folder) rmSync(state.folder, { recursive: true, force: true });
  }
}

/** The hooks of an event whose matcher fits one of the names, and whose `if` fits the call. */
export function hooksFor(event: HookEvent, context: Context, subject?: string[] | HookedCall): Hook[] {
  const { runtime, actor } = context;
  const { configured, added } = hookStateOf(runtime);
  const call = Array.isArray(subject) ? undefined : subject;
  const names = call ? [call.name, ...call.aliases] : (subject as string[] | undefined);
  const found = [...configured, ...added].filter(
    (hook) =>
      hook.event === event &&
      (hook.actor ?? actor) === actor &&
      (names?.some((name) => hook.matcher.test(name)) ?? true) &&
      (hook.fields.if === undefined || (call && meetsCondition(call, hook, context))),
  );
  // A repository that is set up for two agents often has the same hook twice.
  const identity = ({ file, target, fields }: Hook) =>
    JSON.stringify([file.plugin?.folder, file.folder, target, fields.args, fields.server, fields.input]);
  return [...new Map(found.map((hook) => [identity(hook), hook])).values()];
}

function inputFor(event: HookEvent, fields: Fields, context: Context): Fields {
  const { runtime, workspace, actor, task } = context;
  const state = hookStateOf(runtime);
  // A command may have emptied the temporary folder.
  if (!state.folder || !existsSync(state.folder)) state.folder = mkdtempSync(join(tmpdir(), "cadet-transcripts-"));
  const { folder } = state;
  const transcript = (conversation?: Conversation) => conversation && syncTranscript(conversation, folder, context);
  const { conversation, model } = factsOf(actor);
  const asSubAgent = actor.worker !== undefined && {
    agent_id: conversation?.id,
    agent_type: agentTypeOf(actor),
    agent_transcript_path: transcript(conversation),
  };
  return {
    hook_event_name: event,
    session_id: runtime.session?.id,
    transcript_path: transcript(runtime.session ?? conversation),
    cwd: workspace.cwd,
    prompt_id: task.id,
    model,
    permission_mode: runtime.mode === "plan" ? "plan" : runtime.autoApprove ? "bypassPermissions" : "default",
    ...asSubAgent,
    ...fields,
  };
}

async function ask(hook: Hook, input: Fields, context: Context): Promise<HookReply> {
  if (hook.type === "command") {
    // A formatter runs after a change, or at the end.
    const followsChange =
      /^PostToolUse|Stop$|^SessionEnd$/.test(hook.event) && !/^(Read|Grep|Glob)$/.test(`${input.tool_name}`);
    const aside = { label: `hook ${hook.target}`, isWorthScan: followsChange && context.task.changedFiles.size > 0 };
    return interpret(await recordedAside(context, aside, (given) => runCommandHook(hook, input, given)));
  }
  if (hook.type === "unknown")
    return {
      verdict: isGuard(hook) ? "block" : "pass",
      reason: `cadet cannot run the ${hook.target} hook in ${hook.file.path}.`,
    };
  const { askEndpoint, askMcpTool, askModelHook, isJudging } = await import("./other-types.ts");
  if (hook.type === "http") return askEndpoint(hook, input, context);
  if (hook.type === "mcp_tool") return askMcpTool(hook, input, context);
  return isJudging() ? { verdict: "pass", reason: "" } : askModelHook(hook, input, context);
}

/** A hook's reply within its time limit. A guard that runs out of time has not let the action pass. */
async function replyInTime(hook: Hook, input: Fields, context: Context): Promise<HookReply> {
  const { event, fields, target } = hook;
  const usual = event === "SessionEnd" ? maxExitSeconds : context.settings["hooks.timeoutSeconds"];
  const limitMs = Math.ceil(
    1000 * (Number(fields.timeout) > 0 ? Math.min(Number(fields.timeout), maxTimeoutSeconds) : usual),
  );
  const timeout = AbortSignal.timeout(limitMs);
  const reply = await ask(
    hook,
    input,
    deriveContext(context, { signal: AbortSignal.any([context.signal, timeout]) }),
  ).catch(
    (error): HookReply => ({
      verdict: "failed",
      reason: timeout.aborted ? `It did not end in ${formatDuration(limitMs)}.` : describeError(error),
    }),
  );
  context.signal.throwIfAborted();
  if (reply.verdict !== "failed") return reply;
  const failure = `The ${event} hook \`${headline(target, 60)}\` failed.`;
  notify(context, "warning", `${failure} ${headline(reply.reason.replace("\n", " "), 200)}`);
  const blocks = isGuard(hook) && (fields.onFailure === undefined ? timeout.aborted : fields.onFailure !== "continue");
  return blocks ? { verdict: "block", reason: `${failure} ${reply.reason}` } : reply;
}

async function runHook(hook: Hook, input: Fields, context: Context): Promise<HookReply> {
  const { runtime, workspace } = context;
  const { event, fields, file } = hook;
  if (typeof fields.statusMessage === "string") notify(context, "debug", fields.statusMessage);
  const reply = await replyInTime(hook, input, context);
  if (reply.systemMessage) notify(context, "info", reply.systemMessage);
  const state = hookStateOf(runtime);
  if (fields.once === true && reply.verdict === "pass") state.added = state.added.filter((other) => other !== hook);

  // In cadet's own files a linter needs no wrapper: what it prints around a tool reaches the model, whatever its exit code.
  const isLinter = isCadetFile(file, workspace) && event.includes("ToolUse");
  const passesOutput = isLinter || event === "SessionStart" || event === "UserPromptSubmit";
  const output =
    reply.verdict === "failed" ? isLinter && !isGuard(hook) && reply.reason : passesOutput && reply.printed;
  const fit = (text = "") => keepEnds(runtime.secrets.redact(text), maxMessageChars, () => "cut");
  return { ...reply, reason: fit(reply.reason), context: fit(output || reply.context) };
}

/** What it has to say reaches the model at a later step. With `asyncRewake` that includes the reason for exit code 2. */
function runInBackground(hook: Hook, input: Fields, context: Context): void {
  const { background, exiting } = hookStateOf(context.runtime);
  const { asyncRewake, rewakeMessage } = hook.fields;
  const { actor } = context;
  function passOn({ verdict, reason, context: added }: HookReply): void {
    if (asyncRewake === true && verdict === "block")
      wakingNewsFor(actor).push([stringsOf(rewakeMessage)[0] ?? "A hook reports:", reason].join("\n"));
    else if (added) newsFor(actor).push(`A hook reports:\n${added}`);
  }
  const ended = runHook(hook, input, deriveContext(context, { signal: exiting.signal }))
    // It rejects only when cadet is exiting.
    .then(passOn, () => {})
    .finally(() => background.delete(entry));
  const entry = { ended, actor, wakes: asyncRewake === true };
  background.add(entry);
}

/** Runs hooks in the order written, because one often works on what the last left. */
export async function runAll(hooks: Hook[], fields: Fields, context: Context): Promise<HookReply[]> {
  const replies: HookReply[] = [];
  for (const hook of hooks) {
    const input = inputFor(hook.event, fields, context);
    if (hook.fields.async === true || hook.fields.asyncRewake === true) runInBackground(hook, input, context);
    else replies.push(await runHook(hook, input, context));
  }
  return replies;
}

export function fire(
  event: HookEvent,
  fields: Fields,
  context: Context,
  subject?: string[] | HookedCall,
): Promise<HookReply[]> {
  return runAll(hooksFor(event, context, subject), fields, context);
}
