import { isRecord } from "../../support/json.ts";
import { nearestEffort } from "../effort.ts";
import { claudeVersion, isOpenAiModel } from "../families.ts";
import type { Message, Pdf } from "../model.ts";
import { keepKeywords } from "../schemas/walk.ts";
import { thinkingOf } from "./claude.ts";
import { argumentsOf, type Draft, type Part, partsOf, type StopReasons, stopFor } from "./draft.ts";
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

type ConverseReply = Pick<ConverseEvent, "stopReason" | "usage"> & {
  output?: { message?: { content?: ConverseBlock[] } };
};

const cachePoint = { cachePoint: { type: "default" } };

const stops: StopReasons = {
  end_turn: "end",
  stop_sequence: "end",
  tool_use: "calls",
  max_tokens: "length",
  model_context_window_exceeded: "length",
  guardrail_intervened: "refusal",
  content_filtered: "refusal",
};

/** Bedrock takes few characters in a document's name, and refuses a request in which two have the same one. */
function documentName({ name, data }: Pdf, messageText: string): string {
  return `${name.replace(/[^a-z\d]+/gi, "-").slice(0, 100)} (${Bun.hash(messageText + data).toString(36)})`;
}

/** Bedrock refuses an input with an empty key, which it would then meet in every later request. */
const withoutEmptyKeys = (json: string): unknown =>
  JSON.parse(json, (_key, value) => (isRecord(value) && "" in value ? keepKeywords(value, Boolean) : value));

function blocksOf(message: Message, { owner, endpoint, echoesReasoning }: RequestPlan): unknown[] {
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
      return {
        toolUse: { toolUseId: wireId(part.id), name: wireName(part.name), input: withoutEmptyKeys(argumentsOf(part)) },
      };
    }
    const { text = "", signature, redactedContent } = part.extra as Reasoning;
    if (!echoesReasoning) return [];
    if (redactedContent) return { reasoningContent: { redactedContent } };
    // Claude needs its signature, and the other models refuse one. An ARN does not say which it is.
    const isClaude = claudeVersion(endpoint.model) > 0;
    if (isClaude ? !signature : !text && !signature) return [];
    const keepsSignature = isClaude || endpoint.model.startsWith("arn:");
    return { reasoningContent: { reasoningText: { text, signature: keepsSignature ? signature : undefined } } };
  });
}

function reasoningFields(plan: RequestPlan): { fields?: object; temperature?: number } {
  const { endpoint, effort, temperature } = plan;
  const { model, efforts } = endpoint;
  if (/claude|anthropic/.test(model)) {
    const { fields, beta, temperature: allowed } = thinkingOf(plan);
    return { fields: fields && { ...fields, anthropic_beta: beta && [beta] }, temperature: allowed };
  }
  if (!effort) return { temperature };
  if (isOpenAiModel(model))
    return { fields: { reasoning: { effort: effort === "minimal" ? "low" : effort } }, temperature };
  // Converse passes the field on unchecked, so a model gets only a level that it is known to take.
  if (efforts?.includes(effort)) return { fields: { reasoning_effort: effort }, temperature };
  if (effort === "none") return { temperature };
  const level = nearestEffort(effort, ["low", "medium", "high"]);
  if (model.includes("gpt-oss")) return { fields: { reasoning_effort: level }, temperature };
  const nova = { reasoningConfig: { type: "enabled", maxReasoningEffort: level } };
  return { fields: model.includes("nova") ? nova : undefined, temperature };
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
    draft.reason(reasoningContent.reasoningText?.text ?? reasoningContent.text);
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

  function whole({ output, stopReason, usage }: ConverseReply): void {
    for (const [index, block] of (output?.message?.content ?? []).entries()) read(block, index);
    event({ stopReason, usage });
  }

  return { event, whole };
}

export const protocol: Protocol<ConverseEvent, ConverseReply> = {
  title: "Bedrock Converse",
  needsTools: true,
  path: ({ endpoint, stream }) => `/model/${encodeURIComponent(endpoint.model)}/converse${stream ? "-stream" : ""}`,
  fields(plan) {
    const { fields, temperature } = reasoningFields(plan);
    const tools = plan.tools.map(({ name, description, parameters }) => ({
      toolSpec: { name, description: description || undefined, inputSchema: { json: parameters } },
    }));
    const jsonSchema = plan.answerFormat && { name: "answer", schema: JSON.stringify(plan.answerFormat.schema) };
    return {
      inferenceConfig: { maxTokens: plan.maxTokens, temperature },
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
