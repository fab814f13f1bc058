import { expect, test } from "bun:test";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import * as acp from "@agentclientprotocol/sdk";
import { tempProject, until } from "../support/project.ts";
import { callTool, httpError, say, scriptedProvider } from "../support/provider.ts";

/** The official client, connected to a cadet that was started outside the project, as editors start it. */
async function editor(project, provider, answer = () => "once") {
  const child = project.spawn(["-Dmcp.startupSeconds=50", "acp"], { provider, stdin: "pipe", cwd: project.tmp });
  const [updates, questions] = [[], []];
  const toAgent = new WritableStream({ write: (bytes) => void child.stdin.write(bytes) });
  const { agent } = acp
    .client({ name: "test" })
    .onNotification("session/update", ({ params }) => void updates.push(params.update))
    .onRequest("session/request_permission", async ({ params }) => {
      questions.push(params);
      return { outcome: { outcome: "selected", optionId: await answer(params) } };
    })
    .connect(acp.ndJsonStream(toAgent, child.stdout));
  const initialize = (clientCapabilities = {}) =>
    agent.request("initialize", { protocolVersion: acp.PROTOCOL_VERSION, clientCapabilities });
  await initialize();
  const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
  return {
    agent,
    initialize,
    questions,
    of,
    said: () => of("agent_message_chunk").reduce((text, { content }) => text + content.text, ""),
    open: async (mcpServers = []) => (await agent.request("session/new", { cwd: project.root, mcpServers })).sessionId,
    prompt: (sessionId, text, ...more) =>
      agent.request("session/prompt", { sessionId, prompt: [{ type: "text", text }, ...more] }),
    async [Symbol.asyncDispose]() {
      child.stdin.end();
      expect(await child.exited).toBe(0);
    },
  };
}

const edit = callTool("edit", { path: "a.txt", old_string: "old", new_string: "new" });

test("the official client drives an edit: a diff to approve, then the change and the streamed answer", async () => {
  using project = tempProject({ "a.txt": "keep\nold\n" });
  await using provider = scriptedProvider([edit, say("Changed it.")]);
  let whenAsked = "";
  await using client = await editor(project, provider, () => {
    whenAsked = project.read("a.txt");
    return "once";
  });
  const session = await client.open();
  expect(await client.prompt(session, "change it")).toEqual({ stopReason: "end_turn" });

  const diff = { type: "diff", path: project.path("a.txt"), oldText: "keep\nold\n", newText: "keep\nnew\n" };
  const [{ toolCallId, kind }] = client.of("tool_call");
  expect([kind, whenAsked, project.read("a.txt")]).toEqual(["edit", diff.oldText, diff.newText]);
  expect(client.questions).toMatchObject([{ sessionId: session, toolCall: { toolCallId, content: [diff] } }]);
  expect(client.of("tool_call_update").at(-1)).toMatchObject({ toolCallId, status: "completed", content: [diff] });
  expect(client.said()).toBe("Changed it.");

  await client.prompt(session, "/undo");
  expect([client.questions.length, project.read("a.txt")]).toEqual([2, diff.oldText]);
});

test("a rejection, an answer that was not offered and Plan mode change nothing, and Auto does not ask", async () => {
  using project = tempProject({ "a.txt": "old" });
  await using provider = scriptedProvider([edit, edit, edit, say("A plan"), edit, say("ok")]);
  const answers = ["no", "made-up"];
  await using client = await editor(project, provider, () => answers.shift());
  const sessionId = await client.open();
  await client.prompt(sessionId, "one");
  await client.prompt(sessionId, "two");
  await client.agent.request("session/set_mode", { sessionId, modeId: "plan" });
  await client.prompt(sessionId, "three");
  expect(project.read("a.txt")).toBe("old");

  await client.agent.request("session/set_mode", { sessionId, modeId: "auto" });
  await client.prompt(sessionId, "four");
  expect([client.questions.length, project.read("a.txt")]).toEqual([2, "new"]);
  await expect(client.agent.request("session/set_mode", { sessionId, modeId: "x" })).rejects.toThrow("no mode");
});

test("cancelling stops a command or an open question, and the session goes on", async () => {
  using project = tempProject({ "a.txt": "old" });
  await using provider = scriptedProvider([callTool("bash", { command: "touch begun; sleep 600" }), edit, say("Here")]);
  const answers = ["once", new Promise(() => {})];
  await using client = await editor(project, provider, () => answers.shift());
  const sessionId = await client.open();
  for (const isWaiting of [() => project.exists("begun"), () => answers.length === 0]) {
    const turn = client.prompt(sessionId, "go");
    await until(isWaiting);
    await client.agent.notify("session/cancel", { sessionId });
    expect(await turn).toEqual({ stopReason: "cancelled" });
  }
  await client.prompt(sessionId, "/etc/hosts is a path, not a command");
  expect([client.said(), project.read("a.txt")]).toEqual([expect.stringMatching(/Here$/), "old"]);
});

test("the editor's files, servers and workflows are used, and a provider's refusal is explained", async () => {
  using project = tempProject({ "a b.txt": "LINKED", ".env": "", ".cadet/workflows/tidy.md": "Tidy" });
  await using provider = scriptedProvider([callTool("mcp__stub__tool_0", { text: "hi" }), httpError(400, "Not now")]);
  await using client = await editor(project, provider);
  const server = { name: "stub", command: process.execPath, args: [join(import.meta.dir, "stub-server.ts")] };
  const session = await client.open([{ ...server, env: [{ name: "GREETING", value: "there" }] }]);
  const uri = (name) => pathToFileURL(project.path(name)).href;
  const turn = client.prompt(
    session,
    "Look at",
    { type: "resource_link", name: "a", uri: uri("a b.txt") },
    { type: "resource", resource: { uri: uri("unsaved.txt"), text: "UNSAVED" } },
    { type: "resource", resource: { uri: uri(".env"), text: "HIDDEN" } },
  );
  await expect(turn).rejects.toThrow("Not now");
  expect(provider.requests[0].messages.at(-1).content.match(/LINKED|UNSAVED|HIDDEN/g)).toEqual(["UNSAVED", "LINKED"]);
  expect(provider.lastToolResult()).toBe("tool_0: hi there");
  expect(client.of("available_commands_update")[0].availableCommands.map(({ name }) => name)).toContain("tidy");
});

test("a session from the command line is listed, replayed and carried on", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("First answer"), say("Second answer")]);
  await project.run(["first request"], { provider });
  await using client = await editor(project, provider);
  const { sessions } = await client.agent.request("session/list", { cwd: project.root });
  const [{ sessionId, title }] = sessions;
  await client.agent.request("session/load", { sessionId, cwd: project.root, mcpServers: [] });
  expect([title, client.of("user_message_chunk")[0].content.text, client.said()]).toEqual([
    "first request",
    "first request",
    "First answer",
  ]);

  await client.prompt(sessionId, "second request");
  expect(provider.requests[1].messages).toHaveLength(4);
  await client.agent.request("session/close", { sessionId });
  await expect(client.prompt(sessionId, "third")).rejects.toThrow("is not open");
});

test("a prompt during a turn reaches the model at its next step", async () => {
  using project = tempProject({ "a.txt": "old" });
  await using provider = scriptedProvider([edit, say("Both done")]);
  const later = [];
  await using client = await editor(project, provider, async () => {
    later.push(client.prompt(session, "and be brief"));
    // Requests are handled in order, so this one's reply shows that the prompt has arrived.
    await client.agent.request("session/list", { cwd: project.root });
    return "once";
  });
  const session = await client.open();
  expect([await client.prompt(session, "change it"), await later[0]]).toEqual(
    Array(2).fill({ stopReason: "end_turn" }),
  );
  expect(provider.lastMessage()).toBe("and be brief");
});

test("with no provider an editor is offered sign-in methods, and a setup made meanwhile is found", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("Hello.")]);
  await using client = await editor(project, undefined);
  const methods = async (capabilities) => (await client.initialize(capabilities)).authMethods;
  expect(await methods({})).toMatchObject([{ id: "saved" }]);
  expect(await methods({ auth: { terminal: true } })).toMatchObject([
    { type: "terminal", args: ["--login"] },
    { id: "saved" },
  ]);
  const required = { code: -32000, message: expect.stringContaining("cadet auth") };
  const authenticate = () => client.agent.request("authenticate", { methodId: "saved" });
  await expect(client.open()).rejects.toMatchObject(required);
  await expect(authenticate()).rejects.toMatchObject(required);

  project.configure({ ai: { provider: "anthropic" } });
  await expect(client.open()).rejects.toMatchObject({
    code: -32000,
    message: expect.stringContaining("login anthropic"),
  });
  project.configure({
    ai: {
      provider: "local",
      model: "m",
      contextTokens: 100_000,
      providerOptions: { local: { baseURL: provider.url } },
    },
  });
  await authenticate();
  await client.prompt(await client.open(), "hello there");
  expect(client.said()).toBe("Hello.");
});

test("an editor picks the model, the effort and the mode, and hears when a command changes one", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("ok")]);
  await using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: async (request) =>
      request.method === "GET"
        ? Response.json({ data: [{ id: "m" }, { id: "vendor/big" }] })
        : fetch(`${provider.url}/chat/completions`, { method: "POST", body: await request.text() }),
  });
  const flags = provider.flags.map((flag) => (flag === provider.url ? `${server.url.origin}/v1` : flag));
  await using client = await editor(project, { flags });
  const { sessionId, configOptions } = await client.agent.request("session/new", { cwd: project.root, mcpServers: [] });
  const current = (options) => options.map(({ category, currentValue }) => `${category} ${currentValue}`);
  expect(current(configOptions)).toEqual(["mode agent", "model local/m", "thought_level default"]);

  const set = (configId, value) => client.agent.request("session/set_config_option", { sessionId, configId, value });
  await set("model", "local/vendor/big");
  await set("effort", "high");
  expect(current((await set("mode", "auto")).configOptions)).toEqual([
    "mode auto",
    "model local/vendor/big",
    "thought_level high",
  ]);
  await expect(set("model", "local/other")).rejects.toMatchObject({ code: -32602 });
  await client.prompt(sessionId, "hello there");
  expect(provider.requests[0]).toMatchObject({ model: "vendor/big", reasoning_effort: "high" });

  await client.prompt(sessionId, "/model m");
  expect(current(client.of("config_option_update").at(-1).configOptions)).toContain("model local/m");
});
