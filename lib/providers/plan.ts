import type { Settings } from "../settings/schema.ts";
import { scoped } from "../support/scoped.ts";
import { effortFor } from "./effort.ts";
import type { Endpoint } from "./endpoint.ts";
import { type Limits, replyLimit } from "./limits.ts";
import { lengthOf } from "./metering.ts";
import type { ModelRequest, ToolSpec } from "./model.ts";
import { normalizeHistory } from "./protocols/history.ts";
import type { Feature, Protocol, RequestPlan } from "./protocols/protocol.ts";
import { describeTools, inTextForm } from "./protocols/text-form.ts";
import { answerFormatFor } from "./schemas/answer.ts";
import { fitToolSchema, plainestSchema } from "./schemas/tool.ts";

/** What this model's errors and replies have revealed so far. */
export interface LearnedTraits {
  refused: Set<Feature>;
  /** The names of tools whose declarations were refused. */
  refusedTools: Set<string>;
  limits: Limits;
  /** Incremented when the provider refuses a signature, so that no earlier reasoning is sent again. */
  generation: number;
  /** The server's template opens a reasoning block in the prompt. */
  opensThinking: boolean;
}

/** Providers ignore a breakpoint on a shorter prompt. */
const shortestCachedPrompt = 4096;

/** A template is for raw completion, which hosted providers do not serve. */
export function chatTemplateOf({ provider, isLocal }: Endpoint, settings: Settings): Settings["ai.chatTemplate"] {
  return isLocal || provider === "local" ? settings["ai.chatTemplate"] : undefined;
}

export function seesImages(endpoint: Endpoint, settings: Settings, refused: ReadonlySet<Feature>): boolean {
  return endpoint.images !== false && !refused.has("images") && !chatTemplateOf(endpoint, settings);
}

export function readsPdfs(endpoint: Endpoint, settings: Settings, refused: ReadonlySet<Feature>): boolean {
  return endpoint.pdfs === true && !refused.has("pdfs") && !chatTemplateOf(endpoint, settings);
}

/** Each tool as each model is sent it, since a conversation sends the same tools every time. */
const fittedTools = scoped((_tool: ToolSpec) => new Map<string, ToolSpec>());

function toolsFor({ tools }: ModelRequest, { model }: Endpoint, { refused, refusedTools }: LearnedTraits): ToolSpec[] {
  const fit = ({ name, description, parameters }: ToolSpec) => ({
    name,
    description,
    parameters: fitToolSchema(parameters, model),
  });
  return tools
    .filter(({ name }) => !refusedTools.has(name))
    .map((tool) => fittedTools(tool).getOrInsertComputed(model, () => fit(tool)))
    .map((tool) => (refused.has("richSchemas") ? { ...tool, parameters: plainestSchema(tool.parameters) } : tool));
}

/** Claude's signatures cover the system prompt and the tools as well. */
function ownerOf({ provider, protocol, model }: Endpoint, preamble: string, generation: number): string {
  const prefix = model.includes("claude") ? Bun.hash(preamble).toString(36) : "";
  return `${provider}/${model}/${protocol}/${prefix}/${generation}`;
}

function isWorthMarking({ protocol, model }: Endpoint, { messages }: ModelRequest, preamble: string): boolean {
  // Bedrock refuses a breakpoint for most other models. An ARN does not say which model it is.
  if (protocol === "converse" && !/claude|nova|^arn:/.test(model)) return false;
  let length = preamble.length;
  return messages.some((message) => {
    length += lengthOf(message);
    return length >= shortestCachedPrompt;
  });
}

export function planRequest(
  request: ModelRequest,
  protocol: Protocol,
  endpoint: Endpoint,
  settings: Settings,
  learned: LearnedTraits,
): RequestPlan {
  const { refused, generation, limits } = learned;
  const quirks = endpoint.quirks ?? {};
  const form = settings["ai.toolCalling"];
  const lacksTools = form === "auto" ? endpoint.toolCalling === false || refused.has("tools") : form === "text";
  const tools = toolsFor(request, endpoint, learned);
  const hasTools = tools.length > 0;
  const flattened = lacksTools || !protocol.history || (!hasTools && Boolean(protocol.needsTools));
  const textForm = flattened && hasTools;
  const accepted = {
    images: seesImages(endpoint, settings, refused),
    pdfs: readsPdfs(endpoint, settings, refused),
    bridged: Boolean(quirks.mistralHistory) && !flattened,
  };
  const answerSchema = textForm || !protocol.history || refused.has("answerSchema") ? undefined : request.answerSchema;
  const preamble = request.system + JSON.stringify(tools);
  return {
    endpoint,
    quirks,
    system: textForm ? `${request.system}\n\n${describeTools(tools)}`.trimStart() : request.system,
    messages: request.messages,
    shape: (messages) =>
      flattened ? inTextForm(normalizeHistory(messages, accepted)) : normalizeHistory(messages, accepted),
    tools: flattened ? [] : tools,
    textForm,
    answerFormat: answerSchema && answerFormatFor(answerSchema, endpoint, hasTools),
    conversation: request.conversation,
    stream: settings["ai.stream"] || Boolean(quirks.chatGptPlan),
    maxTokens: replyLimit(endpoint, limits, settings, request.estimatedTokens),
    temperature: endpoint.temperature === false || refused.has("temperature") ? undefined : settings["ai.temperature"],
    effort: refused.has("effort") ? undefined : effortFor(endpoint, settings),
    breakpoints:
      settings["ai.cacheBreakpoints"] && !refused.has("breakpoints") && isWorthMarking(endpoint, request, preamble),
    hints: !refused.has("hints"),
    echoesReasoning: !quirks.noReasoningEcho && !refused.has("reasoningEcho"),
    owner: ownerOf(endpoint, preamble, generation),
    refused: new Set(refused),
  };
}
