import { createParser } from "eventsource-parser";
import type { Settings } from "../settings/schema.ts";
import { formatBytes, harmless, headline } from "../support/text.ts";
import { formatDuration, within } from "../support/time.ts";
import type { Endpoint, Outgoing } from "./endpoint.ts";
import { BrokenReply, Fault } from "./failures.ts";
import { guardedFetch } from "./http.ts";
import { ProviderError } from "./model.ts";
import { type Draft, inputOf } from "./protocols/draft.ts";
import type { Framing, Protocol } from "./protocols/protocol.ts";

const maxReplyBytes = 128 * 1024 ** 2;
const longestTimerMs = 2 ** 31 - 1;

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
    const response = await guardedFetch(url, {
      method: "POST",
      headers,
      body,
      signal: control.signal,
      timeoutMs: Infinity,
    });
    const sink = response.ok ? replySink(response, endpoint, protocol, draft) : errorSink(response);
    const reader = response.body?.getReader();
    let size = 0;
    while (reader && !draft.closed) {
      silence.refresh();
      const next = await reader.read().catch(() => undefined);
      control.signal.throwIfAborted();
      // A connection that breaks is judged by what had arrived.
      if (!next || next.done) return sink.end();
      // This starts with the reply, so that a slow local model gets all of its wait for the first token.
      deadline ??= limit(deadlineMs, "did not finish its reply in", "ai.responseDeadlineSeconds");
      size += next.value.length;
      if (size > maxReplyBytes) {
        const message = `${endpoint.name} sent over ${formatBytes(maxReplyBytes)} in one reply. Set ai.maxTokens.`;
        throw new ProviderError(message, "rejected");
      }
      sink.feed(next.value);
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

function collected(onEnd: (text: string) => void): Framing {
  const chunks: Uint8Array[] = [];
  return { feed: (bytes) => chunks.push(bytes), end: () => onEnd(new TextDecoder().decode(Buffer.concat(chunks))) };
}

function errorSink(response: Response): Framing {
  return collected((text) => {
    throw new Fault(parsed(text) ?? text.trim(), response);
  });
}

function parsed(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

function serverSentEvents(onEvent: (json: string) => void): Framing {
  const decoder = new TextDecoder();
  const parser = createParser({
    onEvent({ event, data }) {
      if (event === "error") throw new Fault(parsed(data) ?? data);
      if (data.trim() && event !== "ping") onEvent(data);
    },
  });
  return { feed: (bytes) => parser.feed(decoder.decode(bytes, { stream: true })), end: () => parser.feed("\n\n") };
}

/** Reads a 200. Its first byte tells one JSON value from a stream, since servers mislabel both and ignore `stream`. */
function replySink(response: Response, endpoint: Endpoint, protocol: Protocol, draft: Draft): Framing {
  const reader = protocol.reader(draft);
  const wrongProtocol = (sample: string) =>
    new ProviderError(
      `${endpoint.name} does not speak ${protocol.title} at this address: it answered "${headline(harmless(sample))}". Check the address; most end in /v1.`,
      "rejected",
    );

  function take(json: string, read: (value: unknown) => void): void {
    const value = parsed(json) as { error?: unknown } | undefined;
    if (!value) throw new BrokenReply("sent a reply that broke off");
    if (value.error) throw new Fault(value.error);
    try {
      read(value);
    } catch (error) {
      throw error instanceof TypeError ? new BrokenReply(`sent a reply that is not valid ${protocol.title}`) : error;
    }
  }

  function onEvent(json: string): void {
    if (draft.closed) return;
    draft.closed = json.trim() === "[DONE]";
    if (!draft.closed) take(json, reader.event);
    // A few servers give no stop reason. Their end marker is believed unless the reply is plainly unfinished.
    else if (draft.parts.length > 0 && draft.calls.every(inputOf)) draft.stop ??= "end";
  }

  function onWhole(text: string): void {
    take(text, reader.whole);
    if (!draft.stop) throw wrongProtocol(text);
  }

  let framing: Framing | undefined;
  let start = "";
  return {
    feed(bytes) {
      if (start.length < 80) start = (start + Buffer.from(bytes.subarray(0, 200)).toString("latin1")).trimStart();
      if (!start) return;
      framing ??= start.startsWith("{") ? collected(onWhole) : (protocol.framing ?? serverSentEvents)(onEvent);
      framing.feed(bytes);
    },
    end() {
      framing?.end();
      if (draft.stop) return;
      const isStream =
        /event-?stream/.test(response.headers.get("content-type") ?? "") || /^(data|event|:|\0|$)/.test(start);
      throw isStream ? new BrokenReply("sent a reply that broke off") : wrongProtocol(start);
    },
  };
}
