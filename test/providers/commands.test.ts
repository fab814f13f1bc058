import { describe, expect, test } from "bun:test";
import { statSync } from "node:fs";
import { join } from "node:path";
import { tempProject } from "../support/project.ts";
import { callCadet, chatStream, say, scriptedProvider } from "../support/provider.ts";
import { openTerminal } from "../support/terminal.ts";
import { mockGitHub, mockOpenAi, signInAddress } from "./issuers.ts";
import { jsonServer } from "./support.ts";

const settingsFile = (project) => join(project.cadetHome, "config.json");
const saved = (project) => JSON.parse(project.read(settingsFile(project))).ai;
const dataOf = async (project, line, env = {}) => (await project.runJson(line.split(" "), { env })).result.data;

describe("models", () => {
  test("sums up the catalog, lists a provider and searches, with no provider set up", async () => {
    using project = tempProject();
    const [all, one, found, typo] = await Promise.all(
      [[], ["Anthropic"], ["find", "haiku", "4.5"], ["antropic"]].map((words) => project.run(["models", ...words])),
    );
    expect(all.stdout).toMatch(/^The catalog has [\d,]+ models[\s\S]*\ngithub-copilot .* not logged in\n/);
    expect(one.stdout).toMatch(/^claude-haiku-4-5 +200,000 tokens +\$1 in, \$5 out$/m);
    expect(found.stdout).toMatch(/^openrouter\/anthropic\/claude-haiku-4\.5 /m);
    expect(found.stdout).not.toContain("opus");
    expect(typo).toMatchObject({ code: 1, stderr: expect.stringContaining("Did you mean anthropic?") });
  });

  test("providers claims only the retention that is being asked for", async () => {
    using project = tempProject();
    async function controls(env) {
      const rows = (await dataOf(project, "models providers", env)).filter(
        ({ retention }) => retention !== "provider default",
      );
      return Object.fromEntries(rows.map(({ id, retention }) => [id, retention]));
    }
    const stateless = { openai: "no storage", chatgpt: "no storage" };
    project.configure({ ai: { providerOptions: { commandcode: { baseURL: "http://127.0.0.1:1" } } } });
    expect(await controls({})).toEqual({
      ...stateless,
      google: "no project logs",
      openrouter: "zero retention",
      commandcode: "zero retention, if this address honours it",
      "cloudflare-ai-gateway": "no bodies in logs",
    });
    expect(await controls({ CADET_AI_ZERODATARETENTION: "false" })).toEqual(stateless);
  });

  test("asks a gateway that the catalog lacks", async () => {
    await using gateway = jsonServer({ "/models": { data: [{ id: "Qwen/Qwen3.8-Flash", context_length: 9000 }] } });
    using project = tempProject();
    project.configure({ ai: { providerOptions: { commandcode: { baseURL: gateway.origin } } } });
    const { stdout } = await project.run(["models", "commandcode"], { env: { CMD_API_KEY: "gateway-key" } });
    expect(stdout).toBe("Qwen/Qwen3.8-Flash  9,000 tokens\n");
    expect(gateway.requests[0].headers.authorization).toBe("Bearer gateway-key");
  });

  test("use and context save a choice, and current shows it with its window's source", async () => {
    using project = tempProject();
    expect((await project.run(["models", "current"])).stdout).toContain("No provider is set up");
    expect((await project.run(["models", "use", "openai", "gpt-5.1"])).stderr).toContain("cadet login openai");
    const { stdout } = await project.run(["models", "current"], { env: { OPENAI_API_KEY: "openai-key" } });
    expect(stdout).toMatch(
      /Window: +400,000 input tokens \(published for openai\/gpt-5\.1\)\nAuth: +configured \(env OPENAI_API_KEY\)/,
    );

    expect(await dataOf(project, "models context 64k")).toEqual({
      window: 64_000,
      windowSource: "set for openai/gpt-5.1",
    });
    await project.run(["models", "use", "groq/a/b.c", "--context=9,000"]);
    expect(saved(project)).toEqual({
      provider: "groq",
      model: "a/b.c",
      modelContextTokens: { "openai/gpt-5.1": 64_000, "groq/a/b.c": 9000 },
    });
    expect((await dataOf(project, "models context clear")).window).toBe(128_000);
    expect(await project.run(["models", "context", "lots"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("is not a window"),
    });
    expect(await dataOf(project, "models use xai")).toEqual({ provider: "xai", model: "grok-4.7" });
  });
});

describe("model", () => {
  test("is refused on the command line, where it would last for nothing", async () => {
    using project = tempProject();
    expect(await project.run(["model", "local/other"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("models use"),
    });
  });

  test("in Plan mode changes only that mode's model", async () => {
    await using provider = scriptedProvider([say("a plan")]);
    using project = tempProject({ steps: "/model local/planner\nchat think it over\n/model\n/models current\n" });
    const { stdout } = await project.run(["--mode", "plan", "-s", "steps"], { provider });
    expect(provider.requests.map(({ model }) => model)).toEqual(["planner"]);
    expect(stdout).toMatch(/\nlocal\/planner\n[\s\S]*\nModel: +m\n/);
    expect(project.exists(settingsFile(project))).toBe(false);
  });

  test("switches provider for the session, and the flags' address and key stay with theirs", async () => {
    await using first = scriptedProvider([say("from first")]);
    await using second = jsonServer({ "*": () => chatStream(say("from second")) });
    using project = tempProject({
      steps: "/model groq/other\nchat work on it\n/model local/m\nchat work on it again\n",
    });
    project.configure({ ai: { providerOptions: { groq: { baseURL: second.origin } } } });
    const { stdout } = await project.run(["--provider-key", "local-only-key", "-s", "steps"], { provider: first });
    expect(stdout).toMatch(/from second[\s\S]*from first/);
    expect(second.requests.at(-1).body.model).toBe("other");
    expect(JSON.stringify(second.requests)).not.toContain("local-only-key");
    expect(saved(project)).not.toHaveProperty("model");
  });
});

describe("login", () => {
  test("saves a piped key privately, never prints it, and logout removes it", async () => {
    using project = tempProject();
    const login = await project.run(["login", "openai", "--key-stdin"], { stdin: "\ufeffpiped-secret-key\r\n\r\n" });
    expect(saved(project)).toEqual({ providerApiKeys: { openai: "piped-secret-key" } });
    expect(statSync(settingsFile(project)).mode & 0o777).toBe(0o600);

    const status = await project.run(["login", "status"], { env: { XAI_API_KEY: "env-secret-key" } });
    expect(JSON.stringify([login, status])).not.toContain("secret-key");
    for (const row of [
      /openai +configured \(saved key\)/,
      /xai +configured \(env XAI_API_KEY\)/,
      /local +no key required/,
      /groq +no credential/,
    ]) {
      expect(status.stdout).toMatch(row);
    }
    const logout = await project.run(["login", "logout", "openai"], { env: { OPENAI_API_KEY: "env-secret-key" } });
    expect(logout.stderr).toContain("env OPENAI_API_KEY");
    expect(saved(project).providerApiKeys).toEqual({});
  });

  test.each([
    [["login", "openai"], undefined, "--key-stdin`, or set OPENAI_API_KEY"],
    [["login", "openai", "--key-stdin"], "\n", "is empty"],
    [["login", "openai", "--key-stdin"], "export KEY=abc\n", "not one word"],
    [["login", "chatgpt", "--key-stdin"], "key", "takes a sign-in"],
    [["--config", "shared.json", "login", "openai", "--key-stdin"], "key", "no key is saved there"],
    [["auth"], undefined, "needs a terminal"],
  ])("%j saves nothing, and says why", async (args, stdin, reason) => {
    using project = tempProject({ "shared.json": "{}" });
    expect(await project.run(args, { stdin })).toMatchObject({ code: 1, stderr: expect.stringContaining(reason) });
    expect([project.exists(settingsFile(project)), project.read("shared.json")]).toEqual([false, "{}"]);
  });

  test("at a terminal hides the key as it is typed", async () => {
    using project = tempProject();
    project.configure({ ai: { provider: "openai" } });
    await using terminal = openTerminal(project, ["login", "openai"]);
    await terminal.waitFor("API key for OpenAI");
    terminal.type("typed-secret-key\r");
    await terminal.waitFor("Saved the key");
    expect(terminal.raw()).not.toContain("typed-secret-key");
    expect(saved(project).providerApiKeys.openai).toBe("typed-secret-key");
  });

  test("at a terminal offers to make the provider active, with a model", async () => {
    using project = tempProject();
    await using terminal = openTerminal(project, ["login", "cloudflare-workers-ai"]);
    for (const [question, answer] of [
      ["API key for", "typed-key"],
      ["from now on?", "y"],
      ["Number or name", "1"],
    ]) {
      await terminal.waitFor(question);
      terminal.type(`${answer}\r`);
    }
    await terminal.waitFor("cadet now uses");
    expect(saved(project)).toMatchObject({ provider: "cloudflare-workers-ai", model: "@cf/zai-org/glm-5.3" });
  });

  test("to Copilot is enough for a task, until logout", async () => {
    await using github = mockGitHub();
    using project = tempProject();
    project.configure({ ai: { providerOptions: github.options } });
    expect(await project.run(["copilot", "login"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("ABCD-1234"),
    });
    expect((await project.run(["copilot"])).stdout).toContain("authenticated (device flow)");
    expect((await project.run(["--model", "gemini-helium", "hello"])).stdout).toBe("hi\n");
    await project.run(["copilot", "logout"]);
    expect((await project.run(["--provider", "github-copilot", "hello"])).code).toBe(69);
  });

  test("to ChatGPT works from the printed address, and logout revokes", async () => {
    await using openai = mockOpenAi();
    using project = tempProject();
    project.configure({ ai: { providerOptions: openai.options } });
    const child = project.spawn(["login", "chatgpt"]);
    let printed = "";
    for await (const chunk of child.stderr) {
      printed += Buffer.from(chunk);
      if (openai.requests.length === 0 && printed.endsWith("\n") && signInAddress(printed))
        await fetch(signInAddress(printed));
    }
    expect([await child.exited, await child.stdout.text()]).toEqual([0, "Signed in to ChatGPT as user@example.com.\n"]);
    expect((await project.run(["login", "logout", "chatgpt"])).stdout).toBe("Signed out of ChatGPT.\n");
    expect(openai.to("/revoke")).toHaveLength(1);
  });
});

test("a model may look at the setup but not change it, even with -y", async () => {
  const changes = [
    "models use groq m",
    "models context 9000",
    "models refresh",
    "login logout groq",
    "copilot logout",
    "model x",
    "auth",
  ];
  await using provider = scriptedProvider([
    ...["login status", "models current", ...changes].map(callCadet),
    say("done"),
  ]);
  using project = tempProject();
  project.configure({ ai: { providerApiKeys: { groq: "saved-secret-key" } } });
  const before = project.read(settingsFile(project));
  await project.run(["-y", "look around"], { provider });
  const [status, current, ...refusals] = provider.toolResults();
  expect([status, current]).toEqual([expect.stringContaining("saved key"), expect.stringContaining("100,000")]);
  expect(refusals).toEqual(changes.map(() => expect.stringMatching(/^Refused: Only the user/)));
  expect(project.read(settingsFile(project))).toBe(before);
});
