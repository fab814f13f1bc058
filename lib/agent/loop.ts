import type { Reply } from "../providers/model.ts";
import { failure } from "../runtime/result.ts";
import { outOfBudget } from "../support/errors.ts";
import { plural } from "../support/text.ts";
import { type Agent, append, failed, type Outcome, type Supervisor, tell, type Verdict } from "./agent.ts";
import { objectionToWrittenCall } from "./calls/intake.ts";
import { createRequester } from "./compaction/requester.ts";
import { deliverWaitingMessages, hasWaitingMessages } from "./steering.ts";
import { guardOf, runCalls } from "./steps.ts";

// lib/agent runs a model on a task. This file is the one loop; all that varies comes in as supervisors.

/** How many unusable replies in a row, or blocked replies with no change between them, end a run. */
const maxBadReplies = 4;

interface LoopState {
  unusable: number;
  /** The part of an answer that a token limit cut short. */
  answerSoFar: string;
  /** The task's revision at each reply that needed an absent person's approval. */
  blockedAt: number[];
}

/** Asks each supervisor in turn, and stops at the first that has a verdict. */
async function firstVerdict(
  agent: Agent,
  ask: (supervisor: Supervisor) => Verdict | Promise<Verdict>,
): Promise<Verdict> {
  for (const supervisor of agent.supervisors) {
    const verdict = await ask(supervisor);
    if (verdict) return verdict;
  }
  return undefined;
}

/** Passes on what every supervisor has to tell, unless one ends the run. */
function everyVerdict(agent: Agent, ask: (supervisor: Supervisor) => Verdict | Promise<Verdict>): Promise<Verdict> {
  return firstVerdict(agent, async (supervisor) => {
    const verdict = await ask(supervisor);
    return verdict && "tell" in verdict ? void tell(agent, verdict.tell) : verdict;
  });
}

async function runReplyCalls(agent: Agent, { message, stop }: Reply, run: LoopState): Promise<Verdict> {
  if (message.text.trim()) agent.context.emit({ type: "commentary", text: message.text });
  const cutOff = stop === "length" ? message.calls.at(-1) : undefined;
  run.unusable = cutOff && message.calls.length === 1 ? run.unusable + 1 : 0;
  run.answerSoFar = "";
  const calls = agent.supervisors.reduce((order, { beforeCalls }) => beforeCalls?.(order) ?? order, message.calls);
  const results = await runCalls(agent, calls, cutOff);
  agent.context.signal.throwIfAborted();

  const blocked = results.find(({ status }) => status === "blocked");
  const { revision } = agent.context.task;
  if (blocked) run.blockedAt.push(revision);
  if (blocked && run.blockedAt.at(-maxBadReplies) === revision)
    return { end: { text: blocked.text, status: "blocked" } };
  const ending = results.find(({ endsRun }) => endsRun);
  if (ending) return { end: ending };
  if (guardOf(agent).isStuck())
    return failed(
      "Stuck: the model kept repeating calls that bring nothing new. Reword the task, or try another model.",
      "stuck",
    );
  const verdict = await everyVerdict(agent, (supervisor) => supervisor.afterCalls?.(calls, results));
  const [claim] = agent.supervisors.flatMap((supervisor) => supervisor.claim?.() ?? []);
  return verdict || claim === undefined ? verdict : judgeAnswer(agent, claim);
}

/** What to tell a model whose reply is neither a call nor an answer. */
function whyUnusable(agent: Agent, text: string, stop: Reply["stop"]): string | undefined {
  if (text.trim() === "") return "Your reply was empty. Call a tool, or give your answer.";
  if (stop === "length") return "The token limit cut your reply off. Go on from exactly where it stopped.";
  return objectionToWrittenCall(agent, text);
}

async function answer(agent: Agent, { message, stop, answerStart }: Reply, run: LoopState): Promise<Verdict> {
  if (stop === "refusal") return failed(`The model refused to answer. ${message.text}`.trim(), "gave_up");
  const text = run.answerSoFar + (answerStart ? message.text.slice(answerStart).trimStart() : message.text);
  run.answerSoFar = stop === "length" ? text : "";
  const problem = whyUnusable(agent, text, stop);
  run.unusable = problem ? run.unusable + 1 : 0;
  return problem ? { tell: problem } : judgeAnswer(agent, text);
}

async function judgeAnswer(agent: Agent, text: string): Promise<Verdict> {
  // The user has said more since this request went out, so this reply cannot be the final answer.
  if (hasWaitingMessages(agent)) return void agent.context.emit({ type: "commentary", text });
  const verdict = await firstVerdict(agent, (supervisor) => supervisor.onAnswer?.(text));
  if (verdict && "tell" in verdict) agent.context.emit({ type: "commentary", text });
  return verdict ?? { end: { text, format: "markdown" } };
}

async function iterate(agent: Agent, run: LoopState): Promise<Outcome> {
  // A message that the user sends during the wait for a retry goes with that retry.
  const request = createRequester(agent, () => deliverWaitingMessages(agent));
  for (let iteration = 1; agent.maxSteps === 0 || iteration <= agent.maxSteps; iteration++) {
    const early = await everyVerdict(agent, (supervisor) => supervisor.beforeRequest?.());
    if (early && "end" in early) return early.end;

    await deliverWaitingMessages(agent);
    const reply = await request(iteration);
    const tokens = reply.usage.inputTokens + reply.usage.outputTokens;
    if (agent.context.actor.worker === undefined)
      agent.context.task.contextFill = { tokens, window: agent.model.window };
    const { text, calls } = reply.message;
    if (text.trim() || calls.length > 0) append(agent, reply.message);

    const verdict = await (calls.length > 0 ? runReplyCalls : answer)(agent, reply, run);
    if (verdict && "end" in verdict) return verdict.end;
    if (run.unusable >= maxBadReplies)
      return failed(
        `The model's last ${maxBadReplies} replies were empty, cut short or malformed. Raise ai.maxTokens, or try another model.`,
        "stuck",
      ).end;
    if (verdict) tell(agent, verdict.tell);
  }
  throw outOfBudget(`the task is not finished after ${plural(agent.maxSteps, "step")}`);
}

/** The one loop: ask the model, run its calls, and go on until it answers and every supervisor agrees. */
export function runLoop(agent: Agent): Promise<Outcome> {
  return iterate(agent, { unusable: 0, answerSoFar: "", blockedAt: [] }).catch((error) => runFailure(error, agent));
}

function runFailure(error: unknown, { context }: Agent): Outcome {
  const outcome = failure(error, context);
  const lostProvider = outcome.status === "unreachable";
  // Only a run that did nothing is safe to simply run again.
  return { ...outcome, status: lostProvider && context.task.steps > 0 ? "failed" : outcome.status, lostProvider };
}
