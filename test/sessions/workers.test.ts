import { expect, test } from "bun:test";
import { finished, tempProject, until } from "../support/project.ts";
import { call, callCadet, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";

const hang = () => new Promise(() => {});
const taskOf = ({ messages }) => /job-\w+|main/.exec(messages[1].content)[0];
const turnOf = ({ messages }) => messages.filter(({ role }) => role === "assistant").length;
/** Plays each agent from its own script, chosen by the name in its task. */
const byTask = (scripts) =>
  scriptedProvider((body) => {
    const reply = scripts[taskOf(body)][turnOf(body)];
    return typeof reply === "function" ? reply(body) : reply;
  });
const lastOf = (provider, task) => provider.requests.findLast((body) => taskOf(body) === task);
const resultsOf = (provider, task) =>
  lastOf(provider, task)
    .messages.filter(({ role }) => role === "tool")
    .map(({ content }) => content);

test("workers share a briefing that comes first, and their answers can be read later", async () => {
  using project = tempProject({ a: "the content" });
  await using provider = byTask({
    "job-a": [say("answer a")],
    "job-b": [callTool("read", { path: "a" }), say("answer b")],
  });
  const { code, stdout } = await project.run(["workers", "do job-a", "do job-b", "-b", "the net package"], {
    provider,
  });

  expect(code).toBe(0);
  expect(stdout).toMatch(/Worker 1 \(done\): do job-a\n\nanswer a[\s\S]*Worker 2 \(done\)[\s\S]*answer b/);
  const [a, b] = ["job-a", "job-b"].map((task) => lastOf(provider, task).messages);
  expect(a[0]).toEqual(b[0]);
  expect(a[1].content).toStartWith("Briefing:\nthe net package\n\nYour task:\ndo job-a");
  expect(JSON.stringify(b)).not.toContain("answer a");
  expect((await project.run(["workers", "list"])).stdout).toContain("Worker 2 done: do job-b");
  expect((await project.run(["workers", "show", "2"])).stdout).toMatch(/read a[\s\S]*the content[\s\S]*answer b/);
});

test.each([
  [[], 3],
  [["-Dperformance.threads=5"], 5],
  [["-Dperformance.parallelProcessing=false"], 1],
  [["-Dperformance.parallelProcessing=false", "-Dcadet.workers.concurrency=2"], 2],
])("with %j, %d run at once", async (flags, expected) => {
  using project = tempProject();
  await using provider = scriptedProvider(() =>
    until(() => provider.requests.length >= expected).then(() => say("ok")),
  );
  const tasks = [..."abcdef"].map((name) => `do job-${name}`);
  const { events, stdout } = await project.runJson([...flags, "workers", ...tasks], { provider });
  let active = 0;
  const most = Math.max(...events.map(({ type }) => (active += { worker_start: 1, worker_end: -1 }[type] ?? 0)));
  expect([most, stdout]).toEqual([expected, expect.stringContaining(`${expected} at a time`)]);
});

test("a mistyped verb, or too many tasks, starts nothing", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("ok")]);
  expect((await project.run(["workers", "staus"], { provider })).stderr).toContain("Did you mean `workers status`?");
  expect((await project.run(["workers", ..."123456789"], { provider })).stderr).toContain("a run takes 8");
  expect((await project.run(["--no-subagents", "workers", "do it"], { provider })).code).toBe(1);
  expect((await project.run(["workers", "start", "staus"], { provider })).stdout).toContain("Worker 1 (done)");
});

test("a worker cannot start workers or ask, and is warned of its last step", async () => {
  using project = tempProject();
  await using provider = byTask({
    "job-a": [
      callTools(
        call("cadet", { command: "workers job-c" }),
        call("cadet", { command: "delegate job-c" }),
        call("bash", { command: "touch a" }),
      ),
      say("no"),
    ],
  });
  expect((await project.run(["workers", "do job-a", "-m", "2"], { provider })).code).toBe(77);
  expect(resultsOf(provider, "job-a")).toEqual([
    expect.stringContaining("cannot start more"),
    expect.stringContaining("cannot start more"),
    expect.stringContaining("Nobody can be asked"),
  ]);
  expect(JSON.stringify(provider.requests[0].tools)).not.toContain("workers");
  expect(JSON.stringify(provider.requests[1].messages)).toContain("your last step");
});

test("two workers that edit one file cannot lose each other's change", async () => {
  using project = tempProject({ "list.txt": "start\n" });
  const read = callTool("read", { path: "list.txt" });
  const append = (name) => async (body) => {
    await until(() => provider.requests.filter((request) => turnOf(request) === 1).length === 2);
    const text = body.messages.findLast(({ role }) => role === "tool").content.replace(/^\d+\t/gm, "");
    return callTool("write", { path: "list.txt", content: `${text}\n${name}\n` });
  };
  const retryIfRefused = (body) =>
    /changed (since|meanwhile)/.test(body.messages.findLast(({ role }) => role === "tool").content) ? read : say("ok");
  const script = (name) => [read, append(name), retryIfRefused, append(name), say("ok")];
  await using provider = byTask({ "job-a": script("a"), "job-b": script("b") });
  await project.run(["-y", "workers", "do job-a", "do job-b"], { provider });
  expect(project.read("list.txt").trim().split("\n").sort()).toEqual(["a", "b", "start"]);
});

test("the model can start workers, carry on, stop them and keep what finished", async () => {
  using project = tempProject();
  await using provider = byTask({
    main: [
      callCadet('workers start "do job-a" "do job-b"'),
      callCadet('workers "do job-c"'),
      callCadet("workers wait 1"),
      async () => (await until(() => provider.requests.some((body) => taskOf(body) === "job-a"))) && say("done"),
      callCadet("workers stop"),
      say("done"),
    ],
    "job-a": [say("answer a")],
    "job-b": [hang],
  });
  expect((await project.run(["-y", "the main task"], { provider })).code).toBe(0);
  const [, second, waited, stopped] = resultsOf(provider, "main");
  expect(second).toContain("already running");
  expect(waited).toContain("Worker 2 running");
  expect(stopped).toMatch(/answer a[\s\S]*Worker 2 \(stopped\)/);
  expect(JSON.stringify(lastOf(provider, "main"))).toContain("You have not read your workers");
});

test("a resume runs again only the tasks that did not finish", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("answer a"), hang, say("answer b")]);
  const child = project.spawn(["-Dperformance.threads=1", "workers", "do job-a", "do job-b"], { provider });
  await until(() => provider.requests.length === 2);
  child.kill("SIGINT");
  expect((await finished(child)).code).toBe(130);
  expect((await project.run(["resume"], { provider })).stdout).toMatch(/answer a[\s\S]*answer b/);
  expect(provider.requests.map(taskOf)).toEqual(["job-a", "job-b", "job-b"]);
});

test("a delegated sub-agent can only read, and only its answer comes back", async () => {
  using project = tempProject({ a: "the content" });
  await using provider = byTask({
    main: [callCadet("delegate look at job-a"), say("done")],
    "job-a": [
      callTools(
        call("read", { path: "a" }),
        call("write", { path: "b", content: "" }),
        call("bash", { command: "touch b" }),
      ),
      say("it has content"),
    ],
  });
  await project.run(["-y", "the main task"], { provider });
  expect(resultsOf(provider, "job-a")).toEqual([
    "1\tthe content",
    expect.stringContaining("read-only"),
    expect.stringContaining("read-only"),
  ]);
  expect([resultsOf(provider, "main"), project.exists("b")]).toEqual([["it has content"], false]);
});

test.each([[["workers"]], [["workers", "start"]], [["delegate"]]])("%j is given what was piped", async (words) => {
  using project = tempProject();
  await using provider = scriptedProvider([say("ok")]);
  await project.run([...words, "review this"], { provider, stdin: "the piped diff" });
  expect(provider.requests[0].messages[1].content).toContain("<stdin>\nthe piped diff\n</stdin>");
});

test.each([[["workers", "start"]], [["delegate"]]])("%j keeps to --max-time", async (words) => {
  using project = tempProject();
  await using provider = scriptedProvider(hang);
  const { code, stdout, stderr } = await project.run(["--max-time", "0.5", ...words, "do job-a"], { provider });
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining("Out of budget")]);
});

test("`workers stop` succeeds, so a script goes on after it", async () => {
  using project = tempProject({ script: 'workers start "do job-a"\nworkers stop\nwrite after yes\n' });
  await using provider = scriptedProvider(hang);
  expect([(await project.run(["-s", "script"], { provider })).code, project.exists("after")]).toEqual([0, true]);
});

test.each(["workers", "delegate"])("%s refuses --schema, which it could not keep", async (command) => {
  using project = tempProject({ "s.json": '{"type": "object"}' });
  await using provider = scriptedProvider(() => say("prose"));
  const { code, stderr } = await project.run(["--schema", "s.json", command, "do job-a"], { provider });
  expect([code, stderr]).toEqual([1, expect.stringContaining("--schema does not apply")]);
});
