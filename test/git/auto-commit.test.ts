import { expect, test } from "bun:test";
import { placeOf } from "../files/place.ts";
import { tempProject } from "../support/project.ts";
import { callCadet, callTool, say, scriptedProvider } from "../support/provider.ts";
import { addHook, lastCommit, status } from "./support.ts";

const bash = (command) => callTool("bash", { command });

function autoCommitting(files, git = {}) {
  const project = tempProject(files, { git: true });
  project.configure({ git: { autoCommitEnabled: true, commitMessageTemplate: "Auto: {task}", ...git } });
  async function task(title, steps, flags = []) {
    await using provider = scriptedProvider([...steps, say("done")]);
    return await project.run(["-y", ...flags, title], { provider });
  }
  return { ...project, task };
}

test("only the task's changes are committed: not the user's, staged or not, and no credential file", async () => {
  using project = autoCommitting({ a: "0", gone: "0", both: "0\n", staged: "0", ".gitignore": "*.log" });
  for (const name of ["both", "staged", "note"]) project.write(name, "mine\n");
  project.git("add", "staged");
  project.write("make.sh", "echo 1 | tee a '[new]' n x.log .env >> both; rm gone n");
  const { stderr } = await project.task("do it $&", [bash("sh make.sh")]);
  expect(lastCommit(project)).toEqual(["Auto: do it $&", "[new]", "a", "gone"]);
  expect(status(project)).toEqual([" M both", "M  staged", "?? .env", "?? make.sh", "?? note"]);
  expect(stderr).toMatch(/left out (both, \.env|\.env, both)/);
});

test("what the model changed after its own commit is committed too, under the default message", async () => {
  using project = autoCommitting({ a: "0" }, { commitMessageTemplate: undefined });
  await project.task("do it", [bash("echo 1 > a; touch b"), callCadet("commit -a Own"), bash("echo 2 > a")]);
  expect(lastCommit(project)).toEqual([expect.stringMatching(/^Auto-commit on \d{4}-\d\d-\d\d [\d:]{8}$/), "a"]);
});

test("a hook that refuses leaves the index as it was, and the task done", async () => {
  using project = autoCommitting({});
  addHook(project, "pre-commit", "echo not today; exit 1");
  expect(await project.task("do it", [bash("touch a")])).toMatchObject({
    code: 0,
    stderr: expect.stringContaining("not today"),
  });
  expect(status(project)).toEqual(["?? a"]);
});

test.each([["--no-git"], ["--no-checkpoints"], ["--check=false"]])("with %s nothing is committed", async (flag) => {
  using project = autoCommitting({});
  await project.task("do it", [bash("touch a"), say("done"), say("done")], [flag]);
  expect(status(project)).toEqual(["?? a"]);
});

test("at an interval, tasks wait and are then committed together", async () => {
  using project = autoCommitting({}, { commitTrigger: "interval" });
  await project.task("task one", [bash("touch a")]);
  expect(status(project)).toEqual(["?? a"]);
  await project.task("task two", [bash("touch b")], ["-Dgit.autoCommitIntervalMinutes=0.00001"]);
  expect(lastCommit(project)).toEqual(["Auto: task one; task two", "a", "b"]);
});

test.each(['{"version":2,"since":0,"tasks":[]}', "{"])(
  "a waiting list of %s is named and left alone",
  async (saved) => {
    using project = autoCommitting({}, { commitTrigger: "interval" });
    const file = `${placeOf(project).workspace.stateDir}/auto-commit.json`;
    project.write(file, saved);
    const { code, stderr } = await project.task("do it", [bash("touch a")]);
    expect([code, project.read(file), status(project)]).toEqual([0, saved, ["?? a"]]);
    expect(stderr).toContain("auto-commit.json is damaged, or from another version");
  },
);

test("a process that stays open commits when the interval is up, and closing waits for the commit", async () => {
  using project = autoCommitting({}, { commitTrigger: "interval", autoCommitIntervalMinutes: 0.005 });
  // The script ends while this hook, and so the commit, is still running.
  addHook(project, "pre-commit", "touch ../stop; sleep 0.5");
  project.write(
    "../script",
    "/chat task one\n/bash -f 'while test -e ../script && ! test -e ../stop; do sleep 0.05; done'\n",
  );
  await using provider = scriptedProvider([bash("touch a"), say("done")]);
  expect((await project.run(["-y", "execute", "../script"], { provider })).code).toBe(0);
  expect(lastCommit(project)).toEqual(["Auto: task one", "a"]);
});

test("an auto-commit's hooks are not given provider keys", async () => {
  using project = autoCommitting({});
  project.env.OPENAI_API_KEY = "sk-test-0123456789abcdef";
  addHook(project, "pre-commit", 'echo "[$OPENAI_API_KEY]" > seen');
  await project.task("do it", [bash("touch a")]);
  expect(project.read("seen")).toBe("[]\n");
});
