import { expect, test } from "bun:test";
import { appendFileSync, mkdirSync, readdirSync, rmSync, statSync } from "node:fs";
import * as fc from "fast-check";
import { readSession } from "../../lib/session/log.ts";
import { createSession, sessionFile } from "../../lib/session/session.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { cadetCommand, finished, tempProject, until } from "../support/project.ts";
import { call, callCadet, callTool, callTools, httpError, say, scriptedProvider } from "../support/provider.ts";

const hang = () => new Promise(() => {});
const said = (provider) =>
  provider.requests
    .at(-1)
    .messages.filter(({ role }) => role === "user")
    .map(({ content }) => content);
const logOf = (project, id) => `${project.cadetHome}/sessions/${id}.jsonl`;

test("--continue takes this project's latest session, and --resume the one named", async () => {
  using project = tempProject();
  mkdirSync(`${project.base}/other`);
  await using provider = scriptedProvider(() => say("ok"));
  const { result: first } = await project.runJson(["task one"], { provider });
  await project.run(["task two"], { provider });
  const { result: elsewhere } = await project.runJson(["task elsewhere"], { provider, cwd: "../other" });

  await project.run(["-c", "task three"], { provider });
  expect(said(provider)).toEqual(["task two", "task three"]);
  const { result } = await project.runJson(["--resume", first.session.slice(-8), "task four"], { provider });
  expect([result.session, said(provider)]).toEqual([first.session, ["task one", "task four"]]);

  expect((await project.run(["-r", elsewhere.session, "task five"], { provider })).stderr).toContain(
    "belongs to the project",
  );
  expect((await project.runJson(["session", "list"])).result.data.map(({ title }) => title)).toEqual([
    "task four",
    "task three",
  ]);
  expect((await project.runJson(["session", "history"])).result.data).toHaveLength(4);
  expect((await project.runJson(["session", "status"])).result.data).toMatchObject({
    id: first.session,
    messages: 4,
    usage: { requests: 2 },
  });
  expect(statSync(logOf(project, first.session)).mode & 0o777).toBe(0o600);
});

test("a fork never changes its source; new and fork need consent, which -y does not give", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(() => say("ok"));
  const { result } = await project.runJson(["task one"], { provider });
  const source = project.read(logOf(project, result.session));
  for (const verb of ["new", "fork"]) expect((await project.run(["-y", "session", verb])).code).toBe(77);

  await project.run(["session", "fork", "-f"]);
  await project.run(["-c", "task two"], { provider });
  expect(said(provider)).toEqual(["task one", "task two"]);
  expect(project.read(logOf(project, result.session))).toBe(source);

  await project.run(["session", "new", "-f"]);
  await project.run(["-c", "task three"], { provider });
  expect(said(provider)).toEqual(["task three"]);
  await project.run(["session", "resume", result.session]);
  await project.run(["-c", "task four"], { provider });
  expect(said(provider)).toEqual(["task one", "task four"]);
});

test("two processes never write one log, and a killed one's claim is void at once", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([hang, say("ok")]);
  const child = project.spawn(["task one"], { provider });
  await until(() => provider.requests.length === 1);
  expect(await project.run(["-c", "task two"], { provider })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("open in another cadet"),
  });
  child.kill("SIGKILL");
  await child.exited;
  expect((await project.run(["-c", "task two"], { provider })).code).toBe(0);
});

test("after a kill, an unanswered call is reported as interrupted and not run again; half a record is dropped", async () => {
  using project = tempProject();
  const endless = "echo ran >> count; while [ -e count ]; do sleep 0.1; done";
  const calls = [call("bash", { command: "echo first" }), call("bash", { command: endless })];
  await using provider = scriptedProvider([callTools(...calls), say("ok")]);
  const child = project.spawn(["-y", "run it"], { provider });
  await until(() => project.exists("count"));
  child.kill("SIGKILL");
  await child.exited;
  const { id } = (await project.runJson(["session", "status"])).result.data;
  appendFileSync(logOf(project, id), '{"type":"message","mess');

  expect((await project.run(["resume"], { provider })).stdout).toBe("ok\n");
  expect(provider.toolResults()).toEqual(["first", expect.stringContaining("interrupted")]);
  expect(project.read("count")).toBe("ran\n");
  expect(Bun.JSONL.parse(project.read(logOf(project, id))).at(-1).type).toBe("task_end");
});

test("killed at 50 seeded instants, every resume is accepted by a provider that rejects unpaired calls", async () => {
  using project = tempProject({ "a.txt": "text\n".repeat(200) });
  let requests = 0;
  let finishing = false;
  const work = (index) =>
    callTools(
      call("bash", { command: `echo ${index}; cat a.txt` }),
      call("write", { path: "out.txt", content: `${index}` }),
      call("read", { path: "out.txt" }),
    );
  await using provider = scriptedProvider(() => (finishing ? say("ok") : work(requests++)), { keepRequests: false });
  for (const [round, delay] of (await fc.sample(fc.integer({ min: 0, max: 40 }), { seed: 3, numRuns: 50 })).entries()) {
    const before = requests;
    const child = project.spawn(["-y", ...(round === 0 ? [] : ["-c"]), "keep working"], { provider });
    await until(() => requests > before || child.exitCode !== null);
    await Bun.sleep(delay);
    expect(child.exitCode).toBeNull();
    child.kill("SIGKILL");
    await child.exited;
  }
  finishing = true;
  expect((await project.run(["-c", "finish up"], { provider })).code).toBe(0);
}, 240_000);

test("sixteen cadets at once in one home and project corrupt nothing", async () => {
  using project = tempProject({ "a.txt": "a\n" }, { git: true });
  await using provider = scriptedProvider(({ messages }) => {
    const name = messages[1].content.split(" ")[1];
    return messages.length > 2
      ? say(name)
      : callTools(
          call("write", { path: `${name}.txt`, content: name }),
          call("bash", { command: `echo ${name} > ${name}.log` }),
          call("grep", { pattern: "a" }),
        );
  });
  const names = Array.from({ length: 16 }, (_, index) => `n${index}`);
  const runs = await Promise.all(names.map((name) => project.runJson(["-y", `make ${name}`], { provider })));

  expect(runs.map(({ result }) => [result.status, result.text])).toEqual(names.map((name) => ["done", name]));
  expect(runs.flatMap(({ events }) => events.filter(({ type, ok }) => type === "step_end" && !ok))).toEqual([]);
  expect((await project.runJson(["session", "list"])).result.data).toHaveLength(16);
  for (const { result } of runs) expect(readSession(logOf(project, result.session)).messages).toHaveLength(6);
  expect(readdirSync(`${project.cadetHome}/sessions/open`)).toEqual([]);
}, 120_000);

test("a log cut at any byte reads as the conversation at its last whole record", async () => {
  using project = tempProject();
  const workspace = openWorkspace(project.root, project.cadetHome);
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.constant('\n{"type":"context"'),
    fc.constant("é".repeat(90_000)),
  );
  const property = fc.property(fc.array(fc.tuple(text, fc.boolean()), { minLength: 1 }), fc.nat(), (steps, cut) => {
    const session = createSession(workspace, (value) => value);
    const moments = [{ offset: session.offset, messages: [] }];
    for (const [content, compacts] of steps) {
      if (compacts) session.replace([{ role: "user", text: content }]);
      else session.append({ role: "user", text: content });
      moments.push({ offset: session.offset, messages: [...session.messages] });
    }
    session.close();
    const end = moments[0].offset + (cut % (session.offset - moments[0].offset + 1));
    const { offset, messages } = moments.findLast((moment) => moment.offset <= end);
    expect(readSession(sessionFile(workspace, session.id), end)).toMatchObject({ messages, length: offset });
  });
  await fc.assert(property, { seed: 8, numRuns: 60 });
});

test("an interrupt saves a redacted resume point with timers and jobs, which a finished resume clears", async () => {
  using project = tempProject();
  const env = { GITHUB_TOKEN: "ghp_canary0123456789abcdefghij" };
  await using provider = scriptedProvider([
    callCadet("timer create --every 1h look again"),
    callCadet("job start sleep 300"),
    hang,
    say("unrelated"),
    callCadet("timer list"),
    say("ok"),
  ]);
  const child = project.spawn(["-y", `use ${env.GITHUB_TOKEN} here`], { provider, env });
  await until(() => provider.requests.length === 3);
  child.kill("SIGINT");
  expect(await finished(child)).toMatchObject({ code: 130, stderr: expect.stringContaining("`resume` carries on") });
  expect((await project.run(["resume", "show"])).stdout).toMatch(
    /^chat, interrupted .*: use \*\*\*redacted\*\*\* here\nJob j1/,
  );

  await project.run(["-c", "something else"], { provider });
  expect((await project.run(["resume"], { provider })).stdout).toBe("ok\n");
  expect(said(provider).at(-1)).toMatch(/Job j1 \(sleep 300\) was running.\ncadet has exited/);
  expect(provider.lastToolResult()).toContain("look again");
  expect((await project.run(["resume"], { provider })).stderr).toContain("No run was interrupted");
});

test("a provider lost after work began leaves a resume point, which can be discarded", async () => {
  using project = tempProject({ a: "a" });
  await using provider = scriptedProvider([callTool("read", { path: "a" }), httpError(503), httpError(503)]);
  await project.run(["-Dai.maxAttempts=1", "read a file"], { provider });
  expect((await project.run(["-Dai.maxAttempts=1", "resume"], { provider })).code).toBe(69);
  expect((await project.run(["resume", "discard"])).stderr).toContain("read a file");
  expect((await project.run(["resume", "show"])).code).toBe(1);
});

test("the todo list belongs to the session, for a person and the model alike", async () => {
  using project = tempProject();
  await project.run(["todowrite", "write", "the", "parser", "-p", "HIGH"]);
  await project.run(["todowrite", "add", "test it"]);
  await using provider = scriptedProvider([
    callCadet("todowrite update 1 -s completed"),
    callCadet("todowrite remove -i 7"),
    say("ok"),
  ]);
  await project.run(["-c", "get on with it"], { provider });
  expect(provider.lastToolResult()).toContain("no item 7");
  expect((await project.run(["todoread"])).stdout).toBe("1. [x] write the parser (high)\n2. [ ] test it\n");
  await project.run(["todowrite", "clear"]);
  expect((await project.runJson(["todoread"])).result.data).toEqual([]);
});

test.each(["chat", "agent"])("a resumed %s names its request again only after another", async (command) => {
  using project = tempProject();
  await using provider = scriptedProvider([callTool("glob", { pattern: "*" }), hang, hang, say("ok"), say("ok")]);
  const request = "rename the parser\nand keep its tests";
  for (const [index, args] of [[command, request], ["resume"]].entries()) {
    const child = project.spawn(args, { provider });
    await until(() => provider.requests.length > index + 1);
    child.kill("SIGINT");
    await child.exited;
  }
  expect(said(provider).filter((text) => text.startsWith(request))).toHaveLength(1);
  await project.run(["-c", "something else"], { provider });
  await project.run(["resume"], { provider });
  expect(said(provider).at(-2)).toStartWith(request);
});

test("a session whose log was deleted is neither listed nor continued", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(() => say("ok"));
  await project.run(["task one"], { provider });
  rmSync(logOf(project, (await project.runJson(["task two"], { provider })).result.session));
  expect((await project.run(["session", "list"])).stdout).not.toContain("task two");
  expect((await project.run(["session", "history"])).stdout).not.toContain("task two");
  await project.run(["-c", "task three"], { provider });
  expect(said(provider)).toEqual(["task one", "task three"]);
});

test("a record that could not be written whole leaves no half line in the log", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("x".repeat(100_000)), say("ok")]);
  const limited = ["bash", "-c", 'trap "" XFSZ; ulimit -f 64; exec "$@"', "bash", ...cadetCommand];
  const options = { cwd: project.root, env: project.env, stderr: "pipe" };
  expect((await finished(Bun.spawn([...limited, ...provider.flags, "task one"], options))).code).toBe(1);
  expect((await project.runJson(["session", "history"])).result.data).toMatchObject([{ status: "failed" }]);
  expect((await project.run(["-c", "task two"], { provider })).stdout).toBe("ok\n");
});
