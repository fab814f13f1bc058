import { createModel } from "../../lib/providers/client.ts";
import { defaultSettings } from "../../lib/settings/schema.ts";
import { complete, streamOf, vendors } from "./vendors.ts";

export const readTool = {
  name: "read",
  description: "Read a file.",
  parameters: { type: "object", properties: { path: { type: "string" } }, required: ["path"] },
};

export const image = { mediaType: "image/png", data: "aW1hZ2U=" };

export const user = (text, extra = {}) => ({ role: "user", text, ...extra });

export const assistant = (text, ...calls) => ({
  role: "assistant",
  text,
  calls: calls.map((call) => ({ name: "read", arguments: '{"path":"a"}', ...call })),
});

export const result = (callId, text = "contents", extra = {}) => ({
  role: "tool",
  callId,
  name: "read",
  text,
  isError: false,
  ...extra,
});

export const readCall = (id, path = "a") => ({ id, name: "read", input: { path } });

export const refusal = (status, error, headers = {}) =>
  Response.json({ error: typeof error === "string" ? { message: error } : error }, { status, headers });

/**
 * A server on loopback that speaks one protocol. The script is a list of replies, or one function for every request.
 * A reply is as `vendors.ts` takes it, or a Response, or a function that gives either.
 */
export function vendorServer(protocol, script) {
  const vendor = vendors[protocol];
  const sent = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    idleTimeout: 0,
    async fetch(request) {
      const text = await request.text();
      const { pathname, search } = new URL(request.url);
      const received = { text, body: JSON.parse(text), path: pathname + search, headers: request.headers };
      const index = sent.push(received) - 1;
      const entry = typeof script === "function" ? script : (script[index] ?? refusal(418, "not in the script"));
      const reply = typeof entry === "function" ? await entry(received, index) : entry;
      if (reply instanceof Response) return reply;
      const streams = received.body.stream || /stream/.test(pathname);
      return streams
        ? streamOf(protocol, vendor.stream(complete(reply)))
        : Response.json(vendor.whole(complete(reply)));
    },
  });
  return { sent, url: `http://127.0.0.1:${server.port}/v1`, [Symbol.asyncDispose]: () => server.stop(true) };
}

/** A model, with what it has emitted. */
export function modelAt(protocol, baseUrl, { endpoint = {}, settings = {} } = {}) {
  const model = createModel(
    {
      provider: "acme",
      name: "Acme",
      model: vendors[protocol].model,
      protocol,
      baseUrl,
      window: 200_000,
      isLocal: false,
      billing: "metered",
      ...endpoint,
    },
    { ...defaultSettings(), "ai.retryBaseDelayMs": 0, ...settings },
  );
  const events = [];
  const ask = (messages = [user("Go")], extra = {}) =>
    model.complete({
      system: "Be brief.",
      messages,
      tools: [readTool],
      conversation: "c1",
      signal: new AbortController().signal,
      emit: (event) => events.push(event),
      ...extra,
    });
  const emitted = (type) => events.filter((event) => event.type === type);
  return {
    model,
    events,
    ask,
    emitted,
    failure: (...args) =>
      ask(...args).then(
        () => Promise.reject(new Error("The request succeeded")),
        (error) => error,
      ),
    shown: () =>
      emitted("text_delta")
        .map(({ text }) => text)
        .join(""),
  };
}

/** A scripted server and a model that talks to it. */
export function wire(protocol, script, options = {}) {
  const server = vendorServer(protocol, script);
  const body = () => server.sent.at(-1).body;
  return {
    ...server,
    ...modelAt(protocol, server.url, options),
    body,
    history: () => body()[vendors[protocol].history],
  };
}

/** The body that one conversation is sent as. */
export async function bodyFor(protocol, messages, { request = {}, ...options } = {}) {
  await using provider = wire(protocol, [{ text: "ok" }], options);
  await provider.ask(messages, request);
  return provider.body();
}
