import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { lookUpModel } from "../../lib/providers/catalog/catalog.ts";
import { parseModelList } from "../../lib/providers/connectors/listing.ts";
import { connectors } from "../../lib/providers/connectors/table.ts";
import { ask, failure, jsonServer, recorder, session } from "./support.ts";

const key = "test-key-0123456789";
const bearer = { authorization: `Bearer ${key}` };
const chat = "/chat/completions";
const places = { AZURE_RESOURCE_NAME: "res", CLOUDFLARE_ACCOUNT_ID: "acct", CLOUDFLARE_GATEWAY_ID: "gate" };
const zen = { ...bearer, "x-opencode-session": "conversation-1" };
const gateway = { "cf-aig-authorization": `Bearer ${key}`, "cf-aig-collect-log-payload": "false" };
const gatewayBase = "https://gateway.ai.cloudflare.com/v1/acct/gate";
const commandCode = ["commandcode", "COMMAND_CODE_API_KEY", "https://api.commandcode.ai/provider/v1"];

// biome-ignore format: a table. Connector, variable, base address, model, path, headers, and part of the body.
const rows = [
  ["anthropic", "ANTHROPIC_API_KEY", "https://api.anthropic.com/v1", "claude-haiku-4-5", "/messages", { "x-api-key": key, "anthropic-version": "2023-06-01" }, { max_tokens: 500 }],
  ["openai", "OPENAI_API_KEY", "https://api.openai.com/v1", "gpt-5.1", "/responses", bearer, { store: false, max_output_tokens: 500, prompt_cache_key: expect.any(String) }],
  ["google", "GEMINI_API_KEY", "https://generativelanguage.googleapis.com/v1beta", "gemini-2.5-pro", "/models/gemini-2.5-pro:streamGenerateContent?alt=sse", { "x-goog-api-key": key }, { store: false, generationConfig: { maxOutputTokens: 500 } }],
  ["openrouter", "OPENROUTER_API_KEY", "https://openrouter.ai/api/v1", "anthropic/claude-sonnet-5", chat, { ...bearer, "x-title": "cadet" }, { provider: { zdr: true } }],
  ["amazon-bedrock", "AWS_BEARER_TOKEN_BEDROCK", "https://bedrock-runtime.us-east-1.amazonaws.com", "us.a.b-v1:0", "/model/us.a.b-v1%3A0/converse-stream", bearer, { inferenceConfig: { maxTokens: 500 } }],
  ["azure", "AZURE_API_KEY", "https://res.openai.azure.com/openai/v1", "my-deployment", "/responses", { "api-key": key }, { store: false }],
  ["azure", "AZURE_OPENAI_API_KEY", "https://res.openai.azure.com/openai/v1", "deepseek-v4-pro", chat, { "api-key": key }, { max_completion_tokens: 500 }],
  ["xai", "XAI_API_KEY", "https://api.x.ai/v1", "grok-4.7", "/responses", bearer, {}],
  ["deepseek", "DEEPSEEK_API_KEY", "https://api.deepseek.com", "deepseek-flash", chat, bearer, { max_tokens: 500 }],
  ["mistral", "MISTRAL_API_KEY", "https://api.mistral.ai/v1", "m", chat, bearer, { max_tokens: 500 }],
  ["groq", "GROQ_API_KEY", "https://api.groq.com/openai/v1", "openai/gpt-oss-120b", chat, bearer, { stream_options: { include_usage: true } }],
  ["cerebras", "CEREBRAS_API_KEY", "https://api.cerebras.ai/v1", "m", chat, bearer, {}],
  ["fireworks-ai", "FIREWORKS_API_KEY", "https://api.fireworks.ai/inference/v1", "accounts/fireworks/models/minimax-m3", chat, bearer, {}],
  ["togetherai", "TOGETHER_API_KEY", "https://api.together.ai/v1", "m", chat, bearer, { max_tokens: 500 }],
  ["baseten", "BASETEN_API_KEY", "https://inference.baseten.co/v1", "m", chat, bearer, { max_tokens: 500 }],
  ["deepinfra", "DEEPINFRA_API_KEY", "https://api.deepinfra.com/v1/openai", "m", chat, bearer, {}],
  ["perplexity", "PERPLEXITY_API_KEY", "https://api.perplexity.ai/v1", "perplexity/sonar", "/responses", bearer, { store: false }],
  [...commandCode, "claude-sonnet-5", "/messages", { ...bearer, "x-cmd-zdr": "1" }, {}],
  [...commandCode, "Qwen/Qwen3.8-Flash", chat, { ...bearer, "x-cmd-zdr": "1" }, {}],
  ["opencode", "OPENCODE_API_KEY", "https://opencode.ai/inference", "claude-unreleased", "/anthropic/v1/messages", { ...zen, "x-api-key": key }, {}],
  ["opencode", "OPENCODE_API_KEY", "https://opencode.ai/inference", "gemini-helium", "/google/v1beta/models/gemini-helium:streamGenerateContent?alt=sse", { ...zen, "x-goog-api-key": key }, {}],
  ["opencode", "OPENCODE_API_KEY", "https://opencode.ai/inference", "grok-4.7", "/openai/v1/responses", zen, {}],
  ["opencode", "OPENCODE_API_KEY", "https://opencode.ai/inference", "minimax-m3", `/openai/v1${chat}`, zen, { max_tokens: 500 }],
  ["opencode-go", "OPENCODE_API_KEY", "https://opencode.ai/inference/go", "minimax-m3", "/anthropic/v1/messages", { ...zen, "x-api-key": key }, {}],
  ["cloudflare-ai-gateway", "CF_AIG_TOKEN", gatewayBase, "workers-ai/@cf/a/b", `/compat${chat}`, gateway, {}],
  ["cloudflare-ai-gateway", "CLOUDFLARE_API_TOKEN", gatewayBase, "openai/gpt-5.5", "/openai/responses", gateway, { model: "gpt-5.5" }],
  ["cloudflare-ai-gateway", "CF_AIG_TOKEN", gatewayBase, "anthropic/claude-opus-5", "/anthropic/v1/messages", gateway, { model: "claude-opus-5" }],
  ["cloudflare-workers-ai", "CLOUDFLARE_API_KEY", "https://api.cloudflare.com/client/v4/accounts/acct/ai/v1", "@cf/a/b", chat, bearer, {}],
  ["google-vertex", "GOOGLE_CLOUD_API_KEY", "https://aiplatform.googleapis.com/v1", "gemini-4-argon", "/publishers/google/models/gemini-4-argon:streamGenerateContent?alt=sse", { "x-goog-api-key": key }, {}],
  ["zai", "ZAI_API_KEY", "https://api.z.ai/api/paas/v4", "glm-5.3", chat, bearer, { thinking: { type: "enabled" } }],
  ["zai-coding-plan", "ZAI_API_KEY", "https://api.z.ai/api/coding/paas/v4", "glm-5.3", chat, bearer, {}],
  ["moonshotai", "MOONSHOT_API_KEY", "https://api.moonshot.ai/v1", "kimi-k3", chat, bearer, { reasoning_effort: "high" }],
  ["minimax", "MINIMAX_API_KEY", "https://api.minimax.io/anthropic/v1", "MiniMax-M4", "/messages", { "x-api-key": key }, { thinking: { type: "adaptive" } }],
  ["qwen", "DASHSCOPE_API_KEY", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "qwen3.8-max", chat, bearer, { enable_thinking: true }],
  ["vercel-ai-gateway", "AI_GATEWAY_API_KEY", "https://ai-gateway.vercel.sh/v1", "zai/glm-5.3", "/messages", { "x-api-key": key }, {}],
  ["huggingface", "HF_TOKEN", "https://router.huggingface.co/v1", "m", chat, bearer, {}],
  ["local", "UNUSED_KEY", "http://localhost:8012/v1", "m", chat, {}, {}],
];

/** The one request that a connection sends, aimed at a recorder. */
async function sent(run, path = "/v1", extra = {}) {
  await using server = recorder();
  await failure(ask(await run.connect({ endpoint: server.origin + path, ...extra })));
  expect(server.requests).toHaveLength(1);
  return server.requests[0];
}

const choosing = (provider, model = "m", rest = {}) => ({
  "ai.provider": provider,
  "ai.model": model,
  "ai.contextTokens": 100_000,
  ...rest,
});

describe("each connector", () => {
  for (const [id, variable, base, model, path, headers, body] of rows) {
    test(`${id} sends ${model} to its address, with its headers and body`, async () => {
      using run = session(choosing(id, model, { "ai.maxTokens": 500 }), { ...places, [variable]: key });
      const { pathname, origin } = new URL(base);
      const request = await sent(run, pathname);

      const own = new URL((await run.endpoint()).baseUrl);
      expect(own.origin).toBe(origin);
      expect(request.path).toStartWith(own.pathname);
      expect(origin + request.path).toBe(base + path);
      expect(request.headers).toMatchObject(headers);
      const withKey = (all) => Object.keys(all).filter((name) => all[name].includes(key));
      expect(withKey(request.headers)).toEqual(withKey(headers));
      expect(request.body).toMatchObject({ ...(/\/models?\//.test(path) ? {} : { model, stream: true }), ...body });
      expect("store" in request.body).toBe("store" in body || path.endsWith("/responses"));
      expect([...run.secrets]).toEqual(id === "local" ? [] : [key]);
    });
  }

  test("is in the table above, but for the two accounts", () => {
    const tested = new Set([...rows.map(([id]) => id), "github-copilot", "chatgpt"]);
    expect(connectors.map(({ id }) => id).sort()).toEqual([...tested].sort());
    expect(connectors).toHaveLength(32);
  });

  test("has a default model that the catalog knows, where it knows the provider", () => {
    const unknown = connectors.filter(
      (connector) => connector.defaultModel && !lookUpModel(connector, connector.defaultModel, "/none"),
    );
    expect(unknown.map(({ id }) => id)).toEqual(["deepinfra", "perplexity"]);
  });
});

describe("zero retention", () => {
  test("is not asked for once it is turned off", async () => {
    const off = { "ai.zeroDataRetention": false };
    using router = session(choosing("openrouter", "m", off), { OPENROUTER_API_KEY: key, CMD_API_KEY: key });
    expect((await sent(router)).body).not.toHaveProperty("provider");
    Object.assign(router.options.settings, choosing("commandcode"));
    expect((await sent(router)).headers).not.toHaveProperty("x-cmd-zdr");
  });

  test.each([
    ["commandcode", 422, { code: "cmd_zdr_no_providers", message: "No providers" }],
    ["openrouter", 404, { message: "No endpoints found matching your data policy (Zero data retention)" }],
  ])("refused by %s names both ways out", async (id, status, error) => {
    await using server = jsonServer({ "*": () => Response.json({ error }, { status }) });
    using run = session(choosing(id));
    const { message } = await failure(ask(await run.connect({ endpoint: server.origin, key })));
    expect(message).toContain("Choose a model");
    expect(message).toContain("cadet config ai.zeroDataRetention false");
  });
});

describe("a key", () => {
  test("comes from the flag, then the settings, then the environment, without the space around it", async () => {
    using run = session(choosing("groq", "m", { "ai.providerApiKeys": { groq: "saved" } }), {
      GROQ_API_KEY: " env\r\n",
    });
    expect((await sent(run, "", { key: "flag" })).headers.authorization).toBe("Bearer flag");
    expect((await sent(run)).headers.authorization).toBe("Bearer saved");
    run.options.settings["ai.providerApiKeys"] = {};
    expect((await sent(run)).headers.authorization).toBe("Bearer env");
  });

  test("that is missing names the variable, except for a server on this machine", async () => {
    using run = session(choosing("anthropic"));
    expect(await failure(run.endpoint())).toMatchObject({
      status: "unreachable",
      message: "Anthropic needs a key. Set ANTHROPIC_API_KEY, or run `cadet login anthropic`.",
    });
    expect((await sent(run)).headers).not.toHaveProperty("x-api-key");
  });

  test("with a line break is refused without being shown", async () => {
    using run = session(choosing("groq"), { GROQ_API_KEY: "first-half\nx-evil: 1" });
    const { message } = await failure(run.endpoint());
    expect(message).toContain("GROQ_API_KEY");
    expect(message).not.toContain("first-half");
  });

  test("and an address from flags never reach another provider's model", async () => {
    using run = session(choosing("groq"), { XAI_API_KEY: "xai-own" });
    const endpoint = await run.endpoint({ model: "xai/grok-4.7", key, endpoint: "http://127.0.0.1:1/v1" });
    expect(endpoint.baseUrl).toBe("https://api.x.ai/v1");
    expect(run.secrets.has("xai-own")).toBe(true);
    expect(run.secrets.has(key)).toBe(false);
  });
});

describe("an address", () => {
  test("of any compatible server works with a key, on the protocol that is set", async () => {
    using run = session(choosing("local"));
    expect(await sent(run, "", { key })).toMatchObject({ path: `/v1${chat}`, headers: bearer });
    run.options.settings["ai.providerOptions"] = { local: { protocol: "messages" } };
    expect(await sent(run, "/api/v2/", { key })).toMatchObject({ path: "/api/v2/messages", headers: bearer });
  });

  test("keeps its query, and may be copied with a gateway's protocol path", async () => {
    using run = session(choosing("azure"), { AZURE_API_KEY: key });
    expect((await sent(run, "/openai/v1?api-version=preview")).path).toBe("/openai/v1/responses?api-version=preview");
    Object.assign(run.options.settings, choosing("cloudflare-ai-gateway", "openai/gpt-5.5"));
    expect((await sent(run, "/v1/a/g/compat")).path).toBe("/v1/a/g/openai/responses");
  });

  test.each([
    [choosing("antropic"), {}, 'There is no provider "antropic". Did you mean anthropic?'],
    [choosing("azure"), {}, "Azure needs its Azure resource name. Set AZURE_RESOURCE_NAME"],
    [choosing("azure"), { AZURE_RESOURCE_NAME: "other.example/" }, "is not a valid Azure resource name"],
    [choosing("local", "m", { "ai.localEndpoint": "localhost:11434" }), {}, "is not a server address"],
    [
      choosing("local", "m", { "ai.providerOptions": { local: { protocol: "soap" } } }),
      {},
      "Use one of chat, responses",
    ],
  ])("that cannot be made says why: %#", async (settings, env, message) => {
    using run = session(settings, env);
    expect((await failure(run.endpoint())).message).toContain(message);
  });
});

describe("Bedrock", () => {
  test("signs with the keys and the region in the environment, and has them redacted", async () => {
    const env = {
      AWS_ACCESS_KEY_ID: "AKID",
      AWS_SECRET_ACCESS_KEY: "secret",
      AWS_SESSION_TOKEN: "token",
      AWS_REGION: "eu-west-1",
    };
    using run = session(choosing("amazon-bedrock"), env);
    const { headers } = await sent(run, "");
    expect(headers.authorization).toMatch(/^AWS4-HMAC-SHA256 Credential=AKID\/\d{8}\/eu-west-1\/bedrock\//);
    expect(headers["x-amz-security-token"]).toBe("token");
    expect((await run.endpoint()).baseUrl).toBe("https://bedrock-runtime.eu-west-1.amazonaws.com/");
    expect([...run.secrets]).toEqual(["secret", "token"]);
  });

  test("takes a profile from the shared credentials file", async () => {
    const options = { "amazon-bedrock": { profile: "work", region: "ap-south-1" } };
    using run = session(choosing("amazon-bedrock", "m", { "ai.providerOptions": options }));
    run.project.write(
      process.env.AWS_SHARED_CREDENTIALS_FILE,
      "[work]\r\naws_access_key_id=FILE\r\naws_secret_access_key=filed\r\n",
    );
    expect((await sent(run, "")).headers.authorization).toMatch(/Credential=FILE\/\d{8}\/ap-south-1\/bedrock\//);
  });

  test("with an empty chain names the ways to a credential", async () => {
    using run = session(choosing("amazon-bedrock"));
    expect(await failure(run.endpoint())).toMatchObject({
      status: "unreachable",
      message: expect.stringContaining("AWS_PROFILE"),
    });
  });
});

describe("a model list", () => {
  test.each([
    ["OpenRouter", { data: [{ id: "a", context_length: 9 }, { id: "text-embedding-3" }] }],
    ["Together", [{ id: "a", context_length: 9 }]],
    ["Anthropic", { data: [{ id: "a", max_input_tokens: 9, capabilities: null }] }],
    ["vLLM", { data: [{ id: "a", max_model_len: 9 }, { id: 7 }, null] }],
    [
      "Google",
      {
        models: [
          { name: "models/a", inputTokenLimit: 9 },
          { name: "models/b", supportedGenerationMethods: ["predict"] },
        ],
      },
    ],
    [
      "ChatGPT",
      {
        models: [
          { slug: "a", context_window: 9, visibility: "list" },
          { slug: "b", visibility: "hide" },
        ],
      },
    ],
    [
      "Copilot",
      {
        data: [
          { id: "a", capabilities: { limits: { max_prompt_tokens: 9 } } },
          { id: "b", policy: { state: "disabled" } },
        ],
      },
    ],
  ])("in %s's shape gives its chat models and their windows", (_provider, body) => {
    expect(parseModelList(body)).toMatchObject([{ id: "a", window: 9 }]);
  });

  test("of any other shape gives only printable ids", async () => {
    const entry = fc.dictionary(
      fc.constantFrom("id", "name", "slug", "capabilities", "context_length"),
      fc.oneof(fc.jsonValue(), fc.string({ unit: "binary" })),
    );
    const body = fc.oneof(fc.jsonValue(), fc.record({ data: fc.array(entry) }));
    await fc.assert(
      fc.property(body, (value) => (parseModelList(value) ?? []).every(({ id }) => /^\P{Cc}+$/u.test(id))),
      { seed: 1, numRuns: 300 },
    );
  });
});
