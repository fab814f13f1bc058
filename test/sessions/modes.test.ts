import { expect, test } from "bun:test";
import { finished, tempProject, until } from "../support/project.ts";
import { callTool, httpError, say, scriptedProvider } from "../support/provider.ts";

const write = callTool("write", { path: "a.txt", content: "changed" });
const toolsOf = ({ tools }) => tools.map((tool) => tool.function.name);

test("a plan is saved, `act` needs consent, and acting still needs its own approval", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([write, say("1. Write a.txt"), write, say("blocked")]);
  const planned = await project.run(["-y", "-Dai.planModel=planner", "plan", "add a file"], { provider });
  expect(planned.stdout).toBe("1. Write a.txt\n");
  expect(toolsOf(provider.requests[0])).not.toContain("write");
  expect(provider.lastToolResult()).toContain("Plan mode is read-only");

  expect((await project.run(["-y", "act"], { provider })).code).toBe(77);
  expect((await project.run(["act", "-f", "use tabs"], { provider })).code).toBe(77);
  expect(provider.requests[2].messages.at(-1).content).toMatch(/add a file[\s\S]*1\. Write a.txt[\s\S]*use tabs/);
  expect(provider.requests.map(({ model }) => model)).toEqual(["planner", "planner", "m", "m"]);
  expect(project.exists("a.txt")).toBe(false);
  expect((await project.run(["act", "-f"], { provider })).stderr).toContain("no plan to carry out");
});

test("--execute-plan is the consent, in the same run or a later one", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([
    say("the plan"),
    write,
    say("done"),
    say("another plan"),
    say("done again"),
  ]);
  expect((await project.run(["--mode", "plan", "--execute-plan", "-y", "add a file"], { provider })).stdout).toBe(
    "done\n",
  );
  expect(project.read("a.txt")).toBe("changed");
  await project.run(["--mode", "plan", "add another"], { provider });
  expect((await project.run(["-c", "--execute-plan"], { provider })).stdout).toBe("done again\n");
});

test("a session that was planning stays read-only when continued, until the mode is named", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(() => say("ok"));
  await project.run(["--mode", "plan", "think it over"], { provider });
  await project.run(["-c", "-y", "go on"], { provider });
  await project.run(["-c", "--mode", "agent", "go on"], { provider });
  expect(provider.requests.map((request) => toolsOf(request).includes("edit"))).toEqual([false, false, true]);
});

test("uber mode asks two questions, and any work between starts them again", async () => {
  using project = tempProject();
  expect((await project.run(["ubermode"])).stdout).toBe("Uber mode is on.\n");
  await using provider = scriptedProvider([say("done"), say("yes"), write, say("done"), say("yes"), say("final")]);
  const { stdout } = await project.run(["-y", "do it all"], { provider });
  const asked = provider.requests
    .at(-1)
    .messages.filter(({ role }) => role === "user")
    .map(({ content }) => content.slice(0, 26));
  expect(asked.slice(1)).toEqual([
    "Before you finish, go back",
    "What else depends on this ",
    "Before you finish, go back",
    "What else depends on a.txt",
  ]);
  expect(provider.requests[0].messages[0].content).toContain("Finished means");
  expect(stdout).toBe("final\n");
});

test("a resumed chat remembers how many questions it had passed", async () => {
  using project = tempProject();
  project.configure({ ai: { uberMode: true } });
  await using provider = scriptedProvider([say("done"), say("yes"), () => new Promise(() => {}), say("final")]);
  const child = project.spawn(["do it all"], { provider });
  await until(() => provider.requests.length === 3);
  child.kill("SIGINT");
  await child.exited;
  expect((await project.run(["resume"], { provider })).stdout).toBe("final\n");
});

test.each([
  ["loop", true],
  ["loopfresh", false],
])("%s runs every pass in a fresh conversation", async (name, carries) => {
  using project = tempProject();
  await using provider = scriptedProvider((_body, index) => say(`all done ${index}`));
  const { stdout } = await project.run([name, "--times=3", "polish it"], { provider });
  expect(provider.requests.map(({ messages }) => messages.length)).toEqual([2, 2, 2]);
  expect(provider.lastMessage().includes("all done 1")).toBe(carries);
  expect(stdout).toBe("all done 2\n");
  expect((await project.run([name, "--times=1001", "x"], { provider })).stderr).toContain("at most 1000");
});

test("a loop stops with 69 when the provider goes, and resumes at the interrupted pass", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([
    write,
    say("one"),
    httpError(503),
    () => new Promise(() => {}),
    say("two"),
    say("three"),
  ]);
  expect(
    (await project.run(["-y", "-Dai.maxAttempts=1", "loop", "--times", "3", "polish it"], { provider })).code,
  ).toBe(69);
  const child = project.spawn(["resume"], { provider });
  await until(() => provider.requests.length === 4);
  child.kill("SIGINT");
  expect((await finished(child)).code).toBe(130);
  expect(await project.run(["resume"], { provider })).toMatchObject({
    stdout: "three\n",
    stderr: expect.stringMatching(/^Pass 2 of 3/),
  });
});

test("a plan outlives an `act` that could not reach the model", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("the plan"), httpError(503), say("done")]);
  await project.run(["plan", "add a file"], { provider });
  expect((await project.run(["-Dai.maxAttempts=1", "act", "-f"], { provider })).code).toBe(69);
  expect((await project.run(["act", "-f"], { provider })).stdout).toBe("done\n");
});

test("a loop stores a large input once, not at every pass", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(() => say("ok"));
  const stdin = "a line of the log\n".repeat(100_000);
  await project.run(["loop", "--times=5", "fix these"], { provider, stdin });
  const stored = [...new Bun.Glob("**").scanSync({ cwd: project.cadetHome, absolute: true })];
  expect(stored.reduce((total, path) => total + Bun.file(path).size, 0)).toBeLessThan(1.5 * stdin.length);
  expect(provider.lastMessage()).toContain("All 100,000 lines are in");
});
