import { ErrorReply } from "../failures.ts";
import type { AssistantMessage, Message } from "../model.ts";
import { argumentsOf, type Draft, type Part, partsOf, type StopReasons, stopFor } from "./draft.ts";
import { dataUrl, pdfUrl, wireId, wireName } from "./history.ts";
import { applyPatch, isPatchTool, patchArguments, patchOf } from "./patch-tool.ts";
import type { Protocol, RequestPlan } from "./protocol.ts";

interface Item {
  type: string;
  id?: string;
  status?: string;
  phase?: string;
  namespace?: string;
  content?: { text?: string; refusal?: string }[];
  call_id?: string;
  name?: string;
  arguments?: string;
  input?: string;
  encrypted_content?: string | null;
}

interface ResponsesReply {
  status?: string;
  error?: unknown;
  output?: Item[];
  incomplete_details?: { reason?: string } | null;
  usage?: {
    input_tokens: number;
    output_tokens: number;
    input_tokens_details?: { cached_tokens?: number; cache_write_tokens?: number };
  } | null;
}

interface ResponsesEvent {
  type: string;
  output_index?: number;
  delta?: string;
  item?: Item;
  response?: ResponsesReply;
}

/** A response's status, or its reason for being incomplete. */
const stops: StopReasons = {
  completed: "end",
  incomplete: "length",
  max_output_tokens: "length",
  max_tokens: "length",
  length: "length",
  content_filter: "refusal",
};

const namespace = "cadet";
const smallestLimit = 16;

function assistantItems(message: AssistantMessage, plan: RequestPlan): unknown[] {
  const parts = partsOf(message, plan.owner);
  // Nothing is stored, so reasoning can be sent back only with its content. An item's id needs its reasoning.
  const isWhole = ({ extra }: Part) => typeof extra?.encrypted_content === "string" && plan.echoesReasoning;
  const reasoning = parts.filter((part) => part.type === "reasoning");
  const paired = reasoning.length > 0 && reasoning.every(isWhole);
  return parts.flatMap((part): unknown => {
    if (part.type === "reasoning") return paired ? part.extra : [];
    const { id, status, ...kept } = part.extra ?? {};
    const identity = paired && id ? { id, status: status ?? "completed" } : undefined;
    if (part.type === "text") {
      const content = identity ? [{ type: "output_text", text: part.text, annotations: [] }] : part.text;
      return identity || part.text ? { type: "message", role: "assistant", ...identity, ...kept, content } : [];
    }
    const isPatch = isPatchTool(part.name, plan);
    // An item's id tells its type, which changes when a call was repaired into a patch.
    const keepsType = isPatch === String(id).startsWith("ctc");
    return {
      type: isPatch ? "custom_tool_call" : "function_call",
      namespace: plan.quirks.chatGptPlan ? namespace : undefined,
      ...(keepsType && identity),
      ...kept,
      call_id: wireId(part.id),
      ...(isPatch
        ? { name: applyPatch.name, input: patchOf(part) }
        : { name: wireName(part.name), arguments: argumentsOf(part) }),
    };
  });
}

function itemsOf(message: Message, plan: RequestPlan): unknown[] {
  if (message.role === "assistant") return assistantItems(message, plan);
  if (message.role === "tool") {
    const type = isPatchTool(message.name, plan) ? "custom_tool_call_output" : "function_call_output";
    return [{ type, call_id: wireId(message.callId), output: message.text }];
  }
  const { text, images = [], pdfs = [] } = message;
  const content = [
    ...images.map((image) => ({ type: "input_image", image_url: dataUrl(image), detail: "auto" })),
    ...pdfs.map((pdf) => ({ type: "input_file", filename: pdf.name, file_data: pdfUrl(pdf) })),
    ...(text ? [{ type: "input_text", text }] : []),
  ];
  return [{ role: "user", content }];
}

const isCall = ({ type }: Item) => type === "function_call" || type === "custom_tool_call";

function reader(draft: Draft) {
  const parts = new Map<number | string | undefined, Part>();
  let streamsText = false;
  let refused = false;

  /** An item keeps the place where it was first announced. */
  function partFor(item: Item, key: number | string | undefined): Part | undefined {
    if (parts.has(key)) return parts.get(key);
    if (isCall(item)) parts.set(key, draft.add({ type: "call", id: "", name: "", arguments: "" }));
    if (item.type === "reasoning") {
      draft.reason();
      parts.set(key, draft.add({ type: "reasoning", extra: {} }));
    }
    if (item.type === "message") {
      const follows = draft.parts.some((part) => part.type === "text" && part.text);
      parts.set(key, draft.add({ type: "text", text: "" }));
      if (follows) draft.write("\n\n");
    }
    return parts.get(key);
  }

  function take(item: Item, key: number | string | undefined, done: boolean): void {
    const isAnnounced = parts.has(key);
    if (item.type === "message" && done && streamsText && !isAnnounced) return;
    const part = partFor(item, key);
    if (!part) return;
    const { id, status, phase } = item;
    const isPatch = item.type === "custom_tool_call";
    if (part.type === "call")
      Object.assign(part, { id: item.call_id ?? "", name: isPatch ? "patch" : (item.name ?? "") });
    if (!done) return;
    if (part.type === "reasoning") part.extra = { ...item };
    else part.extra = { id, status, phase, ...(item.namespace && { namespace: item.namespace }) };
    if (part.type === "call")
      part.arguments = isPatch ? patchArguments(item.input ?? part.arguments) : (item.arguments ?? part.arguments);
    for (const { text, refusal } of part.type === "text" ? (item.content ?? []) : []) {
      refused ||= Boolean(refusal);
      if (!streamsText) draft.write(text ?? refusal);
    }
  }

  function whole({ status, error, output, incomplete_details, usage }: ResponsesReply): void {
    if (error || status === "failed" || status === "cancelled")
      throw new ErrorReply(error ?? `The response ${status}.`);
    if (!output && !status) return;
    const wasStreamed = parts.size > 0;
    const streamedCalls = draft.calls.length > 0;
    for (const [index, item] of (output ?? []).entries()) {
      if (!wasStreamed) take(item, index, true);
      else if (isCall(item) && !streamedCalls) take(item, item.call_id, true);
      // Azure gives the encrypted reasoning only here.
      const known = draft.parts.find(({ extra }) => extra?.id === item.id)?.extra;
      if (known && item.encrypted_content) known.encrypted_content ||= item.encrypted_content;
    }
    const stop = stopFor((status === "incomplete" && incomplete_details?.reason) || status || "completed", stops);
    draft.stop = refused ? "refusal" : stop;
    draft.closed = true;
    const { cached_tokens: cached = 0, cache_write_tokens: written = 0 } = usage?.input_tokens_details ?? {};
    if (usage) draft.counts = { input: usage.input_tokens, cached, written, output: usage.output_tokens };
  }

  function event(event: ResponsesEvent): void {
    const { type, item, response, output_index, delta = "" } = event;
    if (item && type.startsWith("response.output_item."))
      take(item, output_index ?? item.call_id ?? item.id, type.endsWith("done"));
    if (type === "response.output_text.delta" || type === "response.refusal.delta") {
      streamsText = true;
      draft.write(delta);
    }
    if (delta && /^response\.reasoning_(summary_)?text\.delta$/.test(type)) draft.reason(delta);
    const call =
      /^response\.(function_call_arguments|custom_tool_call_input)\.delta$/.test(type) && parts.get(output_index);
    if (call && call.type === "call") call.arguments += delta;
    const status = /^response\.(completed|incomplete|failed)$/.exec(type)?.[1];
    if (status) whole({ status, ...response });
  }

  return { event, whole };
}

/**
 * pi found that GPT-6.2 puts `instructions` after the input, where no cache can hold them. A developer message is the
 * form that is known to work for Grok too.
 */
const takesSystemAsInput = ({ endpoint }: RequestPlan) => /grok|gpt-(?!oss|[34])/.test(endpoint.model);

export const protocol: Protocol<ResponsesEvent, ResponsesReply> = {
  title: "OpenAI Responses",
  path: () => "/responses",
  fields(plan) {
    const { endpoint, quirks, effort, maxTokens, hints } = plan;
    const functions = plan.tools.map((tool) =>
      isPatchTool(tool.name, plan) ? applyPatch : { type: "function", ...tool, strict: false },
    );
    const namespaced = [{ type: "namespace", name: namespace, description: "The agent's tools.", tools: functions }];
    const reasons = endpoint.reasoning !== false && plan.echoesReasoning;
    return {
      model: endpoint.model,
      stream: plan.stream,
      store: false,
      include: reasons ? ["reasoning.encrypted_content"] : undefined,
      // Without a summary, the stream is silent for as long as the model reasons.
      reasoning: effort && { effort, summary: hints && effort !== "none" ? "auto" : undefined },
      ...(!quirks.chatGptPlan && {
        max_output_tokens: maxTokens && Math.max(smallestLimit, maxTokens),
        temperature: plan.temperature,
      }),
      prompt_cache_key: hints && !endpoint.isLocal ? plan.conversation.slice(-64) : undefined,
      text: plan.answerFormat && { format: { type: "json_schema", name: "answer", ...plan.answerFormat } },
      tools: functions.length === 0 ? undefined : quirks.chatGptPlan ? namespaced : functions,
      instructions: (!takesSystemAsInput(plan) && plan.system) || undefined,
    };
  },
  history: {
    field: "input",
    opening: (plan) => takesSystemAsInput(plan) && plan.system && { role: "developer", content: plan.system },
    turn: (message, plan) => ({ items: itemsOf(message, plan) }),
  },
  reader,
};
