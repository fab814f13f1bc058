import { checkpointed } from "../../actions/recording.ts";
import type { ActionContext } from "../../runtime/context.ts";
import {
  askerOf,
  type Context,
  deriveContext,
  type Interceptor,
  notify,
  type Runtime,
  type Task,
} from "../../runtime/context.ts";
import type { CommandResult } from "../../runtime/result.ts";
import { succeeded, withNote } from "../../runtime/result.ts";
import { defineService } from "../../runtime/services.ts";
import { CadetError } from "../../support/errors.ts";
import { scoped } from "../../support/scoped.ts";
import { headline } from "../../support/text.ts";
import type { Fields, SetupFile } from "../setup-files.ts";
import { warnOnce } from "../sources.ts";
import { type Hook, type HookEvent, hooksIn } from "./config.ts";
import { type HookReply, runHook } from "./run.ts";
import { type HookedCall, hookedCalls } from "./tool-calls.ts";

export interface Hooks {
  /** Gives what the hooks add to the request. Throws when one blocks it. */
  onPrompt(prompt: string, context: Context): Promise<string>;
  aroundTool: Interceptor;
  onAnswer(answer: string, context: Context): Promise<string | undefined>;
}

/** How often the hooks may send one task back to work. */
const maxObjections = 5;
const maxExitSeconds = 10;

const objectionsTo = scoped((_: Task) => ({ count: 0 }));

interface HookSession {
  hooks: Hook[];
  /** The session whose start hooks have run, and the context that its end hooks will run in. */
  started?: { id?: string; context: Context };
}

/** It outlives a reload, which must not start or end the session again. */
const sessionOf = defineService("hooks", (_: Runtime): HookSession => ({ hooks: [] }), endSession);

async function endSession({ hooks, started }: HookSession): Promise<void> {
  if (!started) return;
  const ending = matching(hooks, "SessionEnd").map((hook) => ({
    ...hook,
    timeoutSeconds: hook.timeoutSeconds ?? maxExitSeconds,
  }));
  await runAll(ending, { reason: "other" }, deriveContext(started.context, { signal: new AbortController().signal }));
}

function matching(hooks: Hook[], event: HookEvent, names?: string[]): Hook[] {
  const found = hooks.filter(
    (hook) => hook.event === event && (names?.some((name) => hook.matcher.test(name)) ?? true),
  );
  // A repository that is set up for two agents often has the same hook twice.
  return [...new Map(found.map((hook) => [`${hook.file.plugin} ${hook.command}`, hook])).values()];
}

/** Runs hooks in the order written, because one often works on what the last left. */
async function runAll(hooks: Hook[], fields: Fields, context: Context): Promise<HookReply[]> {
  const replies: HookReply[] = [];
  for (const hook of hooks) {
    const reply = await runHook(hook, fields, context);
    if (reply.verdict === "failed" || reply.verdict === "timeout") {
      notify(
        context,
        "warning",
        `The ${hook.event} hook \`${headline(hook.command, 60)}\` failed. ${headline(reply.message.replace("\n", " "), 200)}`,
      );
    }
    replies.push(reply);
  }
  return replies;
}

/** Runs hooks that may change files, as a formatter does, so that undo counts those changes as the task's. */
function runCheckpointed(hooks: Hook[], fields: Fields, context: Context): Promise<HookReply[]> {
  const run = () => runAll(hooks, fields, context);
  if (hooks.length === 0 || context.task.changedFiles.size === 0) return run();
  return checkpointed(context, { label: ["hook", ...hooks.map(({ command }) => command)].join(" ") }, run);
}

const withVerdict = (replies: HookReply[], ...verdicts: HookReply["verdict"][]) =>
  replies.filter(({ verdict }) => verdicts.includes(verdict));

const said = (replies: HookReply[]): string =>
  replies
    .map(({ message }) => message)
    .filter(Boolean)
    .join("\n");

const callFields = ({ name, input }: HookedCall, { step }: ActionContext) => ({
  tool_name: name,
  tool_input: input,
  tool_use_id: step,
});

/** Why a call may not run, if its hooks say so. A guard that ran out of time has not let it pass. */
async function refusalOf(
  call: HookedCall,
  replies: HookReply[],
  context: ActionContext,
): Promise<CommandResult | undefined> {
  const against = withVerdict(replies, "block", "stop", "timeout");
  if (against.length > 0) {
    return {
      text: `A hook blocked this. ${said(against)}`.trim(),
      status: "failed",
      endsRun: withVerdict(replies, "stop").length > 0,
    };
  }
  // Running other input than was approved would get around the approval, so the model is told to send it.
  const rewrite = replies.find(({ updatedInput }) => updatedInput && !Bun.deepMatch(updatedInput, call.input));
  if (rewrite)
    return { text: `A hook wants this call made with: ${JSON.stringify(rewrite.updatedInput)}`, status: "failed" };

  const asking = withVerdict(replies, "ask");
  if (asking.length === 0) return undefined;
  const asker = askerOf(context);
  if (!asker)
    throw new CadetError(`A hook wants a person to approve this, and nobody can be asked. ${said(asking)}`, "blocked");
  const detail = JSON.stringify(call.input, null, 2);
  const request = {
    title: `Allow ${call.name}?`,
    detail,
    format: "plain",
    reason: said(asking),
    step: context.step,
  } as const;
  const answer = await asker.approve(request, context.signal);
  if (answer.choice !== "no") return undefined;
  return { text: `The user declined this. ${answer.instruction ?? ""}`.trim(), status: "failed" };
}

function toolHooks(hooks: Hook[]): Interceptor {
  return async (action, context, next) => {
    if (context.caller !== "model") return next();
    const calls = hookedCalls(action, context);
    const hooksOf = (event: HookEvent, { name, aliases }: HookedCall) => matching(hooks, event, [name, ...aliases]);
    const reports: HookReply[] = [];
    for (const call of calls) {
      const replies = await runAll(hooksOf("PreToolUse", call), callFields(call, context), context);
      const refusal = await refusalOf(call, replies, context);
      if (refusal) return refusal;
      reports.push(...withVerdict(replies, "pass"));
    }
    const result = await next();
    if (context.signal.aborted) return result;

    const success = succeeded(result);
    const outcome = {
      tool_response: { success, stdout: result.text },
      error: success ? undefined : (result.error ?? result.text),
    };
    for (const call of calls) {
      const after = hooksOf(success ? "PostToolUse" : "PostToolUseFailure", call);
      const run = action.readOnly ? runAll : runCheckpointed;
      reports.push(...(await run(after, { ...callFields(call, context), ...outcome }, context)));
    }
    const stops = withVerdict(reports, "stop");
    if (stops.length > 0)
      return { ...result, text: `A hook stopped the task. ${said(stops)}`, status: "failed", endsRun: true };
    return withNote(result, said(reports) && `A hook reports:\n${said(reports)}`);
  };
}

/** Runs the start hooks for a session's first task. */
async function startSession(context: Context): Promise<HookReply[]> {
  const { runtime } = context;
  const session = sessionOf(runtime);
  if (session.started && session.started.id === runtime.session?.id) return [];
  const source = runtime.session?.messages.length ? "resume" : session.started ? "clear" : "startup";
  session.started = { id: runtime.session?.id, context };
  return runAll(matching(session.hooks, "SessionStart", [source]), { source }, context);
}

export function createHooks(runtime: Runtime, files: SetupFile[]): Hooks {
  const hooks = files.flatMap((file) => hooksIn(file, (text) => warnOnce(runtime, text)));
  sessionOf(runtime).hooks = hooks;
  return {
    aroundTool: toolHooks(hooks),

    async onPrompt(prompt, context) {
      const started = await startSession(context);
      const replies = await runAll(matching(hooks, "UserPromptSubmit"), { prompt }, context);
      const against = [...withVerdict(started, "stop"), ...withVerdict(replies, "block", "stop", "timeout")];
      if (against.length > 0) throw new CadetError(`A hook blocked this request. ${said(against)}`.trim());
      const added = said(withVerdict([...started, ...replies], "pass"));
      return added && `<hook>\n${added}\n</hook>`;
    },

    async onAnswer(answer, context) {
      const objections = objectionsTo(context.task);
      const fields = { stop_hook_active: objections.count > 0, last_assistant_message: answer };
      const replies = await runCheckpointed(matching(hooks, "Stop"), fields, context);
      const against = withVerdict(replies, "block");
      if (against.length === 0 || withVerdict(replies, "stop").length > 0) return undefined;
      if (++objections.count <= maxObjections) return `A hook does not accept that the work is done:\n${said(against)}`;
      throw new CadetError(`A Stop hook still objects after ${maxObjections} more tries. ${said(against)}`);
    },
  };
}
