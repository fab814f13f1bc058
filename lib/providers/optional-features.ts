import type { Settings } from "../settings/schema.ts";
import { type ErrorReply, kindOf } from "./failures.ts";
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
    sign: /encrypted.content is not supported|(contain|support the) reasoning.?content|reasoning(_content|_details)?\W.{0,40}(is unsupported|not permitted)|extra_forbidden.{0,80}reasoning_content/i,
    isUsed: () => true,
  },
  {
    feature: "effort",
    sign: /effort|thinking.?(level|budget|config)|support (thinking|reasoning)|thinking\W.{0,30}not supported/i,
    isUsed: ({ effort }) => effort !== undefined,
    warning: "refused that reasoning effort, so it uses its own.",
  },
  {
    feature: "pdfs",
    sign: /pdf|document|\bfiles?\b|input_file|file_data|\bpages\b/i,
    isUsed: ({ endpoint, messages }) =>
      Boolean(endpoint.pdfs) && messages.some((message) => message.role !== "assistant" && message.pdfs?.length),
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
  // Hosts refuse structured output in too many wordings to list, so any refusal that is left is taken for one.
  {
    feature: "answerSchema",
    sign: /./,
    isUsed: ({ answerFormat, endpoint }, _, error) =>
      answerFormat !== undefined && kindOf(error, endpoint) === "rejected",
  },
];

/** The optional part of the request that this refusal names, if any. */
export function refusedFeature(
  error: ErrorReply,
  plan: RequestPlan,
  settings: Settings,
): Pick<OptionalFeature, "feature" | "warning"> | undefined {
  const { status, evidence } = error;
  if (status === 401 || status === 429) return undefined;
  if (status === 404 && settings["ai.chatTemplate"] && !plan.refused.has("llamaCompletion")) {
    return { feature: "llamaCompletion" };
  }
  return optionalFeatures.find(
    ({ feature, sign, isUsed }) => !plan.refused.has(feature) && sign.test(evidence) && isUsed(plan, settings, error),
  );
}

/** The provider no longer honours reasoning that it signed, as after a compaction or a change of account. */
export function refusesEcho({ status = 400, evidence }: ErrorReply, plan: RequestPlan): boolean {
  return (
    status === 400 &&
    /signature|encrypted.content|thinking.{0,3} block|reasoning.{0,3} item/i.test(evidence) &&
    plan.messages.some((message) => message.role === "assistant" && message.echo?.owner === plan.owner)
  );
}
