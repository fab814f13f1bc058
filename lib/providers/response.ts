import { createParser } from "eventsource-parser";
import { parseJson } from "../support/json.ts";
import { headline, stripControlCharacters } from "../support/text.ts";
import type { Endpoint } from "./endpoint.ts";
import { BrokenReply, ErrorReply, errorIn } from "./failures.ts";
import { ProviderError } from "./model.ts";
import { type Draft, inputOf } from "./protocols/draft.ts";
import type { Framer, Framing, Protocol } from "./protocols/protocol.ts";

interface Reading {
  endpoint: Endpoint;
  protocol: Protocol;
  draft: Draft;
  framer?: Framer;
}

/** Takes a response's bytes as they come. Its `end` returns only when the draft holds a whole reply. */
export function responseSink(response: Response, reading: Reading): Framing {
  return response.ok ? replySink(response, reading) : errorSink(response);
}

function collected(onEnd: (text: string) => void): Framing {
  const chunks: Uint8Array[] = [];
  return { feed: (bytes) => chunks.push(bytes), end: () => onEnd(new TextDecoder().decode(Buffer.concat(chunks))) };
}

function errorSink(response: Response): Framing {
  return collected((text) => {
    throw new ErrorReply(parseJson(text) ?? text.trim(), response);
  });
}

function serverSentEvents(onEvent: (json: string) => void): Framing {
  const decoder = new TextDecoder();
  const parser = createParser({
    onEvent({ event, data }) {
      if (event === "error") throw new ErrorReply(parseJson(data) ?? data);
      if (data.trim() && event !== "ping") onEvent(data);
    },
    // Older versions of llama.cpp send an error in a field of that name, which the standard does not have.
    onError({ field, value = "" }) {
      if (field === "error") throw new ErrorReply(parseJson(value) ?? value);
    },
  });
  // The parser gets whole lines, since it silently drops an unknown field that arrives in pieces.
  let partialLine = "";
  return {
    feed(bytes) {
      const text = decoder.decode(bytes, { stream: true });
      const linesEnd = Math.max(text.lastIndexOf("\n"), text.lastIndexOf("\r")) + 1;
      if (linesEnd > 0) {
        parser.feed(partialLine + text.slice(0, linesEnd));
        partialLine = "";
      }
      partialLine += text.slice(linesEnd);
    },
    end: () => parser.feed(`${partialLine}\n\n`),
  };
}

/** Reads a 200. Its first byte tells one JSON value from a stream, since servers mislabel both and ignore `stream`. */
function replySink(response: Response, { endpoint, protocol, draft, framer = serverSentEvents }: Reading): Framing {
  const reader = protocol.reader(draft);
  const wrongProtocol = (sample: string) =>
    new ProviderError(
      `${endpoint.name} does not speak ${protocol.title} at this address: it answered "${headline(stripControlCharacters(sample))}". Check the address; most end in /v1.`,
      "rejected",
    );

  function take(json: string, read: (value: unknown) => void): void {
    const value = parseJson(json);
    if (!value) throw new BrokenReply("sent a reply that broke off");
    const reported = errorIn(value);
    if (reported) throw new ErrorReply(reported);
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
    // A few servers give no stop reason. `[DONE]` then counts as one, unless the reply is empty or a call is incomplete.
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
      framing ??= start.startsWith("{") ? collected(onWhole) : framer(onEvent);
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
