import { ProviderError, type Reply } from "../../providers/model.ts";
import { activeModel } from "../../runtime/fallback.ts";
import { askModel } from "../../runtime/model.ts";
import { CadetError } from "../../support/errors.ts";
import { charsPerToken, formatCount } from "../../support/text.ts";
import type { Agent } from "../agent.ts";
import { withRepairedCalls } from "../calls/intake.ts";
import { jsonTokens, totalTokens } from "./measure.ts";

const overflowRetries = 3;
const smallestBudget = 300;

/** The tokens of the system prompt and the tools, which every request carries. */
const fixedTokens = ({ system, tools }: Agent): number => jsonTokens([system, tools]) + 12 * tools.length;

/** The tokens that messages may take: the window, less the fixed prompt and room for the reply. */
export function messageBudget(agent: Agent, window = agent.model.window, fixed = fixedTokens(agent)): number {
  return Math.floor(window - Math.min(window / 10, 16_000) - fixed);
}

/** Makes an agent's requests, keeping each inside the model's window. `beforeAttempt` may add to the conversation. */
export function createRequester(
  agent: Agent,
  beforeAttempt: () => Promise<void>,
): (iteration: number) => Promise<Reply> {
  const { context, conversation } = agent;
  const { settings, actor } = context;
  const fixed = fixedTokens(agent);
  /** How many real tokens an estimated one has proved to be. */
  let density = 1;

  async function fit(now: boolean): Promise<void> {
    const budget = messageBudget(agent, agent.model.window / density, fixed);
    if (budget < smallestBudget) {
      throw new CadetError(
        `The instructions and tools alone take about ${formatCount(fixed)} tokens, and the model's window is too small for that. ` +
          "Give the model a larger window and say so with --context-tokens, or shorten the project's instructions.",
      );
    }
    actor.resultChars = Math.floor(budget * charsPerToken * 0.3);
    const isLarge = totalTokens(conversation.messages) > budget * settings["compaction.trigger"];
    if (settings["compaction.enabled"] && (now || isLarge))
      await (await import("./compactor.ts")).compact(agent, budget, now);
  }

  return async (iteration) => {
    for (let overflows = 0; ; overflows++) {
      await fit(overflows > 0);
      const { model, system, tools } = agent;
      const { messages, id } = conversation;
      let estimatedTokens = fixed + totalTokens(messages);
      try {
        const reply = await askModel(context, model, {
          system,
          tools,
          messages,
          answerSchema: agent.answerSchema,
          conversation: id,
          iteration,
          estimatedTokens,
          async latest() {
            await beforeAttempt();
            estimatedTokens = fixed + totalTokens(conversation.messages);
            return { messages: conversation.messages, estimatedTokens };
          },
        });
        if (!reply.usage.estimated) density = Math.max(density, Math.min(2, reply.usage.inputTokens / estimatedTokens));
        agent.model = activeModel(context, model);
        return withRepairedCalls(agent, reply);
      } catch (error) {
        agent.model = activeModel(context, model);
        const overflowed = error instanceof ProviderError && error.kind === "overflow";
        if (!overflowed || !settings["compaction.enabled"] || overflows === overflowRetries) throw error;
        // The real window is below what was just sent, whatever the settings say it is.
        const roomToTry = Math.max(estimatedTokens * 0.9, (fixed + 2 * smallestBudget) / 0.9);
        density = Math.max(density, agent.model.window / roomToTry);
      }
    }
  };
}
