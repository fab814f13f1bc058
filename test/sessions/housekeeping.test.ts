import { expect, test } from "bun:test";
import { appendFileSync, readdirSync, utimesSync } from "node:fs";
import { tempProject, until } from "../support/project.ts";
import { callCadet, callTool, say, scriptedProvider } from "../support/provider.ts";

const logOf = (project, id) => `${project.cadetHome}/sessions/${id}.jsonl`;
const stateFiles = (project, pattern) => [...new Bun.Glob(`projects/*/${pattern}`).scanSync(project.cadetHome)];
const listed = async (project) => (await project.runJson(["session", "list"])).result.data.map(({ id }) => id);
const start = async (project, provider, args, options = {}) =>
  (await project.runJson(args, { provider, ...options })).result.session;

test("an export has every task, call and result, also those that were compacted away", async () => {
  using project = tempProject({ "a.md": "```js\ncode\n```\n" });
  const calls = [callTool("bash", { command: "cat a.md" }), callTool("write", { path: "b", content: "b" })];
  const replies = [
    ...calls,
    say("First answer. ".repeat(200)),
    say("Second answer."),
    say("Notes."),
    say("Third answer."),
  ];
  await using provider = scriptedProvider(replies);
  const id = await start(project, provider, ["-y", "first task"]);
  await project.run(["-c", "second task"], { provider });
  expect((await project.run(["-Dcompaction.keepTailEntries=1", "compact", "now"], { provider })).code).toBe(0);
  await project.run(["-c", "third task"], { provider });

  const { stdout } = await project.run(["session", "export"]);
  expect(stdout).toContain("Result of `bash`:\n\n````\n```js\ncode\n```\n````");
  expect(stdout).toMatch(/## first task[\s\S]*First answer[\s\S]*Changed: `b`[\s\S]*Second answer[\s\S]*Third answer/);
  await project.run(["session", "export", id.slice(-8), "-o", "out.json"]);
  const exported = JSON.parse(project.read("out.json"));
  expect(exported.tasks.map(({ status, messages }) => `${status} ${messages.length}`)).toEqual([
    "done 6",
    "done 2",
    "done 2",
  ]);
  expect(JSON.parse((await project.run(["session", "export", "--format", "json"])).stdout)).toEqual(exported);
  expect((await project.run(["session", "export", "-o", "out.json"])).code).toBe(77);

  await project.run(["session", "fork", "-f"]);
  expect((await project.run(["session", "export"])).stdout).toMatch(/## Copied from[\s\S]*Third answer/);
});

test("an export hides a value that has become a secret since, and a model can neither export nor prune", async () => {
  using project = tempProject();
  const value = "q7Zp2Lx9Vb4Nm8Kd3Rt6";
  const calls = ["session export", "session prune --all -f"].map(callCadet);
  await using provider = scriptedProvider([say(`It is ${value}`), ...calls, say("ok")]);
  await project.run(["tell me"], { provider });
  project.write(".env", `API_TOKEN=${value}\n`);
  expect((await project.run(["session", "export"])).stdout).toContain("It is ***redacted***");
  await project.run(["-y", "try it"], { provider });
  expect(provider.toolResults()).toEqual(calls.map(() => expect.stringContaining("Only the user")));
});

test("pruning takes old sessions with their titles and records, after asking, and leaves the rest", async () => {
  using project = tempProject({ "other/a": "" });
  await using provider = scriptedProvider(() => say("ok"));
  const old = await start(project, provider, ["agent", "an old chore, déjà vu"]);
  const elsewhere = await start(project, provider, ["a chore elsewhere"], { cwd: "other" });
  const recent = await start(project, provider, ["agent", "a recent chore"]);
  const longAgo = new Date(Date.now() - 31 * 86_400_000);
  for (const id of [old, elsewhere]) utimesSync(logOf(project, id), longAgo, longAgo);

  expect((await project.run(["session", "prune", "-n"])).stdout).toContain(old);
  expect((await project.run(["-y", "session", "prune"])).code).toBe(77);
  expect((await project.run(["--read-only", "session", "prune", "-f"])).code).toBe(1);
  expect((await project.run(["session", "prune", "--older-than", "30", "-f"])).stderr).toContain("30d");
  expect((await project.run(["session", "prune", elsewhere, "-f"])).stderr).toContain("another project's");
  expect(await listed(project)).toEqual([recent, old]);

  expect((await project.run(["session", "prune", "-f"])).stdout).toStartWith("Removed 1 session and 1 saved file");
  expect([await listed(project), project.exists(logOf(project, elsewhere))]).toEqual([[recent], true]);
  expect((await project.run(["runs"])).stdout).toMatch(/^[^\n]*a recent chore\n$/);
  const histories = stateFiles(project, "history.jsonl").map((file) => project.read(`${project.cadetHome}/${file}`));
  expect(histories.join()).not.toContain("old chore");
  await project.run(["session", "prune", "--all-projects", "-f"]);
  expect(readdirSync(`${project.cadetHome}/sessions`).sort()).toEqual([`${recent}.jsonl`, "open"]);
});

test("saved input goes with its session, but not while a fork needs it", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(() => say("ok"));
  const stdin = "a long line of input\n".repeat(50_000);
  const oneShot = await start(project, provider, ["loop", "--times=1", "read this"], { stdin });
  const source = await start(project, provider, ["read this"], { stdin });
  const fork = (await project.run(["session", "fork", "-f"])).stdout.trim();
  const counts = [stateFiles(project, "artifacts/*").length];
  for (const id of [oneShot, source, fork]) {
    await project.run(["session", "prune", id, "-f"]);
    counts.push(stateFiles(project, "artifacts/*").length);
  }
  expect(counts).toEqual([2, 1, 1, 0]);
});

test("pruning leaves a session that is running", async () => {
  using project = tempProject();
  const answer = Promise.withResolvers();
  await using provider = scriptedProvider([say("ok"), () => answer.promise]);
  await project.run(["a finished task"], { provider });
  const running = project.runJson(["agent", "a slow task"], { provider });
  await until(() => provider.requests.length === 2);
  const { result } = await project.runJson(["session", "prune", "--all", "-f"]);
  answer.resolve(say("ok"));
  const { session } = (await running).result;
  expect([result.data.sessions.length, result.data.inUse, await listed(project)]).toEqual([1, [session], [session]]);
  expect((await project.run(["runs", "verify"])).code).toBe(0);
});

test.each(["null", "[]", "7", '{"type":"message"}', '{"type":"state","state":7}', '{"type":"message","message":{}}'])(
  "a session with the line %s is named, and can still be pruned",
  async (line) => {
    using project = tempProject();
    await using provider = scriptedProvider([say("ok")]);
    const id = await start(project, provider, ["say ok"]);
    appendFileSync(logOf(project, id), `${line}\n`);
    for (const args of [["-c", "go on"], ["session"], ["session", "export"], ["session", "fork", "-f"]])
      expect((await project.run(args, { provider })).stderr).toContain(`${logOf(project, id)} is damaged`);
    expect((await project.run(["session", "prune", id, "-f"])).code).toBe(0);
  },
);

test("a session goes on in a project whose folder has another path, and in no other project", async () => {
  using project = tempProject({ "other/a": "" });
  await using provider = scriptedProvider(() => say("ok"));
  const id = await start(project, provider, ["say ok"]);
  project.write(logOf(project, id), project.read(logOf(project, id)).replace(project.root, "/an/earlier/name"));
  expect(await start(project, provider, ["-c", "go on"])).toBe(id);
  expect((await project.run(["-r", id, "go on"], { provider, cwd: "other" })).stderr).toContain(
    "belongs to the project",
  );
});
