import { ErrorReply } from "../failures.ts";
import { isEarlyGemini } from "../families.ts";
import type { AssistantMessage, Message } from "../model.ts";
import { withoutConst } from "../schemas/tool.ts";
import { budgets } from "./claude.ts";
import { type Draft, inputOf, partsOf, type StopReasons, stopFor } from "./draft.ts";
import { wireId, wireName } from "./history.ts";
import type { Protocol, RequestPlan, Turn } from "./protocol.ts";

interface WirePart {
  text?: string;
  thought?: boolean;
  thoughtSignature?: string;
  functionCall?: { id?: string; name: string; args?: object };
}

interface GeminiChunk {
  candidates?: { content?: { parts?: WirePart[] }; finishReason?: string }[];
  promptFeedback?: { blockReason?: string };
  usageMetadata?: Partial<
    Record<"promptTokenCount" | "cachedContentTokenCount" | "candidatesTokenCount" | "thoughtsTokenCount", number>
  >;
}

const stops: StopReasons = {
  stop: "end",
  function_call: "calls",
  max_tokens: "length",
  continuation: "length",
  safety: "refusal",
  recitation: "refusal",
  language: "refusal",
  blocklist: "refusal",
  prohibited_content: "refusal",
  spii: "refusal",
  image_safety: "refusal",
  image_prohibited_content: "refusal",
};

const isBefore3 = ({ endpoint }: RequestPlan) => isEarlyGemini(endpoint.model);

const idOf = (id: string, plan: RequestPlan) => (isBefore3(plan) ? undefined : wireId(id));

function thinkingConfig(plan: RequestPlan): object | undefined {
  const { effort } = plan;
  if (!effort) return undefined;
  const isPro = plan.endpoint.model.includes("-pro");
  // Pro cannot stop thinking, and Flash takes no larger budget.
  if (isBefore3(plan)) return { thinkingBudget: Math.min(budgets.xhigh, Math.max(isPro ? 128 : 0, budgets[effort])) };
  if (effort === "none" || effort === "minimal") return { thinkingLevel: isPro ? "LOW" : "MINIMAL" };
  return { thinkingLevel: effort === "low" || effort === "medium" ? effort.toUpperCase() : "HIGH" };
}

function modelParts(message: AssistantMessage, plan: RequestPlan): unknown[] {
  const parts = partsOf(message, plan.owner);
  const firstCall = parts.find((part) => part.type === "call");
  return parts.map((part) => {
    if (part.type === "reasoning") return part.extra;
    if (part.type === "text") return { text: part.text, ...part.extra };
    return {
      functionCall: { id: idOf(part.id, plan), name: wireName(part.name), args: inputOf(part) ?? {} },
      // Gemini signs the first call of a reply, and accepts this placeholder on a call that another model made.
      thoughtSignature: part === firstCall && !isBefore3(plan) ? "skip_thought_signature_validator" : undefined,
      ...part.extra,
    };
  });
}

function turn(message: Message, plan: RequestPlan): Turn {
  if (message.role === "assistant") return { role: "model", items: modelParts(message, plan) };
  if (message.role === "tool") {
    const response = { [message.isError ? "error" : "output"]: message.text };
    const functionResponse = { id: idOf(message.callId, plan), name: wireName(message.name), response };
    return { role: "user", group: "results", items: [{ functionResponse }] };
  }
  const { text, images = [], pdfs = [] } = message;
  const items = [
    ...images.map(({ mediaType, data }) => ({ inlineData: { mimeType: mediaType, data } })),
    ...pdfs.map(({ data }) => ({ inlineData: { mimeType: "application/pdf", data } })),
    ...(text ? [{ text }] : []),
  ];
  return { role: "user", items };
}

function readPart(part: WirePart, draft: Draft): void {
  const { text, thought, thoughtSignature, functionCall: call } = part;
  const extra = thoughtSignature ? { thoughtSignature } : undefined;
  if (call)
    draft.add({ type: "call", id: call.id ?? "", name: call.name, arguments: JSON.stringify(call.args ?? {}), extra });
  else if (thought) {
    draft.reason(text);
    if (extra) draft.add({ type: "reasoning", extra: { ...part } });
  } else if (extra) {
    // A signed part goes back as it came, so the text on either side stays out of it.
    draft.add({ type: "text", text: "", extra });
    draft.write(text);
    draft.add({ type: "text", text: "" });
  } else draft.write(text);
}

function read({ candidates, promptFeedback, usageMetadata: usage }: GeminiChunk, draft: Draft): void {
  const { content, finishReason: reason } = candidates?.[0] ?? {};
  for (const part of content?.parts ?? []) readPart(part, draft);
  if (reason === "MISSING_THOUGHT_SIGNATURE") throw new ErrorReply(`The reply ended with ${reason}.`);
  if (promptFeedback?.blockReason) draft.stop = "refusal";
  else if (reason && reason !== "FINISH_REASON_UNSPECIFIED") draft.stop = stopFor(reason, stops);
  if (!usage?.promptTokenCount) return;
  const output = (usage.candidatesTokenCount ?? 0) + (usage.thoughtsTokenCount ?? 0);
  draft.counts = { input: usage.promptTokenCount, cached: usage.cachedContentTokenCount ?? 0, written: 0, output };
}

export const protocol: Protocol<GeminiChunk, GeminiChunk> = {
  title: "Gemini generateContent",
  path({ endpoint, stream }) {
    const model = encodeURIComponent(endpoint.model.replace(/^models\//, ""));
    return `/models/${model}:${stream ? "streamGenerateContent?alt=sse" : "generateContent"}`;
  },
  fields(plan) {
    const functionDeclarations = plan.tools.map(({ parameters, ...tool }) => ({
      ...tool,
      parametersJsonSchema: parameters,
    }));
    const thinking = thinkingConfig(plan);
    return {
      generationConfig: {
        maxOutputTokens: plan.maxTokens,
        temperature: plan.temperature,
        // Without its thoughts, the stream is silent for as long as the model thinks.
        thinkingConfig: thinking && {
          ...thinking,
          includeThoughts: (plan.hints && plan.effort !== "none") || undefined,
        },
        ...(plan.answerFormat && {
          responseMimeType: "application/json",
          responseJsonSchema: withoutConst(plan.answerFormat.schema),
        }),
      },
      tools: plan.tools.length > 0 ? [{ functionDeclarations }] : undefined,
      systemInstruction: plan.system ? { parts: [{ text: plan.system }] } : undefined,
    };
  },
  history: { field: "contents", blocks: "parts", turn },
  reader: (draft) => ({ event: (chunk) => read(chunk, draft), whole: (body) => read(body, draft) }),
};
