// A model's token limits: how long a reply to ask for, and what a refusal reveals about the real limits.

import type { Settings } from "../settings/schema.ts";
import type { Endpoint } from "./endpoint.ts";
import { type ErrorReply, exceedsWindow, leavesNoRoom } from "./failures.ts";
import { claudeVersion } from "./families.ts";

export interface Limits {
  /** Input tokens that a request may hold. */
  window: number;
  /** Input and reply together. */
  context: number;
  maxOutput?: number;
}

/** For a hosted model that the catalog lacks. Left to themselves, some hosts cut a reply at 2,048 tokens, or at 256. */
const usualReplyTokens = 16_384;
const smallestReplyTokens = 1024;
/** A host's count of the input can exceed cadet's estimate. */
const countingMargin = 1.15;
/** An overflow that names no limit is taken for one only above this size. */
const smallestGuessedWindow = 8192;

export function initialLimits({ window, context = window, maxOutput }: Endpoint): Limits {
  return { window, context: Math.max(window, context), maxOutput };
}

/**
 * The limit to send with a request, if any. Many hosts refuse one that does not fit beside the input. It falls by
 * halves, so that it seldom changes from one request to the next.
 */
export function replyLimit(
  endpoint: Endpoint,
  limits: Limits,
  settings: Settings,
  inputTokens = 0,
): number | undefined {
  const { protocol, isLocal, model } = endpoint;
  // Where a missing limit means the model's own, none is guessed.
  const needsOne =
    protocol === "messages" ||
    (protocol === "chat" && !isLocal) ||
    (protocol === "converse" && claudeVersion(model) > 0);
  const own = limits.maxOutput ?? (needsOne ? usualReplyTokens : undefined);
  const wanted = Math.min(settings["ai.maxTokens"] || (own ?? 0), limits.maxOutput ?? Infinity);
  const room = Math.max(smallestReplyTokens, limits.context - inputTokens * countingMargin - smallestReplyTokens);
  return (wanted <= room ? wanted : 2 ** Math.floor(Math.log2(room))) || undefined;
}

const numbersAfter = (pattern: RegExp, text: string): number[] =>
  [...text.matchAll(pattern)].map((match) => Number(match.slice(1).join("").replaceAll(",", "")));

const statedWindow =
  /> (\d+)|(?:(?:context|prompt|input|model) (?:length|size|window)|limit|allowed|n_ctx|must be <=|cannot exceed|have less than)(?: is| of| of only| should be \[1,)?["\\: (]+(\d[\d,]{3,})(?![\d,]* \+)|with (\d+) maximum/gi;

/** The size that an overflow names as the most that is allowed. */
function limitIn({ evidence }: ErrorReply): number | undefined {
  const stated = numbersAfter(statedWindow, evidence).filter((tokens) => tokens >= 1000);
  // The request's own size may follow the same words, and is the larger number.
  return stated.length > 0 ? Math.min(...stated) : undefined;
}

const perMinute = /tokens per min/i;
const namesReplyLimit =
  /max_?(completion_|output_?|new_)?tokens|in the (completion|output)|maximum tokens you requested/i;

/** The limit that OpenRouter assumed for a request that had none, and that the account cannot pay for. */
export function assumedReplyLimit({ evidence }: ErrorReply): number | undefined {
  return numbersAfter(/requested up to ([\d,]+) tokens/g, evidence)[0];
}

/** The limits under which the same request may pass, when a refusal blames the length of reply that it asked for. */
export function withShorterReply(error: ErrorReply, limits: Limits, sent: number, inputTokens = 0): Limits | undefined {
  const { evidence, status } = error;
  const isOverflow = exceedsWindow.test(evidence) || (perMinute.test(evidence) && /too large/i.test(evidence));
  if (sent <= smallestReplyTokens || !(namesReplyLimit.test(evidence) || (isOverflow && perMinute.test(evidence))))
    return undefined;
  if (isOverflow) {
    const context = limitIn(error) ?? limits.context;
    if (inputTokens + smallestReplyTokens > context || leavesNoRoom.test(evidence)) return undefined;
    // If the limit was known, it is the estimate of the input that was too low.
    const lower =
      context < limits.context ? context : Math.floor(inputTokens * countingMargin + sent / 2 + smallestReplyTokens);
    return { ...limits, context: Math.min(lower, limits.context - 1), window: Math.min(limits.window, context) };
  }
  if (
    ![400, 402, 422].includes(status ?? 400) ||
    /thinking|unsupported|unrecognized|unknown|extra_forbidden/i.test(evidence)
  )
    return undefined;
  const allowed = numbersAfter(/\b(\d[\d,]*)/g, error.message).filter(
    (tokens) => tokens >= smallestReplyTokens && tokens < sent,
  );
  if (allowed.length === 0)
    return status === 402 ? undefined : { ...limits, maxOutput: Math.max(smallestReplyTokens, sent >> 2) };
  // Some hosts name the first value that is not allowed.
  return { ...limits, maxOutput: Math.max(...allowed) - Number(/exclusive/.test(evidence)) };
}

/** The window that an overflow reveals. A limit on bytes, or on a minute's tokens, says nothing about the model. */
export function windowFrom(error: ErrorReply, limits: Limits, inputTokens = 0): number | undefined {
  if (!exceedsWindow.test(error.evidence)) return undefined;
  const guess = inputTokens * 0.9 >= smallestGuessedWindow ? Math.floor(inputTokens * 0.9) : undefined;
  const window = limitIn(error) ?? guess;
  return window && window < limits.window ? window : undefined;
}
