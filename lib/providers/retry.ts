import type { Settings } from "../settings/schema.ts";
import { plural } from "../support/text.ts";
import { formatDuration, sleep } from "../support/time.ts";
import type { Endpoint } from "./endpoint.ts";
import { failureOf } from "./failures.ts";
import { NetworkError } from "./http.ts";
import { type ModelRequest, ProviderError } from "./model.ts";

/** A local port that has never answered means that the server is not running, so retries end early. */
const attemptsAtClosedPort = 3;

/** The longest wait that a provider may ask for, unless `ai.retryMaxDelayMs` is longer still. */
const longestAskedWaitMs = 600_000;

const isNetworkError = (error: unknown, code: string) => error instanceof NetworkError && error.code === code;

/**
 * Retries transient failures. All requests to one model share the count of failures and the pause, as they share the
 * account's rate limit. Attempts that were under way together and all failed count once.
 */
export function createRetrier(endpoint: Endpoint, settings: Settings) {
  const maxDelay = settings["ai.retryMaxDelayMs"];
  let failures = 0;
  /** `until` is on the clock of `performance.now`. */
  let pause = { until: 0, reason: "" };
  let active = 0;
  let hasAnswered = false;

  /** Starts the pause that follows a failure, and gives its length. Throws if there is to be no further attempt. */
  function pauseAfter(error: unknown, ownAttempts: number): { delayMs: number; reason: string } {
    const { kind, cause, advice, waitMs, isRateLimit } = failureOf(error, endpoint);
    if (kind !== "transient") throw new ProviderError(cause, kind, advice);
    const closedPort = endpoint.isLocal && !hasAnswered && isNetworkError(error, "ECONNREFUSED");
    const attempts = Math.max(failures, ownAttempts);
    if (attempts >= settings["ai.maxAttempts"] || (closedPort && attempts >= attemptsAtClosedPort)) {
      throw new ProviderError(`${cause} Gave up after ${plural(attempts, "attempt")}.`, kind, advice);
    }
    if (waitMs !== undefined && waitMs > Math.max(longestAskedWaitMs, maxDelay)) {
      const asked = `${cause} It asks for a pause of ${formatDuration(waitMs)}.`;
      throw new ProviderError(asked, kind, "Try again then, or raise ai.retryMaxDelayMs.");
    }
    const backoff = Math.min(maxDelay, settings["ai.retryBaseDelayMs"] * 2 ** (attempts - 1));
    // With less jitter, the default attempts always outlast a limit that is counted by the minute.
    const jitter = Math.random() * (isRateLimit ? 0.2 : 0.5);
    const delayMs = Math.round(Math.max(waitMs ?? backoff * (1 - jitter), pause.until - performance.now()));
    pause = { until: performance.now() + delayMs, reason: cause };
    return { delayMs, reason: cause };
  }

  /** To sleep until the time is up would only lose the time in which a fallback model could work. */
  function requireTimeForPause({ deadline = Infinity }: ModelRequest): void {
    if (pause.until < deadline) return;
    const [wait, left] = [pause.until, deadline].map((time) => formatDuration(Math.max(0, time - performance.now())));
    const summary = `${pause.reason} The wait before another try is ${wait}, and the time limit ends in ${left}.`;
    throw new ProviderError(summary, "transient", "Try again later, raise --max-time, or name a --fallback-model.");
  }

  return async function retrying<T>(attempt: () => Promise<T>, request: ModelRequest): Promise<T> {
    const { signal, emit } = request;
    function announce(attempt: number, wait: { delayMs: number; reason: string }): void {
      requireTimeForPause(request);
      emit({ type: "retry", attempt, ...wait, until: Date.now() + wait.delayMs });
    }
    const waitLeft = Math.round(pause.until - performance.now());
    if (waitLeft > 0) announce(0, { delayMs: waitLeft, reason: pause.reason });
    active++;
    try {
      for (let attempts = 1; ; attempts++) {
        // Another request's failure may lengthen the pause.
        while (pause.until > performance.now()) {
          requireTimeForPause(request);
          await sleep(pause.until - performance.now(), signal);
        }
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
          announce(attempts, pauseAfter(error, attempts));
        }
      }
    } finally {
      if (--active === 0) failures = 0;
    }
  };
}
