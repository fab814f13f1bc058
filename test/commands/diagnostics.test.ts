import { expect, test } from "bun:test";
import { readdirSync } from "node:fs";
import { tempProject } from "../support/project.ts";
import { callCadet, callTool, httpError, say, scriptedProvider } from "../support/provider.ts";

const env = { GITHUB_TOKEN: "ghp_canary0123456789abcdefghij" };
const reading = () =>
  scriptedProvider(({ messages }) => (messages.length === 2 ? callTool("read", { path: "a" }) : say("ok")));

test("the log has a task's steps with no secrets, and --debug adds their output", async () => {
  using project = tempProject({ a: "the content" });
  await using provider = reading();
  const log = () => project.read(`${project.cadetHome}/logs/cadet.log`);
  const { result } = await project.runJson([`use ${env.GITHUB_TOKEN}`], { provider, env });
  expect(Bun.JSONL.parse(log())).toMatchObject([
    { level: "info", message: expect.stringContaining("use ***redacted***") },
    { message: "step 1: read a" },
    { session: result.session },
  ]);
  expect(project.read(`${project.cadetHome}/logs/sessions/${result.session}.log`)).toBe(log());
  await project.run(["--debug", "read it"], { provider });
  expect(log()).toContain("the content");
});

test("the log's level, place and form can be set, and both kinds of log are bounded", async () => {
  using project = tempProject({ a: "a" });
  await using provider = reading();
  await project.run(["-Dlogging.level=WARN", "read it"], { provider });
  expect(project.exists(`${project.cadetHome}/logs`)).toBe(false);

  project.configure({
    logging: {
      logFile: "mine/x.log",
      structuredLogging: false,
      maxLogSize: 0.0001,
      maxLogFiles: 2,
      maxSessionLogs: 2,
      maxSessionLogSize: 0.0001,
    },
  });
  for (let run = 0; run < 3; run++) await project.run(["read it"], { provider });
  const { result } = await project.runJson(["-c", "and again"], { provider });
  await project.run(["-Dlogging.sessionLoggingEnabled=false", "read it"], { provider });
  expect(readdirSync(`${project.cadetHome}/mine`).sort()).toEqual(["x.log", "x.log.1"]);
  expect(project.read(`${project.cadetHome}/mine/x.log`)).toMatch(/^\S+ INFO \[\d+\] (task|step)/);
  expect(readdirSync(`${project.cadetHome}/logs/sessions`)).toHaveLength(2);
  expect(project.read(`${project.cadetHome}/logs/sessions/${result.session}.log`)).not.toContain("read it");
});

test("doctor reports each check, and fails with what to do", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("OK"), httpError(401, "bad key")]);
  const { result } = await project.runJson(["doctor"], { provider });
  expect(result.status).toBe("done");
  expect(result.data.map(({ name }) => name)).toEqual([
    "provider",
    "git",
    "confinement",
    "undo",
    "terminal",
    "extensions",
    "settings",
  ]);
  expect(await project.run(["doctor"], { provider })).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/provider +problem .*bad key/),
  });
  expect((await project.run(["doctor"], { env: { PATH: project.tmp } })).stdout).toMatch(
    /cadet auth[\s\S]*Install git/,
  );
});

test("`config` hides a password or a key inside an address, also from the model and in JSON", async () => {
  using project = tempProject();
  project.configure({
    ai: { providerOptions: { groq: { baseURL: "http://me:canary-one@127.0.0.1:1/v1" } } },
    web: { searchUrl: "http://127.0.0.1:1/mcp?lang=en&exaApiKey=canary-two" },
  });
  await using provider = scriptedProvider([callCadet("config"), say("ok")]);
  await project.run(["show the settings"], { provider });
  for (const shown of [provider.lastToolResult(), (await project.run(["--json", "config"])).stdout]) {
    expect(shown).toContain("127.0.0.1:1/mcp?lang=en&exaApiKey=");
    expect(shown).not.toContain("canary");
  }
});

test("a script from standard input is not taken as empty under --no-stdin", async () => {
  using project = tempProject();
  expect(await project.run(["--no-stdin", "execute", "-"], { stdin: "fail now" })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no standard input"),
  });
});
