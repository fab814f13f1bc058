import { describe, expect, test } from "bun:test";
import { finished, tempProject, until } from "../support/project.ts";
import { callTool, httpError, say, scriptedProvider } from "../support/provider.ts";

const make = (path) => callTool("write", { path, content: "made" });
const bash = (command) => callTool("bash", { command });
const hang = () => new Promise(() => {});
const options = ["-y", "-Dperformance.workerConcurrency=1", "-Dai.maxAttempts=1"];

/** Runs cadet through some replies, and interrupts it at the next request. */
async function interrupt(project, args, replies) {
  await using provider = scriptedProvider([...replies, hang]);
  const child = project.spawn([...options, ...args], { provider });
  await until(() => provider.requests.length > replies.length);
  child.kill("SIGINT");
  expect((await finished(child)).code).toBe(130);
}

async function resume(project, args = []) {
  await using provider = scriptedProvider(() => say("ok"));
  const ended = await project.run([...options, ...args, "resume"], { provider });
  return { ...ended, sent: provider.requests.map(({ messages }) => JSON.stringify(messages.slice(1))) };
}

const jobsIn = ({ sent }) => sent.map((text) => /job-\w/.exec(text)[0]);
const workers = ["workers", "do job-a", "do job-b"];
const firstDone = [make("a"), say("made a")];

async function thenUndo(project, args, replies) {
  await interrupt(project, args, replies);
  expect((await project.run(["undo", "-f"])).code).toBe(0);
}

const losingProvider = (flags) => async (project, args, replies) => {
  await using provider = scriptedProvider([...replies, httpError(503)]);
  const { result } = await project.runJson([...options, ...flags, ...args], { provider });
  expect([result.takenBack, result.note ?? ""]).toEqual([true, expect.not.stringContaining("from here")]);
};

describe.each([
  ["--atomic, interrupted", (project, args, replies) => interrupt(project, ["--atomic", ...args], replies)],
  ["--atomic, failed", losingProvider(["--atomic"])],
  ["--attempts", losingProvider(["--attempts", "2", "--check", "true"])],
  ["undo", thenUndo],
])("after %s, a resume", (_name, takeBack) => {
  test("runs finished workers again", async () => {
    using project = tempProject();
    await takeBack(project, workers, firstDone);
    expect(jobsIn(await resume(project))).toEqual(["job-a", "job-b"]);
  });

  test("runs finished passes again", async () => {
    using project = tempProject();
    await takeBack(project, ["loop", "--times=2", "polish it"], firstDone);
    const { sent } = await resume(project);
    expect(sent).toEqual([expect.not.stringContaining("made a"), expect.any(String)]);
  });

  test.each([[["chat", "make a"]], [["agent", "make a"]], [["act", "-f"]]])("of %j tells the model", async (args) => {
    using project = tempProject();
    await using planner = scriptedProvider([say("the plan")]);
    if (args[0] === "act") await project.run(["plan", "make a"], { provider: planner });
    await takeBack(project, args, [make("a")]);
    expect((await resume(project)).sent[0]).toContain("has been taken back");
  });
});

test.each(["undo --path a", "undo --session", "undo --edits", "task restore ID start"])(
  "after %s, a resume runs finished workers again",
  async (line) => {
    using project = tempProject({ a: "start" }, { git: true });
    await interrupt(project, workers, [bash("echo more >> a"), say("made a")]);
    const [{ id }] = (await project.runJson(["task", "list"])).result.data;
    await project.run([...line.replace("ID", id).split(" "), "-f"]);
    expect(project.read("a")).toBe("start");
    expect((await project.run(["resume", "show"])).stdout).toContain("taken back");
    expect(jobsIn(await resume(project))).toEqual(["job-a", "job-b"]);
  },
);

test("work that was brought back, or that another task's undo left alone, is not done again", async () => {
  using project = tempProject();
  await interrupt(project, workers, firstDone);
  for (const line of ["undo -f", "redo -f", "-y write a other", "undo -f"])
    expect((await project.run(line.split(" "))).code).toBe(0);
  expect(jobsIn(await resume(project))).toEqual(["job-b"]);
});

test("when a resume is taken back, only its own work is done again, and only once", async () => {
  using project = tempProject();
  await interrupt(project, [...workers, "do job-c", "do job-d"], firstDone);
  await interrupt(project, ["--atomic", "resume"], [make("b"), say("made b"), make("c"), say("made c")]);
  await interrupt(project, ["resume"], [make("b"), say("made b")]);
  expect(jobsIn(await resume(project))).toEqual(["job-c", "job-d"]);
});

test.each([
  [[], ["workers", "--worktree", "do job-a", "do job-b"]],
  [["--worktree=w"], workers],
])("work that went with its worktree is done again: %j %j", async (flags, args) => {
  using project = tempProject({ s: "start" }, { git: true });
  await interrupt(project, ["--atomic", ...flags, ...args], firstDone);
  expect(jobsIn(await resume(project, flags))).toEqual(["job-a", "job-b"]);
});

test.each(["--atomic", "undo"])("a line is not resumed once %s took back the script's earlier lines", async (way) => {
  using project = tempProject({ script: "write a 1\nchat make b" });
  await interrupt(project, [...(way === "undo" ? [] : [way]), "execute", "script"], [make("b")]);
  if (way === "undo") while (project.exists("a")) expect((await project.run(["undo", "-f"])).code).toBe(0);
  expect(await resume(project)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Run the script again"),
    sent: [],
  });
});

test("the resume of a script's line says that later lines will not run", async () => {
  using project = tempProject({ script: "chat make b\nwrite c 1" });
  await interrupt(project, ["execute", "script"], [make("b")]);
  expect((await resume(project)).stderr).toContain("No later line will run");
});
