import { describe, expect, test } from "bun:test";
import { sse } from "../protocols/vendors.ts";
import { readCall, refusal, user, vendorServer, wire } from "../protocols/wire.ts";
import { tempProject, until } from "../support/project.ts";
import { callTool, httpError, say, scriptedProvider } from "../support/provider.ts";

const quick = ["-Dai.maxAttempts=2", "-Dai.retryBaseDelayMs=0"];
const ofType = (events, type) => events.filter((event) => event.type === type);

describe("a rate limit", () => {
  test.each([
    ["Slow down", { "retry-after": "25" }, 25_000],
    ["Slow down", { "retry-after": "600" }, 600_000],
    ["Rate limit reached. Please try again in 1m2.5s. Visit…", {}, 62_500],
    ["Please retry after 30 seconds.", {}, 30_000],
  ])("%s %j is a wait with an end", async (message, headers, delayMs) => {
    await using provider = wire("chat", [refusal(429, message, headers)]);
    const started = Date.now();
    const interrupt = new AbortController();
    const failure = provider.failure(undefined, { signal: interrupt.signal });
    await until(() => provider.emitted("retry").length === 1);
    interrupt.abort();
    await failure;
    const [retry] = provider.emitted("retry");
    expect(retry).toMatchObject({ attempt: 1, delayMs });
    expect(retry.until - delayMs).toBeWithin(started, Date.now() + 1);
  });

  const longWait = () => httpError(429, "Slow down", { "retry-after": "300" });
  test.each([
    ["--max-time=4m", [], 69],
    ["--max-time=4m", [callTool("glob", { pattern: "*" })], 1],
    ["-Dagent.maxSeconds=240", [], 69],
  ])("that is longer than %s ends the run with no wait", async (limit, work, exitCode) => {
    using project = tempProject();
    await using provider = scriptedProvider([...work, longWait]);
    const { result, events } = await project.runJson([limit, "Say hello"], { provider });
    expect(result).toMatchObject({ exitCode, reason: "provider", text: expect.stringMatching(/Slow.*5m.*time limit/) });
    expect(ofType(events, "retry")).toEqual([]);
  });

  test("that is longer than --max-time moves to a fallback, and one that fits is waited for", async () => {
    using project = tempProject();
    const shortWait = httpError(429, "Soon", { "retry-after-ms": "20" });
    await using provider = scriptedProvider([shortWait, longWait, say("Hello.")]);
    const { result } = await project.runJson(["--max-time=4m", "--fallback-model=b", "Say hello"], { provider });
    expect(provider.requests.map(({ model }) => model)).toEqual(["m", "m", "b"]);
    expect(result).toMatchObject({ exitCode: 0, fallbacks: [{ reason: expect.stringContaining("time limit") }] });
  });

  test("that is longer than --max-time also ends a command that is no task", async () => {
    using project = tempProject({ "a.txt": "apple\n" }, { git: true });
    project.write("a.txt", "pear\n");
    await using provider = scriptedProvider([longWait]);
    const run = await project.run(["--max-time=4m", "-y", "commit", "-a"], { provider });
    expect(run).toMatchObject({ code: 69, stderr: expect.stringContaining("time limit") });
  });

  test("is announced to a request that joins it", async () => {
    await using provider = wire("chat", [refusal(429, "Slow down", { "retry-after": "60" })]);
    for (const count of [1, 2]) {
      const interrupt = new AbortController();
      const failure = provider.failure(undefined, { signal: interrupt.signal });
      await until(() => provider.emitted("retry").length === count);
      interrupt.abort();
      await failure;
    }
    expect(provider.emitted("retry")[1]).toMatchObject({ attempt: 0, reason: expect.stringContaining("Slow down") });
    const late = await provider.failure(undefined, { deadline: performance.now() + 30_000 });
    expect(late).toMatchObject({ kind: "transient", message: expect.stringContaining("time limit") });
    expect(provider.sent).toHaveLength(1);
  });
});

describe("a fallback model", () => {
  test("takes over in mid-task on another provider, and the result says so", async () => {
    using project = tempProject({ "a.txt": "apple\n" });
    await using provider = scriptedProvider([
      callTool("read", { path: "a.txt" }),
      httpError(529, "Overloaded"),
      httpError(529, "Overloaded"),
    ]);
    await using other = vendorServer("messages", [{ calls: [readCall("b", "a.txt")] }, { text: "An apple." }]);
    const env = { ANTHROPIC_BASE_URL: other.url, ANTHROPIC_API_KEY: "test-key-0123" };
    const fallbacks = ["groq:needs-a-key", "anthropic:claude-sonnet-5"].flatMap((name) => ["--fallback-model", name]);
    const { result, events } = await project.runJson([...quick, ...fallbacks, "Read it"], { provider, env });

    const change = { from: "local/m", to: "anthropic/claude-sonnet-5", reason: expect.stringContaining("Overloaded") };
    expect(result).toMatchObject({ status: "done", text: "An apple.", model: change.to, fallbacks: [change] });
    expect(other.sent[0].text).toContain("apple");
    expect(ofType(events, "notice").map(({ text }) => text)).toEqual([
      expect.stringContaining("groq:needs-a-key cannot be used"),
      expect.stringContaining("Switching from local/m to anthropic/claude-sonnet-5"),
    ]);
  });

  const spent = () => Response.json({ error: { code: "insufficient_quota" } }, { status: 429 });
  test.each([
    ["a spent quota", spent, 0, ["m", "mistral:7b"]],
    ["a wait of an hour", () => httpError(429, "Later", { "retry-after": "3600" }), 0, ["m", "mistral:7b"]],
    ["a key's limit", () => httpError(403, "Key limit exceeded (total limit)."), 0, ["m", "mistral:7b"]],
    [
      "spent credits",
      () => httpError(403, "Your team has either used all available credits or…"),
      0,
      ["m", "mistral:7b"],
    ],
    [
      "a cap",
      () => httpError(400, "You have reached your specified workspace API usage limits."),
      0,
      ["m", "mistral:7b"],
    ],
    ["a budget", () => refusal(400, { type: "budget_exceeded" }), 0, ["m", "mistral:7b"]],
    ["a wrong key", () => httpError(401, "Who?"), 69, ["m"]],
    ["a bad request", () => httpError(400, "Odd"), 1, ["m"]],
  ])("after %s", async (_, failure, code, asked) => {
    using project = tempProject();
    project.configure({ ai: { fallbackModels: ["mistral:7b"] } });
    await using provider = scriptedProvider(({ model }) => (model === "m" ? failure() : say("Hello.")));
    expect((await project.run(["Say hello"], { provider })).code).toBe(code);
    expect(provider.requests.map(({ model }) => model)).toEqual(asked);
  });

  test("that fails too leaves a run that is safe to retry", async () => {
    using project = tempProject();
    await using provider = scriptedProvider(spent);
    const { code } = await project.run(["-Dai.fallbackModels=b,m,b,c", "Say hello"], { provider });
    expect([code, provider.requests.map(({ model }) => model)]).toEqual([69, ["m", "b", "c"]]);
  });
});

describe("an overflow", () => {
  const longHistory = { estimatedTokens: 150_000 };
  test.each([
    ["prompt is too long: 213462 tokens > 100000 maximum", 100_000],
    [
      "This model's maximum context length is 131072 tokens. However, your messages resulted in 150000 tokens.",
      131_072,
    ],
    ["Input length (265330) exceeds model's maximum context length (131,072).", 131_072],
    ["The input token count (1196265) exceeds the maximum number of tokens allowed (65536).", 65_536],
    ["Input length 150000 exceeds the maximum allowed input length of 131072 tokens.", 131_072],
    ["Your request exceeded model token limit: 131072 (requested: 150000)", 131_072],
    ["Range of input length should be [1, 129024]", 129_024],
    ["prompt token count of 150000 exceeds the limit of 128000", 128_000],
    ["Prompt contains 150000 tokens, too large for model with 32768 maximum context length", 32_768],
    ["litellm.ContextWindowExceededError: Context Window exceeded for given call.", 135_000],
    ["invalid params, context window exceeds limit", 135_000],
    ["Input tokens exceed the configured limit of 60000 tokens. Your messages resulted in 150000 tokens.", 60_000],
    [
      "`inputs` tokens + `max_new_tokens` must be <= 60000. Given: 150000 `inputs` tokens and 1024 `max_new_tokens`",
      60_000,
    ],
    [
      "The estimated number of input and maximum output tokens (150000) exceeded this model context window limit (60000).",
      60_000,
    ],
    ["The decoder prompt (length 150000) is longer than the maximum model length of 60000.", 60_000],
    ["However, the model is loaded with context length of only 60000 tokens, which is not enough.", 60_000],
    ["Total tokens of image and text exceed max message tokens.", 135_000],
    ["token limit exceeded", 135_000],
    ["request_too_large", 200_000],
  ])("%j leaves a window of %d", async (message, window) => {
    await using provider = wire("chat", [refusal(400, message)]);
    expect((await provider.failure(undefined, longHistory)).kind).toBe("overflow");
    expect(provider.model.window).toBe(window);
  });

  test("is remembered by later runs, until the user gives another window", async () => {
    using project = tempProject();
    await using provider = scriptedProvider([httpError(400, "The maximum context length is 32768 tokens"), say("Hi.")]);
    expect((await project.run(["Say hello"], { provider })).code).toBe(0);
    const current = async (...flags) =>
      (await project.runJson([...flags, "models", "current"], { provider })).result.data;
    expect(await current()).toMatchObject({ window: 32_768, windowSource: "learned from an overflow" });
    expect((await current("--context-tokens", "64000")).window).toBe(64_000);
  });

  test("that Z.ai gives as a reason to stop is not retried", async () => {
    await using provider = wire("chat", [sse({ choices: [{ finish_reason: "model_context_window_exceeded" }] })]);
    expect((await provider.failure()).kind).toBe("overflow");
  });
});

describe("the output limit", () => {
  const endpoint = { window: 131_072, maxOutput: 65_536 };
  const limits = ({ sent }) => sent.map(({ body }) => body.max_tokens);

  test("is the model's own, within the room that is left", async () => {
    await using provider = wire("chat", () => ({ text: "ok" }), { endpoint });
    for (const estimatedTokens of [2000, 50_000, 80_000, 130_000]) await provider.ask(undefined, { estimatedTokens });
    expect(limits(provider)).toEqual([65_536, 65_536, 32_768, 1024]);
  });

  test.each([
    [413, "Request too large for model `m` on tokens per minute (TPM): Limit 8000, Requested 67536", 4096],
    [400, "`max_tokens` must be less than or equal to `8192`", 8192],
    [400, "Invalid max_tokens value, the valid range of max_tokens is [1, 8192]", 8192],
    [
      402,
      "This request requires more credits, or fewer max_tokens. You requested up to 65536 tokens, but can only afford 5000.",
      5000,
    ],
    [
      400,
      "maximum context length is 32768 tokens. However, you requested 67536 tokens (2000 in the messages, 65536 in the completion)",
      16_384,
    ],
    [400, "input length and `max_tokens` exceed context limit: 2000 + 65536 > 40000", 32_768],
  ])("is lowered after HTTP %d %j", async (status, message, lowered) => {
    await using provider = wire("chat", [refusal(status, message), { text: "ok" }, { text: "ok" }], { endpoint });
    for (const text of ["One", "Two"]) await provider.ask([user(text)], { estimatedTokens: 2000 });
    expect(limits(provider)).toEqual([65_536, lowered, lowered]);
  });

  test("is set to what the account can afford, where none was sent", async () => {
    using project = tempProject();
    const words = "More credits, or fewer max_tokens. You requested up to 16384 tokens, but can only afford 9000.";
    await using provider = scriptedProvider([httpError(402, words), say("Hello.")]);
    expect((await project.run(["Say hello"], { provider })).code).toBe(0);
    expect(provider.requests.map(({ max_tokens }) => max_tokens)).toEqual([undefined, 9000]);
  });

  test("stops falling, and the request is then an overflow", async () => {
    const tooLarge = () => refusal(413, "Request too large on tokens per minute (TPM): Limit 8000, Requested 9000");
    await using provider = wire("chat", tooLarge, { endpoint });
    expect((await provider.failure(undefined, { estimatedTokens: 2000 })).kind).toBe("overflow");
    expect(limits(provider).at(-1)).toBe(1024);
  });
});

describe("a reply that is not whole", () => {
  const error = {
    code: "tool_use_failed",
    message: "Failed to call a function.",
    failed_generation: "prompt is too long",
  };

  test("is asked for again after Groq's tool_use_failed, as a status or in the stream", async () => {
    await using provider = wire("chat", [
      refusal(400, error),
      sse({ error: { ...error, type: "invalid_request_error" } }),
      { text: "ok" },
    ]);
    expect((await provider.ask()).message.text).toBe("ok");
    expect(provider.sent[2].text).toBe(provider.sent[0].text);
  });

  test("is no answer when its reason to stop is unknown", async () => {
    using project = tempProject();
    await using provider = scriptedProvider(() => say("Half a te", { finish: "abort" }));
    const run = await project.run([...quick, "Say hello"], { provider });
    expect(run).toMatchObject({ code: 69, stdout: "", stderr: expect.stringContaining('"abort"') });
  });

  test("is no answer when an error follows its text", async () => {
    using project = tempProject();
    const events = [
      'data: {"choices":[{"delta":{"content":"Half a te"}}]}',
      'error: {"code":500,"message":"context shift is disabled"}',
      "data: [DONE]",
    ];
    await using provider = scriptedProvider(() => new Response(events.join("\n\n")));
    const run = await project.run([...quick, "Say hello"], { provider });
    expect(run).toMatchObject({ code: 69, stdout: "", stderr: expect.stringContaining("context shift") });
  });

  test("times out when it is only keep-alive comments", async () => {
    using project = tempProject();
    const pull = (stream) => Bun.sleep(20).then(() => stream.enqueue(": ping\n\n"));
    await using provider = scriptedProvider(() => new Response(new ReadableStream({ pull })));
    const run = await project.run([...quick, "-Dai.completionTimeoutSeconds=0.2", "Say hello"], { provider });
    expect(run).toMatchObject({ code: 69, stdout: "", stderr: expect.stringContaining("sent nothing for") });
  });
});

test("OpenRouter's error shows the upstream's own words", async () => {
  const metadata = { raw: JSON.stringify({ error: { message: "Image too small" } }) };
  await using provider = wire("chat", [refusal(400, { message: "Provider returned error", metadata })]);
  expect((await provider.failure()).message).toContain("Provider returned error: Image too small");
});
