import { settleRecordings } from "../actions/recording.ts";
import { registerTask } from "../actions/task-changes.ts";
import { attachmentsFor, hookSupervisor } from "../extensions/lifecycle.ts";
import type { TemplateName } from "../prompts/templates.ts";
import type { CommandEntry } from "../runtime/context.ts";
import { type Context, deriveContext, notify } from "../runtime/context.ts";
import { switchMode } from "../runtime/mode.ts";
import { modelOf } from "../runtime/model.ts";
import { failure } from "../runtime/result.ts";
import { currentSession } from "../runtime/sessions.ts";
import { type Conversation, latestRequest } from "../session/conversation.ts";
import { addToHistory } from "../session/history.ts";
import { outOfBudget } from "../support/errors.ts";
import { placeholder } from "../support/placeholder.ts";
import { charsPerToken, plural } from "../support/text.ts";
import { formatDuration } from "../support/time.ts";
import { repositoryContext } from "../workspace/git/context.ts";
import { displayPath } from "../workspace/workspace.ts";
import { type Agent, append, type Outcome, type Supervisor, taskMessage, tell } from "./agent.ts";
import { budgetSupervisor } from "./budgets.ts";
import { messageBudget } from "./compaction/requester.ts";
import { firstLook } from "./first-look.ts";
import { inlineOrFile, stdinBlock, type UserRequest } from "./input.ts";
import { runLoop } from "./loop.ts";
import { noticeSupervisor } from "./notices.ts";
import { systemPrompt } from "./system-prompt.ts";
import { offeredCommands, toolSpecs } from "./tools.ts";
import { isUber, uberSupervisor } from "./uber.ts";
import { failedEditSupervisor } from "./verdict/failed-edits.ts";
import { adoptCheck, conclude, withOwnDenials } from "./verdict/verdict.ts";

/** What differs between `chat`, `agent`, a worker and a one-shot AI command. */
export interface Assignment {
  request: UserRequest;
  template: TemplateName;
  /** More to put after the request, such as files. It is given the characters that there is room for. */
  material?(maxChars: number): Promise<string>;
  /** The session's when absent. */
  conversation?: Conversation;
  /** For a resumed run: what to tell the model. The request is then sent again only if another has come since. */
  continuation?: string;
  /** Narrows or extends the commands that the model would be offered. */
  commands?(offered: CommandEntry[]): CommandEntry[];
  /** They come before the standard ones. */
  supervisors?(agent: Agent): Supervisor[];
  /** What a resumed run needs of this one. The standard supervisors keep their part up to date. */
  progress?: { uberAsked?: number; takenBack?: boolean };
  maxSteps?: number;
}

/** An agent for a context, with no supervisors and nothing said yet. */
export async function createAgent(person: Context, assignment: Omit<Assignment, "request">): Promise<Agent> {
  const context = deriveContext(person, { caller: "model" });
  const model = await modelOf(context, context.task.retry?.model);
  // Guidance comes first, because it adds the tools of MCP servers.
  const system = await systemPrompt(context, assignment.template, (model.window * charsPerToken) / 4);
  const offered = offeredCommands(context);
  const commands = assignment.commands?.(offered) ?? offered;
  const conversation = assignment.conversation ?? currentSession(context.runtime);
  const maxSteps = assignment.maxSteps ?? context.settings["agent.maxSteps"];
  return {
    context,
    conversation,
    model,
    system,
    commands,
    tools: await toolSpecs(commands, context),
    supervisors: [],
    maxSteps,
  };
}

/** Adds the standard supervisors, and gives what they need the model to be told up front. */
async function supervise(agent: Agent, assignment: Assignment): Promise<string[]> {
  const { context, supervisors } = agent;
  const { runtime, actor } = context;
  const { schema, executePlan } = runtime.options;
  const isMain = actor.worker === undefined;
  const acts = runtime.mode === "agent";
  const instructions: string[] = [];

  supervisors.push(...(assignment.supervisors?.(agent) ?? []), noticeSupervisor(context));
  supervisors.push(budgetSupervisor(agent), failedEditSupervisor(agent));
  const check = isMain && acts ? await adoptCheck(context) : undefined;
  const checking = check && (await import("./verdict/check-supervisor.ts")).checkSupervisor(agent, check);
  if (checking) supervisors.push(checking);
  if (check && assignment.template !== "agent")
    instructions.push(`When you answer, this check is run and must pass: ${check.command}`);
  if (isUber(context, assignment.template)) supervisors.push(uberSupervisor(agent, assignment.progress ?? {}));
  // A hook sees only work that passes the check. If it then changes a file, the check runs again.
  supervisors.push(hookSupervisor(agent), ...(checking ? [checking] : []));
  if (isMain && schema && (acts || !executePlan)) {
    const contract = await (await import("./schema.ts")).schemaContract(context, schema);
    supervisors.push(contract.supervisor);
    agent.answerSchema = contract.schema;
    instructions.push(contract.instruction);
  }
  return instructions;
}

async function restoresSinceLastTask({ context, conversation }: Agent): Promise<string | undefined> {
  const { runtime, workspace, task } = context;
  if (conversation !== runtime.session || conversation.messages.length === 0) return undefined;
  return (await import("../undo/tasks.ts")).describeRestoresSince(workspace, runtime.session.id, task.id);
}

async function sendRequest(agent: Agent, assignment: Assignment, instructions: string[]): Promise<void> {
  const { context, model } = agent;
  const { text, piped } = assignment.request;
  const isMain = context.actor.worker === undefined;
  let room = Math.max(1000, Math.floor(messageBudget(agent) * charsPerToken * 0.5));
  function fitted(part: string): string {
    const shown = inlineOrFile(part, Math.max(room, 500), context);
    room -= Buffer.byteLength(shown);
    return shown;
  }
  const attached = isMain ? await attachmentsFor(text, context) : { text: "", images: [] };
  const parts = [
    fitted(text),
    isMain && context.task.retry?.account,
    await restoresSinceLastTask(agent),
    piped && stdinBlock(fitted(piped)),
    fitted(attached.text),
    await repositoryContext(context),
    await assignment.material?.(room),
    firstLook(agent, room / 4),
    ...instructions,
  ];

  const images = isMain ? [...context.task.images, ...attached.images] : [];
  if (images.length > 0 && !model.seesImages)
    notify(context, "warning", `Left out ${plural(images.length, "image")}: ${model.id} cannot see images.`);
  append(agent, taskMessage(parts.filter(Boolean).join("\n\n"), model.seesImages ? images : [], attached.pdfs));
}

/** Another request may have come since a run was interrupted, or its own may never have reached the conversation. */
function isLatestRequest({ conversation }: Agent, { text }: UserRequest): boolean {
  return latestRequest(conversation.messages)?.text.startsWith(text.slice(0, 100)) ?? false;
}

/** What a first step will need is made ready while the model thinks. */
function warmUp({ context, commands }: Agent): void {
  if (commands.some(({ name }) => name === "bash")) {
    import("../actions/launching.ts")
      .then(({ prepareLaunching }) => prepareLaunching(context))
      .then(() => Promise.all([import("../actions/shell.ts"), import("../security/shell-access.ts")]))
      // The step that needs it reports the failure.
      .catch(() => {});
  }
}

const takenBackNotice =
  "Some or all of this run's work has been taken back, whatever earlier messages or your todo list say. " +
  "See how the project stands, and do again what is missing.";

async function sendContinuation(agent: Agent, { continuation, progress = {} }: Assignment): Promise<void> {
  const parts = [continuation, progress.takenBack && takenBackNotice, await restoresSinceLastTask(agent)];
  tell(agent, parts.filter(Boolean).join("\n\n"));
  if (progress.takenBack) Object.assign(progress, { takenBack: false, uberAsked: 0 });
}

/** Runs the model on one request until it has an outcome. */
export async function runAssignment(context: Context, assignment: Assignment): Promise<Outcome> {
  const agent = await createAgent(context, assignment);
  const instructions = await supervise(agent, assignment);
  const { request, continuation } = assignment;
  if (!continuation || !isLatestRequest(agent, request)) await sendRequest(agent, assignment, instructions);
  if (continuation) await sendContinuation(agent, assignment);
  const warming = setTimeout(warmUp, 1, agent);
  const outcome = await runLoop(agent).finally(() => clearTimeout(warming));
  return context.actor.worker === undefined ? conclude(outcome, context) : withOwnDenials(outcome, context);
}

/** The context with a time budget, which aborts its signal with the reason. */
export async function withDeadline(
  context: Context,
  seconds: number,
  work: (context: Context) => Promise<Outcome>,
): Promise<Outcome> {
  const deadline = new AbortController();
  const reason = () => outOfBudget(`the task is not finished after ${formatDuration(seconds * 1000)}`);
  const timer =
    seconds > 0 ? setTimeout(() => deadline.abort(reason()), Math.min(seconds * 1000, 2 ** 31 - 1)) : undefined;
  const end = Math.min(context.deadline ?? Infinity, performance.now() + seconds * 1000);
  const bounded = timer
    ? { ...context, signal: AbortSignal.any([context.signal, deadline.signal]), deadline: end }
    : context;
  return work(bounded)
    .catch((error) => failure(error, bounded))
    .finally(() => clearTimeout(timer));
}

/** A longer request is saved only in its message. */
const maxSavedRequestChars = 20_000;

/** Runs work as a person's task: under its time budget, between its events, and recorded in the session and history. */
export async function asTask(context: Context, work: (context: Context) => Promise<Outcome>): Promise<Outcome> {
  const { runtime, task, workspace, emit } = context;
  registerTask(context);
  // A run that cannot reach a model should leave no empty session for --continue to find.
  await modelOf(context);
  const session = currentSession(runtime);
  const saved = { id: task.id, session: session.id, title: task.title, time: Date.now(), start: session.offset };
  const request = task.request.length <= maxSavedRequestChars ? runtime.secrets.redact(task.request) : undefined;
  session.record({ type: "task", id: task.id, title: saved.title, time: saved.time, request });
  switchMode(runtime, runtime.mode);
  addToHistory(workspace, saved);
  emit({ type: "task_start", task: task.id, session: session.id, text: saved.title, mode: runtime.mode });

  // Workers may start before any agent does, and must find the check's scripts protected.
  if (runtime.mode === "agent") await adoptCheck(context);
  const seconds = context.settings["agent.maxSeconds"];
  const run = () => withDeadline(context, seconds, async (bounded) => conclude(await work(bounded), bounded));
  const outcome = context.settings["git.autoCommitEnabled"]
    ? await (await import("../extensions/auto-commit.ts")).withAutoCommit(context, run)
    : await run();
  await settleRecordings(context);
  const { status = "done" } = outcome;
  const text = runtime.secrets.redact(outcome.text);
  if (text.includes(placeholder)) notify(context, "warning", `The answer has ${placeholder} in place of a secret.`);
  const changedFiles = [...task.changedFiles.keys()].map((path) => displayPath(workspace, path));
  session.update({ usage: runtime.usage, contextFill: task.contextFill });
  session.record({ type: "task_end", id: task.id, status, usage: task.usage, changedFiles });
  addToHistory(workspace, { ...saved, status, end: session.offset });
  emit({ type: "task_end", task: task.id, status, text });
  return { ...outcome, text };
}
