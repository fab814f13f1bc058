import type { Settings } from "../settings/schema.ts";
import { formatBytes } from "../support/text.ts";
import { formatDuration, within } from "../support/time.ts";
import type { Endpoint, Outgoing } from "./endpoint.ts";
import { BrokenReply } from "./failures.ts";
import { guardedFetch } from "./http.ts";
import { ProviderError } from "./model.ts";
import type { Draft } from "./protocols/draft.ts";
import type { Protocol } from "./protocols/protocol.ts";
import { responseSink } from "./response.ts";

const maxReplyBytes = 128 * 1024 ** 2;
const longestTimerMs = 2 ** 31 - 1;

/** How long to wait for the usage after the stop reason. The reply counts as complete without it. */
const usageWaitMs = 2000;

/** After the last event, the end of the body is worth this wait, since it frees the connection for the next request. */
const lingerMs = 200;

interface Exchange {
  endpoint: Endpoint;
  protocol: Protocol;
  outgoing: Outgoing;
  draft: Draft;
  settings: Settings;
}

/** Sends one attempt, and reads a whole reply into the draft or throws. */
export async function exchange({ endpoint, protocol, outgoing, draft, settings }: Exchange): Promise<void> {
  const { url, headers, body, request } = outgoing;
  const silenceMs = settings["ai.completionTimeoutSeconds"] * 1000;
  const deadlineMs = settings["ai.responseDeadlineSeconds"] * 1000;
  const control = new AbortController();
  const limit = (ms: number, what: string, setting: string) =>
    setTimeout(
      () => control.abort(new BrokenReply(`${what} ${formatDuration(ms)}, the limit set by ${setting}`)),
      Math.min(ms, longestTimerMs),
    );
  const silence = limit(silenceMs, "sent nothing for", "ai.completionTimeoutSeconds");
  let deadline: Timer | undefined;
  const cancel = () => control.abort(request.signal.reason);
  request.signal.throwIfAborted();
  request.signal.addEventListener("abort", cancel);
  try {
    const answered = guardedFetch(url, {
      method: "POST",
      headers,
      body,
      signal: control.signal,
      timeoutMs: Infinity,
    });
    const [response, framer] = await Promise.all([answered, protocol.loadFramer?.()]);
    const sink = responseSink(response, { endpoint, protocol, draft, framer });
    const reader = response.body?.getReader();
    let size = 0;
    while (reader && !draft.closed) {
      const next = await (draft.stop ? within(usageWaitMs, reader.read()) : reader.read()).catch(() => undefined);
      control.signal.throwIfAborted();
      // If the connection breaks, `sink.end` decides whether a complete reply had arrived.
      if (!next) control.abort();
      if (!next || next.done) return sink.end();
      // This starts with the reply, so that a slow local model gets all of its wait for the first token.
      deadline ??= limit(deadlineMs, "did not finish its reply in", "ai.responseDeadlineSeconds");
      size += next.value.length;
      if (size > maxReplyBytes) {
        const message = `${endpoint.name} sent over ${formatBytes(maxReplyBytes)} in one reply. Set ai.maxTokens.`;
        throw new ProviderError(message, "rejected");
      }
      const before = draft.progress;
      sink.feed(next.value);
      // Comments, pings and empty events keep a connection open while the model writes nothing.
      if (draft.progress > before) silence.refresh();
    }
    sink.end();
    if (!reader || !(await within(lingerMs, reader.read()).catch(() => undefined))?.done) control.abort();
  } catch (error) {
    control.abort();
    throw error;
  } finally {
    clearTimeout(silence);
    clearTimeout(deadline);
    request.signal.removeEventListener("abort", cancel);
  }
}
