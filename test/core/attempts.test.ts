import { expect, test } from "bun:test";
import { finished, tempProject, until } from "../support/project.ts";
import { callCadet, callTool, say, scriptedProvider } from "../support/provider.ts";
import { tree } from "../undo/support.ts";

const write = (path, content) => callTool("write", { path, content });
const bash = (command) => callTool("bash", { command });
const check = ["-y", "--check", "cat s; grep -q good s"];
const failing = (text) => [write("s", text), say("Done."), say("Done."), say("Done.")];

test("a failed attempt is taken back, the next starts afresh with an account, and the last is escalated", async () => {
  using project = tempProject({ s: "start" }, { git: true });
  const committing = [bash("touch junk; git add -A; git commit -qm junk"), ...failing("second try")];
  await using provider = scriptedProvider([...failing("first try"), ...committing, write("s", "good"), say("Fixed.")]);
  const args = [...check, "--attempts", "3", "-Dai.escalateTo=big", "fix it"];
  const { result } = await project.runJson(args, { provider, stdin: "the piped log" });

  expect(result).toMatchObject({ exitCode: 0, text: "Fixed.", changedFiles: ["s"], usage: { requests: 11 } });
  expect(result.attempts).toMatchObject([
    { status: "failed", reason: "check", takenBack: true, model: "local/m" },
    { status: "failed", takenBack: true, changedFiles: ["junk", "s"] },
    { status: "done", takenBack: false, model: "local/big", task: result.task },
  ]);
  expect([project.git("status", "-s"), project.git("log", "--format=%s")]).toEqual([" M s\n", "Start\n"]);
  const { messages } = provider.requests[9];
  expect(messages).toHaveLength(2);
  expect(messages[1].content).toMatch(
    /^fix it[\s\S]*Attempt 1 [\s\S]*\+first try[\s\S]*Attempt 2 [\s\S]*the piped log/,
  );
  expect((await project.run(["task", "diff", result.attempts[0].task])).stdout).toContain("+first try");
});

test("when none passes, all is taken back, and an undo after it leaves the task before", async () => {
  using project = tempProject({ s: "start" });
  await project.run(["write", "earlier", "kept"]);
  const start = tree(project.root);
  await using provider = scriptedProvider([...failing("one"), callCadet("fail too hard")]);
  const { code, stderr } = await project.run([...check, "--attempts", "2", "fix it"], { provider });
  expect([code, stderr]).toEqual([1, expect.stringContaining("None of 2 attempts succeeded")]);
  await project.run(["undo", "-f"]);
  expect(tree(project.root)).toEqual(start);
});

test("each attempt at a saved plan is given the plan", async () => {
  using project = tempProject({ s: "start" });
  await using provider = scriptedProvider([say("the plan"), ...failing("one"), write("s", "good"), say("Fixed.")]);
  await project.run(["plan", "fix it"], { provider });
  expect((await project.run([...check, "--attempts", "2", "act", "-f"], { provider })).code).toBe(0);
  expect(provider.requests[5].messages[1].content).toMatch(/the plan[\s\S]*Attempt 1 /);
});

test("a resume is refused attempts, which would each need its conversation", async () => {
  using project = tempProject();
  expect((await project.run([...check, "--attempts", "2", "resume"])).stderr).toContain("cannot resume");
});

test("one budget covers all the attempts", async () => {
  using project = tempProject({ s: "start" });
  await using provider = scriptedProvider([...failing("one"), write("s", "two")]);
  const { result } = await project.runJson([...check, "--attempts", "5", "--max-steps", "5", "fix it"], { provider });
  expect([result.reason, result.attempts.length, project.read("s")]).toEqual(["budget", 2, "start"]);
});

test("an attempt that cannot be taken back whole ends the run, and is left as it is", async () => {
  using project = tempProject({ s: "start" });
  function userSaves() {
    project.write("s", "the user's");
    return callCadet("fail stuck");
  }
  await using provider = scriptedProvider([write("new", ""), write("s", "one"), userSaves]);
  const { result } = await project.runJson([...check, "--attempts", "3", "fix it"], { provider });
  expect(result).toMatchObject({ exitCode: 1, takenBack: false, text: expect.stringContaining("s: changed since") });
  expect([project.read("s"), project.exists("new")]).toEqual(["the user's", true]);
});

test.each([
  [[], "two"],
  [["--atomic"], "start"],
])("an interrupt starts no further attempt, and with %j leaves %s", async (flags, content) => {
  using project = tempProject({ s: "start" });
  await using provider = scriptedProvider([...failing("one"), bash("printf two > s; sleep 60")]);
  const child = project.spawn([...check, "--attempts", "3", ...flags, "fix it"], { provider });
  await until(() => project.read("s") === "two");
  child.kill("SIGINT");
  expect([(await finished(child)).code, project.read("s")]).toEqual([130, content]);
});

test("--atomic takes back a failed task or a whole failed script, and keeps one that succeeds", async () => {
  using project = tempProject({ s: "start" });
  const start = tree(project.root);
  await using provider = scriptedProvider([
    bash("rm s; touch new"),
    callCadet("fail no"),
    write("s", "kept"),
    say("Done."),
  ]);
  expect((await project.runJson(["-y", "--atomic", "fix it"], { provider })).result).toMatchObject({
    takenBack: true,
    changedFiles: [],
  });
  expect((await project.run(["--atomic", "-s", "-"], { stdin: "write a 1\nwrite b 2\nread missing" })).code).toBe(1);
  expect(tree(project.root)).toEqual(start);
  await project.run(["-y", "--atomic", "fix it"], { provider });
  expect(project.read("s")).toBe("kept");
});

test.each([
  [["--attempts", "2"], "needs --check"],
  [["--attempts", "two", "--check", "true"], "whole number"],
  [["--atomic", "--no-checkpoints"], "need checkpoints"],
])("%j is refused before any request", async (flags, message) => {
  using project = tempProject();
  expect(await project.run([...flags, "fix it"])).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});
