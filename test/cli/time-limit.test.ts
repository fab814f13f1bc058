import { expect, test } from "bun:test";
import { tempProject } from "../support/project.ts";
import { say, scriptedProvider } from "../support/provider.ts";

// Nothing here would end by itself, so none of these tests depends on how fast the machine is.
test.each([
  ["a pipe that never closes", `mkfifo in; "$@" --max-time 1s "a task" 0<>in`],
  ["a direct command", `"$@" --max-time 1s bash -f "sleep 600"`],
  ["a script", `"$@" --max-time 1s -s <(yes 'timer wait 0.2' | head -n 5000)`],
  ["a script that never arrives", `mkfifo in; "$@" --max-time 1s -s in`],
  ["a check after a direct command", `"$@" --max-time 1s --check "sleep 600" ls`],
])("--max-time ends %s", async (_name, line) => {
  using project = tempProject();
  await using provider = scriptedProvider([]);
  expect(await project.inShell(line, provider)).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("Out of budget"),
  });
});

test("--max-time kills a run that is blocked on a reader which has stalled", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("0123456789abcde\n".repeat(40_000))]);
  const line = `mkfifo out; "$@" --max-time 5s "say a lot" </dev/null 1<>out; echo $?`;
  expect((await project.inShell(line, provider)).stdout).toBe("137\n");
});

test("a run within its limit does not wait for it", async () => {
  using project = tempProject({ a: "" });
  expect(await project.run(["--max-time", "1h", "ls"])).toMatchObject({ code: 0, stdout: "a\n" });
});
