// lib/agent/compaction keeps a conversation within the model's window. This file decides when, and by which tier.

import { activeHooks } from "../../extensions/lifecycle.ts";
import type { Message } from "../../providers/model.ts";
import type { Conversation } from "../../session/conversation.ts";
import { scoped } from "../../support/scoped.ts";
import { charsPerToken } from "../../support/text.ts";
import { untilAborted } from "../../support/time.ts";
import type { Agent } from "../agent.ts";
import { archive } from "./archive.ts";
import { totalTokens } from "./measure.ts";
import { summarise, tailOf, trimmed, withoutMiddle, withSummary } from "./tiers.ts";

interface PendingSummary {
  /** How many messages, from the first, it stands for. */
  count: number;
  /** Empty when the model could not summarise, and absent when it was interrupted. */
  text: Promise<string | undefined>;
}

/** It belongs to the conversation, so that a summary begun in one task can be used by the next. */
const stateOf = scoped((_conversation: Conversation) => ({
  pending: undefined as PendingSummary | undefined,
  archived: new WeakSet<Message>(),
}));

function replaceHistory(agent: Agent, tier: "trim" | "summary" | "drop", shorter: Message[] | undefined): void {
  if (!shorter) return;
  const { conversation, context } = agent;
  const kept = new Set(shorter);
  const lost = conversation.messages.filter((message) => !kept.has(message));
  if (lost.length === 0) return;
  const { archived } = stateOf(conversation);
  archive(
    agent,
    lost.filter((message) => !archived.has(message)),
  );
  // What compaction itself wrote is only a shorter form of something that is in the archive now.
  const original = new Set(conversation.messages);
  for (const message of shorter) if (!original.has(message)) archived.add(message);
  const tokensBefore = totalTokens(conversation.messages);
  conversation.replace(shorter);
  context.emit({ type: "compaction", tier, tokensBefore, tokensAfter: totalTokens(shorter) });
}

/**
 * Brings a conversation that has passed the trigger back down, by the cheapest tier that does.
 * `budget` is the tokens that its messages may take. `now` compacts whatever its size, and waits for the summary.
 */
export async function compact(agent: Agent, budget: number, now: boolean): Promise<void> {
  const { conversation, context, model } = agent;
  const state = stateOf(conversation);
  const size = () => totalTokens(conversation.messages);
  const trigger = budget * context.settings["compaction.trigger"];
  const target = Math.min(budget * context.settings["compaction.target"], trigger * 0.9, now ? size() : budget);
  // Stopping just under the trigger would compact again at the next step, and lose the provider's cache each time.
  const lowEnough = (trigger + target) / 2;

  const hooks = activeHooks(context.runtime);
  const cause = now && context.task.usage.requests === 0 ? "manual" : "auto";
  const begunEarlier = state.pending !== undefined;
  if (!state.pending) {
    if (!now && size() <= trigger) return;
    const count = tailOf(agent, target);
    const turns = conversation.messages.slice(0, count);
    replaceHistory(agent, "trim", trimmed(conversation.messages, count));
    if (!now && size() <= lowEnough) return;
    if (hooks && !(await hooks.beforeSummary(cause, context))) return;
    const worthwhile = count > 1 && (now || totalTokens(conversation.messages.slice(0, count)) > target / 2);
    state.pending = {
      count,
      text: worthwhile
        ? summarise(agent, turns, budget, target).catch(() => (context.signal.aborted ? undefined : ""))
        : Promise.resolve(""),
    };
  }

  // A local server answers one request at a time, so there a summary in the background would only queue.
  const { count, text } = state.pending;
  const mustWait = now || model.isLocal || size() > budget;
  if (!mustWait && Bun.peek.status(text) === "pending") return;
  const summary = await untilAborted(text, context.signal);
  state.pending = undefined;
  const summarised = summary ? withSummary(agent, summary, count, target) : undefined;
  replaceHistory(agent, "summary", summarised);
  if (summary !== undefined) await hooks?.afterSummary(cause, summary, context);
  // Turns are dropped only when the model has had its chance to summarise them.
  if (begunEarlier && (summarised || summary === undefined)) return compact(agent, budget, now);
  if (size() > lowEnough) replaceHistory(agent, "drop", withoutMiddle(agent, target));

  // All that is left to shorten is the latest results.
  for (let chars = Math.floor(target * charsPerToken); size() > budget && chars > 200; chars >>= 1) {
    replaceHistory(agent, "trim", trimmed(conversation.messages, conversation.messages.length, chars));
  }
  // The latest reply can itself be too long, as when it writes a large file.
  const bare = size() > budget ? withoutMiddle(agent, target, conversation.messages.length) : undefined;
  if (bare && totalTokens(bare) <= budget) replaceHistory(agent, "drop", bare);
}
