import type { Settings } from "../settings/schema.ts";
import type { Endpoint } from "./endpoint.ts";
import { lengthOf } from "./metering.ts";
import type { ModelRequest } from "./model.ts";
import { normalizeHistory } from "./protocols/history.ts";
import type { Effort, Feature, Protocol, RequestPlan } from "./protocols/protocol.ts";
import { describeTools, inTextForm } from "./protocols/text-form.ts";
import { answerFormatFor } from "./schemas/answer.ts";

/** What this model's errors and replies have revealed so far. */
export interface LearnedTraits {
  refused: Set<Feature>;
  /** Incremented when the provider refuses a signature, so that no earlier reasoning is sent again. */
  generation: number;
  /** The server's template opens a reasoning block in the prompt. */
  opensThinking: boolean;
}

/** Providers ignore a breakpoint on a shorter prompt. */
const shortestCachedPrompt = 4096;

const efforts: Effort[] = ["none", "minimal", "low", "medium", "high", "xhigh", "max"];

function nearestEffort(chosen: Effort, offered: readonly string[] = []): Effort {
  const distance = (effort: Effort) => Math.abs(efforts.indexOf(effort) - efforts.indexOf(chosen));
  const candidates = efforts.filter((effort) => offered.includes(effort)).reverse();
  return candidates.sort((a, b) => distance(a) - distance(b))[0] ?? chosen;
}

/** Claude's signatures cover the system prompt and the tools as well. */
function ownerOf({ provider, protocol, model }: Endpoint, { system, tools }: ModelRequest, generation: number): string {
  const prefix = model.includes("claude") ? Bun.hash(system + JSON.stringify(tools)).toString(36) : "";
  return `${provider}/${model}/${protocol}/${prefix}/${generation}`;
}

export function planRequest(
  request: ModelRequest,
  protocol: Protocol,
  endpoint: Endpoint,
  settings: Settings,
  { refused, generation }: LearnedTraits,
): RequestPlan {
  const quirks = endpoint.quirks ?? {};
  const form = settings["ai.toolCalling"];
  const lacksTools = form === "auto" ? endpoint.toolCalling === false || refused.has("tools") : form === "text";
  const hasTools = request.tools.length > 0;
  const flattened = lacksTools || !protocol.history || (!hasTools && Boolean(protocol.needsTools));
  const textForm = flattened && hasTools;
  const normalizing = {
    images: seesImages(endpoint, settings, refused),
    pdfs: readsPdfs(endpoint, settings, refused),
    bridged: Boolean(quirks.mistralHistory) && !flattened,
  };
  const answerSchema = textForm || !protocol.history || refused.has("answerSchema") ? undefined : request.answerSchema;
  const effort = endpoint.reasoning === false || refused.has("effort") ? undefined : settings["ai.effort"];
  const maxTokens = Math.min(settings["ai.maxTokens"], endpoint.maxOutput ?? Infinity);
  let length = request.tools.reduce((sum, tool) => sum + tool.description.length, request.system.length);
  const isLong = request.messages.some((message) => {
    length += lengthOf(message);
    return length >= shortestCachedPrompt;
  });
  return {
    endpoint,
    quirks,
    system: textForm ? `${request.system}\n\n${describeTools(request.tools)}`.trimStart() : request.system,
    messages: request.messages,
    shape: (messages) =>
      flattened ? inTextForm(normalizeHistory(messages, normalizing)) : normalizeHistory(messages, normalizing),
    tools: flattened
      ? []
      : request.tools.map(({ name, description, parameters }) => ({ name, description, parameters })),
    textForm,
    answerFormat: answerSchema && answerFormatFor(answerSchema, endpoint, hasTools),
    conversation: request.conversation,
    stream: settings["ai.stream"] || Boolean(quirks.chatGptPlan),
    maxTokens: maxTokens || undefined,
    temperature: endpoint.temperature === false || refused.has("temperature") ? undefined : settings["ai.temperature"],
    effort: effort && nearestEffort(effort, endpoint.efforts),
    breakpoints: settings["ai.cacheBreakpoints"] && !refused.has("breakpoints") && isLong,
    owner: ownerOf(endpoint, request, generation),
    refused: new Set(refused),
  };
}

export function seesImages({ images }: Endpoint, settings: Settings, refused: ReadonlySet<Feature>): boolean {
  return images !== false && !refused.has("images") && !settings["ai.chatTemplate"];
}

export function readsPdfs({ pdfs = false }: Endpoint, settings: Settings, refused: ReadonlySet<Feature>): boolean {
  return pdfs && !refused.has("pdfs") && !settings["ai.chatTemplate"];
}
