import { expect, test } from "bun:test";
import { readdirSync, renameSync } from "node:fs";
import { tempProject } from "../support/project.ts";
import { callCadet, callTool, say, scriptedProvider } from "../support/provider.ts";

const systemOf = (provider) => provider.requests.at(-1).messages[0].content;

test("-C starts in another folder, where the paths of other options are read too", async () => {
  using project = tempProject({ "a/b/here.txt": "found\n", "a/b/script": "bash -f 'echo $PWD'\n" });
  expect((await project.run(["-C", "a", "-C", "b", "read", "here.txt"])).stdout).toContain("found");
  expect((await project.run(["-s", "script", "-Ca/b"])).stdout).toBe(`${project.path("a/b")}\n`);
  for (const folder of ["nowhere", "a/b/script", ""])
    expect(await project.run(["-C", folder, "ls"])).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("folder"),
    });
});

test("--system-prompt replaces cadet's instructions and keeps the project's, and appended text comes last", async () => {
  using project = tempProject({ "AGENTS.md": "Use tabs." });
  await using provider = scriptedProvider(() => say("ok"));
  const appending = ["--append-system-prompt", "One.", "--append-system-prompt", "Two."];
  await project.run([...appending, "say ok"], { provider });
  expect(systemOf(provider)).toMatch(/^You are cadet[\s\S]*Use tabs[\s\S]*One\.\n\nTwo\.$/);

  await project.run(["say ok", "--system-prompt", "Be a poet."], { provider });
  expect(systemOf(provider)).toMatch(/^Be a poet\.\n\nYou are in [\s\S]*Use tabs/);
  await project.run(["--system-prompt", "Be a poet.", "edit", "change nothing"], { provider });
  expect(provider.requests[2].messages[0].content).toMatch(/^Be a poet\.[\s\S]*SEARCH/);
});

test("an example of each prompt is written, works as an override, and the system one reaches commit", async () => {
  using project = tempProject({}, { git: true });
  await using provider = scriptedProvider(() => say("Add a"));
  await project.run(["say something"], { provider });
  const folder = `${project.cadetHome}/prompts`;
  expect(readdirSync(folder)).toContain("chat.json.example");
  renameSync(`${folder}/system.json.example`, `${folder}/system.json`);
  project.write(
    `${folder}/system.json`,
    project.read(`${folder}/system.json`).replace("You are cadet", "Write in Welsh"),
  );
  project.write("a", "a");
  expect((await project.run(["-y", "commit", "-a"], { provider })).code).toBe(0);
  expect(systemOf(provider)).toMatch(/^Write in Welsh[\s\S]*commit message/);
});

test("CHECKPOINTS_ENABLED is read, below cadet's own variable", async () => {
  using project = tempProject();
  const valueWith = async (env) => (await project.run(["config", "checkpoints.enabled"], { env })).stdout;
  expect(await valueWith({ CHECKPOINTS_ENABLED: "false" })).toBe("false\n");
  expect(await valueWith({ CHECKPOINTS_ENABLED: "false", CADET_CHECKPOINTS_ENABLED: "true" })).toBe("true\n");
});

test("`theme apply` sets a theme, and a model may list themes but not set one", async () => {
  using project = tempProject();
  await project.run(["theme", "apply", "nord", "-s"]);
  await using provider = scriptedProvider([callCadet("theme list"), callCadet("theme apply matrix -s"), say("ok")]);
  await project.run(["-y", "pick a theme"], { provider });
  expect(provider.toolResults()).toEqual([expect.stringContaining("* nord"), expect.stringContaining("Only the user")]);
});

test("an output limit of 0 gives the model all of a long file and of a command's output", async () => {
  using project = tempProject({ long: `${"x".repeat(199)}\n`.repeat(1500) });
  const calls = [callTool("read", { path: "long" }), callTool("bash", { command: "cat long" })];
  await using provider = scriptedProvider([...calls, say("ok")]);
  await project.run(["--context-tokens", "1000000", "-Dcadet.maxCommandOutputChars=0", "read it"], { provider });
  expect(provider.toolResults().map((text) => text.match(/x{199}/g).length)).toEqual([1500, 1500]);
});

test("`usage` adds up every request by day, model and project, also after its session is gone", async () => {
  using project = tempProject({ "other/a": "" });
  const usage = { prompt_tokens: 100, completion_tokens: 7, prompt_tokens_details: { cached_tokens: 60 } };
  await using provider = scriptedProvider(() => say("ok", { usage }));
  expect((await project.run(["usage"])).stderr).toContain("No request");
  await project.run(["say ok"], { provider });
  await project.run(["--model", "n", "workers", "say this", "say that"], { provider, cwd: "other" });
  await project.run(["session", "prune", "--all", "-f"]);
  const time = Date.now() - 40 * 86_400_000;
  const old = { version: 1, time, project: "/old", model: "a/b", requests: 1, inputTokens: 5, cachedTokens: 0 };
  const month = new Date(time).toISOString().slice(0, 7);
  project.write(`${project.cadetHome}/usage/${month}.jsonl`, JSON.stringify({ ...old, outputTokens: 1, cost: 2 }));

  expect((await project.runJson(["usage"])).result.data).toMatchObject({
    total: { requests: 3, inputTokens: 300, cachedTokens: 180, outputTokens: 21, unpriced: 3 },
    models: [
      { model: "local/m", requests: 1 },
      { model: "local/n", requests: 2 },
    ],
    projects: [{ project: project.root }, { project: project.path("other") }],
  });
  expect((await project.runJson(["usage", "--here"])).result.data.total.requests).toBe(1);
  const { stdout } = await project.run(["usage", "60", "--by", "day"]);
  expect(stdout).toMatch(/^DAY .*\n\d{4}-\d\d-\d\d +1 +5 +0 +1 +\$2\.00\n[\s\S]*Total +4 +305 +180 +22 +\$2\.00\+\n$/);
});
