// This folder owns the way in for a model's tool calls. Whatever form a call came in, it leaves here under the name of
// an offered tool, with that tool's fields and types. That is the form that runs, and that the history keeps.

import type { Reply, ToolCall } from "../../providers/model.ts";
import { withDistinctIds } from "../../providers/protocols/history.ts";
import { findCallMarkup, parseWrittenCalls } from "../../providers/protocols/written-calls.ts";
import { parseJson } from "../../support/json.ts";
import { scoped } from "../../support/scoped.ts";
import type { Agent } from "../agent.ts";
import { isKnownTool, repairCall } from "./repair.ts";

/**
 * Markup in a reply may be a call, or an answer that shows one. So the first is sent back, and calls are taken from the
 * text only once the model, asked which it meant, has replied with a call alone.
 */
const stateOf = scoped((_agent: Agent) => ({ wasAsked: false, writesCalls: false }));

function markupStart({ tools, context }: Agent, text: string): number | undefined {
  // Under --schema, JSON that names a tool may be just what was asked for.
  const mayBeData = context.runtime.options.schema !== undefined && context.actor.worker === undefined;
  if (mayBeData && parseJson(text.trim().replace(/^```\w*|```$/g, "")) !== undefined) return undefined;
  return findCallMarkup(text, (name) => isKnownTool(name, tools));
}

/** What to tell a model whose would-be answer holds a call that did not run. */
export function objectionToWrittenCall(agent: Agent, text: string): string | undefined {
  if (markupStart(agent, text) === undefined) return undefined;
  stateOf(agent).wasAsked = true;
  return (
    "That call was text, so nothing ran. Make a real tool call. If you cannot, reply with only this, and it will run: " +
    '<tool_call>{"name": …, "arguments": {…}}</tool_call>\n' +
    "If you meant to show a call and not to make it, answer again with a sentence and then the call in a code fence."
  );
}

function withWrittenCalls(agent: Agent, reply: Reply): Reply {
  const { message, stop } = reply;
  const state = stateOf(agent);
  const { wasAsked } = state;
  state.wasAsked = false;
  if (message.calls.length > 0 || stop !== "end" || !(wasAsked || state.writesCalls)) return reply;
  const start = markupStart(agent, message.text);
  if (start === undefined) return reply;
  const text = message.text.slice(0, start).trim();
  const calls = (state.writesCalls || text === "") && parseWrittenCalls(message.text.slice(start));
  if (!calls) return reply;
  state.writesCalls = true;
  return { ...reply, message: withDistinctIds({ role: "assistant", text, calls }, agent.conversation.messages) };
}

export function withRepairedCalls(agent: Agent, received: Reply): Reply {
  const reply = withWrittenCalls(agent, received);
  const repair = (call: ToolCall) => repairCall(call, agent.tools, agent.context.workspace.cwd);
  return { ...reply, message: { ...reply.message, calls: reply.message.calls.map(repair) } };
}
