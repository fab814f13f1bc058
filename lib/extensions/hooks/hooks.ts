// This folder owns hooks: programs and services that the user's setup has cadet consult at fixed points of a session.
// This file holds the points that belong to no tool. tools.ts holds the others.

import type { Actor, Context, Runtime } from "../../runtime/context.ts";
import { notify } from "../../runtime/context.ts";
import { CadetError } from "../../support/errors.ts";
import { scoped } from "../../support/scoped.ts";
import { untilAborted } from "../../support/time.ts";
import { agentTypeOf } from "../actors.ts";
import { trustedClaudeSettings } from "../claude-setup.ts";
import type { SetupFile } from "../setup-files.ts";
import { noteUnsupported } from "../unsupported.ts";
import type { Hook } from "./config.ts";
import { hooksIn, isCadetFile } from "./config.ts";
import type { HookReply } from "./reply.ts";
import { contextsOf, objectionIn, reasonsOf, withVerdict } from "./reply.ts";
import { fire, hookStateOf, hooksFor, newsFor, runAll, wakingNewsFor } from "./run.ts";
import { afterTool, reviewAction } from "./tools.ts";

type Trigger = "manual" | "auto";

/** How often in a row the hooks may send an agent back to work. */
const maxObjections = 8;

/** `count` is how many times in a row the hooks have objected with no step in between. */
const progressOf = scoped((_: Actor) => ({ hasStarted: false, task: "", count: 0, steps: 0 }));

const tagged = (text: string): string => text && `<hook>\n${text}\n</hook>`;

/** `disableAllHooks` in Claude Code's settings covers every file but cadet's own. */
export function readHooks(runtime: Runtime, files: SetupFile[]): Hook[] {
  const choices = trustedClaudeSettings(runtime).flatMap(({ content }) => content.disableAllHooks ?? []);
  return files
    .filter((file) => choices.at(-1) !== true || isCadetFile(file, runtime.workspace))
    .flatMap((file) => {
      const { hooks, unsupported } = hooksIn(file);
      noteUnsupported(runtime, file.path, unsupported);
      return hooks;
    });
}

/** Runs the start hooks for a session's first task. */
async function startSession(context: Context): Promise<HookReply[]> {
  const { runtime } = context;
  const state = hookStateOf(runtime);
  if (state.started && state.started.id === runtime.session?.id) return [];
  const source = runtime.session?.messages.length ? "resume" : state.started ? "clear" : "startup";
  state.started = { id: runtime.session?.id, context };
  return fire("SessionStart", { source }, context, [source]);
}

/** Gives what the hooks add to the request. Throws when one blocks it. */
export async function onPrompt(prompt: string, context: Context): Promise<string> {
  const started = await startSession(context);
  const replies = await fire("UserPromptSubmit", { prompt }, context);
  const objection = objectionIn([...withVerdict(started, "stop"), ...replies], "A hook blocked this request.");
  if (objection) throw new CadetError(objection);
  return tagged(contextsOf([...started, ...replies]));
}

/** A person typed a skill's or a workflow's name. Throws when a hook blocks it. */
export async function beforeCommand(name: string, typed: string, context: Context): Promise<void> {
  const fields = {
    expansion_type: "slash_command",
    command_name: name,
    command_args: typed,
    prompt: `/${name} ${typed}`.trim(),
  };
  const replies = await fire("UserPromptExpansion", fields, context, [name]);
  const objection = objectionIn(replies, `A hook blocked /${name}.`);
  if (objection) throw new CadetError(objection);
  newsFor(context.actor).push(tagged(contextsOf(replies)));
}

/** Gives the objection to a command inside a skill, if there is one. */
export async function beforeInlineCommand(
  name: string,
  command: string,
  context: Context,
): Promise<string | undefined> {
  const call = { name: "Bash", aliases: [name], input: { command } };
  const fields = {
    tool_name: call.name,
    tool_input: call.input,
    command_name: name,
    invoked_by: context.caller === "person" ? "user" : "claude",
  };
  return objectionIn(await fire("PreSkillShellCommand", fields, context, call), "A hook blocked it.");
}

/** Gives what the hooks have to tell an agent. */
export async function beforeRequest(context: Context): Promise<string> {
  const { actor } = context;
  const progress = progressOf(actor);
  if (actor.worker !== undefined && !progress.hasStarted) {
    progress.hasStarted = true;
    newsFor(actor).push(tagged(contextsOf(await fire("SubagentStart", {}, context, [agentTypeOf(actor)]))));
  }
  return [...newsFor(actor).splice(0), ...wakingNewsFor(actor).splice(0)].filter(Boolean).join("\n\n");
}

/** Whether the conversation may be summarised. */
export async function beforeSummary(trigger: Trigger, context: Context): Promise<boolean> {
  const replies = await fire("PreCompact", { trigger, custom_instructions: null }, context, [trigger]);
  const objection = objectionIn(replies, "A hook blocked the compaction.");
  if (objection) notify(context, "warning", objection);
  return objection === undefined;
}

export async function afterSummary(trigger: Trigger, summary: string, context: Context): Promise<void> {
  await fire("PostCompact", { trigger, compact_summary: summary }, context, [trigger]);
  if (context.actor.worker !== undefined) return;
  newsFor(context.actor).push(
    tagged(contextsOf(await fire("SessionStart", { source: "compact" }, context, ["compact"]))),
  );
}

/** An answer is not final while a hook that may wake the agent is still running. */
async function lateObjections({ runtime, actor, signal }: Context): Promise<string[]> {
  const waking = [...hookStateOf(runtime).background].filter((entry) => entry.wakes && entry.actor === actor);
  await untilAborted(Promise.all(waking.map(({ ended }) => ended)), signal);
  return wakingNewsFor(actor).splice(0);
}

/** Text that comes back sends the agent on with it. */
export async function onAnswer(answer: string, context: Context): Promise<string | undefined> {
  const { actor, task } = context;
  const progress = progressOf(actor);
  const wasSentBack = progress.task === task.id;
  const hooks =
    actor.worker === undefined ? hooksFor("Stop", context) : hooksFor("SubagentStop", context, [agentTypeOf(actor)]);
  const replies = await runAll(hooks, { stop_hook_active: wasSentBack, last_assistant_message: answer }, context);
  if (withVerdict(replies, "stop").length > 0) return undefined;
  const against = replies.filter(({ verdict, context }) => verdict === "block" || context);
  const late = await lateObjections(context);
  if (against.length + late.length === 0) return undefined;

  const said = [reasonsOf(against), ...late].filter(Boolean).join("\n");
  const count = wasSentBack && progress.steps === task.steps ? progress.count + 1 : 1;
  Object.assign(progress, { task: task.id, steps: task.steps, count });
  if (count <= maxObjections) return `A hook does not accept that the work is done:\n${said}`;
  throw new CadetError(`A Stop hook still objects after ${maxObjections} more tries. ${said}`);
}

/** Makes the runtime's actions pass the hooks. */
export function attach(runtime: Runtime): void {
  runtime.reviewer = reviewAction;
  runtime.interceptors.hooks = afterTool;
}

/** Sets the hooks from the setup's files. Of those that were added, only the sub-agents' stay. */
export function configure(runtime: Runtime, files: SetupFile[]): void {
  const state = hookStateOf(runtime);
  state.configured = readHooks(runtime, files);
  state.added = state.added.filter(({ actor }) => actor);
}

/** Adds the hooks of a skill, or of one sub-agent. */
export function add(runtime: Runtime, file: SetupFile, actor?: Actor): void {
  const state = hookStateOf(runtime);
  const own = (hook: Hook): Hook => ({
    ...hook,
    actor,
    event: actor && hook.event === "Stop" ? "SubagentStop" : hook.event,
  });
  const others = state.added.filter((hook) => hook.file.path !== file.path || hook.actor !== actor);
  state.added = [...others, ...readHooks(runtime, [file]).map(own)];
}
