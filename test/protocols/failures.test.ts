import { describe, expect, test } from "bun:test";
import { protocol as chat } from "../../lib/providers/protocols/chat.ts";
import { Draft } from "../../lib/providers/protocols/draft.ts";
import { responseSink } from "../../lib/providers/response.ts";
import { until } from "../support/project.ts";
import { complete, pieces, sse, streamOf, vendors } from "./vendors.ts";
import { assistant, image, modelAt, readCall, refusal, result, user, wire } from "./wire.ts";

const ok = { text: "ok" };
const halfReply = vendors.chat.stream(complete({ text: "Half of a reply", calls: [readCall("one")] })).slice(0, -4);

const miniMax = (status_code, status_msg) => ({ choices: null, base_resp: { status_code, status_msg } });
const zai = (code, msg) => ({ code, msg, success: false });

/** Sends the events, then keeps the connection open. */
function hanging(events) {
  const start = (controller) => controller.enqueue(Buffer.from(events.join("")));
  return new Response(new ReadableStream({ start }), { headers: { "content-type": "text/event-stream" } });
}

describe("what is retried", () => {
  test.each([
    ...[408, 409, 429, 500, 502, 503, 529].map((status) => [`HTTP ${status}`, () => refusal(status, "Not now")]),
    ["a gateway's page", () => new Response("<html><title>Bad gateway</title></html>", { status: 502 })],
    ["an error under a 200", () => refusal(200, "Upstream failed")],
    ["a rate limit under a 200", () => refusal(200, { code: 429, message: "Slow down" })],
    ["an empty 200", () => new Response("")],
    ["JSON that breaks off", () => new Response('{"choices":[{"message":{"content":"Hal')],
    ["a stream that breaks off", () => streamOf("chat", halfReply)],
    ["half a call before the end marker", () => streamOf("chat", [...halfReply, "data: [DONE]\n\n"])],
    ["an error as the finish reason", () => sse({ choices: [{ delta: {}, finish_reason: "error" }] })],
    ["Groq's error field", () => sse({ choices: [], x_groq: { error: "over capacity" } })],
    ["an event of the wrong shape", () => sse({ choices: [{ delta: { tool_calls: [null] } }] })],
    ["a throttle that speaks of tokens", () => refusal(429, "Too many tokens; input is too long for now")],
    [
      "a limit on a minute's tokens",
      () => refusal(429, "Tokens per minute limit exceeded - too many tokens processed."),
    ],
    ["a 400 marked as worth it", () => refusal(400, "Odd", { "x-should-retry": "true" })],
    ["a plan's passing outage", () => refusal(403, { code: "subscription_sharing_usage_unavailable" })],
  ])("%s", async (_, first) => {
    await using provider = wire("chat", [first, ok]);
    expect((await provider.ask()).message).toEqual({ role: "assistant", text: "ok", calls: [] });
    expect(provider.emitted("retry")).toMatchObject([{ attempt: 1, reason: expect.stringContaining("Acme") }]);
  });

  test("a stream that stalls, and a server that never answers", async () => {
    const settings = { "ai.completionTimeoutSeconds": 0.1, "ai.maxAttempts": 100 };
    await using provider = wire("chat", (_, index) => [hanging(halfReply), new Promise(() => {})][index] ?? ok, {
      settings,
    });
    expect((await provider.ask()).message.text).toBe("ok");
    expect(provider.emitted("retry")[1].reason).toContain("sent nothing for 100ms");
  });

  const repeating = (event) => {
    const pull = (controller) => Bun.sleep(5).then(() => controller.enqueue(event));
    return new Response(new ReadableStream({ pull }), { headers: { "content-type": "text/event-stream" } });
  };

  test.each([
    ["chat", ": keep-alive\n\n"],
    ["chat", vendors.chat.chunk({ content: "" })],
    ["chat", "\n  "],
    ["messages", 'event: ping\ndata: {"type":"ping"}\n\n'],
    ["responses", 'data: {"type":"keepalive"}\n\n'],
    ["gemini", "data: {}\n\n"],
  ])("a %s stream of nothing but %j is silent", async (protocol, event) => {
    const settings = { "ai.completionTimeoutSeconds": 0.1, "ai.maxAttempts": 1 };
    await using provider = wire(protocol, [repeating(event)], { settings });
    expect((await provider.failure()).message).toContain("ai.completionTimeoutSeconds");
  });

  test("a reply that never ends meets the deadline", async () => {
    const settings = { "ai.responseDeadlineSeconds": 0.1, "ai.maxAttempts": 1 };
    await using provider = wire("chat", [repeating(vendors.chat.chunk({ reasoning: "hm" }))], { settings });
    expect((await provider.failure()).message).toContain("ai.responseDeadlineSeconds");
  });

  test.each([
    ["chat", '"stop"'],
    ["responses", '"completed"(?=,"error")'],
    ["messages", '"end_turn"'],
    ["gemini", '"STOP"'],
    ["converse", '"end_turn"'],
  ])("a stop reason that %s does not have, until the attempts are spent", async (protocol, usual) => {
    const whole = JSON.stringify(vendors[protocol].whole(complete({ text: "Half of" })));
    const aborted = () => new Response(whole.replace(new RegExp(usual), '"abort"'));
    await using provider = wire(protocol, aborted, { settings: { "ai.maxAttempts": 2 } });
    expect((await provider.failure()).message).toContain('ended its reply with "abort". Gave up after 2 attempts');
  });

  test.each([
    ["chat", '"stop"', '"tool_calls"'],
    ["chat", '"stop"', '"function_call"'],
    ["messages", '"end_turn"', '"tool_use"'],
    ["converse", '"end_turn"', '"tool_use"'],
  ])("a %s reply with no call, and %s replaced by %s", async (protocol, usual, reason) => {
    // A tag that names no tool is not the missing call.
    for (const text of ["Let me read it.", "<plan>Let me read it.</plan>"]) {
      const whole = JSON.stringify(vendors[protocol].whole(complete({ text })));
      await using provider = wire(protocol, [new Response(whole.replace(usual, reason)), ok]);
      expect((await provider.ask()).message.text).toBe("ok");
      expect(provider.emitted("retry")).toMatchObject([{ reason: "Acme announced a tool call and sent none." }]);
    }
  });

  test("a kept connection that the server has dropped, at no cost in attempts", async () => {
    const body = JSON.stringify(vendors.chat.whole(complete(ok)));
    const answered = new WeakSet();
    function data(socket, bytes) {
      if (!String(bytes).endsWith("]}")) return;
      if (answered.has(socket)) return socket.terminate();
      answered.add(socket);
      socket.write(`HTTP/1.1 200 OK\r\ncontent-length: ${body.length}\r\n\r\n${body}`);
    }
    using server = Bun.listen({ hostname: "127.0.0.1", port: 0, socket: { data } });
    const { ask } = modelAt("chat", `http://127.0.0.1:${server.port}/v1`, { settings: { "ai.maxAttempts": 1 } });
    for (let turn = 0; turn < 3; turn++) expect((await ask()).message.text).toBe("ok");
  });
});

describe("an error under a 200", () => {
  const errorField = (error) => `error: ${JSON.stringify(error)}\n\n`;
  const died = { code: 500, message: "Engine died" };
  const event = (value) => `data: ${JSON.stringify(value)}\n\n`;

  describe.each(["chat", "responses", "messages", "gemini"])("voids the text before it on %s", (protocol) => {
    test.each([
      errorField(died),
      event({ object: "error", ...died }),
      event({ type: "error", ...died }),
      event(miniMax(1000, "Engine died")),
      event(zai(500, "Engine died")),
    ])("%j", async (error) => {
      const half = vendors[protocol].stream(complete({ text: "Half of a long answer" })).slice(0, -3);
      await using provider = wire(protocol, [streamOf(protocol, [...half, error, "data: [DONE]\n\n"]), ok]);
      expect((await provider.ask()).message.text).toBe("ok");
      expect(provider.emitted("retry")).toMatchObject([{ reason: "Acme failed: Engine died." }]);
    });
  });

  test("is found in a field that arrives in pieces", () => {
    const sink = responseSink(new Response(), { protocol: chat, draft: new Draft(() => {}) });
    const feed = () => pieces(errorField(died)).map((piece) => sink.feed(Buffer.from(piece)));
    expect(feed).toThrow("Engine died");
  });

  test.each([
    [errorField({ code: 400, message: "the request exceeds the available context size" }), "overflow", "too long"],
    [JSON.stringify(miniMax(1002, "rate limit exceeded(RPM)")), "transient", "failed: rate limit exceeded(RPM)."],
    [JSON.stringify(miniMax(1004, "login fail")), "refused", "cadet login acme"],
    [JSON.stringify(miniMax(1008, "insufficient balance")), "quota", "quota is spent"],
    [JSON.stringify(miniMax(2013, "invalid params")), "rejected", "request: invalid params."],
    [JSON.stringify(zai(500, "404 NOT_FOUND")), "rejected", "Check the address"],
    [JSON.stringify(zai(1001, "Authentication parameter not received in Header")), "refused", "cadet login acme"],
  ])("%j is %s", async (body, kind, words) => {
    await using provider = wire("chat", [new Response(body)], { settings: { "ai.maxAttempts": 1 } });
    expect(await provider.failure()).toMatchObject({ kind, message: expect.stringContaining(words) });
  });

  test("is not MiniMax's status 0", async () => {
    await using provider = wire("chat", [Response.json({ ...miniMax(0, ""), ...vendors.chat.whole(complete(ok)) })]);
    expect((await provider.ask()).message.text).toBe("ok");
  });
});

test("structured output is an answer, though it stops as for a call", async () => {
  await using provider = wire("chat", [sse({ choices: [{ delta: { content: "{}" }, finish_reason: "tool_calls" }] })]);
  const answerSchema = { type: "object", properties: { count: { type: "integer" } } };
  expect(await provider.ask(undefined, { answerSchema, tools: [] })).toMatchObject({
    message: { text: "{}" },
    stop: "end",
  });
});

test("a call that only the last Responses event holds is kept", async () => {
  const response = vendors.responses.whole(complete({ text: "Reading.", calls: [readCall("one")] }));
  const events = vendors.responses.stream(complete({ text: "Reading." })).slice(0, -1);
  const last = `data: ${JSON.stringify({ type: "response.completed", response })}\n\n`;
  await using provider = wire("responses", [streamOf("responses", [...events, last])]);
  expect((await provider.ask()).message).toMatchObject(assistant("Reading.", { id: "one" }));
});

test("a reply about errors is an answer", async () => {
  const text = '{"error":{"message":"rate limit: prompt is too long"}}';
  await using provider = wire("chat", [{ text }]);
  expect((await provider.ask()).message.text).toBe(text);
});

test.each([
  ["last event", undefined],
  ["stop reason", -2],
])("a reply is complete at its %s, though the server keeps the stream open", async (_, end) => {
  await using provider = wire("chat", [hanging(vendors.chat.stream(complete(ok)).slice(0, end))]);
  expect((await provider.ask()).message.text).toBe("ok");
});

describe("what is final", () => {
  const quota = (error) => [429, error, "quota", "quota is spent"];
  const overflow = (message) => [400, message, "overflow", "--context-tokens"];
  test.each([
    [400, "Bad field", "rejected", "Acme rejected the request (HTTP 400): Bad field. Check"],
    [401, "Wrong key", "refused", "cadet login acme"],
    [403, "No entry", "refused", "cadet login acme"],
    [400, { message: "API key not valid", details: [{ reason: "API_KEY_INVALID" }] }, "refused", "cadet login acme"],
    [404, "No such thing", "rejected", "cadet models acme"],
    [400, "with on-demand throughput isn't supported", "rejected", "inference profile"],
    [200, { type: "invalid_request_error", message: "Bad field" }, "rejected", "Bad field"],
    [402, "Add credit", "quota", "quota is spent"],
    [200, { code: "subscription_sharing_usage_limit_exceeded" }, "quota", "chatgpt.com/settings/usage"],
    ...[
      "insufficient_quota",
      "credit_balance_exhausted",
      "project_spend_limit_exceeded",
      "organization_usage_limit_exceeded",
      "usage_limit_reached",
      "usage_not_included",
      "quota_exceeded",
    ].map((code) => quota({ code })),
    quota({ details: { error_code: "enforced_spend_limit_reached" } }),
    quota({ details: [{ violations: [{ quotaId: "GenerateRequestsPerDayPerProject" }] }] }),
    quota({ type: "GoUsageLimitError" }),
    quota("Rate limit exceeded: free-models-per-day. Add 10 credits to unlock 1000 free model requests per day"),
    quota("Tokens per day limit exceeded - too many tokens processed."),
    [413, "Too big", "overflow", "too long"],
    [200, { code: "context_length_exceeded" }, "overflow", "too long"],
    ...[
      "prompt is too long: 210000 tokens > 200000 maximum",
      "Your input exceeds the context window of this model",
      "This endpoint's maximum context length is 8192 tokens",
      "The input token count (9) exceeds the maximum number of tokens allowed (8)",
      "Input is too long for requested model.",
      "This model's maximum prompt length is 131072",
      "Please reduce the length of the messages or completion",
      "prompt token count of 9 exceeds the limit of 8",
      "The input (9 tokens) is longer than the model's context length (8 tokens)",
      "Prompt contains 9 tokens, too large for model with 8 maximum context length",
      "decoded body exceeds 8 bytes",
      "the request exceeds the available context size",
      "tokens to keep from the initial prompt is greater than the context length",
      "prompt too long; exceeded max context length",
      "max_tokens must be at least 1, got -4123. (parameter=max_tokens, value=-4123)",
      "the input length exceeds the context length",
      "too many tokens: total number of tokens in the prompt cannot exceed 128000 - received 140000",
      "Input validation error: `inputs` must have less than 4096 tokens. Given: 9000",
      "Input token length too long",
    ].map(overflow),
  ])("HTTP %d %j is %s", async (status, error, kind, words) => {
    await using provider = wire("chat", [refusal(status, error)]);
    const failure = await provider.failure();
    expect([failure.kind, provider.sent.length]).toEqual([kind, 1]);
    expect(failure.message).toStartWith("Acme ");
    expect(failure.message).toContain(words);
  });

  test.each([
    "too many tokens: total number of tokens in the prompt cannot exceed 4096 - received 9000",
    "Input validation error: `inputs` must have less than 4096 tokens. Given: 9000",
  ])("%j gives the window", async (message) => {
    await using provider = wire("chat", [refusal(400, message)]);
    await provider.failure();
    expect(provider.model.window).toBe(4096);
  });

  test("Cerebras's bare 400 is an overflow", async () => {
    await using provider = wire("chat", [new Response("", { status: 400 })], { endpoint: { provider: "cerebras" } });
    expect((await provider.failure()).kind).toBe("overflow");
  });

  test("a 500 marked as not worth another try", async () => {
    await using provider = wire("chat", [refusal(500, "Broken", { "x-should-retry": "false" })]);
    expect([(await provider.failure()).kind, provider.sent.length]).toEqual(["transient", 1]);
  });

  test.each([
    ["chat", "<!doctype html><p>Hello"],
    ["chat", '{"status":"fine"}'],
    ["converse", "<!doctype html><p>Hello"],
  ])("a 200 that is not %s: %s", async (protocol, text) => {
    await using provider = wire(protocol, [new Response(text)]);
    expect(await provider.failure()).toMatchObject({
      kind: "rejected",
      message: expect.stringContaining("does not speak"),
    });
  });

  test("a provider's message cannot drive the terminal, or fill it", async () => {
    await using provider = wire("chat", [refusal(400, `\x1b]0;title\x07Bad\n${"x".repeat(9000)}`)]);
    const { message } = await provider.failure();
    expect(message).toMatch(/^[^\p{Cc}]{1,600}$/u);
  });

  test.each([
    [422, { code: "cmd_zdr_no_providers" }],
    [404, "No endpoints found matching your data policy (Zero data retention)"],
  ])("a refusal of zero retention (%d) names both ways out", async (status, error) => {
    await using provider = wire("chat", [refusal(status, error)], {
      endpoint: { retention: { headers: { "x-zdr": "1" } } },
    });
    expect((await provider.failure()).message).toMatch(/Choose a model.*cadet config ai\.zeroDataRetention false/);
  });
});

describe("waiting", () => {
  async function delayAskedBy(response, settings = {}) {
    await using provider = wire("chat", [response], { settings });
    const control = new AbortController();
    return await provider.failure(undefined, { signal: control.signal, emit: ({ delayMs }) => control.abort(delayMs) });
  }

  test.each([
    [{ "retry-after-ms": "200", "retry-after": "1" }, 200],
    [{ "retry-after": "7" }, 7000],
    [{ "retry-after": "Sun, 06 Nov 1994 08:49:37 GMT" }, 0],
    [{ "retry-after": "Sunday, 06-Nov-94 08:49:37 GMT" }, 0],
    [{ "retry-after": "Sun Nov  6 08:49:37 1994" }, 0],
    [{ "retry-after": "soon" }, 1],
  ])("%j asks for %d ms", async (headers, expected) => {
    expect(await delayAskedBy(refusal(429, "Wait", headers), { "ai.retryBaseDelayMs": 1 })).toBe(expected);
  });

  test("Google's delay is read from the body", async () => {
    expect(await delayAskedBy(refusal(429, { details: [{ retryDelay: "12s" }] }))).toBe(12_000);
  });

  test("Google's limit for a minute is waited out", async () => {
    const asking = (retryDelay) => refusal(429, { details: [{ retryDelay }] });
    expect(await delayAskedBy(asking("59s"))).toBe(59_000);
    expect((await delayAskedBy(asking("3600s"))).message).toContain("It asks for a pause of 1h");
  });

  test.each(["3600", new Date(Date.now() + 3_600_000).toUTCString()])(
    "a pause over the limit ends the retries (%#)",
    async (after) => {
      const failure = await delayAskedBy(refusal(429, "Wait", { "retry-after": after }));
      expect(failure).toMatchObject({ kind: "transient", message: expect.stringContaining("ai.retryMaxDelayMs") });
    },
  );

  test("ten attempts are made, with waits that double up to the limit", async () => {
    const settings = { "ai.retryBaseDelayMs": 2, "ai.retryMaxDelayMs": 16 };
    await using provider = wire("chat", () => refusal(503, "Down"), { settings });
    expect(await provider.failure()).toMatchObject({
      status: "unreachable",
      message: expect.stringContaining("after 10 attempts"),
    });
    for (const [index, ceiling] of [2, 4, 8, 16, 16, 16, 16, 16, 16].entries()) {
      expect(provider.emitted("retry")[index].delayMs).toBeWithin(ceiling / 2, ceiling + 1);
    }
    await provider.failure();
    expect(provider.sent).toHaveLength(20);
  });

  test("a request that joins an outage shares what is left of the budget", async () => {
    let late = Promise.resolve();
    await using provider = wire("chat", ({ text }, index) => {
      if (index === 7) late = provider.failure([user("late")]);
      return text.includes("late") || index < 7 ? refusal(503, "Down") : late.then(() => refusal(503, "Down"));
    });
    await provider.failure();
    expect(provider.sent.filter(({ text }) => text.includes("late"))).toHaveLength(3);
    expect(provider.sent).toHaveLength(11);
  });

  test("requests that fail together spend one attempt", async () => {
    const { promise: allSent, resolve } = Promise.withResolvers();
    const script = (_, index) => {
      if (index === 7) resolve();
      return index < 8 ? allSent.then(() => refusal(429, "Busy")) : ok;
    };
    await using provider = wire("chat", script, { settings: { "ai.maxAttempts": 2 } });
    expect(await Promise.all(Array.from({ length: 8 }, () => provider.ask()))).toHaveLength(8);
  });

  test("a local server that is not running is reported after three attempts", async () => {
    const provider = wire("chat", [], { endpoint: { isLocal: true } });
    await provider[Symbol.asyncDispose]();
    expect((await provider.failure()).message).toMatch(/Nothing is listening.*after 3 attempts.*Start the server/);
  });

  test("an interrupt ends a stream with its own reason", async () => {
    await using provider = wire("chat", [hanging(halfReply)]);
    const control = new AbortController();
    const outcome = provider.failure(undefined, { signal: control.signal });
    await until(provider.shown);
    control.abort("interrupted");
    expect([await outcome, provider.emitted("retry")]).toEqual(["interrupted", []]);
  });
});

describe("an optional part that is refused is left out from then on", () => {
  const long = [user("long ".repeat(900), { images: [image] })];
  const settings = { "ai.temperature": 0.5, "ai.effort": "low", "ai.maxTokens": 5000, "ai.maxAttempts": 1 };
  test.each([
    ["messages", "system.0.cache_control: Extra inputs are not permitted", "cache_control", 1],
    ["converse", "You invoked an unsupported model or your request did not allow prompt caching.", "cachePoint", 1],
    ["chat", "Unrecognized request argument supplied: stream_options", "stream_options", 0],
    ["chat", "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.", '"max_tokens"', 0],
    ["chat", "Unsupported value: 'temperature' does not support 0.5", "temperature", 1],
    ["chat", '"m" does not support thinking', "reasoning_effort", 1],
    ["responses", "Encrypted content is not supported with this model.", "encrypted_content", 0],
    ["chat", "image input is not supported - hint: provide the mmproj", "image_url", 1],
    ["chat", "library/gemma3 does not support tools", '"tools"', 1],
    ["chat", "tools param requires --jinja flag", '"tools"', 1],
    ["chat", "No endpoints found that support tool use.", '"tools"', 1],
    ["gemini", "Function calling is not enabled for models/gemma-3", "functionDeclarations", 1],
    ["converse", "This model doesn't support tool use.", "toolConfig", 1],
  ])("%s: %s", async (protocol, message, field, warnings) => {
    await using provider = wire(protocol, ({ text }) => (text.includes(field) ? refusal(400, message) : ok), {
      settings,
    });
    await provider.ask(long);
    await provider.ask(long);
    expect(provider.sent.map(({ text }) => text.includes(field))).toEqual([true, false, false]);
    expect(provider.emitted("notice")).toHaveLength(warnings);
  });

  test("a refusal that comes again is final", async () => {
    await using provider = wire("messages", () => refusal(400, "bad cache_control"));
    expect([(await provider.failure(long)).kind, provider.sent.length]).toEqual(["rejected", 2]);
  });

  test("reasoning whose signature is refused is dropped, and later reasoning is kept", async () => {
    const thinks = (thought, id) => ({ thought, calls: [readCall(id)] });
    const script = [
      thinks("stale", "one"),
      refusal(400, "Invalid `signature` in `thinking` block"),
      thinks("fresh", "two"),
      ok,
    ];
    await using provider = wire("messages", script);
    const messages = [user("Go")];
    for (const id of ["one", "two"]) messages.push((await provider.ask(messages)).message, result(id));
    await provider.ask(messages);
    expect(provider.sent.map(({ text }) => text.match(/stale|fresh/g))).toEqual([null, ["stale"], null, ["fresh"]]);
  });

  test("a 401 renews a token once", async () => {
    const authorize = ({ headers, renew }) => headers.set("authorization", renew ? "new" : "old");
    await using provider = wire("chat", () => refusal(401, "Expired"), { endpoint: { authorize, renewable: true } });
    expect((await provider.failure([user("Go"), assistant("Hi"), user("More")])).kind).toBe("refused");
    expect(provider.sent.map(({ headers }) => headers.get("authorization"))).toEqual(["old", "new"]);
  });
});
