// What a refusal teaches: the part of a request that this model or host cannot take, so that it can go again without it.

import type { Settings } from "../settings/schema.ts";
import { type ErrorReply, exceedsWindow, isBadSample, kindOf } from "./failures.ts";
import { assumedReplyLimit, replyLimit, windowFrom, withShorterReply } from "./limits.ts";
import type { ModelRequest } from "./model.ts";
import type { LearnedTraits } from "./plan.ts";
import { chatTemplateOf } from "./plan.ts";
import { isPatchTool } from "./protocols/patch-tool.ts";
import type { Feature, RequestPlan } from "./protocols/protocol.ts";

interface OptionalFeature {
  feature: Feature;
  /** The refusal's wording. */
  sign: RegExp;
  isUsed(plan: RequestPlan, settings: Settings, error: ErrorReply): boolean;
  /** Follows the model's name in a warning. Absent when the user loses nothing. */
  warning?: string;
}

const optionalFeatures: OptionalFeature[] = [
  {
    feature: "breakpoints",
    sign: /cache_control|cachePoint|prompt.caching/i,
    isUsed: ({ breakpoints, quirks, endpoint }) =>
      breakpoints && (Boolean(quirks.cacheControl) || ["messages", "converse"].includes(endpoint.protocol)),
    warning: "refused cache breakpoints, so requests go without them.",
  },
  {
    feature: "hints",
    sign: /eager_input|prompt_cache_key|tool_stream|reasoning.summar|thinking.{0,12}display|include.?thoughts|anthropic.beta|beta flag/i,
    isUsed: () => true,
  },
  {
    feature: "patchTool",
    sign: /custom|grammar|lark|apply_patch/i,
    isUsed: (plan) => isPatchTool("patch", plan),
  },
  { feature: "streamOptions", sign: /stream_options|include_usage/, isUsed: ({ stream }) => stream },
  {
    feature: "maxTokensField",
    sign: /(unsupported|unrecognized|unknown|extra_forbidden).{0,80}max_(completion_)?tokens/i,
    isUsed: ({ maxTokens }) => maxTokens !== undefined,
  },
  {
    feature: "temperature",
    sign: /temperature/i,
    isUsed: ({ temperature }) => temperature !== undefined,
    warning: "refused the temperature, so requests go without it.",
  },
  {
    feature: "reasoningEcho",
    sign: /encrypted.content is not supported|(contain|support the) reasoning.?content|(reasoning(_content|_details)?|thinking_blocks)\W.{0,40}(is unsupported|not permitted)|extra_forbidden.{0,80}reasoning_content/i,
    isUsed: () => true,
  },
  {
    feature: "effort",
    sign: /effort|thinking.?(level|budget|config)|support (thinking|reasoning)|thinking\W.{0,30}not (supported|permitted)|enable_thinking|expected .thinking|(argument|param\w*|field)\W.{0,30}(thinking|reasoning)\b/i,
    isUsed: ({ effort }) => effort !== undefined,
    warning: "refused that reasoning effort, so it uses its own.",
  },
  {
    feature: "pdfs",
    sign: /pdf|document|\bfiles?\b|input_file|file_data|\bpages\b/i,
    isUsed: ({ endpoint, messages }, _, error) =>
      Boolean(endpoint.pdfs) &&
      kindOf(error, endpoint) === "rejected" &&
      messages.some((message) => message.role !== "assistant" && message.pdfs?.length),
    warning: "refused a PDF, so it is told to extract the text instead.",
  },
  {
    feature: "images",
    sign: /(not|n't|that) support.{0,20}(image|vision)|(image|vision).{0,30}(not|only) supported|not a multimodal|unknown variant .image_url/i,
    isUsed: ({ messages }) => messages.some((message) => message.role !== "assistant" && message.images?.length),
    warning: "cannot see images, so they are left out.",
  },
  {
    feature: "tools",
    sign: /(not|n't|that) support (tool|function)|(tools?|tool.(use|calls?|calling)|function.calling)\W{0,4}(is |are )?(not |un)(supported|enabled)|requires --(jinja|enable-auto-tool-choice)|(unsupported|unrecognized|unknown) (param\w*|field|request argument supplied)\W+tools/i,
    isUsed: ({ tools }, settings) => tools.length > 0 && settings["ai.toolCalling"] === "auto",
    warning: "has no tool calling, so tools are called through text.",
  },
  {
    feature: "richSchemas",
    sign: /schema|grammar/i,
    isUsed: ({ tools, answerFormat, endpoint }, _, error) =>
      tools.length > 0 && !answerFormat && kindOf(error, endpoint) === "rejected",
    warning: "refused a tool's schema without naming it, so the schemas are simplified.",
  },
  // Hosts refuse structured output in too many wordings to list, so any refusal that is left is taken for one.
  {
    feature: "answerSchema",
    sign: /./,
    isUsed: ({ answerFormat, endpoint }, _, error) =>
      answerFormat !== undefined && kindOf(error, endpoint) === "rejected",
  },
];

/** The tool whose declaration a refusal names, by its place in the list or by its name. */
function refusedTool({ evidence }: ErrorReply, { tools }: RequestPlan): string | undefined {
  if (!/schema|parameters|properties|\bname\b|description/i.test(evidence)) return undefined;
  const place = /(?:function_?declarations|\btools)(?:\[|\.)(\d+)(?!\]?\.function_?declarations)/i.exec(evidence)?.[1];
  const name = /(?:function|tool)(?: name)?:? \\?['"`]([\w-]+)/i.exec(evidence)?.[1];
  const index = place ? Number(place) : tools.findIndex((tool) => tool.name === name);
  // The first tool is cadet's own. A host that refuses it would refuse each of the others in turn.
  return index > 0 ? tools[index]?.name : undefined;
}

/** The optional part of the request that this refusal names, if any. */
function refusedFeature(
  error: ErrorReply,
  plan: RequestPlan,
  settings: Settings,
): Pick<OptionalFeature, "feature" | "warning"> | undefined {
  const { status, evidence } = error;
  if (status === 404 && chatTemplateOf(plan.endpoint, settings) && !plan.refused.has("llamaCompletion")) {
    return { feature: "llamaCompletion" };
  }
  return optionalFeatures.find(
    ({ feature, sign, isUsed }) => !plan.refused.has(feature) && sign.test(evidence) && isUsed(plan, settings, error),
  );
}

/** The provider no longer honours reasoning that it signed, as after a compaction or a change of account. */
function refusesEcho({ status = 400, evidence }: ErrorReply, plan: RequestPlan): boolean {
  return (
    status === 400 &&
    /signature|encrypted.content|thinking.{0,3} block|reasoning.{0,3} item/i.test(evidence) &&
    plan.messages.some((message) => message.role === "assistant" && message.echo?.owner === plan.owner)
  );
}

/** Records what a refusal reveals about the model, and says whether the request may pass if it is sent again. */
export function learnFrom(
  error: ErrorReply,
  plan: RequestPlan,
  { emit, estimatedTokens }: ModelRequest,
  learned: LearnedTraits,
  settings: Settings,
): boolean {
  const { endpoint, maxTokens = assumedReplyLimit(error) } = plan;
  const kind = kindOf(error, endpoint);
  const warn = (text: string) => emit({ type: "notice", level: "warning", text: `${endpoint.model} ${text}` });
  if (error.status === 401 || (error.status === 429 && kind !== "overflow") || isBadSample(error)) return false;

  const limits = maxTokens && withShorterReply(error, learned.limits, maxTokens, estimatedTokens);
  if (limits) {
    if (limits.window < learned.limits.window && exceedsWindow.test(error.evidence)) endpoint.onWindow?.(limits.window);
    learned.limits = limits;
    if ((replyLimit(endpoint, limits, settings, estimatedTokens) ?? maxTokens) < maxTokens) return true;
  }
  if (kind === "overflow") {
    const window = windowFrom(error, learned.limits, estimatedTokens);
    if (window) {
      learned.limits = { ...learned.limits, window, context: window };
      endpoint.onWindow?.(window);
    }
    return false;
  }

  const refusal = refusedFeature(error, plan, settings);
  // A refusal that names a tool quotes that tool's words, which may be those of any other feature.
  const isAboutEveryTool = ["hints", "patchTool", "tools"].includes(refusal?.feature ?? "");
  const tool = kind === "rejected" && !isAboutEveryTool ? refusedTool(error, plan) : undefined;
  if (tool) {
    if (!learned.refusedTools.has(tool)) warn(`refused the tool ${tool}, so it is left out: ${error.message}`);
    learned.refusedTools.add(tool);
  } else if (refusal) {
    const wasChosen = refusal.feature !== "effort" || settings["ai.effort"] !== undefined;
    if (refusal.warning && wasChosen && !learned.refused.has(refusal.feature)) warn(refusal.warning);
    learned.refused.add(refusal.feature);
  } else if (refusesEcho(error, plan)) learned.generation++;
  else return false;
  return true;
}
