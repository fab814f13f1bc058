import { describe, expect, test } from "bun:test";
import { generateKeyPairSync } from "node:crypto";
import { chmodSync } from "node:fs";
import { jwtVerify } from "jose";
import { googleCredential } from "../../lib/providers/accounts/google.ts";
import { protocolAddress } from "../../lib/providers/connectors/connection.ts";
import { parseModelList } from "../../lib/providers/connectors/listing.ts";
import { findConnector } from "../../lib/providers/connectors/table.ts";
import { vendorServer } from "../protocols/wire.ts";
import { tempProject } from "../support/project.ts";
import { chatStream, say } from "../support/provider.ts";
import { mockServer, session } from "./support.ts";

const key = "test-key-0123456789";

/** Runs a task against a server of one protocol. `setUp` gives the flags and the environment, from the server's origin. */
async function firstRequest(protocol, setUp) {
  using project = tempProject();
  await using server = vendorServer(protocol, [{ text: "Hello." }]);
  const { flags = [], env } = setUp(new URL(server.url).origin, project);
  const run = await project.runJson([...flags, "-Dai.maxAttempts=1", "Say hello"], { env });
  expect(run.result).toMatchObject({ status: "done", text: "Hello." });
  const [{ path, headers, body }] = server.sent;
  const current = await project.run([...flags, "models", "current"], { env });
  return { path, headers: headers.toJSON(), body, result: run.result, current: current.stdout };
}

describe("a gateway that is named in the environment", () => {
  test.each(["", "/v1/"])("gets Anthropic's requests, with its own token and headers (%j)", async (path) => {
    const sent = await firstRequest("messages", (origin, project) => {
      project.configure({ ai: { providerApiKeys: { anthropic: "saved-for-the-vendor" } } });
      const credentials = { ANTHROPIC_AUTH_TOKEN: key, ANTHROPIC_API_KEY: "exported-for-the-vendor" };
      return {
        env: {
          ...credentials,
          ANTHROPIC_BASE_URL: `${origin}/claude${path}`,
          ANTHROPIC_CUSTOM_HEADERS: "X-Team: a: b\nX-Cost: 7",
        },
      };
    });
    expect(sent).toMatchObject({
      path: "/claude/v1/messages",
      headers: { authorization: `Bearer ${key}`, "x-team": "a: b", "x-cost": "7" },
    });
    expect(JSON.stringify(sent.headers)).not.toContain("vendor");
    expect(sent.current).toMatch(/claude\/v1 \(env ANTHROPIC_BASE_URL\).*env ANTHROPIC_AUTH_TOKEN/s);
  });

  test("gets OpenAI's", async () => {
    const sent = await firstRequest("responses", (origin) => ({
      env: { OPENAI_API_KEY: key, OPENAI_BASE_URL: `${origin}/x` },
    }));
    expect(sent).toMatchObject({ path: "/x/responses", current: expect.stringContaining("env OPENAI_BASE_URL") });
  });
});

test("custom headers can carry the only credential, which is never shown", async () => {
  const sent = await firstRequest("chat", (origin, project) => {
    project.configure({ ai: { providerHeaders: { groq: { "X-Api-Key": "$TEAM_PASS", "X-Team": "core" } } } });
    return { flags: ["--provider", "groq", "--ai-endpoint", origin], env: { TEAM_PASS: key } };
  });
  expect(sent.headers).toMatchObject({ "x-api-key": key, "x-team": "core" });
  expect(sent.current).toContain("X-Api-Key, X-Team");
  expect(sent.current).not.toContain(key);
});

test("a model that is given a price can be run under --max-cost", async () => {
  using project = tempProject();
  await using server = vendorServer("chat", [{ text: "Hello." }]);
  const flags = ["--provider", "local", "--ai-endpoint", server.url, "--model", "m-1.5", "--context-tokens", "9000"];
  const run = (...args) => project.runJson([...flags, ...args]);
  expect((await run("--max-cost", "1", "Say hello")).result.text).toContain("cadet models price");
  expect((await run("models", "price", "3")).result.text).toContain("is not a price");
  expect((await run("models", "price", "$3", "10", "0.5")).code).toBe(0);
  expect((await run("--max-cost", "1", "Say hello")).result.usage.cost).toBeCloseTo(
    (400 * 3 + 600 * 0.5 + 50 * 10) / 1e6,
    9,
  );
});

test("a chat template does not apply to a hosted model", async () => {
  const flags = ["--provider", "groq", "--provider-key", key, "--chat-template", "chatml"];
  expect((await firstRequest("chat", (origin) => ({ flags: [...flags, "--ai-endpoint", origin] }))).path).toBe(
    "/chat/completions",
  );
});

test("the window ends where the price rises, unless the user sets it", async () => {
  using run = session({ "ai.provider": "openrouter", "ai.model": "openai/gpt-5.5" }, { OPENROUTER_API_KEY: key });
  expect(await run.endpoint()).toMatchObject({ window: 272_000, context: 1_050_000 });
  run.options.settings["ai.contextTokens"] = 900_000;
  expect((await run.endpoint()).window).toBe(900_000);
});

describe("Vertex AI", () => {
  const { privateKey, publicKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  const account = {
    type: "service_account",
    project_id: "acme",
    client_email: "agent@acme.example",
    private_key: privateKey.export({ type: "pkcs8", format: "pem" }),
  };

  test.each([
    ["messages", "claude-haiku-4-5@20251001", "anthropic/models/claude-haiku-4-5@20251001:streamRawPredict"],
    ["gemini", "gemini-4-argon", "google/models/gemini-4-argon:streamGenerateContent?alt=sse"],
  ])("serves %s under a service account's token", async (protocol, model, path) => {
    const sent = await firstRequest(protocol, (origin, project) => {
      project.write("../account.json", JSON.stringify(account));
      return {
        flags: ["--provider", "google-vertex", "--model", model, "--ai-endpoint", `${origin}/v1`],
        env: { GOOGLE_APPLICATION_CREDENTIALS: project.path("../account.json"), CLOUD_ML_REGION: "us-east5" },
      };
    });
    expect(sent.path).toBe(`/v1/projects/acme/locations/us-east5/publishers/${path}`);
    expect((await jwtVerify(sent.headers.authorization.slice(7), publicKey)).payload.iss).toBe(account.client_email);
    expect(sent.body).not.toHaveProperty("model");
    expect(sent.body.anthropic_version).toBe(protocol === "messages" ? "vertex-2023-10-16" : undefined);
  });

  test.each([
    ["global", "aiplatform.googleapis.com"],
    ["eu", "aiplatform.eu.rep.googleapis.com"],
    ["us-east5", "us-east5-aiplatform.googleapis.com"],
  ])("in %s is at %s", async (location, host) => {
    const connection = { connector: findConnector("google-vertex"), options: { project: "acme", location } };
    const { baseUrl } = (await googleCredential(connection, "ya29.token", () => {})).requestAuth();
    expect(baseUrl).toBe(`https://${host}/v1/projects/acme/locations/${location}`);
  });

  test("with no credential says how to get one", async () => {
    using project = tempProject();
    const run = await project.run(["--provider", "google-vertex", "--ai-endpoint", "http://127.0.0.1:1", "Say hello"]);
    expect(run).toMatchObject({ code: 69, stderr: expect.stringContaining("gcloud auth application-default login") });
  });
});

describe("Azure", () => {
  const flags = (origin) => [
    "--provider",
    "azure",
    "--model",
    "claude-sonnet-5",
    "--ai-endpoint",
    `${origin}/openai/v1`,
  ];

  test("serves Claude on Messages, at the resource's other host", async () => {
    const sent = await firstRequest("messages", (origin) => ({
      flags: flags(origin),
      env: { ANTHROPIC_FOUNDRY_API_KEY: key },
    }));
    expect(sent).toMatchObject({ path: "/anthropic/v1/messages", headers: { "x-api-key": key } });
    const address = protocolAddress(findConnector("azure"), "https://res.openai.azure.com/openai/v1", "messages");
    expect(address).toBe("https://res.services.ai.azure.com/anthropic/v1");
  });

  test("takes an Entra ID token from the Azure CLI", async () => {
    const sent = await firstRequest("messages", (origin, project) => {
      project.write("../bin/az", `#!/bin/sh\necho '{"accessToken": "${key}", "expires_on": 4000000000}'\n`);
      chmodSync(project.path("../bin/az"), 0o755);
      return {
        flags: [...flags(origin), "-Dai.providerOptions.azure.auth=entra"],
        // The library then tries nothing else, so no metadata address is asked.
        env: { AZURE_TOKEN_CREDENTIALS: "AzureCliCredential", PATH: `${project.path("../bin")}:${process.env.PATH}` },
      };
    });
    expect(sent.headers.authorization).toBe(`Bearer ${key}`);
  });
});

test("Bedrock is signed for the region of the AWS profile", async () => {
  const sent = await firstRequest("converse", (origin, project) => {
    project.write(`${project.home}/.aws/config`, "[profile work]\nregion = eu-west-3\n");
    project.write(
      `${project.home}/.aws/credentials`,
      `[work]\naws_access_key_id = AKIDEXAMPLE\naws_secret_access_key = ${key}\n`,
    );
    return { flags: ["--provider", "amazon-bedrock", "--ai-endpoint", origin], env: { AWS_PROFILE: "work" } };
  });
  expect(sent.headers.authorization).toContain("/eu-west-3/bedrock/");
});

describe("a local server", () => {
  test("is found at OLLAMA_HOST, as Ollama reads it", async () => {
    using project = tempProject();
    await using server = mockServer((app) => {
      app.get("/api/ps", (context) => context.json({ models: [{ name: "q:8b", context_length: 40_000 }] }));
      app.get("/v1/models", (context) => context.json({ data: [{ id: "q:8b" }] }));
    });
    const env = { OLLAMA_HOST: `0.0.0.0:${new URL(server.origin).port}` };
    const { result } = await project.runJson(["models", "current"], { env });
    expect(result.data).toMatchObject({ address: server.origin, model: "q:8b", window: 40_000 });
  });

  test.each([
    [[], "warm", 30_000],
    [["--model", "cold"], "cold", 50_000],
  ])("that is llama.cpp's router, with %j, serves %s and gives its window", async (flags, model, window) => {
    using project = tempProject();
    const status = { cold: "unloaded", warm: "loaded" };
    await using server = mockServer((app) => {
      const list = () => ({ data: Object.entries(status).map(([id, value]) => ({ id, status: { value } })) });
      for (const path of ["/models", "/v1/models"]) app.get(path, (context) => context.json(list()));
      app.get("/props", (context) => {
        const asked = context.req.query("model");
        if (asked && context.req.query("autoload") !== "false") status[asked] = "loaded";
        return context.json({ default_generation_settings: { n_ctx: { cold: 50_000, warm: 30_000 }[asked] ?? 0 } });
      });
      app.post("/v1/chat/completions", () => chatStream(say("Hello.")));
    });
    const { events } = await project.runJson([
      "--provider",
      "local",
      "--ai-endpoint",
      server.origin,
      ...flags,
      "Say hello",
    ]);
    expect(events.find(({ type }) => type === "request_end").window).toBe(window);
    expect(server.requests.at(-1).body.model).toBe(model);
  });
});

test("a Copilot account with no picker lists what its policies allow", () => {
  const model = (id, state) => ({ id, model_picker_enabled: false, ...(state && { policy: { state } }) });
  const data = [model("a", "enabled"), model("b", "unconfigured"), model("c", "disabled"), model("d")];
  expect(parseModelList({ data }).map(({ id }) => id)).toEqual(["a", "b"]);
});
