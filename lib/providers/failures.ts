import { firstChars } from "../support/cut.ts";
import { parseJson } from "../support/json.ts";
import { headline, stripControlCharacters } from "../support/text.ts";
import type { Endpoint } from "./endpoint.ts";
import { NetworkError } from "./http.ts";
import { type FailureKind, ProviderError } from "./model.ts";

interface ErrorNode {
  message?: unknown;
  Message?: unknown;
  detail?: unknown;
  error?: unknown;
  code?: unknown;
  status?: unknown;
  metadata?: { raw?: unknown };
  type?: unknown;
  object?: unknown;
  /** Z.ai's. */
  success?: unknown;
  msg?: unknown;
  /** MiniMax's. It comes with every reply, and 0 means success. */
  base_resp?: { status_code?: unknown; status_msg?: unknown };
}

/** The error that a 200's body or one of its events reports, if any. */
export function errorIn(value: unknown): unknown {
  const { error, type, object, success, base_resp } = value as ErrorNode;
  if (error) return error;
  if (base_resp?.status_code) return { base_resp };
  return type === "error" || object === "error" || success === false ? value : undefined;
}

/** Groq quotes the model's failed reply in its error. */
const withoutGeneration = (key: string, value: unknown) => (key === "failed_generation" ? undefined : value);

/** An error that the provider sent, as a status, or inside a 200. */
export class ErrorReply extends Error {
  /** The whole error as text. Wording is looked for only here, never in what a model wrote. */
  readonly evidence: string;
  readonly status?: number;

  constructor(
    error: unknown,
    readonly response?: Pick<Response, "status" | "headers">,
  ) {
    super(headline(stripControlCharacters(firstChars(wordsOf(error), 2000)).replace(/\s+/g, " "), 400));
    this.evidence = firstChars(typeof error === "string" ? error : JSON.stringify(error, withoutGeneration), 20_000);
    const { msg, code, status } = (error ?? {}) as ErrorNode;
    // Z.ai answers a wrong address with the code 500 and the message "404 NOT_FOUND".
    const stated = [/^\d{3}(?= [A-Z_]+$)/.exec(String(msg))?.[0], code, status];
    this.status = response?.status ?? stated.map(Number).find((value) => value >= 400 && value < 600);
  }
}

function wordsOf(error: unknown): string {
  if (typeof error === "string") return /^\s*</.test(error) ? (/<title>([^<]*)/i.exec(error)?.[1] ?? "") : error;
  const node = ((Array.isArray(error) ? error[0] : error) ?? {}) as ErrorNode;
  const inner = node.message ?? node.Message ?? node.error ?? node.detail ?? node.msg ?? node.base_resp?.status_msg;
  if (!inner) return JSON.stringify(error);
  // OpenRouter's own message is only "Provider returned error".
  const raw = node.metadata?.raw;
  return raw ? `${wordsOf(inner)}: ${wordsOf((typeof raw === "string" && parseJson(raw)) || raw)}` : wordsOf(inner);
}

/** A reply that broke off, stalled or could not be read. */
export class BrokenReply extends Error {}

export interface Failure {
  kind: FailureKind;
  /** One sentence that names the provider and what went wrong. */
  cause: string;
  advice: string;
  /** The delay that the provider asked for. */
  waitMs?: number;
  isRateLimit?: boolean;
}

/** With a colon, "too many tokens" opens Cohere's overflow. */
const throttled = /throttl|rate.?limit|too many (requests|tokens(?!:))|per minute|overloaded/i;

const anyOf = (...wordings: RegExp[]) => RegExp(wordings.map(({ source }) => source).join("|"), "i");

/** vLLM takes the input from the window to get the reply's limit, and then refuses its own result. */
export const leavesNoRoom = /max_tokens must be at least 1, got [-0]/;

/** The wordings for too many tokens. */
export const exceedsWindow = anyOf(
  /prompt (is )?too long|prompt exceeds max length|input (is|token length) too long|reduce the length of the messages/,
  /context.?(length|window|size).?(has been )?exceeded|context window exceeds limit/,
  /exceed(s|ed)? (the |this )?(available |model )?context (window|limit|size|length)|configured context size is/,
  /than the (model's context|context|maximum model) length|loaded with context length of only/,
  /\b(input|prompt|total) tokens\b[^.]{0,40}\bexceed|`inputs` tokens \+|(?<!(daily|monthly|output) )token limit exceeded/,
  /maximum (context|prompt|allowed input) length|range of input length|exceeded model token limit|too large for model with/,
  /input token count.*exceeds the maximum|prompt token count of.*exceeds the limit/,
  /tokens in the prompt cannot exceed|`inputs` must have less than/, // Cohere, Hugging Face
  leavesNoRoom,
);

const exceedsBytes = /\brequest_too_large|decoded body exceeds/i;

const spent = anyOf(
  /insufficient_quota|credit_balance_exhausted|credit balance is too low|"quota_exceeded"/,
  /_spend_limit_(exceeded|reached)|_usage_limit_exceeded|usage_limit_reached|usage_not_included|monthly usage limit reached/,
  /reached your (specified )?(workspace )?(API )?usage limit/, // Anthropic, Kimi
  /used all available credits|key limit exceeded|budget_exceeded/, // xAI, OpenRouter, LiteLLM
  /"quotaId":"[^"]*(PerDay|Daily)|(Go|Free)UsageLimitError/, // Google, OpenCode
  /free-models-per-day|(tokens|requests) per day limit exceeded/, // OpenRouter, Cerebras
  /"code":"?(1113|1308)\b|exceeded_current_quota_error|insufficient.balance|"Arrearage"/, // Z.ai, Moonshot, MiniMax, Qwen
);

/** The model wrote a call or an answer that the host could not parse. Another sample will probably be fine. */
export const isBadSample = ({ evidence }: ErrorReply): boolean =>
  /tool_use_failed|output_parse_failed|json_validate_failed|schema_enforcement_failed/.test(evidence);

const unauthorised = anyOf(
  /authentication_error|permission_error|invalid_api_key|API_KEY_INVALID|incorrect api key|accessDenied|_invalid_user|_user_not_eligible/,
  /"status_code":(1004|2049)\b|authentication parameter not received/, // MiniMax, Z.ai
);
const invalid = /invalid_request|invalid_prompt|invalid_argument|invalid params|not_found|validationException/i;
const retained = /cmd_zdr_no_providers|zero.data.retention|\bzdr\b/i;

export function kindOf(error: ErrorReply, endpoint: Endpoint): FailureKind {
  const { status, evidence, response } = error;
  const bare = endpoint.provider === "cerebras" && status === 400 && evidence === "";
  if (isBadSample(error)) return "transient";
  if (status === 402 || spent.test(evidence)) return "quota";
  const isTooLarge = exceedsWindow.test(evidence) || exceedsBytes.test(evidence);
  if (status === 413 || bare || (status !== 429 && !throttled.test(evidence) && isTooLarge)) return "overflow";
  // OpenAI's 429 for a request that is larger than a whole minute's allowance. No wait would help.
  if (/request too large for .* per min/i.test(evidence)) return "overflow";
  if (/_(usage|user)_unavailable/.test(evidence)) return "transient";
  if (status === 401 || status === 403 || unauthorised.test(evidence)) return "refused";
  const told = response?.headers.get("x-should-retry");
  if (told === "true") return "transient";
  const passing = status ? [408, 409, 429].includes(status) || status >= 500 : !invalid.test(evidence);
  return passing ? "transient" : "rejected";
}

function adviceFor(kind: FailureKind, { status, evidence }: ErrorReply, endpoint: Endpoint): string {
  if (kind === "transient") return "Try again later, or choose another model with --model.";
  if (kind === "overflow") return "Shorten the request, or set the model's real window with --context-tokens.";
  if (kind === "quota") {
    const page = evidence.includes("subscription_sharing") ? " at https://chatgpt.com/settings/usage" : "";
    return `The quota is spent. Check the account's usage${page}, or choose another provider with --provider.`;
  }
  if (kind === "refused")
    return endpoint.credentialHint ?? `Check the key, or run \`cadet login ${endpoint.provider}\`.`;
  if (/on-demand throughput/.test(evidence)) return `Use an inference profile, such as global.${endpoint.model}.`;
  if (endpoint.provider === "github-copilot" && /model_not_supported/.test(evidence)) {
    return "Your plan may lack this model, or it is not enabled yet. `cadet copilot login` enables those that it can.";
  }
  if (status === 404 && endpoint.protocol === "responses" && !/model/i.test(evidence)) {
    const setting = `ai.providerOptions.${endpoint.provider}.protocol`;
    return `Check the address. If it serves only Chat Completions, run \`cadet config ${setting} chat\`.`;
  }
  if (status === 404 || /model/i.test(evidence)) {
    return `Check the address and the model "${endpoint.model}". \`cadet models ${endpoint.provider}\` lists the models.`;
  }
  return "Check the model and the ai.* settings with `cadet config`.";
}

/** A wait in words, such as "try again in 1m2.5s". An error inside a stream has no header to say it. */
function waitInWords(evidence: string): number {
  const [, wait] =
    /(?:try again|retry) (?:in|after) ((?:[\d.]+ ?(?:ms|[hms])(?:inutes?|econds?|ours?)?)+)\b/i.exec(evidence) ?? [];
  if (!wait) return Number.NaN;
  const unitMs: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
  const parts = [...wait.toLowerCase().matchAll(/([\d.]+) ?(ms|[hms])/g)];
  return parts.reduce((sum, [, amount, unit = ""]) => sum + Number(amount) * (unitMs[unit] ?? 0), 0);
}

/** `Retry-After-Ms`, then `Retry-After` as seconds or a date, then a delay in the body. */
function askedWait({ response, evidence }: ErrorReply): number | undefined {
  const after = response?.headers.get("retry-after") || undefined;
  const waits = [
    Number(response?.headers.get("retry-after-ms") || undefined),
    Number(after) * 1000,
    // All three forms of an HTTP date are in GMT, but the oldest does not say so.
    Date.parse(after?.replace(/( GMT)?$/, " GMT") ?? "") - Date.now(),
    Number(/"retryDelay":"([\d.]+)s"/.exec(evidence)?.[1]) * 1000,
    waitInWords(evidence),
  ];
  const wait = waits.find(Number.isFinite);
  return wait && Math.max(0, wait);
}

/** What a failed attempt means. An error that did not come from the provider or the network is rethrown. */
export function failureOf(error: unknown, endpoint: Endpoint): Failure {
  const { name, model } = endpoint;
  if (error instanceof BrokenReply) {
    return { kind: "transient", cause: `${name} ${error.message}.`, advice: "Try again later." };
  }
  if (error instanceof NetworkError) {
    const cause = `${name} could not be reached. ${error.message}`;
    if (error.lasting) throw new ProviderError(cause, "refused");
    const advice = endpoint.isLocal
      ? "Start the server, or name its address with --ai-endpoint."
      : "Check the network.";
    return { kind: "transient", cause, advice };
  }
  if (!(error instanceof ErrorReply)) throw error;
  const status = error.response ? ` (HTTP ${error.response.status})` : "";
  if (endpoint.retention && retained.test(error.evidence) && (error.status ?? 400) < 429) {
    return {
      kind: "rejected",
      cause: `${name} has no zero-retention route to ${model}, so it refused the request${status}.`,
      advice: "Choose a model that has one, or allow retention with `cadet config ai.zeroDataRetention false`.",
    };
  }
  const kind = kindOf(error, endpoint);
  const what = {
    transient: "failed",
    quota: "refused access",
    refused: "refused access",
    overflow: "found the request too long",
    rejected: "rejected the request",
  };
  const cause = `${name} ${what[kind]}${status}${error.message && `: ${error.message}`}`.replace(/[.!?]?$/, ".");
  const forbidden = error.response?.headers.get("x-should-retry") === "false" && !isBadSample(error);
  const advice = adviceFor(kind, error, endpoint);
  if (forbidden && kind === "transient") throw new ProviderError(cause, kind, advice);
  return { kind, cause, advice, waitMs: askedWait(error), isRateLimit: error.status === 429 };
}
