import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { cancelTimers, createTimer, takeFirings, timersOf } from "../../lib/agent/timers.ts";
import { createJobOutput } from "../../lib/process/job.ts";
import { finished, isRunning, tempProject, until } from "../support/project.ts";
import { call, callCadet, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";

const noticesIn = (provider) =>
  provider.requests.at(-1).messages.filter(({ role, content }) => role === "user" && content.startsWith("["));
const newAgent = () => ({ actor: { seen: new Map() }, runtime: {} });

test("a job's ending is announced once, with its last lines when it failed, and is read incrementally", async () => {
  using project = tempProject();
  let waits = 0;
  const script = [
    callCadet("job output j1"),
    callCadet("job output j1 -n 10"),
    callCadet("job output j1"),
    callCadet("job output j1"),
    say("ok"),
  ];
  await using provider = scriptedProvider(({ messages }, index) => {
    if (index === 0) return callCadet('job start "seq 250; exit 2" -d counting');
    const announced = messages.some(({ content }) => content?.startsWith("[job]"));
    return announced ? script.shift() : callTool("bash", { command: `sleep 0.1; echo ${waits++}` });
  });
  await project.run(["-y", "run it"], { provider });

  const notices = noticesIn(provider);
  expect(notices).toHaveLength(1);
  expect(notices[0].content).toMatch(
    /j1 failed with exit code 2 .*\(counting\)\nIt ended with:\n231\n[\s\S]*250\n250 lines unread/,
  );
  const firstLines = provider
    .toolResults()
    .slice(-4)
    .map((result) => result.split("\n")[0]);
  expect(firstLines).toEqual(["1", "201", "211", expect.stringContaining("j1 failed")]);
});

test("a wait may repeat, a claim to be done is questioned once, and exit stops a job with its children", async () => {
  using project = tempProject();
  const waits = Array.from({ length: 5 }, () => callCadet("job wait -t 0.1"));
  await using provider = scriptedProvider([
    callCadet("job start 'sleep 300 & echo $! > pid; wait'"),
    ...waits,
    () => until(() => project.exists("pid") && say("done")),
    say("done"),
  ]);
  const { code, stderr } = await project.run(["-y", "serve it"], { provider });
  expect(provider.lastToolResult()).toContain("j1 running for");
  expect(provider.lastMessage()).toContain("Still running: j1");
  expect([code, stderr]).toEqual([0, expect.stringContaining("Stopping job j1")]);
  await until(() => !isRunning(project.read("pid").trim()));
});

test("a job is stopped when cadet is terminated", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([
    callCadet("job start 'sleep 300 & echo $! > pid; wait'"),
    () => new Promise(() => {}),
  ]);
  const child = project.spawn(["-y", "serve it"], { provider });
  const pid = await until(() => project.exists("pid") && project.read("pid").trim());
  child.kill("SIGTERM");
  await finished(child);
  await until(() => !isRunning(pid));
});

test("a job is screened and approved as bash is, and eight may run", async () => {
  using project = tempProject({ ".env": "PASSWORD=swordfish" });
  const start = (command) => call("cadet", { command: `job start ${command}` });
  await using provider = scriptedProvider([
    callTools(start("cat .env"), start("--force touch a")),
    callTools(
      ...Array.from({ length: 9 }, (_, index) => start(`sleep 30${index}`)),
      call("cadet", { command: "job stop all" }),
      call("cadet", { command: "job list" }),
    ),
    say("ok"),
  ]);
  await project.run(["--allow", "bash(sleep*)", "run them"], { provider });
  const results = provider.toolResults();
  expect(results.slice(0, 2)).toEqual([
    expect.stringContaining("Refused"),
    expect.stringContaining("Nobody can be asked"),
  ]);
  expect(results.at(-3)).toContain("8 jobs are running");
  expect(results.at(-1).match(/was stopped/g)).toHaveLength(8);
});

test("a script can wait for its jobs, and fails with them", async () => {
  using project = tempProject({
    s: "job start echo hi\njob wait --all\njob output j1 --all\njob start -f exit 3\njob wait j2\n",
  });
  expect(await project.run(["-s", "s"])).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/\nhi\n[\s\S]*j2 failed with exit code 3/),
  });
});

test("every line of a job's output is either read once or counted as dropped", async () => {
  const property = fc.property(fc.array(fc.tuple(fc.nat(3000), fc.nat(300)), { maxLength: 12 }), (rounds) => {
    const output = createJobOutput();
    let [written, next] = [0, 0];
    for (const [lines, toRead] of [...rounds, [0, Number.POSITIVE_INFINITY]]) {
      for (let line = 0; line < lines; line++) output.add(`${written++} ${"x".repeat(100)}\n`);
      const { text, droppedLines } = output.read(toRead);
      next += droppedLines;
      expect(text.length).toBeLessThanOrEqual(200_000);
      for (const [number] of text.matchAll(/^\d+/gm)) if (Number(number) !== next++) return false;
    }
    return next === written;
  });
  await fc.assert(property, { seed: 2, numRuns: 40 });
});

test("a timer's firing reaches the next request once, and stays in the history", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([
    callCadet("timer create --every 5s --limit 1 check the build"),
    () => Bun.sleep(5100).then(() => callCadet("timer wait 0.01")),
    callCadet("timer create --every 5 look again"),
    say("ok"),
  ]);
  await project.run(["watch it"], { provider });
  expect(
    JSON.stringify(provider.requests.at(-1)).match(/\[timer\] t1 at \S+, firing 1 of 1, every 5s: check the build/g),
  ).toHaveLength(1);
  expect(provider.lastToolResult()).toBe("Set t2, every 5s.");
});

test("missed firings are dropped, and each agent has its own timers, eight at most", () => {
  const [one, other] = [newAgent(), newAgent()];
  const { dueAt } = createTimer(one, { note: "look", everyMs: 60_000 });
  const late = dueAt + 20.5 * 60_000;
  expect(takeFirings(other.actor, late)).toEqual([]);
  expect(takeFirings(one.actor, late)).toEqual([expect.stringContaining("firing 1,")]);
  expect(takeFirings(one.actor, late + 1000)).toEqual([]);
  expect(takeFirings(one.actor, late + 30_000)).toEqual([expect.stringContaining("firing 2,")]);

  expect(() => createTimer(one, { note: "x", everyMs: 4000 })).toThrow("5 seconds to 24 hours");
  expect(() => Array.from({ length: 8 }, () => createTimer(one, { note: "x", everyMs: 5000 }))).toThrow("the limit");
  cancelTimers(one.actor, "all");
  expect(timersOf(one.actor)).toEqual([]);
});

test("the loop guard lets a call be repeated after a wait, and a running job be read", async () => {
  using project = tempProject({ status: "building" });
  const look = callTool("read", { path: "status" });
  const output = callCadet("job output j1");
  const script = [callCadet("job start sleep 300"), output, output, output, look, look, callCadet("timer wait 0.01")];
  await using provider = scriptedProvider([...script, look, callCadet("job stop all"), say("ok")]);
  await project.run(["-y", "watch the build"], { provider });
  expect(provider.toolResults().filter((result) => result.startsWith("Not run"))).toEqual([]);
});
