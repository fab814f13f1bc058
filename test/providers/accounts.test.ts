import { describe, expect, test } from "bun:test";
import { chmodSync, statSync } from "node:fs";
import { join } from "node:path";
import { chatGptAccounts } from "../../lib/providers/accounts/chatgpt.ts";
import { signInToChatGpt, signOutOfChatGpt } from "../../lib/providers/accounts/chatgpt-sign-in.ts";
import { copilotAddress } from "../../lib/providers/accounts/copilot.ts";
import { signInToCopilot } from "../../lib/providers/accounts/copilot-sign-in.ts";
import { connectionTo, connectorNamed } from "../../lib/providers/connectors/connection.ts";
import { until } from "../support/project.ts";
import { mockGitHub, mockOpenAi, otherKeys, signInAddress } from "./issuers.ts";
import { ask, failure, scriptedAsker, session } from "./support.ts";

function accountSession(issuer, model = "") {
  const [provider] = Object.keys(issuer.options);
  const run = session({ "ai.provider": provider, "ai.model": model, "ai.providerOptions": issuer.options });
  const { emit, signal, home } = run.options;
  const connection = connectionTo(connectorNamed(provider), run.options);
  return { ...run, connection, visitor: { emit, signal }, file: join(home, `${connection.connector.auth}-auth.json`) };
}

describe("GitHub Copilot", () => {
  test("shows the notice and the code, waits for approval, and keeps the token private", async () => {
    await using github = mockGitHub([{ error: "authorization_pending" }, { error: "slow_down", interval: 0 }]);
    using run = accountSession(github);
    await signInToCopilot(run.connection, run.visitor);

    expect(run.notices).toEqual([expect.stringContaining("The risk is yours"), expect.stringContaining("ABCD-1234")]);
    expect(github.requests[0].body).toEqual({ client_id: "Iv1.b507a08c87ecfe98", scope: "read:user" });
    expect(github.to("/login/oauth/access_token")).toHaveLength(3);
    expect(github.to("/copilot_internal/v2/token")[0].headers.authorization).toBe("token ghu_long_lived");
    expect(statSync(run.file).mode & 0o777).toBe(0o600);
  });

  test("enables a model whose policy the account has never set, and says so", async () => {
    await using github = mockGitHub();
    github.state.policy = { state: "unconfigured" };
    using run = accountSession(github);
    await signInToCopilot(run.connection, run.visitor);
    expect(github.state.policy).toEqual({ state: "enabled" });
    expect(run.notices.at(-1)).toBe("Enabled for this account: gemini-helium.");
  });

  test("is not contacted when the notice is declined", async () => {
    await using github = mockGitHub();
    using run = accountSession(github);
    const asker = scriptedAsker([false]);
    expect((await failure(signInToCopilot(run.connection, { ...run.visitor, asker }))).status).toBe("stopped");
    expect(asker.asked[0].detail).toContain("The risk is yours");
    expect(github.requests).toEqual([]);
  });

  test.each([
    [[{ error: "access_denied" }], 200, "declined"],
    [[{ error: "expired_token" }], 200, "The code expired"],
    [[{ error: "device_flow_disabled" }], 200, "(device_flow_disabled)"],
    [[], 404, "no Copilot access"],
  ])("saves nothing after %j and an exchange of %d", async (polls, exchangeStatus, message) => {
    await using github = mockGitHub(polls);
    github.state.exchangeStatus = exchangeStatus;
    using run = accountSession(github);
    expect((await failure(signInToCopilot(run.connection, run.visitor))).message).toContain(message);
    expect(run.project.exists(run.file)).toBe(false);
  });

  test("opens a local page with the code, which then shows the outcome", async () => {
    await using github = mockGitHub();
    const approval = Promise.withResolvers();
    github.state.approved = approval.promise;
    using run = accountSession(github);
    const [browser, opened] = [run.project.path("browser"), run.project.path("opened")];
    run.project.write(browser, `#!/bin/sh\necho "$1" > '${opened}'\n`);
    chmodSync(browser, 0o755);
    process.env.BROWSER = browser;

    const signingIn = signInToCopilot(run.connection, run.visitor);
    const address = await until(() => run.project.exists(opened) && run.project.read(opened).trim());
    expect((await fetch(new URL(address).origin)).status).toBe(404);
    let page = "";
    for await (const chunk of (await fetch(address)).body) {
      page += Buffer.from(chunk);
      if (page.includes("ABCD-1234")) approval.resolve();
    }
    await signingIn;
    expect(page).toMatch(/ABCD-1234[\s\S]*You are signed in/);
  });

  test.each([
    ["claude-sonnet-5", "/v1/messages"],
    ["gpt-6-sol", "/responses"],
    ["gemini-helium", "/chat/completions"],
    ["brand-new", "/responses"],
  ])("sends %s to %s with its headers", async (model, path) => {
    await using github = mockGitHub();
    using run = accountSession(github, model);
    await signInToCopilot(run.connection, run.visitor);
    const connected = await run.connect();
    await ask(connected).catch(() => {});

    const headers = {
      authorization: "Bearer tid=1",
      "copilot-integration-id": "vscode-chat",
      "editor-version": "cadet/1",
      "x-initiator": "user",
    };
    expect(github.requests.at(-1)).toMatchObject({ path, headers, body: { model } });
    expect(connected.billing).toBe("plan");
    expect(connected.window === 64_000).toBe(model === "brand-new");
    expect([...run.secrets]).toEqual(["ghu_long_lived", "tid=1"]);
  });

  test("marks the agent's own turns and images, and renews a token that is refused or near its end", async () => {
    await using github = mockGitHub();
    using run = accountSession(github, "gemini-helium");
    await signInToCopilot(run.connection, run.visitor);
    const model = await run.connect();
    Object.assign(github.state, { issued: 5, lifetime: 60 });
    const task = { role: "user", kind: "task", text: "look", images: [{ mediaType: "image/png", data: "AAAA" }] };
    await ask(model, [task, { role: "assistant", text: "so", calls: [] }, { role: "user", text: "a notice" }]);
    expect(github.requests.at(-1).headers).toMatchObject({
      authorization: "Bearer tid=6",
      "x-initiator": "agent",
      "copilot-vision-request": "true",
    });
    await ask(model);
    expect(github.to("/chat/completions").map(({ headers }) => headers.authorization.at(-1))).toEqual(["1", "6", "7"]);
    github.state.exchangeStatus = 401;
    expect(await failure(ask(model))).toMatchObject({
      status: "unreachable",
      message: expect.stringContaining("cadet copilot login"),
    });
  });

  test("is reached beside the proxy that its token names", () => {
    expect(copilotAddress("tid=1;proxy-ep=proxy.individual.githubcopilot.com;exp=2")).toBe(
      "https://api.individual.githubcopilot.com",
    );
    expect(copilotAddress("tid=1;proxy-ep=proxy.a.com@b.com")).toBeUndefined();
    expect(connectorNamed("github-copilot").baseUrl).toBe("https://api.githubcopilot.com");
  });

  test("names a damaged sign-in file, and leaves it alone", async () => {
    await using github = mockGitHub();
    using run = accountSession(github);
    run.project.write(run.file, '{"version":2');
    expect((await failure(run.endpoint())).message).toContain(`${run.file} is damaged`);
    expect(run.project.read(run.file)).toBe('{"version":2');
  });
});

describe("ChatGPT", () => {
  /** Starts a sign-in, and gives the address that it prints. */
  async function begin(run, known = undefined, asker = undefined) {
    run.notices.length = 0;
    const outcome = signInToChatGpt(run.connection, { ...run.visitor, asker }, known).catch((error) => error);
    return { outcome, address: await until(() => signInAddress(run.notices.join())) };
  }

  async function signIn(run, known = undefined) {
    const { outcome, address } = await begin(run, known);
    const page = await (await fetch(address)).text();
    return { page, outcome: await outcome, query: Object.fromEntries(new URL(address).searchParams) };
  }

  test("registers with PKCE on loopback, and then answers from the plan without storage", async () => {
    await using openai = mockOpenAi();
    using run = accountSession(openai);
    run.options.settings["ai.maxTokens"] = 500;
    const { page, outcome, query } = await signIn(run);

    expect(query).toMatchObject({
      client_id: "dynamic_agent_client",
      agent_name_hint: "cadet",
      ext_agent_host_id: expect.stringMatching(/^urn:uuid:[\da-f-]{36}$/),
      redirect_uri: expect.stringMatching(/^http:\/\/127\.0\.0\.1:\d+\/auth\/callback$/),
      resource: "https://api.openai.com/v1",
      scope: "openid profile email offline_access resource.invoke chatgpt.tokens.use.direct",
      code_challenge_method: "S256",
    });
    expect(page).toContain("You are signed in");
    expect(outcome).toMatchObject({ clientId: "oaiapp_1", label: "user@example.com" });
    expect(statSync(run.file).mode & 0o777).toBe(0o600);

    const model = await run.connect();
    const reply = await ask(model);
    expect([reply.message.text, reply.usage.cost, model.billing]).toEqual(["hi", undefined, "plan"]);
    const [{ body, headers }] = openai.to("/v1/responses");
    expect(headers.authorization).toBe("Bearer access-1");
    expect(body).toMatchObject({ model: "gpt-6.2-sol", store: false, stream: true });
    expect(body).not.toHaveProperty("max_output_tokens");
    expect(connectorNamed("chatgpt").baseUrl).toBe("https://api.openai.com/v1");
  });

  test.each([
    ["a foreign signature", { signWith: otherKeys.privateKey }, "signature"],
    ["another issuer", { claims: { iss: "https://other.example" } }, '"iss"'],
    ["another audience", { claims: { aud: "other" } }, '"aud"'],
    ["an expired identity", { claims: { exp: 1 } }, '"exp"'],
    ["a replayed identity", { claims: { nonce: "old" } }, "another sign-in"],
    ["no permission to use the plan", { scope: "openid email" }, "did not let cadet use its plan"],
    ["a refusal", { error: "access_denied" }, "declined"],
    ["an error with markup", { error: "<script>" }, "(<script>)"],
  ])("saves no account after %s", async (_case, state, message) => {
    await using openai = mockOpenAi(state);
    using run = accountSession(openai);
    const { page, outcome } = await signIn(run);
    expect(outcome.message).toContain(message);
    expect(page).toContain("You are not signed in");
    expect(page).not.toContain("<script>");
    expect(chatGptAccounts(run.connection)).toEqual([]);
  });

  test("ignores a callback with another state, and takes a pasted redirect", async () => {
    await using openai = mockOpenAi();
    using run = accountSession(openai);
    const pasted = Promise.withResolvers();
    const asker = scriptedAsker(["not an address", () => pasted.promise]);
    const { outcome, address } = await begin(run, undefined, asker);
    const redirect = (await fetch(address, { redirect: "manual" })).headers.get("location");
    expect((await fetch(redirect.replace("state=", "state=x"))).status).toBe(400);
    pasted.resolve(` ${redirect}\n`);
    expect(await outcome).toMatchObject({ label: "user@example.com" });
    expect(asker.asked[0].link).toBe(address);
    expect(asker.asked[1].question).toContain("not this sign-in's address");
  });

  test("authorizes a known account again by its issued id, and refuses another person in its place", async () => {
    await using openai = mockOpenAi();
    using run = accountSession(openai);
    const first = await signIn(run);
    const { query } = await signIn(run, first.outcome);
    expect(query).toMatchObject({ client_id: "oaiapp_1", ext_agent_host_id: first.query.ext_agent_host_id });
    expect(query).not.toHaveProperty("agent_name_hint");
    openai.state.claims = { sub: "user-2" };
    expect((await signIn(run, first.outcome)).outcome.message).toContain("is not user@example.com");
    expect(chatGptAccounts(run.connection)).toMatchObject([{ subject: "user-1", tokens: { access: "access-2" } }]);
  });

  test("keeps the sign-in through an outage, and asks for a new one when the refresh token is spent", async () => {
    await using openai = mockOpenAi({ lifetime: 10, refreshStatus: 503 });
    using run = accountSession(openai);
    await signIn(run);
    const model = await run.connect();
    expect((await failure(ask(model))).message).toContain("Try again later");
    openai.state.refreshStatus = undefined;
    expect((await ask(model)).message.text).toBe("hi");
    openai.state.issued++;
    expect((await failure(ask(model))).message).toContain("cadet login chatgpt");
    expect(chatGptAccounts(run.connection)[0].tokens).toBeUndefined();
  });

  test("spends a refresh token once, however many processes need it", async () => {
    await using openai = mockOpenAi({ lifetime: 10 });
    using run = accountSession(openai);
    await signIn(run);
    openai.state.lifetime = 3600;
    run.project.configure({ ai: { provider: "chatgpt", providerOptions: openai.options } });
    const outcomes = await Promise.all([1, 2, 3].map(() => run.project.run(["say hi"])));
    expect(outcomes.map(({ code, stdout }) => [code, stdout])).toEqual(Array(3).fill([0, "hi\n"]));
    expect(openai.requests.filter(({ body }) => body.grant_type === "refresh_token")).toHaveLength(1);
  });

  test.each([
    [200, 1, 0],
    [503, 3, 1],
  ])(
    "signs out here when revocation answers %d, and warns unless it was confirmed",
    async (revokeStatus, tries, warnings) => {
      await using openai = mockOpenAi({ revokeStatus });
      using run = accountSession(openai);
      await signOutOfChatGpt(run.connection, (await signIn(run)).outcome, run.visitor);
      const form = { token: "refresh-1", token_type_hint: "refresh_token", client_id: "oaiapp_1" };
      expect(openai.to("/revoke").map(({ body }) => body)).toEqual(Array(tries).fill(form));
      expect(run.notices.filter((text) => text.includes("did not confirm"))).toHaveLength(warnings);
      expect(run.project.read(run.file)).not.toMatch(/access-1|refresh-1/);
    },
  );
});
