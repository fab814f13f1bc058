import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { finished, tempProject, until } from "../support/project.ts";
import { callTool, say, scriptedProvider } from "../support/provider.ts";

test("with a task argument, stdin is attached and announced", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("fine"), say("fine")]);
  const { stderr } = await project.inShell(`printf '\\xef\\xbb\\xbf+added' | "$@" "review this"`, provider);
  expect(provider.lastMessage()).toBe("review this\n\n<stdin>\n+added\n</stdin>");
  expect(stderr).toContain("Attached 9 B from standard input. Pass --no-stdin");

  await project.inShell(`echo ignored | "$@" --no-stdin "review this"`, provider);
  expect(provider.lastMessage()).toBe("review this");
});

test("a slow pipe is read to its end, with a notice", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("fine")]);
  const { stderr } = await project.inShell(
    `{ echo early; until [ -s log ]; do sleep 0.1; done; echo late; } | "$@" "sum up" 2>log; cat log >&2`,
    provider,
  );
  expect(stderr).toContain("Waiting for standard input");
  expect(provider.lastMessage()).toContain("early\nlate");
});

test("a silent socket is skipped with a notice, unless --stdin requires input", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("fine"), say("fine")]);
  const skipped = await project.run(["do it"], { provider, stdin: "pipe" });
  expect(skipped.stderr).toContain("Standard input is silent");

  const child = project.spawn(["--stdin", "do it"], { provider, stdin: "pipe" });
  // This notice comes only after a silent socket would have been skipped.
  const { value: notice } = await child.stderr.getReader().read();
  expect(Buffer.from(notice).toString()).toContain("Waiting for standard input");
  child.stdin.write("at last");
  child.stdin.end();
  await child.exited;
  expect(provider.lastMessage()).toContain("at last");
  expect((await project.run(["--stdin", "do it"], { provider })).stderr).toContain("standard input is empty");
});

test("input too large for the window goes to a file that the model can page through", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([
    ({ messages }) =>
      callTool("read", { path: /are in (\S+):/.exec(messages.at(-1).content)[1], offset: 250_000, limit: 1 }),
    say("fine"),
  ]);
  await project.inShell(`seq 500000 | "$@" "what is in the middle"`, provider);
  expect(JSON.stringify(provider.requests[0]).length).toBeLessThan(20_000);
  expect(provider.lastToolResult()).toStartWith("250000\t250000");
});

test("no task at all, or binary input, is an error and costs no request", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([]);
  expect(await project.run([], { provider })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("There is no task"),
  });
  expect((await project.run(["look at it"], { provider, stdin: "\0\0\0" })).stderr).toContain(
    "neither text nor an image",
  );
  expect((await project.run(["-i"], { provider })).stderr).toContain("needs a terminal");
});

test("with nobody to ask, a change is denied at once and the run exits 77 naming the flag", async () => {
  using project = tempProject({ a: "old" });
  await using provider = scriptedProvider([
    callTool("write", { path: "a", content: "new" }),
    say("I could not write it."),
  ]);
  expect(await project.run(["rewrite a"], { provider })).toMatchObject({
    code: 77,
    stderr: expect.stringContaining("Pass -y"),
  });
  expect(await project.run(["write", "a", "new"])).toMatchObject({
    code: 77,
    stderr: expect.stringContaining("Pass -f"),
  });
  expect(project.read("a")).toBe("old");
});

test("--json prints only typed lines, and the last is the result", async () => {
  using project = tempProject();
  const usage = { prompt_tokens: 100, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 60 } };
  await using provider = scriptedProvider([
    { ...callTool("write", { path: "a", content: "a" }), usage },
    say("done", { usage }),
  ]);
  const { stdout, stderr } = await project.run(["write a file", "--json", "--yes"], { provider });
  const events = stdout
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

  expect(stderr).toBe("");
  expect(events.map(({ type }) => type)).toEqual(
    expect.arrayContaining(["task_start", "step_start", "step_end", "text_delta"]),
  );
  expect(events.at(-1)).toMatchObject({
    type: "result",
    status: "done",
    exitCode: 0,
    text: "done",
    session: events[0].session,
    changedFiles: ["a"],
    usage: { requests: 2, inputTokens: 200, cachedTokens: 120, outputTokens: 14, estimated: false },
  });
});

test("a blocked task keeps its answer, and is told apart by its status", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([callTool("bash", { command: "touch a" }), say("I could not.")]);
  const { code, result } = await project.runJson(["make a"], { provider });
  expect(code).toBe(77);
  expect(result).toMatchObject({
    status: "blocked",
    text: "I could not.",
    error: expect.stringContaining("--allow 'bash(touch a*)'"),
  });
});

test.each([
  [["--bogus"], "Unknown option --bogus"],
  [["--mode", "ask", "hi"], "--mode must be plan or agent"],
  [["-Dai.temperature=9", "hi"], "ai.temperature must be at most 2"],
  [["--resume", "nope", "hi"], 'no session "nope"'],
  [["/raed", "x"], "Unknown command: raed. Did you mean /read?"],
])("%j fails with a JSON result too", async (args, message) => {
  using project = tempProject();
  const { code, result } = await project.runJson(args);
  expect(code).toBe(1);
  expect(result).toMatchObject({ type: "result", status: "failed", text: expect.stringContaining(message) });
});

test("--check shows the model a failure, and passes only when the command does", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([
    say("done"),
    callTool("write", { path: "a", content: "a" }),
    say("really done"),
  ]);
  const { code, stdout } = await project.run(["-y", "--check", "cat a", "make a"], { provider });
  expect(provider.requests[1].messages.at(-1).content).toMatch(/check `cat a` fails[\s\S]*No such file/);
  expect({ code, stdout }).toEqual({ code: 0, stdout: "really done\n" });

  await using idle = scriptedProvider(() => say("done"));
  expect((await project.run(["--check", "false", "make b"], { provider: idle })).code).toBe(1);
  expect(idle.requests).toHaveLength(3);
  expect((await project.run(["--check", "test -f b", "read", "a"])).code).toBe(1);
});

test("--schema sends an invalid answer back, and fails after three repairs", async () => {
  const schema = { type: "object", properties: { risk: { enum: ["low", "high"] } }, required: ["risk"] };
  using project = tempProject({ "s.json": `\ufeff${JSON.stringify(schema)}` });
  await using provider = scriptedProvider([
    say("It is low."),
    say('{"risk":"none"}'),
    say('```json\n{"risk":"low"}\n```'),
  ]);
  const { code, stdout } = await project.run(["--schema", "s.json", "rate it"], { provider });
  expect({ code, stdout }).toEqual({ code: 0, stdout: '{"risk":"low"}\n' });
  expect(provider.lastMessage()).toContain("#/risk");

  await using stubborn = scriptedProvider(() => say("no"));
  expect(await project.run(["--schema", "s.json", "rate it"], { provider: stubborn })).toMatchObject({
    code: 1,
    stdout: "",
  });
  expect(stubborn.requests).toHaveLength(4);
});

test("a schema and a script can come from process substitution, and a script has a session of its own", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("7"), say("ok")]);
  expect((await project.inShell(`"$@" --schema <(echo '{"type":"number"}') "pick one"`, provider)).stdout).toBe("7\n");
  await project.inShell(`"$@" -s <(echo todowrite add a chore; echo chat do it)`, provider);
  expect(provider.requests[1].messages.slice(1)).toEqual([{ role: "user", content: "do it" }]);
});

test("a large answer reaches a slow reader whole, and an early close is quiet", async () => {
  using project = tempProject();
  const answer = "0123456789abcde\n".repeat(40_000);
  await using provider = scriptedProvider(() => say(answer));
  const slow = await project.inShell(`"$@" "say a lot" </dev/null | dd bs=16 2>/dev/null | wc -c`, provider);
  expect(Number(slow.stdout)).toBe(answer.length);

  const closed = await project.inShell(`"$@" -Dui.verbosityLevel=0 "say a lot" </dev/null | head -1`, provider);
  expect(closed).toEqual({ code: 0, stdout: "0123456789abcde\n", stderr: "" });
});

test("a run whose reader has stalled can still be terminated", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("0123456789abcde\n".repeat(40_000))]);
  const line = `mkfifo out; "$@" "say a lot" </dev/null >out & exec 3<out; head -c 1 <&3; kill $!; wait $!`;
  expect((await project.inShell(line, provider)).code).toBe(143);
});

test("an answer that cannot be written fails the run", async () => {
  using project = tempProject({ a: "a" });
  expect(await project.inShell(`"$@" read a >/dev/full`)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("could not be written"),
  });
});

test.each(["SIGINT", "SIGTERM", "SIGHUP"])("%s exits 130 with a result", async (signal) => {
  using project = tempProject();
  await using provider = scriptedProvider([() => new Promise(() => {})]);
  const child = project.spawn(["--json", "think hard"], { provider });
  await until(() => provider.requests.length > 0);
  child.kill(signal);
  const { code, stdout } = await finished(child);
  expect(code).toBe(130);
  expect(JSON.parse(stdout.trimEnd().split("\n").at(-1)).status).toBe("stopped");
});

test("the project's .env and bunfig.toml are not loaded, and a run leaves no temporary files", async () => {
  using project = tempProject({
    ".env": "CADET_AI_MAXTOKENS=7\nFROM_DOTENV=1\n",
    "bunfig.toml": 'preload = ["./preload.js"]\n',
    "preload.js": 'require("fs").writeFileSync("preloaded", "")',
  });
  await using provider = scriptedProvider([
    callTool("bash", { command: 'echo "[$FROM_DOTENV]"' }),
    callTool("grep", { pattern: "x" }),
    say("ok"),
  ]);
  await project.run(["-y", "look around"], { provider });
  expect(provider.toolResults()[0]).toBe("[]");
  expect(JSON.stringify(provider.requests[0])).not.toContain('tokens":7');
  expect(project.exists("preloaded")).toBe(false);
  expect(readdirSync(project.tmp)).toEqual([]);
});

test("a home that cannot be written, and a settings file or folder that is not there, are named", async () => {
  using project = tempProject({ file: "" });
  await using provider = scriptedProvider([]);
  const stderrOf = async (...args) => (await project.run(args, { provider })).stderr;
  expect(await stderrOf("--config-dir", "file", "say ok")).toContain("Set CADET_HOME to a folder");
  expect(await stderrOf("--config", "typo.json", "ls")).toContain("typo.json does not exist");
  expect(await stderrOf("--add-dir", "../typo", "ls")).toContain("../typo does not exist");
});

test("CADET_HOME and --config-dir move all state", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(() => say("ok"));
  await project.run(["say ok"], { provider, env: { CADET_HOME: `${project.base}/one` } });
  await project.run(["--config-dir", `${project.base}/two`, "say ok"], { provider });
  for (const name of ["one", "two"]) expect(readdirSync(`${project.base}/${name}`)).toContain("sessions");
  expect(project.exists(project.cadetHome)).toBe(false);
});
