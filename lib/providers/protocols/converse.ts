import type { Message, Pdf } from "../model.ts";
import { objectSchema, outputLimit, thinkingOf } from "./claude.ts";
import { type Draft, inputOf, type Part, partsOf, type StopReasons, stopFor } from "./draft.ts";
import { wireId, wireName } from "./history.ts";
import type { Protocol, RequestPlan } from "./protocol.ts";

type ConverseUsage = Partial<
  Record<"inputTokens" | "outputTokens" | "cacheReadInputTokens" | "cacheWriteInputTokens", number>
>;
type Reasoning = { text?: string; signature?: string; redactedContent?: string };
type ToolUse = { toolUseId?: string; name?: string; input?: unknown };

interface ConverseBlock {
  text?: string;
  toolUse?: ToolUse;
  reasoningContent?: Reasoning & { reasoningText?: Reasoning };
}

/** The events have no field in common, so one shape covers them all. */
interface ConverseEvent {
  contentBlockIndex?: number;
  start?: ConverseBlock;
  delta?: ConverseBlock;
  stopReason?: string;
  usage?: ConverseUsage;
}

type WholeReply = Pick<ConverseEvent, "stopReason" | "usage"> & {
  output?: { message?: { content?: ConverseBlock[] } };
};

const cachePoint = { cachePoint: { type: "default" } };

const stops: StopReasons = {
  end_turn: "end",
  stop_sequence: "end",
  tool_use: "end",
  max_tokens: "length",
  model_context_window_exceeded: "length",
  guardrail_intervened: "refusal",
  content_filtered: "refusal",
};

/** Bedrock takes few characters in a document's name, and refuses a request in which two have the same one. */
function documentName({ name, data }: Pdf, messageText: string): string {
  return `${name.replace(/[^a-z\d]+/gi, "-").slice(0, 100)} (${Bun.hash(messageText + data).toString(36)})`;
}

function blocksOf(message: Message, { owner, endpoint, refused }: RequestPlan): unknown[] {
  if (message.role === "tool") {
    // The other models refuse the field.
    const status = message.isError && /anthropic|nova/.test(endpoint.model) ? "error" : undefined;
    return [{ toolResult: { toolUseId: wireId(message.callId), content: [{ text: message.text }], status } }];
  }
  if (message.role === "user") {
    const { text, images = [], pdfs = [] } = message;
    return [
      ...images.map(({ mediaType, data }) => ({
        image: { format: mediaType.replace("image/", ""), source: { bytes: data } },
      })),
      ...pdfs.map((pdf) => ({
        document: { format: "pdf", name: documentName(pdf, text), source: { bytes: pdf.data } },
      })),
      ...(text.trim() ? [{ text }] : []),
    ];
  }
  return partsOf(message, owner).flatMap((part): unknown => {
    if (part.type === "text") return { text: part.text };
    if (part.type === "call") {
      return { toolUse: { toolUseId: wireId(part.id), name: wireName(part.name), input: inputOf(part) ?? {} } };
    }
    const { text = "", signature, redactedContent } = part.extra as Reasoning;
    if (refused.has("reasoningEcho")) return [];
    if (redactedContent) return { reasoningContent: { redactedContent } };
    return text || signature ? { reasoningContent: { reasoningText: { text, signature } } } : [];
  });
}

function reasoningFields(plan: RequestPlan): { fields?: object; temperature?: number } {
  const { endpoint, effort, temperature } = plan;
  if (/claude|anthropic/.test(endpoint.model)) return thinkingOf(plan);
  if (!effort || effort === "none") return { temperature };
  const level = effort === "medium" ? effort : effort === "minimal" || effort === "low" ? "low" : "high";
  const nova = { reasoningConfig: { type: "enabled", maxReasoningEffort: level } };
  return { fields: endpoint.model.includes("nova") ? nova : { reasoning_effort: level }, temperature };
}

function reader(draft: Draft) {
  const open = new Map<number | undefined, Part>();

  function read({ text, toolUse, reasoningContent }: ConverseBlock, index: number | undefined): void {
    draft.write(text);
    if (toolUse?.name) {
      open.set(index, draft.add({ type: "call", id: toolUse.toolUseId ?? "", name: toolUse.name, arguments: "" }));
    }
    if (reasoningContent && open.get(index)?.type !== "reasoning")
      open.set(index, draft.add({ type: "reasoning", extra: {} }));
    const part = open.get(index);
    if (part?.type === "call" && toolUse?.input) {
      part.arguments += typeof toolUse.input === "string" ? toolUse.input : JSON.stringify(toolUse.input);
    }
    if (part?.type !== "reasoning" || !reasoningContent) return;
    draft.reason();
    for (const [field, piece] of Object.entries(reasoningContent.reasoningText ?? reasoningContent)) {
      if (piece) part.extra[field] = `${part.extra[field] ?? ""}${piece}`;
    }
  }

  function event({ contentBlockIndex, start, delta, stopReason, usage }: ConverseEvent): void {
    read(start ?? delta ?? {}, contentBlockIndex);
    if (stopReason) draft.stop = stopFor(stopReason, stops);
    if (!usage) return;
    const {
      inputTokens = 0,
      outputTokens: output = 0,
      cacheReadInputTokens: cached = 0,
      cacheWriteInputTokens: written = 0,
    } = usage;
    draft.counts = { input: inputTokens + cached + written, cached, written, output };
    draft.closed = draft.stop !== undefined;
  }

  function whole({ output, stopReason, usage }: WholeReply): void {
    for (const [index, block] of (output?.message?.content ?? []).entries()) read(block, index);
    event({ stopReason, usage });
  }

  return { event, whole };
}

export const protocol: Protocol<ConverseEvent, WholeReply> = {
  title: "Bedrock Converse",
  needsTools: true,
  path: ({ endpoint, stream }) => `/model/${encodeURIComponent(endpoint.model)}/converse${stream ? "-stream" : ""}`,
  fields(plan) {
    const { fields, temperature } = reasoningFields(plan);
    const tools = plan.tools.map(({ name, description, parameters }) => ({
      toolSpec: { name, description: description || undefined, inputSchema: { json: objectSchema(parameters) } },
    }));
    // Bedrock's own default is far below what the models can write.
    const limited = plan.maxTokens ?? plan.endpoint.maxOutput ?? fields;
    const jsonSchema = plan.answerFormat && { name: "answer", schema: JSON.stringify(plan.answerFormat.schema) };
    return {
      inferenceConfig: { maxTokens: limited && outputLimit(plan), temperature },
      additionalModelRequestFields: fields,
      outputConfig: jsonSchema && { textFormat: { type: "json_schema", structure: { jsonSchema } } },
      toolConfig: tools.length > 0 ? { tools } : undefined,
      system: plan.system ? [{ text: plan.system }, ...(plan.breakpoints ? [cachePoint] : [])] : undefined,
    };
  },
  history: {
    field: "messages",
    blocks: "content",
    turn: (message, plan, marked) => ({
      role: message.role === "assistant" ? "assistant" : "user",
      items: [...blocksOf(message, plan), ...(marked ? [cachePoint] : [])],
    }),
  },
  loadFramer: async () => (await import("./event-stream.ts")).eventStream,
  reader,
};
