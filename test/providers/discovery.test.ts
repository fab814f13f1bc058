import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { hasProvider } from "../../lib/providers/discovery.ts";
import { currentModelName, splitModelName } from "../../lib/providers/selection.ts";
import { chatStream, say } from "../support/provider.ts";
import { ask, failure, jsonServer, scriptedAsker, session } from "./support.ts";

const listOf = (...ids) => ({ data: ids.map((id) => ({ id })) });

function ollama(loaded = {}, windowOnLoad = 32_768) {
  return jsonServer({
    "/api/ps": () => ({ models: Object.entries(loaded).map(([name, context_length]) => ({ name, context_length })) }),
    "/api/generate": ({ model }) =>
      Object.assign(loaded, { [model.includes(":") ? model : `${model}:latest`]: windowOnLoad }),
    "/v1/models": listOf("nomic-embed-text:latest", "small:1b", "coder:30b"),
  });
}

const lmStudio = () =>
  jsonServer({
    "/api/v1/models": {
      models: [
        { key: "idle", max_context_length: 262_144, loaded_instances: [] },
        {
          key: "coder",
          max_context_length: 262_144,
          loaded_instances: [{ id: "coder", config: { context_length: 20_000 } }],
        },
      ],
    },
    "/v1/models": listOf("idle", "coder", "google/gemma-4-31b-it"),
    "*": { error: "Unexpected endpoint or method. Returning 200 anyway" },
  });

const llamaCpp = () =>
  jsonServer({
    "/props": {
      default_generation_settings: { n_ctx: 16_384 },
      chat_template_caps: { supports_tools: false },
      modalities: { vision: true },
    },
    "/v1/models": { data: [{ id: "model.gguf", meta: { n_ctx_train: 131_072 } }] },
  });

describe("with no provider chosen", () => {
  test("the one key in the environment picks its provider and default model, and says so", async () => {
    using run = session({}, { GROQ_API_KEY: "key" });
    expect(await run.endpoint()).toMatchObject({
      provider: "groq",
      model: "openai/gpt-oss-120b",
      window: 131_072,
      billing: "metered",
    });
    expect(run.notices).toEqual([expect.stringContaining("Using Groq (GROQ_API_KEY) with openai/gpt-oss-120b")]);
    expect(currentModelName(run.options.settings, "agent")).toBe("groq/openai/gpt-oss-120b");
    expect(run.project.exists(run.options.settingsFile)).toBe(false);
  });

  test("general cloud credentials, and a server that is something else, are not used", async () => {
    await using other = jsonServer({ "*": listOf("m") });
    const general = [
      "AWS_ACCESS_KEY_ID",
      "AWS_SECRET_ACCESS_KEY",
      "GOOGLE_API_KEY",
      "CLOUDFLARE_API_TOKEN",
      "CLOUDFLARE_API_KEY",
      "AZURE_API_KEY",
    ];
    using run = session({ "ai.localServers": [other.origin] }, Object.fromEntries(general.map((name) => [name, "x"])));
    expect(await hasProvider(run.options, run.options.signal)).toBe(false);
    expect(await failure(run.endpoint())).toMatchObject({
      status: "unreachable",
      message: expect.stringContaining("cadet auth"),
    });
    expect(other.requests.every(({ method, headers }) => method === "GET" && !headers.authorization)).toBe(true);
  });

  test("several candidates are listed with their flags, or offered to a person", async () => {
    await using server = llamaCpp();
    using run = session({ "ai.localServers": [server.origin] }, { OPENCODE_API_KEY: "key" });
    const { status, message } = await failure(run.endpoint());
    expect(status).toBe("unreachable");
    expect(message.split("\n").slice(1)).toEqual([
      "  OpenCode Zen (OPENCODE_API_KEY): --provider opencode",
      `  llama.cpp at ${server.origin}: --provider local --ai-endpoint ${server.origin}`,
    ]);
    expect((await failure(run.endpoint({ asker: () => scriptedAsker([undefined]) }))).status).toBe("stopped");
    const asker = scriptedAsker([`llama.cpp at ${server.origin}`]);
    expect((await run.endpoint({ asker: () => asker })).provider).toBe("local");
    expect((await run.endpoint({ asker: () => asker })).provider).toBe("local");
  });

  test("provider/model picks among several keys, but stays a reseller's id when only that has a key", async () => {
    {
      using run = session(
        { "ai.model": "anthropic/claude-opus-5" },
        { OPENROUTER_API_KEY: "a", ANTHROPIC_API_KEY: "b" },
      );
      expect(await run.endpoint()).toMatchObject({ provider: "anthropic", model: "claude-opus-5" });
    }
    using run = session({ "ai.model": "anthropic/claude-opus-5" }, { OPENROUTER_API_KEY: "a" });
    expect(await run.endpoint()).toMatchObject({
      provider: "openrouter",
      model: "anthropic/claude-opus-5",
      quirks: { cacheControl: true },
    });
  });

  test("a key from the flag goes only to the address given with it", async () => {
    using run = session({ "ai.model": "openai/gpt-4o", "ai.contextTokens": 9000 }, { OPENAI_API_KEY: "own" });
    expect((await failure(run.endpoint({ key: "flag" }))).message).toContain("--provider-key needs --provider");
    expect(await run.endpoint({ key: "flag", endpoint: "http://127.0.0.1:1" })).toMatchObject({
      provider: "local",
      model: "openai/gpt-4o",
    });
  });
});

describe("a local server", () => {
  test.each([
    ["Ollama", () => ollama({ "coder:30b": 65_536 }), "coder:30b", 65_536],
    ["LM Studio", lmStudio, "coder", 20_000],
    ["llama.cpp", llamaCpp, "model.gguf", 16_384],
  ])(
    "that is %s is found, with the model in memory and the window it really has",
    async (kind, start, model, window) => {
      await using server = start();
      using run = session({ "ai.localServers": [server.origin] });
      expect(await hasProvider(run.options, run.options.signal)).toBe(true);
      expect(await run.endpoint()).toMatchObject({ baseUrl: `${server.origin}/v1`, model, window, isLocal: true });
      expect(run.notices).toEqual([expect.stringContaining(`Using ${kind} at ${server.origin} with ${model}`)]);
      expect(server.requests.every(({ method }) => method === "GET")).toBe(true);
    },
  );

  test("that is Ollama loads the model to learn its window, and a cramped one is explained", async () => {
    await using server = ollama({}, 4096);
    using run = session({ "ai.provider": "local", "ai.model": "qwen", "ai.localServers": [server.origin] });
    expect((await run.endpoint()).window).toBe(4096);
    expect(run.notices.at(-1)).toContain("OLLAMA_CONTEXT_LENGTH");
  });

  test("that is llama.cpp says whether its model takes tools and images", async () => {
    await using server = llamaCpp();
    using run = session({ "ai.localServers": [server.origin] });
    expect(await run.endpoint()).toMatchObject({ toolCalling: false, images: true });
  });

  const withLevels = { chat_template_caps: { reasoning_effort_levels: ["low", "xhigh"] } };
  test.each([
    [withLevels, "high", { enable_thinking: true, reasoning_effort: "xhigh" }],
    [withLevels, "none", { enable_thinking: false }],
    [{ chat_template: "{% if enable_thinking %}" }, "high", { enable_thinking: true }],
    [withLevels, undefined, undefined],
  ])("that is llama.cpp with %j gets the effort %p through its template", async (props, effort, sent) => {
    await using server = jsonServer({ "/props": { default_generation_settings: { n_ctx: 16_384 }, ...props } });
    using run = session({
      "ai.provider": "local",
      "ai.localEndpoint": `${server.origin}/v1`,
      "ai.model": "m",
      "ai.effort": effort,
    });
    await failure(ask(await run.connect()));
    expect(server.to("/v1/chat/completions")[0].body.chat_template_kwargs).toEqual(sent);
  });

  test("of another kind gives the window in its model list, else 8,192 is assumed", async () => {
    await using server = jsonServer({
      "/v1/models": { data: [{ id: "big", max_model_len: 50_000 }, { id: "plain" }] },
    });
    using run = session({ "ai.provider": "local", "ai.localEndpoint": server.origin });
    expect(await run.endpoint()).toMatchObject({ model: "big", window: 50_000 });
    expect((await run.endpoint({ model: "plain" })).window).toBe(8192);
    expect(run.notices).toEqual([expect.stringContaining("8,192 tokens are assumed")]);
    run.options.settings["ai.modelContextTokens"] = { "local/plain": 12_000 };
    expect((await run.endpoint({ model: "plain" })).window).toBe(12_000);
  });

  test("that has stopped is named, with the next step", async () => {
    const server = llamaCpp();
    await server[Symbol.asyncDispose]();
    using run = session({ "ai.provider": "local", "ai.localEndpoint": server.origin });
    expect((await failure(run.endpoint())).message).toMatch(/^Nothing is listening at .* Start the server/);
  });

  test("with no model says so", async () => {
    await using server = jsonServer({ "/api/ps": { models: [] }, "/v1/models": { object: "list", data: null } });
    using run = session({ "ai.localServers": [server.origin] });
    expect(await failure(run.endpoint())).toMatchObject({
      status: "unreachable",
      message: expect.stringContaining("Ollama has no model"),
    });
  });

  test("whose model and window are given gets the completion and no other request", async () => {
    await using server = jsonServer({ "*": () => chatStream(say("hi")) });
    using run = session({ "ai.provider": "local", "ai.model": "m", "ai.contextTokens": 100_000 });
    expect((await ask(await run.connect({ endpoint: `${server.origin}/v1` }))).message.text).toBe("hi");
    expect(server.requests.map(({ path }) => path)).toEqual(["/v1/chat/completions"]);
    expect(run.project.exists(run.options.home)).toBe(false);
  });
});

describe("a second model's name", () => {
  const keys = {
    ANTHROPIC_API_KEY: "k",
    OPENAI_API_KEY: "k",
    OPENROUTER_API_KEY: "k",
    GROQ_API_KEY: "k",
    GEMINI_API_KEY: "k",
  };

  test.each([
    ["anthropic", "claude-opus-5", "anthropic", "claude-opus-5"],
    ["anthropic", "openai/not-yet-listed", "openai", "not-yet-listed"],
    ["anthropic", "openrouter/z-ai/glm", "openrouter", "z-ai/glm"],
    ["openrouter", "anthropic/claude-opus-5", "openrouter", "anthropic/claude-opus-5"],
    ["openrouter", "anthropic/claude-opus-5-5", "anthropic", "claude-opus-5-5"],
    ["openrouter", "anthropic/not-yet-listed", "openrouter", "anthropic/not-yet-listed"],
    ["openrouter", "openrouter/auto", "openrouter", "openrouter/auto"],
    ["groq", "groq/not-yet-listed", "groq", "not-yet-listed"],
    ["groq", "openai/gpt-oss-20b", "groq", "openai/gpt-oss-20b"],
    ["groq", "groq/openai/gpt-oss-20b", "groq", "openai/gpt-oss-20b"],
  ])("on %s, %s means %s's %s", async (current, name, provider, model) => {
    using run = session({ "ai.provider": current }, keys);
    expect(await run.endpoint({ model: name })).toMatchObject({ provider, model });
  });

  test("that a local server offers never leaves this machine", async () => {
    await using server = lmStudio();
    using run = session({ "ai.provider": "local", "ai.localEndpoint": server.origin }, keys);
    expect((await run.endpoint({ model: "google/gemma-4-31b-it" })).provider).toBe("local");
    expect((await run.endpoint({ model: "google/gemini-2.5-pro" })).provider).toBe("google");
  });

  test("splits only at the first slash, and only after a connector", async () => {
    const splits = (provider, model) => {
      const found = splitModelName(`${provider}/${model}`);
      return provider === "meta"
        ? found === undefined
        : found.connector.id === provider.toLowerCase() && found.model === model;
    };
    await fc.assert(fc.property(fc.constantFrom("groq", "Local", "meta"), fc.string({ minLength: 1 }), splits), {
      seed: 1,
    });
  });
});

test("a model that nobody lists works, with a window of 128,000 and no price", async () => {
  using run = session({ "ai.provider": "openai", "ai.model": "gpt-next" }, { OPENAI_API_KEY: "k" });
  expect(await run.endpoint()).toMatchObject({ window: 128_000, billing: "unknown", price: undefined });
});
