import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { setUpConnection } from "../../lib/providers/setup/flow.ts";
import { until } from "../support/project.ts";
import { mockGitHub, mockOpenAi, signInAddress } from "./issuers.ts";
import { jsonServer, scriptedAsker, session } from "./support.ts";

const back = undefined;
const hosted = ["Use your own provider", "Hosted provider"];
const local = ["Use your own provider", "Local server"];
const listing = () => jsonServer({ "/v1/models": { data: [{ id: "one" }, { id: "two" }] } });

async function setUp(run, answers) {
  const asker = scriptedAsker(answers);
  const change = await setUpConnection({ ...run.options, asker });
  expect(asker.asked).toHaveLength(answers.length);
  return { change, asked: asker.asked };
}

test("a hosted provider's address, key and model are saved together, beside the other settings", async () => {
  await using server = listing();
  using run = session();
  run.project.configure({ ui: { colorTheme: "modern" } });
  const address = `${server.origin}/v1`;
  const { asked } = await setUp(run, [...hosted, "Groq", address, " typed-key\n", "two", true]);

  expect(asked[0].labels).toEqual(["Use your own provider", "Continue with ChatGPT"]);
  expect(asked[1].labels).toEqual(["Hosted provider", "Local server"]);
  expect(asked[2].labels).toHaveLength(30);
  expect(asked.slice(3, 5)).toMatchObject([{ initial: "https://api.groq.com/openai/v1" }, { masked: true }]);
  expect(JSON.stringify(asked)).not.toContain("typed-key");
  expect(server.requests[0].headers.authorization).toBe("Bearer typed-key");
  expect(run.saved()).toEqual({
    ui: { colorTheme: "modern" },
    ai: {
      provider: "groq",
      model: "two",
      providerApiKeys: { groq: "typed-key" },
      providerOptions: { groq: { baseURL: address } },
    },
  });
  expect(statSync(run.options.settingsFile).mode & 0o777).toBe(0o600);
  expect(await run.endpoint()).toMatchObject({ baseUrl: address, model: "two" });
});

test("each step goes back to the one before, and the first discards everything", async () => {
  await using server = listing();
  using run = session();
  const before = structuredClone(run.options.settings);
  const forward = [...hosted, "Groq", `${server.origin}/v1`, "typed-key", "one"];
  const { change, asked } = await setUp(run, [...forward, false, ...forward.map(() => back)]);
  const questions = asked.map(({ question }) => question);
  expect(questions).toEqual(questions.toReversed());
  expect(change).toBeUndefined();
  expect(run.options.settings).toEqual(before);
  expect(run.project.exists(run.options.settingsFile)).toBe(false);
});

test("a bad answer is asked again with the reason, and a provider with no model list takes a typed name", async () => {
  using run = session();
  const answers = [
    "a.b",
    "res",
    "http://remote.example/v1",
    "",
    "",
    "typed-key",
    "Enter another deployment name",
    "two words",
    "mine",
    true,
  ];
  const { asked } = await setUp(run, [...hosted, "Azure", ...answers]);
  const objections = asked.filter(({ question }) => question.includes("\n")).map(({ question }) => question);
  expect(objections).toEqual(
    ["only letters", "only over https", "is empty", "one word"].map((text) => expect.stringContaining(text)),
  );
  expect(run.saved().ai).toMatchObject({
    provider: "azure",
    model: "mine",
    providerOptions: { azure: { resourceName: "res" } },
  });
  expect(run.saved().ai.providerOptions.azure).not.toHaveProperty("baseURL");
});

test("a saved key does not follow to a new host, and a failed model list does not block setup", async () => {
  await using server = jsonServer({});
  const keys = { openai: "for-openai-only" };
  using run = session({ "ai.providerApiKeys": keys });
  run.project.configure({ ai: { providerApiKeys: keys } });
  await setUp(run, [
    ...hosted,
    "OpenAI",
    `${server.origin}/v1`,
    "Chat Completions",
    "",
    "Enter another model id",
    "m",
    true,
  ]);
  expect(server.requests[0].headers).not.toHaveProperty("authorization");
  expect(run.notices).toEqual([expect.stringContaining("gave no model list")]);
  expect(run.saved().ai.providerApiKeys).toEqual({});
  expect((await run.endpoint()).protocol).toBe("chat");
});

test("a running local server is offered, and needs no key", async () => {
  await using server = jsonServer({ "/api/ps": { models: [] }, "/v1/models": { data: [{ id: "coder" }] } });
  using run = session({ "ai.localServers": [server.origin] });
  await setUp(run, [...local, "Ollama", "", "", "coder", true]);
  expect(run.saved().ai).toEqual({
    provider: "local",
    model: "coder",
    providerOptions: { local: { baseURL: `${server.origin}/v1` } },
  });
});

test("a task with no provider runs the setup when a person is there", async () => {
  await using server = listing();
  using run = session();
  const asker = scriptedAsker([...local, server.origin, "", "two", true]);
  expect(await run.endpoint({ asker: () => asker })).toMatchObject({ baseUrl: `${server.origin}/v1`, model: "two" });
  expect(run.saved().ai.model).toBe("two");
});

test("Copilot signs in, then lists the account's models", async () => {
  await using github = mockGitHub();
  using run = session({ "ai.providerOptions": github.options });
  await setUp(run, [...hosted, "GitHub Copilot", false, "GitHub Copilot", true, "brand-new", true]);
  expect(run.saved().ai).toEqual({ provider: "github-copilot", model: "brand-new" });
});

test("ChatGPT saves only a reference to the account, which a discarded setup does not replace", async () => {
  await using openai = mockOpenAi();
  using run = session({ "ai.providerOptions": openai.options });
  async function inBrowser(signal) {
    await fetch(await until(() => signInAddress(run.notices.splice(0).join())));
    await until(() => signal.aborted);
  }
  await setUp(run, ["Continue with ChatGPT", inBrowser, "gpt-plan", true]);
  const saved = { provider: "chatgpt", model: "gpt-plan", providerOptions: { chatgpt: { account: "oaiapp_1" } } };
  expect(run.saved().ai).toEqual(saved);

  openai.state.claims = { sub: "user-2", email: "second@example.com" };
  const another = ["Add another account or workspace", inBrowser, back];
  const { asked } = await setUp(run, ["Continue with ChatGPT", ...another, "Sign out second@example.com", back, back]);
  expect(asked.at(-2).labels).toEqual([
    "Use user@example.com",
    "Sign in again as user@example.com",
    "Sign out user@example.com",
    "Sign in again as second@example.com",
    "Add another account or workspace",
  ]);
  expect(run.saved().ai).toEqual(saved);
});
