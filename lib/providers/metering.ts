import type { Usage } from "../events.ts";
import { scoped } from "../support/scoped.ts";
import { charsPerToken, formatCount } from "../support/text.ts";
import type { Endpoint, Price } from "./endpoint.ts";
import type { AssistantMessage, Message, ModelRequest } from "./model.ts";
import type { TokenCounts } from "./protocols/draft.ts";

/** Enough for a session, its workers and their summaries. */
const rememberedConversations = 16;

export function costOf({ input, cached, written, output }: TokenCounts, price: Price): number {
  const tiers = price.tiers?.filter(({ above }) => input > above).sort((a, b) => b.above - a.above);
  const rates = tiers?.[0] ?? price;
  const dollars =
    Math.max(0, input - cached - written) * rates.input +
    cached * (rates.cacheRead ?? rates.input) +
    written * (rates.cacheWrite ?? rates.input) +
    output * rates.output;
  return dollars / 1e6;
}

export function lengthOf(message: Message): number {
  if (message.role !== "assistant") return message.text.length;
  let length = message.text.length;
  for (const call of message.calls) length += call.name.length + call.arguments.length;
  return length;
}

function tokensOf(preamble: string, messages: readonly Message[]): number {
  let length = preamble.length;
  for (const message of messages) length += lengthOf(message);
  return Math.ceil(length / charsPerToken);
}

const toolsText = scoped((tools: ModelRequest["tools"]) => (tools.length > 0 ? JSON.stringify(tools) : ""));

const preambleOf = ({ system, tools }: ModelRequest) => system + toolsText(tools);

/** Turns the provider's counts, or the lack of them, into a request's usage. */
export function createMeter({ name, price, billing, isLocal }: Endpoint) {
  const previous = new Map<string, { preamble: string; messages: Message[] }>();
  let hasWarned = false;

  function estimate(request: ModelRequest, reply: AssistantMessage): TokenCounts {
    const { conversation, messages } = request;
    const preamble = preambleOf(request);
    const last = previous.get(conversation);
    previous.delete(conversation);
    previous.set(conversation, { preamble, messages: [...messages] });
    for (const oldest of [...previous.keys()].slice(0, -rememberedConversations)) previous.delete(oldest);
    const differs = messages.findIndex((message, index) => message !== last?.messages[index]);
    const shared = differs === -1 ? messages : messages.slice(0, differs);
    return {
      input: tokensOf(preamble, messages),
      cached: last?.preamble === preamble ? tokensOf(preamble, shared) : 0,
      written: 0,
      output: tokensOf("", [reply]),
    };
  }

  /** A local server may drop the tools, or the start of the prompt, in silence. A low token count reveals that. */
  function suspectedLoss(request: ModelRequest, reply: AssistantMessage, read: number): string | undefined {
    const sent = tokensOf(preambleOf(request), request.messages);
    const counted = `${name} read ${formatCount(read)} tokens of about ${formatCount(sent)}`;
    const fillsAWindow = read >= 2048 && Number.isInteger(Math.log2(read));
    if (sent <= (fillsAWindow ? read : read * 2)) return undefined;
    const withoutTools = tokensOf(request.system, request.messages);
    if (!fillsAWindow && reply.calls.length === 0 && Math.abs(read - withoutTools) < withoutTools / 4) {
      return `${counted}, so it is probably leaving out the tools. Run \`cadet config ai.toolCalling text\`.`;
    }
    if (read < 1024) return undefined;
    return `${counted}, so it is probably cutting the prompt. Raise the server's context length (for Ollama, OLLAMA_CONTEXT_LENGTH), or pass --context-tokens ${read} so that cadet compacts in time.`;
  }

  return function usageOf(request: ModelRequest, reply: AssistantMessage, reported: TokenCounts | undefined): Usage {
    const estimated = !reported?.input;
    const counts = reported?.input ? reported : estimate(request, reply);
    const loss = isLocal && !estimated && !hasWarned && suspectedLoss(request, reply, counts.input);
    if (loss) request.emit({ type: "notice", level: "warning", text: loss });
    hasWarned ||= Boolean(loss);
    // Nothing says that an estimated prefix was billed as cached, and a spending limit must not rely on it.
    const billed = estimated ? { ...counts, cached: 0 } : counts;
    return {
      requests: 1,
      inputTokens: counts.input,
      cachedTokens: counts.cached,
      outputTokens: counts.output,
      cost: price && billing !== "plan" ? costOf(billed, price) : undefined,
      estimated,
    };
  };
}
