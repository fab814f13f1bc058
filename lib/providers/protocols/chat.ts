import { BrokenReply, ErrorReply } from "../failures.ts";
import { isCurrentGemini } from "../families.ts";
import type { AssistantMessage, Message } from "../model.ts";
import type { ReasoningDelta } from "./chat-reasoning.ts";
import { echoedReasoning, effortFields, reasoningReader } from "./chat-reasoning.ts";
import {
  argumentsOf,
  type CallPart,
  type Draft,
  inputOf,
  partsOf,
  type StopReasons,
  stopFor,
  type TokenCounts,
} from "./draft.ts";
import { dataUrl, pdfUrl, wireId, wireName } from "./history.ts";
import type { Protocol, RequestPlan } from "./protocol.ts";

export interface ChatUsage {
  prompt_tokens?: number;
  completion_tokens?: number;
  total_tokens?: number;
  prompt_cache_hit_tokens?: number;
  cached_tokens?: number;
  prompt_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number } | null;
}

interface CallDelta {
  index?: number | null;
  id?: string | null;
  function?: { name?: string | null; arguments?: unknown };
  extra_content?: unknown;
}

type Delta = ReasoningDelta & {
  refusal?: string | null;
  tool_calls?: CallDelta[] | null;
  function_call?: CallDelta["function"] | null;
};

interface ChatChunk {
  choices?: { delta?: Delta; message?: Delta; finish_reason?: string | null; error?: unknown; usage?: ChatUsage }[];
  usage?: ChatUsage | null;
  x_groq?: { usage?: ChatUsage; error?: unknown };
}

/** Beside OpenAI's own reasons, those that compatible hosts pass on from their engines. */
export const chatStops: StopReasons = {
  stop: "end",
  end: "end",
  end_turn: "end",
  eos: "end",
  eos_token: "end",
  stop_sequence: "end",
  tool_calls: "calls",
  tool_call: "calls",
  tool_use: "calls",
  function_call: "calls",
  length: "length",
  max_tokens: "length",
  model_length: "length",
  content_filter: "refusal",
  refusal: "refusal",
  sensitive: "refusal",
};

export function chatCounts(usage: ChatUsage): TokenCounts {
  const input = usage.prompt_tokens ?? 0;
  return {
    input,
    cached: usage.prompt_tokens_details?.cached_tokens ?? usage.prompt_cache_hit_tokens ?? usage.cached_tokens ?? 0,
    written: usage.prompt_tokens_details?.cache_write_tokens ?? 0,
    // Some hosts count reasoning in the total alone.
    output: Math.max(usage.completion_tokens ?? 0, (usage.total_tokens ?? 0) - input),
  };
}

function callId(id: string, { quirks }: RequestPlan): string {
  return wireId(id, quirks.mistralHistory ? /^[a-z\d]{9}$/i : /^[\w.:-]{1,40}$/);
}

function content(text: string, { quirks }: RequestPlan, marked: boolean, attachments: unknown[] = []): unknown {
  // Where breakpoints are used, text is always a part, so that only the marker moves from one request to the next.
  if (attachments.length === 0 && !quirks.cacheControl) return text;
  const marker = marked && quirks.cacheControl ? { type: "ephemeral" } : undefined;
  return [...attachments, ...(text ? [{ type: "text", text, cache_control: marker }] : [])];
}

function assistantEntry(message: AssistantMessage, plan: RequestPlan): unknown {
  const parts = partsOf(message, plan.owner);
  const unsigned = isCurrentGemini(plan.endpoint.model) && message.echo?.owner !== plan.owner;
  const calls = parts
    .filter((part) => part.type === "call")
    .map((call) => ({
      id: callId(call.id, plan),
      type: "function",
      function: { name: wireName(call.name), arguments: argumentsOf(call) },
      extra_content: unsigned ? { google: { thought_signature: "skip_thought_signature_validator" } } : undefined,
      ...call.extra,
    }));
  const noText = plan.quirks.noNullContent ? "" : null;
  return {
    role: "assistant",
    content: message.text.trim() ? message.text : noText,
    ...echoedReasoning(parts.find((part) => part.type === "reasoning")?.extra, message.text, plan),
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

function entry(message: Message, plan: RequestPlan, marked: boolean): unknown {
  if (message.role === "assistant") return assistantEntry(message, plan);
  if (message.role === "tool") {
    return { role: "tool", tool_call_id: callId(message.callId, plan), content: content(message.text, plan, marked) };
  }
  const { text, images = [], pdfs = [] } = message;
  const attachments = [
    ...images.map((image) => ({ type: "image_url", image_url: { url: dataUrl(image) } })),
    ...pdfs.map((pdf) => ({ type: "file", file: { filename: pdf.name, file_data: pdfUrl(pdf) } })),
  ];
  return { role: "user", content: content(text, plan, marked, attachments) };
}

const argumentText = (input: unknown): string =>
  typeof input === "string" ? input : (JSON.stringify(input ?? undefined) ?? "");

/** Some hosts give every call the same index or id, or none. Others repeat the name in each fragment of one call. */
function startsAnother({ id, index, function: called }: CallDelta, open: CallPart): boolean {
  if (!called?.name || !open.name) return false;
  if (called.name !== open.name) return true;
  const input = argumentText(called.arguments).trimStart();
  const isComplete = () => open.arguments !== "{}" && open.arguments.trimEnd().endsWith("}") && Boolean(inputOf(open));
  if (id && id === open.id) return input.startsWith("{") && input !== open.arguments && isComplete();
  if (input === "" && typeof index === "number") return Boolean(id) || isComplete();
  return (input === "" || input.startsWith("{")) && (Boolean(id) || typeof index !== "number" || isComplete());
}

/** `function_call` is the older form, which holds one call. */
function callFragments({ tool_calls, function_call }: Delta): CallDelta[] {
  if (tool_calls?.length) return tool_calls;
  return function_call?.name || function_call?.arguments ? [{ index: 0, function: function_call }] : [];
}

function reader(draft: Draft) {
  const byIndex = new Map<number, CallPart>();
  const streamedFields = new Set<string>();
  const readReasoning = reasoningReader(draft);

  function callFor(fragment: CallDelta): CallPart {
    const { id } = fragment;
    const index = fragment.index ?? undefined;
    let call =
      index === undefined ? (draft.calls.find((known) => known.id === id) ?? draft.calls.at(-1)) : byIndex.get(index);
    if (!call || startsAnother(fragment, call)) call = draft.add({ type: "call", id: "", name: "", arguments: "" });
    if (index !== undefined) byIndex.set(index, call);
    return call;
  }

  function read(delta: Delta): void {
    readReasoning(delta);
    if (!Array.isArray(delta.content)) draft.write(delta.content);
    else for (const { type, text } of delta.content) if (type === "text") draft.write(text);
    if (delta.refusal) draft.stop = "refusal";
    draft.write(delta.refusal);
    for (const fragment of callFragments(delta)) {
      const call = callFor(fragment);
      call.id ||= fragment.id ?? "";
      call.name ||= fragment.function?.name ?? "";
      call.arguments += argumentText(fragment.function?.arguments);
      if (fragment.extra_content) call.extra = { extra_content: fragment.extra_content };
    }
  }

  /** Some hosts end a stream with the whole message. Only its fields that no delta has filled are new. */
  function newContent(delta?: Delta, message?: Delta): Delta {
    if (!delta)
      return Object.fromEntries(Object.entries(message ?? {}).filter(([field]) => !streamedFields.has(field)));
    for (const [field, value] of Object.entries(delta)) {
      if (Array.isArray(value) ? value.length > 0 : value) streamedFields.add(field);
    }
    return delta;
  }

  function event({ choices, usage, x_groq }: ChatChunk): void {
    const choice = choices?.[0];
    const reason = choice?.finish_reason;
    const error = choice?.error ?? x_groq?.error;
    if (error) throw new ErrorReply(error);
    // Z.ai reports an overflow as a reason to stop.
    if (reason === "model_context_window_exceeded") throw new ErrorReply(reason);
    read(newContent(choice?.delta, choice?.message));
    const stop = reason ? stopFor(reason, chatStops) : undefined;
    if (stop === "end" || stop === "calls") draft.stop ??= stop;
    else if (stop) draft.stop = stop;
    const counted = usage ?? x_groq?.usage ?? choice?.usage;
    if (counted) draft.counts = chatCounts(counted);
  }

  function whole({ choices, usage }: ChatChunk): void {
    if (!choices) return;
    if (choices.length === 0) throw new BrokenReply("sent a reply with no choices");
    // Copilot gives the text and the calls as separate choices.
    for (const choice of choices) {
      const calls = choice.message?.tool_calls?.map((call, at) => ({ ...call, index: byIndex.size + at }));
      event({ choices: [{ ...choice, message: { ...choice.message, tool_calls: calls } }], usage });
    }
    draft.stop ??= "end";
  }

  return { event, whole };
}

export const protocol: Protocol<ChatChunk, ChatChunk> = {
  title: "Chat Completions",
  path: () => "/chat/completions",
  fields(plan) {
    const { endpoint, quirks, refused, stream, tools, hints } = plan;
    const usesNewLimit = Boolean(quirks.maxCompletionTokens) !== refused.has("maxTokensField");
    const asksUsage = stream && !quirks.noStreamOptions && !refused.has("streamOptions");
    return {
      model: endpoint.model,
      stream,
      stream_options: asksUsage ? { include_usage: true } : undefined,
      [usesNewLimit ? "max_completion_tokens" : "max_tokens"]: plan.maxTokens,
      temperature: plan.temperature,
      ...effortFields(plan),
      tool_stream: (hints && stream && quirks.toolStream && tools.length > 0) || undefined,
      prompt_cache_key: hints && quirks.cacheKey ? plan.conversation.slice(-64) : undefined,
      response_format: plan.answerFormat && {
        type: "json_schema",
        json_schema: { name: "answer", ...plan.answerFormat },
      },
      tools: tools.length > 0 ? tools.map((tool) => ({ type: "function", function: tool })) : undefined,
    };
  },
  history: {
    field: "messages",
    opening: (plan) => plan.system && { role: "system", content: content(plan.system, plan, plan.breakpoints) },
    turn: (message, plan, marked) => ({ items: [entry(message, plan, marked)] }),
  },
  reader,
};
