import { expect, test } from "bun:test";
import { mkdirSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { tempProject } from "../support/project.ts";
import { callCadet, say, scriptedProvider } from "../support/provider.ts";
import { openTerminal } from "../support/terminal.ts";
import { bash, tree, write } from "./support.ts";

async function task(project, title, steps, { flags = [], ...options } = {}) {
  await using provider = scriptedProvider([...steps, say(`Finished: ${title}`)]);
  const outcome = await project.runJson(["-y", ...flags, title], { provider, ...options });
  expect(outcome.code).toBe(0);
  return { ...outcome, id: outcome.events.find(({ type }) => type === "task_start").task };
}

test("undo takes back one task at a time, and redo reverses that", async () => {
  using project = tempProject({ a: "0\n", old: "" }, { git: true });
  const states = [tree(project.root)];
  const first = await task(project, "first job", [write("a", "1\n"), bash("mkdir d; mv old d/new")]);
  expect(first.result.changedFiles).toEqual(["a", "d/new", "old"]);
  states.push(tree(project.root));
  await task(project, "second job", [bash("echo 2 > a")]);
  states.push(tree(project.root));
  await task(project, "just a question", [bash("cat a")]);

  for (const [command, state] of [
    ["undo", 2],
    ["undo", 1],
    ["undo", 0],
    ["redo", 1],
    ["redo", 2],
    ["undo", 1],
  ]) {
    expect((await project.run([command, "-f"])).code).toBe(0);
    expect(tree(project.root)).toEqual(states[state]);
  }
  expect((await project.run(["undo", "-f"])).stdout).toBe(
    'Undid "first job": 3 files changed.\n  restored  a\n  removed   d/new\n  restored  old\n',
  );
  expect(await project.run(["undo", "-f"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("nothing to undo"),
  });
});

test("undo needs a person's yes: not -y, not a model, and never in read-only mode", async () => {
  using project = tempProject({ a: "0" });
  await task(project, "change it", [write("a", "1"), callCadet("undo -f")]);
  expect(await project.run(["-y", "undo"])).toMatchObject({ code: 77, stderr: expect.stringContaining("-f") });
  expect((await project.run(["--read-only", "undo", "-f"])).code).toBe(1);
  expect(project.read("a")).toBe("1");

  await using terminal = openTerminal(project, ["undo"]);
  await terminal.waitFor(/restore {2}a[\s\S]*y\/N/i);
  terminal.type("y\r");
  expect(await terminal.child.exited).toBe(0);
  expect(project.read("a")).toBe("0");
});

test("undo stops at a file that the user changed, until told what to do with it", async () => {
  using project = tempProject({ a: "0", b: "0" });
  await task(project, "change both", [bash("printf 1 | tee a b")]);
  project.write("b", "mine");
  const after = async (...args) => [(await project.run([...args, "-f"])).code, project.read("a"), project.read("b")];

  expect((await project.run(["undo", "-f"])).stderr).toContain("b  changed since");
  expect(await after("undo")).toEqual([1, "1", "mine"]);
  expect(await after("undo", "--conflicts", "overwrite")).toEqual([0, "0", "0"]);
  expect(await after("redo")).toEqual([0, "1", "mine"]);
  expect(await after("undo", "--conflicts", "skip")).toEqual([0, "0", "mine"]);
});

test("without git, commands' changes are undone all the same", async () => {
  using project = tempProject({ a: "0" });
  const start = tree(project.root);
  const env = { PATH: join(project.base, "bin") };
  mkdirSync(env.PATH);
  symlinkSync(Bun.which("bash"), join(env.PATH, "bash"));
  await task(project, "no git here", [write("a", "1"), bash("echo > b")], { env });
  expect([(await project.run(["undo", "-f"], { env })).code, tree(project.root)]).toEqual([0, start]);
});

test.each([
  ["has no provider", ["-y", "a bad task"]],
  ["has a mistyped option", ["--modle", "m", "a bad task"]],
  ["has no schema", ["--schema", "missing.json", "a bad task"]],
  ["is a direct command", ["replace", "missing", "x", "y"]],
])("undo after a task that %s and fails at once leaves the good task before it", async (_why, args) => {
  using project = tempProject({ a: "0" });
  await task(project, "a good task", [write("a", "1")]);
  expect((await project.run(args)).code).not.toBe(0);
  expect(await project.run(["undo", "-f"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("changed nothing"),
  });
  expect(project.read("a")).toBe("1");
  await project.run(["undo", "-f"]);
  expect(project.read("a")).toBe("0");
});

test("a terminal is offered the task before one that changed nothing, by name", async () => {
  using project = tempProject({ a: "0" });
  await task(project, "a good task", [write("a", "1")]);
  await task(project, "just a question", []);
  await using terminal = openTerminal(project, ["undo"]);
  await terminal.waitFor('The last task changed nothing. Undo "a good task"?');
  terminal.type("y\r");
  expect([await terminal.child.exited, project.read("a")]).toEqual([0, "0"]);
});

test("--path takes back a part of a task, and the rest can follow", async () => {
  using project = tempProject({ a: "0", b: "0" });
  await task(project, "change both", [bash("printf 1 | tee a b; mkdir d; touch d/c")]);
  const state = () => [project.read("a"), project.read("b"), project.exists("d")];
  expect((await project.run(["undo", "-f", "--path", "nothing"])).stderr).toContain("did not change");
  await project.run(["undo", "-f", "--path", "a", "--path", "d/c"]);
  expect(state()).toEqual(["0", "1", false]);
  await project.run(["undo", "-f"]);
  expect(state()).toEqual(["0", "0", false]);
});

test("the model's next request says what was taken back, once", async () => {
  using project = tempProject({ a: "0" });
  await task(project, "change it", [write("a", "1")]);
  await project.run(["undo", "-f"]);
  await using provider = scriptedProvider([say("ok"), say("ok")]);
  await project.run(["--continue", "what now"], { provider });
  expect(provider.lastMessage()).toContain('The user undid "change it", which changed: a.');
  await project.run(["--continue", "and now"], { provider });
  expect(provider.lastMessage()).not.toContain("undid");
});

test("inside a git hook, the hook's index and repository are left alone", async () => {
  using project = tempProject({ a: "0" }, { git: true });
  const start = tree(project.path(".git"));
  const env = { GIT_DIR: project.path(".git"), GIT_INDEX_FILE: ".git/index", GIT_WORK_TREE: project.home };
  await task(project, "from a hook", [bash("echo 1 > a; touch b")], { env });
  await project.run(["undo", "-f"], { env });
  expect(tree(project.root)).toEqual({ a: expect.stringMatching(/ 0$/) });
  expect(tree(project.path(".git"))).toEqual(start);
});

test("sixteen processes share one store, and each one's change can be undone", async () => {
  const names = Array.from({ length: 16 }, (_, index) => `file${index}`);
  using project = tempProject(Object.fromEntries(names.map((name) => [name, "the same"])));
  const start = tree(project.root);
  const outcomes = await Promise.all(names.map((name) => project.run(["write", name, name, "-f"])));
  expect(outcomes.map(({ code, stderr }) => `${code}${stderr}`)).toEqual(names.map(() => "0"));

  const tasks = (await project.runJson(["task", "list"])).result.data;
  expect(tasks).toHaveLength(16);
  await project.run(["task", "restore", tasks.at(-1).id, "start", "-f"]);
  expect(tree(project.root)).toEqual(start);
});

test("a task's checkpoints are listed, and restoring files takes back later tasks and can be undone", async () => {
  using project = tempProject({ a: "0\n" });
  const { id } = await task(project, "two steps", [write("a", "1\n"), bash("echo 2 >> a")]);
  expect((await project.run(["task", "show"])).stdout).toContain("changed  a  +2 -1");
  await task(project, "one more", [write("b", "")]);

  const { result } = await project.runJson(["task", "checkpoints", id.slice(0, 5)]);
  expect(result.data.map(({ id, label, files }) => `${id} ${label} ${files}`)).toEqual([
    "start before the task ",
    "1 before write a a",
    "2 before bash echo 2 >> a a",
    "end after the task ",
  ]);
  expect((await project.run(["task", "restore", id, "9", "-f"])).stderr).toContain('no checkpoint "9"');
  expect((await project.run(["task", "restore", id, "2"])).code).toBe(77);
  await project.run(["task", "restore", id, "2", "files-only", "-f"]);
  expect([project.read("a"), project.exists("b")]).toEqual(["1\n", false]);
  await project.run(["undo", "-f"]);
  expect([project.read("a"), project.exists("b")]).toEqual(["1\n2\n", true]);
});

test.each([
  [["task", "restore", "ID", "2", "task-only", "-f"], "2", false],
  [["task", "restore", "ID", "2", "files-and-task", "-f"], "1", false],
  [["task", "resume", "ID"], "2", true],
])("%j goes on in a branch of the conversation", async (words, content, sawAnswer) => {
  using project = tempProject({ a: "0" });
  const first = await task(project, "two steps", [write("a", "1"), write("a", "2")]);
  await task(project, "a later task", [], { flags: ["--continue"] });
  expect((await project.run(words.map((word) => word.replace("ID", first.id)))).code).toBe(0);
  expect(project.read("a")).toBe(content);

  await using provider = scriptedProvider([say("ok")]);
  const { result } = await project.runJson(["--continue", "and now"], { provider });
  const sent = JSON.stringify(provider.requests[0].messages);
  expect(["two steps", "Finished: two steps", "a later task"].map((text) => sent.includes(text))).toEqual([
    true,
    sawAnswer,
    false,
  ]);
  expect(result.session).not.toBe(first.result.session);
});

test("a restore with nothing named asks for the task, the checkpoint and the scope", async () => {
  using project = tempProject({ a: "0" });
  await task(project, "change it", [write("a", "1")]);
  await using terminal = openTerminal(project, ["session", "restore"]);
  for (const question of ["Which task?", "Which checkpoint?", "Which scope?"]) {
    await terminal.waitFor(new RegExp(`${question}[\\s\\S]*1`));
    terminal.type("1\r");
  }
  await terminal.waitFor("Put the files back");
  terminal.type("y\r");
  expect(await terminal.child.exited).toBe(0);
  expect(project.read("a")).toBe("0");
});

test("what a check does to the task's files is undone with them", async () => {
  using project = tempProject({ a: "0" });
  await task(project, "change it", [write("a", "1")], { flags: ["--check", "echo formatted >> a"] });
  expect((await project.run(["undo", "-f"])).code).toBe(0);
  expect(project.read("a")).toBe("0");
});
