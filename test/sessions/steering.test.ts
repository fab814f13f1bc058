import { expect, test } from "bun:test";
import { openAgent } from "../../cmd/sdk.ts";
import { tempProject } from "../support/project.ts";
import { callCadet, callTool, httpError, say, scriptedProvider } from "../support/provider.ts";

const local = { "ai.provider": "local", "ai.model": "m", "ai.contextTokens": 100_000, "ai.catalogUrl": "" };

const agentIn = (project, provider, options = {}) =>
  openAgent({ cwd: project.root, configDir: project.cadetHome, endpoint: provider.url, settings: local, ...options });

test("a message reaches the model at its next step, after a call or after an answer, and a late one says so", async () => {
  using project = tempProject({ "a.txt": "ATTACHED" });
  const sent = [];
  const steering = (text, reply) => () => sent.push(run.steer(text)) && reply;
  await using provider = scriptedProvider([
    steering("use @a.txt", callTool("glob", { pattern: "*" })),
    steering("one more thing", say("first answer")),
    say("second answer"),
  ]);
  await using agent = await agentIn(project, provider);
  const run = agent.run("go");
  const events = await Array.fromAsync(run);

  expect(events.at(-1).text).toBe("second answer");
  expect(provider.requests[1].messages.at(-1).content).toMatch(/^use @a.txt[\s\S]*ATTACHED/);
  expect(provider.lastMessage()).toBe("one more thing");
  expect(events.filter(({ type }) => type === "steering").map(({ text }) => text)).toEqual([
    "use @a.txt",
    "one more thing",
  ]);
  expect(await Promise.all([...sent, run.steer("too late")])).toEqual([true, true, false]);
});

test("a message goes with a retry or a fallback, redacted, and the attempts still count", async () => {
  using project = tempProject();
  const token = `ghp_${"a1B2c3".repeat(6)}`;
  const busy = (text) => () => run.steer(text) && httpError(429, "Slow down", { "retry-after-ms": "1" });
  await using provider = scriptedProvider([busy("touch nothing"), busy(`use ${token}`), say("ok")]);
  const settings = { ...local, "ai.maxAttempts": 2, "ai.fallbackModels": ["b"] };
  await using agent = await agentIn(project, provider, { settings });
  const run = agent.run("go");
  expect((await run.result).text).toBe("ok");
  expect(provider.requests.slice(1).map(({ model, messages }) => [model, messages.at(-1).content])).toEqual([
    ["m", "touch nothing"],
    ["b", "use ***redacted***"],
  ]);
});

test("the model can ask only where someone answers", async () => {
  using project = tempProject();
  const ask = callCadet('askuser "Which store?" "SQLite" "Postgres, hosted"');
  await using provider = scriptedProvider([ask, say("ok"), ask, say("ok")]);
  await using agent = await agentIn(project, provider, { answer: (_question, choices) => choices[1] });
  await agent.run("go").result;
  expect(provider.lastToolResult()).toBe("The user answered: Postgres, hosted");

  await project.run(["go"], { provider });
  expect(provider.lastToolResult()).toContain("Nobody can answer here");
  expect(provider.requests.map(({ tools }) => JSON.stringify(tools).includes("<choice>"))).toEqual([
    true,
    true,
    false,
    false,
  ]);
});

test("a job from the user or from an earlier task costs a task no extra request", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([callCadet("job start sleep 600"), say("up"), say("up"), say("one answer")]);
  await using agent = await agentIn(project, provider, { autoApprove: true });
  await agent.run("start the server").result;
  await agent.command("job start -f sleep 600").result;
  expect((await agent.run("a question").result).text).toBe("one answer");
});

test("agreeing in Plan mode keeps the plan, and a new `plan` replaces it", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("OLD"), say("1. Add the flag"), say("I cannot edit yet."), say("done")]);
  await using agent = await agentIn(project, provider);
  agent.command("plan something else");
  agent.command("plan a flag");
  agent.run("looks good, go ahead");
  await agent.command("act -f").result;
  expect(provider.lastMessage()).toMatch(/The request:\na flag\n\nThe plan:\n1\. Add the flag/);
  expect(provider.lastMessage()).not.toContain("OLD");
});

test("a message that a prompt hook blocks is not sent, and the task goes on", async () => {
  using project = tempProject();
  const hooks = { UserPromptSubmit: [{ hooks: [{ type: "command", command: "! grep -q forbidden || exit 2" }] }] };
  project.write(`${project.cadetHome}/hooks.json`, JSON.stringify({ hooks }));
  await using provider = scriptedProvider([
    () => [run.steer("forbidden"), callTool("glob", { pattern: "*" })][1],
    say("ok"),
  ]);
  await using agent = await agentIn(project, provider);
  const run = agent.run("go");
  const events = await Array.fromAsync(run);
  expect(events.at(-1).text).toBe("ok");
  expect(events.find(({ level }) => level === "warning").text).toContain("was not sent");
  expect(JSON.stringify(provider.requests)).not.toContain("forbidden");
});

test("a message ends a wait for a job", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([
    callCadet("job start sleep 600"),
    callCadet("job wait"),
    callCadet("job stop all"),
    say("Stopped."),
  ]);
  await using agent = await agentIn(project, provider, { autoApprove: true });
  const run = agent.run("go");
  for await (const { type, label } of run) if (type === "step_start" && label === "job wait") run.steer("never mind");
  expect(provider.requests[2].messages.at(-1).content).toBe("never mind");
});
