import { expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { finished, isRunning, tempProject, until } from "../support/project.ts";
import { call, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";

async function resultsOf(project, inputs, options = {}) {
  await using provider = scriptedProvider([callTools(...inputs.map((input) => call("bash", input))), say("ok")]);
  await project.run(["-y", "--no-stdin", "run them"], { provider, ...options });
  return provider.toolResults();
}

test("a command gets end-of-file, no terminal, and no pager or editor", async () => {
  using project = tempProject({ a: "a" }, { git: true });
  const env = { PAGER: "sleep 50", GIT_PAGER: "sleep 50", EDITOR: "sleep 50", GIT_EDITOR: "sleep 50" };
  const commands = ["cat; echo eof", "ps -o tty= -p $$", "git -p log --format=%s", "git commit --allow-empty"];
  const [input, terminal, paged, edited] = await resultsOf(
    project,
    commands.map((command) => ({ command })),
    { env, stdin: "cadet's own" },
  );
  expect(input).toBe("eof");
  expect(terminal).toMatch(/^\?+\s*$/);
  expect(paged).toBe("Start");
  expect(edited).toContain("empty commit message");
});

test("both outputs arrive in order, also through /dev/stderr, with the exit code", async () => {
  using project = tempProject();
  const [result] = await resultsOf(project, [{ command: "echo 1; echo 2 >&2; echo 3 > /dev/stderr; echo 4; exit 3" }]);
  expect(result).toBe("1\n2\n3\n4\nExit code 3.");
});

test.each([
  ["as it is", () => ({}), "text"],
  ["with a wrapper on the path", (project) => ({ PATH: `${project.path("bin")}:${process.env.PATH}` }), "wrapper"],
  ["with a function in BASH_ENV", (project) => ({ BASH_ENV: project.path("start.sh") }), "from the file"],
  ["with an exported function", () => ({ "BASH_FUNC_cat%%": "() { echo exported; }" }), "exported"],
])("a plain line runs what bash would, %s", async (_how, envOf, printed) => {
  using project = tempProject({ a: "text", "bin/cat": "echo wrapper", "start.sh": "cat() { echo from the file; }" });
  chmodSync(project.path("bin/cat"), 0o755);
  const lines = ["cat  a", "cat a\ncat a", "cat [a]"].map((command) => ({ command }));
  const results = await resultsOf(project, lines, { env: envOf(project) });
  expect(results.map((result) => result.replace("\n", ""))).toEqual([printed, printed + printed, printed]);
});

test("a background child does not hold the step, and does not outlive cadet", async () => {
  using project = tempProject();
  const [pid] = await resultsOf(project, [{ command: "sleep 300 & echo $!" }]);
  expect(pid).toMatch(/^\d+$/);
  await until(() => !isRunning(pid));
});

test("a timeout stops the whole group, by force if need be, and keeps the output so far", async () => {
  using project = tempProject();
  const [result] = await resultsOf(project, [{ command: "trap '' TERM; sleep 300 & echo $!; wait", timeout: 1000 }]);
  expect(result).toMatch(/^\d+\nStopped after 1s/);
  await until(() => !isRunning(Number.parseInt(result, 10)));
});

test("an interrupt stops the running command's group", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([callTool("bash", { command: "sleep 300 & echo $! > pid; wait" })]);
  const child = project.spawn(["-y", "run it"], { provider });
  const pid = await until(() => project.exists("pid") && project.read("pid").trim());
  child.kill("SIGINT");
  expect((await finished(child)).code).toBe(130);
  await until(() => !isRunning(pid));
});

test("enormous output keeps its start and end, and says what was cut", async () => {
  using project = tempProject();
  const [result] = await resultsOf(project, [{ command: "echo first; yes | head -c 50000000; echo last" }]);
  expect(result).toMatch(/^first\n[\s\S]*\[49,970,011 characters cut here\][\s\S]*last\nTo see what was cut/);
  expect(result.length).toBeLessThan(31_000);
});

test("a failed command's result has the lines that stand out in what was cut", async () => {
  using project = tempProject();
  const around = (middle) => `seq -f 'case %g agrees' 5000; ${middle}; seq -f 'case %g agrees' 5000`;
  const manyNames = "seq 100 | tr 0-9 a-j | sed s/^/passed_test/";
  const [odd, amongMany, succeeded] = await resultsOf(project, [
    { command: `${around("echo case 0 differs")}; false` },
    { command: `${around(`${manyNames}; echo FAILED the last`)}; false` },
    { command: around("echo case 0 differs") },
  ]);
  expect(odd).toContain("in what was cut:\n5001: case 0 differs\n");
  expect(amongMany).toContain("in what was cut:\n5101: FAILED the last\n");
  expect(succeeded).not.toContain("differs");
});

test("a person's bash prints all its output on stdout, once, and asks only when it may change something", async () => {
  using project = tempProject();
  expect((await project.run(["bash", "seq", "20000"])).stdout.split("\n")).toHaveLength(20_001);
  expect((await project.run(["bash", "touch a"])).code).toBe(77);
  expect(await project.run(["bash", "touch a; echo made; exit 4", "-f"])).toMatchObject({ code: 1, stdout: "made\n" });
});
