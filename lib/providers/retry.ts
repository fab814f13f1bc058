import type { Settings } from "../settings/schema.ts";
import { plural } from "../support/text.ts";
import { formatDuration, sleep } from "../support/time.ts";
import type { Endpoint } from "./endpoint.ts";
import { failureOf } from "./failures.ts";
import { NetworkError } from "./http.ts";
import { type ModelRequest, ProviderError } from "./model.ts";

/** A local port that has never answered means that the server is not running, so retries end early. */
const attemptsAtClosedPort = 3;

const isNetworkError = (error: unknown, code: string) => error instanceof NetworkError && error.code === code;

/**
 * Retries transient failures. All requests to one model share the count of failures and the pause, as they share the
 * account's rate limit. Attempts that were under way together and all failed count once.
 */
export function createRetrier(endpoint: Endpoint, settings: Settings) {
  const maxDelay = settings["ai.retryMaxDelayMs"];
  let failures = 0;
  let pausedUntil = 0;
  let active = 0;
  let hasAnswered = false;

  function delayAfter(error: unknown, ownAttempts: number): { delayMs: number; reason: string } {
    const { kind, cause, advice, waitMs, mayTryEarly } = failureOf(error, endpoint);
    if (kind !== "transient") throw new ProviderError(`${cause} ${advice}`, kind);
    const closedPort = endpoint.isLocal && !hasAnswered && isNetworkError(error, "ECONNREFUSED");
    const attempts = Math.max(failures, ownAttempts);
    if (attempts >= settings["ai.maxAttempts"] || (closedPort && attempts >= attemptsAtClosedPort)) {
      throw new ProviderError(`${cause} Gave up after ${plural(attempts, "attempt")}. ${advice}`, kind);
    }
    const pausesLeft = mayTryEarly ? settings["ai.maxAttempts"] - attempts : 1;
    if (waitMs !== undefined && waitMs > maxDelay * pausesLeft) {
      const pause = `It asks for a pause of ${formatDuration(waitMs)}. Try again then, or raise ai.retryMaxDelayMs.`;
      throw new ProviderError(`${cause} ${pause}`, kind);
    }
    const backoff = Math.min(maxDelay, settings["ai.retryBaseDelayMs"] * 2 ** (attempts - 1));
    const delayMs = Math.round(Math.min(maxDelay, waitMs ?? backoff * (0.5 + Math.random() / 2)));
    pausedUntil = Math.max(pausedUntil, performance.now() + delayMs);
    return { delayMs, reason: cause };
  }

  return async function retrying<T>(attempt: () => Promise<T>, { signal, emit }: ModelRequest): Promise<T> {
    active++;
    try {
      for (let attempts = 1; ; attempts++) {
        while (pausedUntil > performance.now()) await sleep(pausedUntil - performance.now(), signal);
        const failuresBefore = failures;
        try {
          const result = await attempt().catch((error) => {
            // The server had probably closed a kept connection already. A new one needs no wait.
            if (hasAnswered && attempts === 1 && isNetworkError(error, "ECONNRESET")) return attempt();
            throw error;
          });
          [failures, hasAnswered] = [0, true];
          return result;
        } catch (error) {
          signal.throwIfAborted();
          if (failures === failuresBefore) failures++;
          emit({ type: "retry", attempt: attempts, ...delayAfter(error, attempts) });
        }
      }
    } finally {
      if (--active === 0) failures = 0;
    }
  };
}
