import { describe, expect, test } from "bun:test";
import { addressOf } from "../../lib/providers/endpoint.ts";
import { protocolNames, signature, sse } from "./vendors.ts";
import { assistant, bodyFor, readCall, readTool, refusal, result, user, wire } from "./wire.ts";

const go = [user("Go")];
const called = [user("Go"), assistant("", { id: "call_0123456789" }), result("call_0123456789")];
const ok = { text: "ok" };

test.each([
  ["chat", true, "/v1/chat/completions"],
  ["responses", true, "/v1/responses"],
  ["messages", true, "/v1/messages"],
  ["gemini", true, "/v1/models/gemini-3-flash:streamGenerateContent?alt=sse"],
  ["gemini", false, "/v1/models/gemini-3-flash:generateContent"],
  ["converse", true, "/v1/model/us.anthropic.claude-sonnet-4-5-20250929-v1%3A0/converse-stream"],
  ["converse", false, "/v1/model/us.anthropic.claude-sonnet-4-5-20250929-v1%3A0/converse"],
])("%s with ai.stream %p posts to %s", async (protocol, stream, path) => {
  await using provider = wire(protocol, [ok], { settings: { "ai.stream": stream } });
  await provider.ask();
  expect(provider.sent[0].path).toBe(path);
});

test("a base address keeps its query, with or without a last slash", () => {
  expect(addressOf("https://example.com/v1/?api-version=1", "/go?alt=sse").href).toBe(
    "https://example.com/v1/go?api-version=1&alt=sse",
  );
});

test.each([true, false])(
  "an endpoint's extras are always sent, and its retention control while the setting is %p",
  async (on) => {
    const retention = { headers: { "x-zdr": "1" }, body: { provider: { zdr: true } } };
    const endpoint = { headers: { "x-title": "cadet" }, retention };
    await using provider = wire("chat", [ok], { endpoint, settings: { "ai.zeroDataRetention": on } });
    await provider.ask();
    const { headers, body } = provider.sent[0];
    expect([headers.get("x-title"), headers.has("x-zdr")]).toEqual(["cadet", on]);
    expect(body.provider).toEqual(on ? { zdr: true } : undefined);
  },
);

test.each(protocolNames)("%s sends a temperature only when it is set and the model takes one", async (protocol) => {
  const settings = { "ai.temperature": 0 };
  const sends = async (options) => JSON.stringify(await bodyFor(protocol, go, options)).includes('"temperature":0');
  expect([
    await sends({}),
    await sends({ settings }),
    await sends({ settings, endpoint: { temperature: false } }),
  ]).toEqual([false, true, false]);
});

test.each([
  ["chat", {}, 500, { max_tokens: 500 }],
  ["chat", { quirks: { maxCompletionTokens: true }, maxOutput: 400 }, 500, { max_completion_tokens: 400 }],
  ["responses", {}, 1, { max_output_tokens: 16, store: false }],
  ["messages", { maxOutput: 64_000 }, 0, { max_tokens: 64_000 }],
  ["messages", { maxOutput: 200_000 }, 0, { max_tokens: 131_072 }],
  ["gemini", {}, 500, { generationConfig: { maxOutputTokens: 500 } }],
  ["converse", { maxOutput: 64_000 }, 0, { inferenceConfig: { maxTokens: 64_000 } }],
])("%s %j with ai.maxTokens %d sends %j", async (protocol, endpoint, maxTokens, fields) => {
  expect(await bodyFor(protocol, go, { endpoint, settings: { "ai.maxTokens": maxTokens } })).toMatchObject(fields);
});

const thinking = (thinkingConfig) => ({ generationConfig: { thinkingConfig } });
const budget = (budget_tokens) => ({ thinking: { type: "enabled", budget_tokens } });

test.each([
  ["chat", {}, "high", { reasoning_effort: "high" }],
  ["chat", { quirks: { effortForm: "nested" } }, "low", { reasoning: { effort: "low" } }],
  ["responses", { efforts: ["low", "medium", "high"] }, "max", { reasoning: { effort: "high" } }],
  [
    "messages",
    { model: "claude-opus-4.7" },
    "minimal",
    { thinking: { type: "adaptive" }, output_config: { effort: "low" } },
  ],
  ["messages", { model: "claude-sonnet-4-20250514" }, "medium", budget(8192)],
  ["messages", { model: "claude-3-7-sonnet", maxOutput: 8192 }, "max", budget(7168)],
  ["messages", {}, "none", { thinking: { type: "disabled" } }],
  ["gemini", {}, "xhigh", thinking({ thinkingLevel: "HIGH" })],
  ["gemini", { model: "gemini-2.5-pro" }, "none", thinking({ thinkingBudget: 128 })],
  ["converse", {}, "low", { additionalModelRequestFields: budget(2048), inferenceConfig: { maxTokens: 16_384 } }],
  ["converse", { model: "openai.gpt-oss-120b" }, "max", { additionalModelRequestFields: { reasoning_effort: "high" } }],
])("%s %j with effort %s sends %j", async (protocol, endpoint, effort, fields) => {
  expect(await bodyFor(protocol, go, { endpoint, settings: { "ai.effort": effort } })).toMatchObject(fields);
});

test.each(protocolNames)("%s sends no effort to a model that does not reason", async (protocol) => {
  const body = await bodyFor(protocol, go, { endpoint: { reasoning: false }, settings: { "ai.effort": "high" } });
  expect(JSON.stringify(body)).not.toMatch(/reasoning|thinking/);
});

describe.each([
  ["messages", {}, /"cache_control"/g],
  ["converse", {}, /"cachePoint"/g],
  ["chat", { cacheControl: true }, /"cache_control"/g],
])("breakpoints on %s", (protocol, quirks, marker) => {
  const marked = async (messages, settings) =>
    JSON.stringify(await bodyFor(protocol, messages, { endpoint: { quirks }, settings })).replace(marker, "MARK");
  const long = [user("x".repeat(4096)), ...called.slice(1)];

  test("mark the system prompt and the conversation's end", async () => {
    expect((await marked(long)).match(/Be brief|contents|xxxx+|MARK/g).map((word) => word.slice(0, 4))).toEqual([
      "Be b",
      "MARK",
      "xxxx",
      "cont",
      "MARK",
    ]);
  });

  test("are left off a short prompt, or when turned off", async () => {
    expect((await marked(called)) + (await marked(long, { "ai.cacheBreakpoints": false }))).not.toContain("MARK");
  });
});

describe("Chat", () => {
  const delta = (fields, finish_reason = null) => ({ choices: [{ delta: fields, finish_reason }] });
  const fragments = (...calls) => sse(...calls.map((call) => delta({ tool_calls: [call] })), delta({}, "stop"));
  const named = (name, input) => ({ function: { name, arguments: input } });

  test("a compatible host gets none of OpenAI's own fields", async () => {
    expect(Object.keys(await bodyFor("chat", go))).toEqual([
      "model",
      "stream",
      "stream_options",
      "max_tokens",
      "tools",
      "messages",
    ]);
  });

  test("Mistral gets short ids, a word between a result and a user, and no stream options", async () => {
    const endpoint = { quirks: { mistralHistory: true, noStreamOptions: true } };
    const { messages, stream_options } = await bodyFor("chat", [...called, user("More")], { endpoint });
    expect(messages.map(({ role }) => role)).toEqual(["system", "user", "assistant", "tool", "assistant", "user"]);
    expect(messages[3].tool_call_id).toMatch(/^[a-z\d]{9}$/);
    expect([messages[2].tool_calls[0].id, stream_options]).toEqual([messages[3].tool_call_id, undefined]);
  });

  test("DeepSeek gets reasoning on every assistant message, and its cache count is read", async () => {
    const usage = { prompt_tokens: 90, completion_tokens: 1, prompt_cache_hit_tokens: 64 };
    await using provider = wire("chat", [sse({ ...delta({}, "stop"), usage })], {
      endpoint: { quirks: { alwaysReasoningContent: true } },
    });
    expect((await provider.ask(called)).usage.cachedTokens).toBe(64);
    expect(provider.history()[2].reasoning_content).toBe("");
  });

  test.each([
    ["no index", [{ id: "a", ...named("read", '{"n":') }, named(undefined, "1}"), { id: "b", ...named("glob", "") }]],
    [
      "one index for all",
      [
        { index: 0, id: "a", ...named("read", '{"n":1}') },
        { index: 0, id: "b", ...named("glob", "{}") },
      ],
    ],
    ["no index or id", [named("read", '{"n":1}'), named("glob", "{}")]],
    [
      "one id for all",
      [
        { index: 0, id: "a", ...named("read", { n: 1 }) },
        { index: 1, id: "a", ...named("glob", {}) },
      ],
    ],
    [
      "fragments that interleave",
      [
        { index: 0, ...named("read", '{"n"') },
        { index: 1, ...named("glob", "{}") },
        { index: 0, ...named("read", ":1}") },
      ],
    ],
    [
      "an id from an earlier turn",
      [
        { id: "call_0123456789", ...named("read", '{"n":1}') },
        { id: "b", ...named("glob", "{}") },
      ],
    ],
  ])("calls with %s are told apart, whatever the finish reason", async (_, calls) => {
    await using provider = wire("chat", [fragments(...calls)]);
    const { message } = await provider.ask(called);
    expect(message.calls).toMatchObject([
      { name: "read", arguments: '{"n":1}' },
      { name: "glob", arguments: "{}" },
    ]);
    expect(new Set(["", "call_0123456789", ...message.calls.map(({ id }) => id)]).size).toBe(4);
  });

  test("content in parts shows its text and hides its thinking", async () => {
    const content = [
      { type: "thinking", thinking: [{ type: "text", text: "secret" }] },
      { type: "text", text: "Hi" },
    ];
    await using provider = wire("chat", [
      sse({ ...delta({ content }, "stop"), x_groq: { usage: { prompt_tokens: 7 } } }),
    ]);
    expect(await provider.ask()).toMatchObject({ message: { text: "Hi" }, usage: { inputTokens: 7 } });
  });

  test("reasoning details, opaque reasoning and a call's signature go back whole", async () => {
    const detail = (fields) => delta({ reasoning_details: [{ type: "reasoning.text", index: 0, ...fields }] });
    const extra_content = { google: { thought_signature: signature } };
    const last = delta(
      { reasoning_opaque: "blob", tool_calls: [{ id: "a", ...named("read", "{}"), extra_content }] },
      "tool_calls",
    );
    await using provider = wire("chat", [sse(detail({ text: "one " }), detail({ text: "two", signature }), last), ok]);
    await provider.ask([...go, (await provider.ask()).message, result("a")]);
    expect(provider.history()[2]).toMatchObject({
      reasoning_details: [{ text: "one two", signature }],
      reasoning_opaque: "blob",
      tool_calls: [{ extra_content }],
    });
  });
});

describe("Responses", () => {
  test("GPT's system prompt opens the input, where the cache holds it", async () => {
    const body = await bodyFor("responses", called, { endpoint: { model: "gpt-6.2-sol" } });
    expect([body.instructions, body.input[0].role]).toEqual([undefined, "developer"]);
  });

  test("a ChatGPT plan streams, with tools in a namespace and no limits", async () => {
    const settings = { "ai.stream": false, "ai.temperature": 1, "ai.maxTokens": 99 };
    const body = await bodyFor("responses", called, {
      endpoint: { quirks: { chatGptPlan: true, cacheKey: true } },
      settings,
    });
    expect(Object.keys(body)).toEqual(["model", "stream", "store", "include", "prompt_cache_key", "tools", "input"]);
    expect(body).toMatchObject({
      stream: true,
      tools: [{ type: "namespace", tools: [{ name: "read", strict: false }] }],
    });
    expect(body.input[2].namespace).toBe(body.tools[0].name);
  });

  test.each([signature, undefined])(
    "an item keeps its id only beside its reasoning, which Azure completes last (%p)",
    async (encrypted_content) => {
      const reasoning = { type: "reasoning", id: "rs_1", summary: [] };
      const call = { type: "function_call", id: "fc_1", call_id: "a", name: "read", arguments: "{}" };
      const done = [reasoning, call].map((item, output_index) => ({
        type: "response.output_item.done",
        output_index,
        item,
      }));
      const completed = {
        type: "response.completed",
        response: { output: [{ ...reasoning, encrypted_content }, call] },
      };
      await using provider = wire("responses", [sse(...done, completed), ok]);
      await provider.ask([...go, (await provider.ask()).message, result("a")]);
      expect(provider.history().flatMap(({ id }) => id ?? [])).toEqual(encrypted_content ? ["rs_1", "fc_1"] : []);
    },
  );
});

describe("Claude", () => {
  test.each([
    ["claude-opus-4-7", undefined],
    ["claude-sonnet-4-5", "low"],
  ])("%s with effort %p gets no temperature", async (model, effort) => {
    const settings = { "ai.temperature": 0.5, "ai.effort": effort };
    expect(await bodyFor("messages", go, { endpoint: { model }, settings })).not.toHaveProperty("temperature");
  });

  test("a schema's root is a plain object", async () => {
    const parameters = {
      anyOf: [{ properties: { a: { type: "string" } } }, { properties: { b: { type: "number" } } }],
    };
    const { tools } = await bodyFor("messages", go, { request: { tools: [{ ...readTool, parameters }] } });
    expect(tools[0].input_schema).toEqual({
      type: "object",
      properties: { a: { type: "string" }, b: { type: "number" } },
    });
  });

  test("signed reasoning is dropped once the system prompt or the tools change", async () => {
    await using provider = wire("messages", () => ({ thought: "hmm", calls: [readCall("a")] }));
    const messages = [...go, (await provider.ask()).message, result("a")];
    for (const change of [{}, { system: "Other." }, { tools: [{ ...readTool, name: "view" }] }])
      await provider.ask(messages, change);
    expect(provider.sent.map(({ text }) => text.includes(signature))).toEqual([false, true, false, false]);
  });

  test.each(["messages", "converse"])("%s gets past calls as text when the request has no tools", async (protocol) => {
    const sent = JSON.stringify(await bodyFor(protocol, called, { request: { tools: [] } }));
    expect(sent).toContain("contents");
    expect(sent).not.toMatch(/tool_use|toolUse|toolResult/);
  });
});

describe("Gemini", () => {
  test("a constant is a one-value enum, and a parameter may be named const", async () => {
    const parameters = { type: "object", properties: { const: { anyOf: [{ const: "a" }] } } };
    const { tools } = await bodyFor("gemini", go, { request: { tools: [{ ...readTool, parameters }] } });
    expect(tools[0].functionDeclarations[0].parametersJsonSchema.properties).toEqual({
      const: { anyOf: [{ enum: ["a"] }] },
    });
  });

  test.each(["gemini", "chat"])("another model's call is marked as unsigned on %s", async (protocol) => {
    const sent = (model) => bodyFor(protocol, called, { endpoint: { model } }).then(JSON.stringify);
    expect(await sent("gemini-3-pro")).toContain("skip_thought_signature_validator");
    expect(await sent("gemini-2.5-pro")).not.toContain("skip_thought");
  });

  test("a signed part is never merged, even an empty one", async () => {
    const parts = [
      { text: "One " },
      { text: "two", thoughtSignature: "s1" },
      { text: " three" },
      { text: "", thoughtSignature: "s2" },
    ];
    await using provider = wire("gemini", [sse({ candidates: [{ content: { parts }, finishReason: "STOP" }] }), ok]);
    await provider.ask([...go, (await provider.ask()).message, user("More")]);
    expect(provider.history()[1].parts).toEqual(parts);
  });

  test("a malformed call is tried again, and a blocked prompt is a refusal", async () => {
    const script = [
      sse({ candidates: [{ finishReason: "MALFORMED_FUNCTION_CALL" }] }),
      sse({ promptFeedback: { blockReason: "SAFETY" } }),
    ];
    await using provider = wire("gemini", script);
    expect((await provider.ask()).stop).toBe("refusal");
  });
});

test("a Bedrock model that is not Claude gets no result status, nor reasoning once it has refused that", async () => {
  const script = [
    { thought: "hmm", calls: [readCall("a")] },
    refusal(400, "Messages cannot contain reasoning content."),
    ok,
  ];
  await using provider = wire("converse", script, { endpoint: { model: "deepseek.r1-v1:0" } });
  await provider.ask([...go, (await provider.ask()).message, result("a", "missing", { isError: true })]);
  expect(provider.sent[2].text).not.toMatch(/hmm|"status"/);
});
