import { expect, test } from "bun:test";
import { createLoopGuard } from "../../lib/agent/guard.ts";
import { tempProject } from "../support/project.ts";
import { call, callCadet, callTool, callTools, httpError, say, scriptedProvider } from "../support/provider.ts";

test("malformed arguments, unknown tools and wrong fields come back as errors to act on", async () => {
  using project = tempProject({ "a.txt": "one\ntwo\n" });
  await using provider = scriptedProvider([
    callTools(
      call("read", '{"path": "a.txt"'),
      call("raed", { path: "a.txt" }),
      call("read", { where: "a.txt" }),
      call("bash", { command: "pwd", user: "root" }),
      call("read", "[1]"),
      call("stat", {}),
      call("read", { path: "a.txt", offset: "2", limit: null }),
    ),
    say("ok"),
  ]);

  expect((await project.run(["go on"], { provider })).code).toBe(0);

  const [malformed, unknown, misnamed, extra, array, listed, coerced] = provider.toolResults();
  expect(malformed).toContain("not valid JSON");
  expect(unknown).toContain('no tool "raed". Did you mean read?');
  expect(misnamed).toContain("Its fields are path, offset, limit");
  expect(extra).toContain('no field "user"');
  expect(array).toContain("one JSON object");
  expect(listed).toContain("Call the cadet tool with");
  expect(coerced).toBe("2\ttwo");
});

test("a call that the token limit cut off never runs, and those before it do", async () => {
  using project = tempProject();
  const calls = [call("write", { path: "whole", content: "a" }), call("write", { path: "cut", content: "b" })];
  await using provider = scriptedProvider([{ calls, finish: "length" }, say("ok")]);

  await project.run(["-y", "write both"], { provider });

  expect([project.exists("whole"), project.exists("cut")]).toEqual([true, false]);
  expect(provider.lastToolResult()).toContain("token limit");
});

test("an empty reply is sent back, and a cut answer is continued and joined", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say(""), say("first ha", { finish: "length" }), say("lf")]);

  const { stdout } = await project.run(["answer me"], { provider });

  expect(provider.requests[1].messages.at(-1).content).toContain("empty");
  expect(provider.lastMessage()).toContain("cut your reply off");
  expect(stdout).toBe("first half\n");
});

test.each([
  '<tool_call>{"name": "read"',
  "<bash>ls</bash>",
  'Now for the file: {"name": "read", "arguments": {"path": "a"}}',
])("a call that is only written out as %j is not taken for the answer", async (text) => {
  using project = tempProject();
  await using provider = scriptedProvider([say(text), say("the answer")]);
  expect((await project.run(["answer me"], { provider })).stdout).toBe("the answer\n");
  expect(provider.lastMessage()).toContain("nothing ran");
});

test("a model that only ever replies with nothing fails the run", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(() => say(" "));
  const { code, stdout, stderr } = await project.run(["answer me"], { provider });
  expect({ code, stdout }).toEqual({ code: 1, stdout: "" });
  expect(stderr).toContain("empty, cut short or malformed");
});

test("one reply's edits to a file apply in order, and a read after them sees both", async () => {
  using project = tempProject({ "a.txt": "one two\n" });
  await using provider = scriptedProvider([
    callTools(
      call("read", { path: "a.txt" }),
      call("edit", { path: "a.txt", old_string: "one", new_string: "1" }),
      call("edit", { path: "a.txt", old_string: "1 two", new_string: "1 2" }),
      call("read", { path: "a.txt" }),
    ),
    say("ok"),
  ]);
  await project.run(["-y", "edit it"], { provider });
  expect([provider.toolResults()[0], provider.lastToolResult()]).toEqual(["1\tone two", "1\t1 2"]);
});

test("reads in one reply run side by side, and their results keep the calls' order", async () => {
  using project = tempProject({ "a.txt": "quick\n" });
  await using provider = scriptedProvider([
    callTools(call("bash", { command: "sleep 0.3; echo slow" }), call("read", { path: "a.txt" })),
    say("ok"),
  ]);
  const { events } = await project.runJson(["look around"], { provider });
  const steps = events.filter(({ type }) => type.startsWith("step_")).map(({ type }) => type);
  expect(steps.slice(0, 2)).toEqual(["step_start", "step_start"]);
  expect(provider.toolResults()).toEqual(["slow", "1\tquick"]);
});

test("each request extends the last, also across --continue", async () => {
  using project = tempProject({ "a.txt": "one\n", "AGENTS.md": "Use tabs.", "CADET.md": "Be brief." });
  await using provider = scriptedProvider([callTool("read", { path: "a.txt" }), say("one"), say("two")]);
  await project.run(["first task"], { provider });
  await project.run(["--continue", "second task"], { provider });

  for (const [index, request] of provider.requests.slice(1).entries()) {
    const { messages, tools } = provider.requests[index];
    expect(request.tools).toEqual(tools);
    expect(request.messages.slice(0, messages.length)).toEqual(messages);
  }
  expect(provider.requests[0].messages[0].content).toMatch(/(?=[\s\S]*Use tabs)(?=[\s\S]*Be brief)/);
});

test("the first request is under 8 KB and offers the eight tools", async () => {
  using project = tempProject({}, { git: true });
  await using provider = scriptedProvider([say("hi")]);
  await project.run(["hello there"], { provider });
  const names = provider.requests[0].tools.map((tool) => tool.function.name);
  expect(names.sort()).toEqual(["bash", "cadet", "edit", "glob", "grep", "patch", "read", "write"]);
  expect(JSON.stringify(provider.requests[0]).length).toBeLessThan(8000);
});

test("a run that repeats itself is refused, told why, and stopped", async () => {
  using project = tempProject({ "a.txt": "one\n" });
  await using provider = scriptedProvider(() => callTool("read", { path: "a.txt" }));
  const { code, stderr } = await project.run(["read it"], { provider });
  expect(provider.toolResults().map((result) => result.startsWith("Not run"))).toEqual([false, false, true, true]);
  expect(code).toBe(1);
  expect(stderr).toContain("Stuck");
});

function guardedRun(steps) {
  const guard = createLoopGuard({ workspaceState: () => 0, revision: () => 0, isWaiting: () => false });
  return steps.map(([name, text, changes = false]) => {
    const refusal = guard.refusal(call(name, {}));
    if (!refusal) guard.record(call(name, {}), { text }, changes);
    return refusal;
  });
}

test("the guard lets a failing test be run again after each new edit", () => {
  const rounds = Array.from({ length: 20 }, (_, round) => [
    [`edit${round}`, "ok", true],
    ["test", "FAIL", true],
  ]);
  expect(guardedRun(rounds.flat()).filter(Boolean)).toEqual([]);
});

test("the guard refuses a cycle, and a long run of calls that show nothing new", () => {
  const cycle = [
    ["on", "ok", true],
    ["test", "FAIL 1", true],
    ["off", "ok", true],
    ["test", "FAIL 2", true],
  ];
  expect(guardedRun([...cycle, ...cycle, ...cycle]).find(Boolean)).toContain("sequence");
  const barren = guardedRun(Array.from({ length: 13 }, (_, index) => [`grep${index}`, "No matches"]));
  expect(barren.findIndex(Boolean)).toBe(11);
});

test("budgets end a run with 1", async () => {
  using project = tempProject();
  await using provider = scriptedProvider((_body, index) => callTool("bash", { command: `echo ${index}` }));
  const steps = await project.run(["--max-steps", "3", "count up"], { provider });
  expect([steps.code, provider.requests.length]).toEqual([1, 3]);
  expect(steps.stderr).toContain("after 3 steps");

  await using slow = scriptedProvider(() => callTool("bash", { command: "sleep 50" }));
  const time = await project.runJson(["-y", "--max-time", "0.5s", "wait a while"], { provider: slow });
  expect(time.result).toMatchObject({ status: "failed", text: expect.stringContaining("Out of budget") });

  const cost = await project.run(["--max-cost", "1", "count up"], { provider });
  expect([cost.code, provider.requests.length]).toEqual([1, 3]);
  expect(cost.stderr).toContain("price of local/m is unknown");
});

test("--max-cost ends a run once the catalog's price for its usage reaches the limit", async () => {
  using project = tempProject();
  const usage = { prompt_tokens: 50_000, completion_tokens: 10 };
  await using provider = scriptedProvider((_body, index) => ({
    ...callTool("bash", { command: `echo ${index}` }),
    usage,
  }));
  const priced = [
    "--provider",
    "groq",
    "--model",
    "openai/gpt-oss-120b",
    "--provider-key",
    "test-key",
    "--ai-endpoint",
    provider.url,
  ];
  const { result } = await project.runJson([...priced, "--max-cost", "0.02", "count up"]);
  const { cost, requests } = result.usage;
  expect(result).toMatchObject({ status: "failed", text: expect.stringContaining("Out of budget") });
  expect([cost >= 0.02, cost - cost / requests < 0.02]).toEqual([true, true]);
});

test("`fail` ends the run with 1 and the model's reason, and nothing after it runs", async () => {
  using project = tempProject();
  const calls = [call("cadet", { command: "fail there's no such module" }), call("write", { path: "x", content: "" })];
  await using provider = scriptedProvider([callTools(...calls)]);
  const { code, stdout, stderr } = await project.run(["-y", "fix it"], { provider });
  expect({ code, stdout, wrote: project.exists("x") }).toEqual({ code: 1, stdout: "", wrote: false });
  expect(stderr).toContain("✗ there's no such module");
});

test("a lost provider is 69 before any work, and 1 after", async () => {
  using project = tempProject({ a: "a" });
  await using provider = scriptedProvider([httpError(503), callTool("read", { path: "a" }), httpError(503)]);
  const run = () => project.run(["-Dai.maxAttempts=1", "do it"], { provider });
  expect((await run()).code).toBe(69);
  expect((await run()).code).toBe(1);
});

test("a model cannot change the setup, nest a run or switch sessions, but can read settings", async () => {
  using project = tempProject();
  const refused = [
    "config ai.model x",
    "ubermode on",
    "compact off",
    "prompt reset chat",
    "session new -f",
    "session resume x",
    "chat hi",
    "loop hi",
    "resume",
    "mode agent",
    "act -f",
    "execute s",
  ];
  const allowed = ["config ai.model", "ubermode status", "help job", "job --help"];
  await using provider = scriptedProvider([...[...refused, ...allowed].map(callCadet), say("ok")]);
  await project.run(["-y", "try things"], { provider });
  const results = provider.toolResults();
  expect(results.slice(0, refused.length).filter((result) => !/^Refused|no plan/.test(result))).toEqual([]);
  expect(results.slice(refused.length).map((result) => result.split("\n")[0])).toEqual([
    "m",
    "Uber mode is off.",
    "Run commands in the background.",
    "Run commands in the background.",
  ]);
});

test("the backstop bounds a result, and says that a rerun will not give more", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([callTool("bash", { command: "seq 3000" }), say("ok")]);
  await project.run(["-Dcadet.maxCommandOutputChars=200", "count up"], { provider });
  expect(provider.lastToolResult()).toMatch(
    /^1\n2\n[\s\S]{50,100}\[13,693 characters dropped.*will not return more[\s\S]*\n3000\nTo see what was cut/,
  );
});

test("a write over a file that changed since it was read is refused, but not after the model's own command", async () => {
  using project = tempProject({ "a.txt": "one\n", "b.txt": "one\n" }, { git: true });
  await using provider = scriptedProvider([
    callTools(call("read", { path: "a.txt" }), call("read", { path: "b.txt" })),
    () => {
      project.write("a.txt", "the user's\n");
      return callTools(
        call("bash", { command: "echo two >> b.txt" }),
        call("write", { path: "a.txt", content: "x" }),
        call("write", { path: "b.txt", content: "x" }),
      );
    },
    say("ok"),
  ]);
  await project.run(["-y", "rewrite them"], { provider });
  expect([project.read("a.txt"), project.read("b.txt")]).toEqual(["the user's\n", "x"]);
  expect(provider.toolResults().at(-2)).toContain("changed since you read it");
});
