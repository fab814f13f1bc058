import { claudeVersion } from "../families.ts";
import type { Message } from "../model.ts";
import { thinkingOf } from "./claude.ts";
import { type Draft, inputOf, type Part, partsOf, type StopReasons, stopFor } from "./draft.ts";
import { wireId, wireName } from "./history.ts";
import type { Protocol, RequestPlan } from "./protocol.ts";

type MessagesUsage = Partial<
  Record<"input_tokens" | "output_tokens" | "cache_read_input_tokens" | "cache_creation_input_tokens", number | null>
>;

type MessagesBlock =
  | { type: "text"; text: string }
  | { type: "tool_use"; id: string; name: string; input?: object }
  | { type: "thinking" | "redacted_thinking"; thinking?: string };

interface MessagesReply {
  content?: MessagesBlock[];
  stop_reason?: string | null;
  usage?: MessagesUsage;
}

type MessagesEvent =
  | { type: "message_start"; message: MessagesReply }
  | { type: "content_block_start"; index: number; content_block: MessagesBlock }
  | {
      type: "content_block_delta";
      index: number;
      delta: { text?: string; partial_json?: string; thinking?: string; signature?: string };
    }
  | { type: "message_delta"; delta: MessagesReply; usage?: MessagesUsage }
  | { type: "message_stop" };

const breakpoint = { cache_control: { type: "ephemeral" } };

const stops: StopReasons = {
  end_turn: "end",
  stop_sequence: "end",
  tool_use: "calls",
  max_tokens: "length",
  model_context_window_exceeded: "length",
  pause_turn: "length",
  refusal: "refusal",
  sensitive: "refusal",
};

function blocksOf(message: Message, { owner, endpoint }: RequestPlan): object[] {
  if (message.role === "tool") {
    const { callId, text, isError } = message;
    return [{ type: "tool_result", tool_use_id: wireId(callId), content: text, is_error: isError || undefined }];
  }
  if (message.role === "user") {
    const { text, images = [], pdfs = [] } = message;
    const source = (mediaType: string, data: string) => ({ type: "base64", media_type: mediaType, data });
    return [
      ...images.map(({ mediaType, data }) => ({ type: "image", source: source(mediaType, data) })),
      ...pdfs.map(({ name, data }) => ({ type: "document", title: name, source: source("application/pdf", data) })),
      ...(text.trim() ? [{ type: "text", text }] : []),
    ];
  }
  return partsOf(message, owner).flatMap((part): object | object[] => {
    if (part.type === "reasoning")
      return claudeVersion(endpoint.model) && part.extra.signature === "" ? [] : part.extra;
    if (part.type === "text") return { type: "text", text: part.text };
    return { type: "tool_use", id: wireId(part.id), name: wireName(part.name), input: inputOf(part) ?? {} };
  });
}

function reader(draft: Draft) {
  const open = new Map<number, Part>();
  const usage: MessagesUsage = {};

  function start(block: MessagesBlock): Part | undefined {
    if (block.type === "text") {
      const part = draft.add({ type: "text", text: "" });
      draft.write(block.text);
      return part;
    }
    if (block.type === "tool_use") {
      // A stream opens the call with an empty input, and sends the real one in fragments.
      const input = Object.keys(block.input ?? {}).length > 0 ? JSON.stringify(block.input) : "";
      return draft.add({ type: "call", id: block.id, name: block.name, arguments: input });
    }
    if (!block.type.endsWith("thinking")) return undefined;
    draft.reason(block.thinking);
    return draft.add({ type: "reasoning", extra: { ...block } });
  }

  function conclude(reason: string | null | undefined, counted: MessagesUsage = {}): void {
    if (reason) draft.stop = stopFor(reason, stops);
    Object.assign(usage, Object.fromEntries(Object.entries(counted).filter(([, count]) => count)));
    const [cached, written] = [usage.cache_read_input_tokens ?? 0, usage.cache_creation_input_tokens ?? 0];
    draft.counts = {
      input: (usage.input_tokens ?? 0) + cached + written,
      cached,
      written,
      output: usage.output_tokens ?? 0,
    };
  }

  function event(event: MessagesEvent): void {
    if (event.type === "message_start") conclude(undefined, event.message.usage);
    if (event.type === "message_delta") conclude(event.delta.stop_reason, event.usage);
    if (event.type === "message_stop") draft.closed = true;
    if (event.type === "content_block_start") {
      const part = start(event.content_block);
      if (part) open.set(event.index, part);
    }
    if (event.type !== "content_block_delta") return;
    const part = open.get(event.index);
    const { text, partial_json = "", thinking = "", signature = "" } = event.delta;
    draft.write(text);
    if (part?.type === "call") part.arguments += partial_json;
    if (part?.type === "reasoning") {
      if (thinking) draft.reason(thinking);
      part.extra.thinking = (part.extra.thinking ?? "") + thinking;
      part.extra.signature = (part.extra.signature ?? "") + signature;
    }
  }

  function whole({ content, stop_reason, usage }: MessagesReply): void {
    for (const block of content ?? []) start(block);
    if (content) conclude(stop_reason ?? "end_turn", usage);
  }

  return { event, whole };
}

export const protocol: Protocol<MessagesEvent, MessagesReply> = {
  title: "Anthropic Messages",
  headers(plan) {
    const { beta } = thinkingOf(plan);
    // Gateways know this version, and it takes a temperature.
    return { "anthropic-version": "2023-06-01", ...(beta && { "anthropic-beta": beta }) };
  },
  needsTools: true,
  path({ endpoint, quirks, stream }) {
    if (!quirks.vertex) return "/messages";
    const model = encodeURIComponent(endpoint.model).replace("%40", "@");
    return `/models/${model}:${stream ? "streamRawPredict" : "rawPredict"}`;
  },
  fields(plan) {
    const { fields, temperature } = thinkingOf(plan);
    // Otherwise Claude holds a long argument back until it is whole, which can look like a stalled reply.
    const isEager = plan.hints && claudeVersion(plan.endpoint.model) >= 4 && !plan.quirks.noEagerInput;
    const tools = plan.tools.map(({ parameters, ...tool }) => ({
      ...tool,
      input_schema: parameters,
      eager_input_streaming: isEager || undefined,
    }));
    const format = plan.answerFormat && { type: "json_schema", schema: plan.answerFormat.schema };
    return {
      ...(plan.quirks.vertex ? { anthropic_version: "vertex-2023-10-16" } : { model: plan.endpoint.model }),
      stream: plan.stream,
      max_tokens: plan.maxTokens,
      temperature,
      ...fields,
      ...(format && { output_config: { ...fields?.output_config, format } }),
      tools: tools.length > 0 ? tools : undefined,
      system: plan.system ? [{ type: "text", text: plan.system, ...(plan.breakpoints && breakpoint) }] : undefined,
    };
  },
  history: {
    field: "messages",
    blocks: "content",
    turn(message, plan, marked) {
      const items = blocksOf(message, plan);
      if (marked) items.push({ ...items.pop(), ...breakpoint });
      return { role: message.role === "assistant" ? "assistant" : "user", items };
    },
  },
  reader,
};
