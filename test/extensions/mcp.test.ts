import { expect, test } from "bun:test";
import { statSync } from "node:fs";
import { join } from "node:path";
import { isAlive } from "../../lib/process/groups.ts";
import { isRunning, sourceRoot, tempProject, until } from "../support/project.ts";
import { call, callCadet, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";

const bun = process.execPath;
const stubPath = join(import.meta.dir, "stub-server.ts");
const stub = (...args) => ({ command: bun, args: [stubPath, ...args] });
const official = (name) => join(sourceRoot, `node_modules/@modelcontextprotocol/server-${name}/dist/index.js`);
const variable = (name) => `$\{${name}}`;
const mcpTools = (request) =>
  request.tools.map((tool) => tool.function.name).filter((name) => name.startsWith("mcp__"));
const patient = "-Dmcp.startupSeconds=50";

function withServers(servers, files = {}) {
  const project = tempProject(files);
  project.write(join(project.cadetHome, "mcp.json"), JSON.stringify({ mcpServers: servers }));
  return project;
}

test("the official everything and filesystem servers work, and undo covers what they change", async () => {
  using project = tempProject({
    "a.txt": "old",
    ".mcp.json": JSON.stringify({
      mcpServers: {
        everything: { command: bun, args: [official("everything")], env: { SERVICE_TOKEN: variable("MY_TOKEN") } },
        files: { command: bun, args: [official("filesystem"), variable("DIR:-.")] },
      },
    }),
  });
  await using provider = scriptedProvider([
    callTools(
      call("mcp__everything__get-sum", { a: 2, b: 3 }),
      call("mcp__everything__get-sum", { a: "two" }),
      call("mcp__everything__get-env", {}),
      call("mcp__everything__get-tiny-image", {}),
      call("mcp__files__write_file", { path: project.path("a.txt"), content: "new" }),
    ),
    say("ok"),
  ]);
  const env = { MY_TOKEN: "tok-8f3a91c2e7b4d605", KUBECONFIG: "/etc/kube", OPENAI_API_KEY: "sk-not-passed" };
  const { result } = await project.runJson([patient, "--trust-project", "-y", "use them"], { provider, env });

  const [sum, invalid, environment, image] = provider.toolResults();
  expect(sum).toContain("is 5");
  expect(invalid).toMatch(/invalid/i);
  expect(environment).toContain('"SERVICE_TOKEN": "***redacted***"');
  expect(environment).toContain("/etc/kube");
  expect(environment).not.toContain("OPENAI_API_KEY");
  expect(JSON.stringify(image)).toContain("image of 20x20 pixels");
  expect(result).toMatchObject({ status: "done", changedFiles: ["a.txt"] });
  await project.run(["undo", "-f"]);
  expect(project.read("a.txt")).toBe("old");
});

test.each([
  ["streamableHttp", "mcp", []],
  ["sse", "sse", ["--sse"]],
])("the everything server works over %s", async (transport, path, flags) => {
  const probe = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response() });
  const url = `http://127.0.0.1:${probe.port}/${path}`;
  const env = { PORT: String(probe.port) };
  await probe.stop(true);
  await using _server = Bun.spawn([bun, official("everything"), transport], {
    env,
    stdio: ["ignore", "ignore", "ignore"],
  });
  await until(() => fetch(new URL("/", url)).catch(() => false));
  using project = tempProject();
  expect((await project.run(["mcp", "add", "web", url, ...flags])).stderr).toMatch(/Connected: \d+ tools/);
  expect((await project.run(["mcp", "call", "web", "echo", '{"message":"hi"}'])).stdout).toBe("Echo: hi\n");
});

test("a second run starts no server until one is called, sends the same tools, and leaves no process", async () => {
  using project = withServers({ b: stub("2", "../b.log"), a: stub("1", "../a.log") });
  await using provider = scriptedProvider([say("ok"), callTool("mcp__b__tool_1", { text: "hi" }), say("ok")]);
  await project.run([patient, "hello there"], { provider });
  const { code } = await project.run(["--allow", "mcp__b__*", "hello there"], { provider });

  expect([code, provider.lastToolResult()]).toEqual([0, "tool_1: hi"]);
  expect(mcpTools(provider.requests[0])).toEqual(["mcp__a__tool_0", "mcp__b__tool_0", "mcp__b__tool_1"]);
  expect(new Set(provider.requests.map(({ tools }) => JSON.stringify(tools))).size).toBe(1);
  const starts = ["a", "b"].map((name) => project.read(`../${name}.log`).trim().split("\n").map(Number));
  expect(starts.map(({ length }) => length)).toEqual([1, 2]);
  await until(() => !starts.flat().some(isAlive));
});

test("a call needs approval, Plan mode offers none, and an untrusted project's server is never started", async () => {
  using project = withServers(
    { a: stub() },
    { ".mcp.json": JSON.stringify({ mcpServers: { b: stub("1", "started") } }) },
  );
  await using provider = scriptedProvider([callTool("mcp__a__tool_0", {}), say("ok"), say("plan")]);
  const { code, stderr } = await project.run([patient, "hello there"], { provider });
  expect([code, project.exists("started")]).toEqual([77, false]);
  expect(stderr).toContain("--allow 'mcp__a__tool_0'");
  await project.run(["--mode", "plan", "hello there"], { provider });
  expect(mcpTools(provider.requests[2])).toEqual([]);
});

test("a missing, crashing, misconfigured or silent server is reported, and the task goes on", async () => {
  using project = withServers({
    missing: { command: "no-such-program" },
    crashing: { command: "sh", args: ["-c", "echo 'no licence' >&2; exit 1"] },
    unset: { url: variable("NO_SUCH_URL") },
  });
  await using provider = scriptedProvider(() => say("ok"));
  const broken = await project.run([patient, "hello there"], { provider });
  expect(broken.code).toBe(0);
  for (const cause of ["was not found", "no licence", "NO_SUCH_URL"]) expect(broken.stderr).toContain(cause);

  using slow = withServers({ silent: { command: "sh", args: ["-c", "echo $$ >> pids; exec sleep 600"] } });
  // The second run would outlast the test if it waited again.
  for (const seconds of [0.2, 600]) {
    const outcome = await slow.run([`-Dmcp.startupSeconds=${seconds}`, "hello there"], { provider });
    expect(outcome).toMatchObject({ code: 0, stderr: expect.stringContaining("silent is slow to start") });
  }
  const started = slow.exists("pids") ? slow.read("pids").trim().split("\n").map(Number) : [];
  await until(() => !started.some(isAlive));
});

test("a server that dies is started again, and a call that hangs ends at mcp.timeoutSeconds", async () => {
  using project = withServers({ a: stub() });
  const calls = ["stop", "again", "hang"].map((text) => callTool("mcp__a__tool_0", { text }));
  await using provider = scriptedProvider([...calls, say("ok")]);
  await project.run([patient, "-Dmcp.timeoutSeconds=4", "-y", "hello there"], { provider });
  expect(provider.toolResults().join("\n")).toMatch(
    /stopped before it answered.*tool_0: again.*did not answer in time/s,
  );
});

test("a server that does not fit mcp.maxPromptTokens is looked up on demand, under the same rules", async () => {
  using project = withServers({ huge: stub("90"), small: stub() });
  project.configure({ mcp: { maxPromptTokens: 1000 }, security: { deny: ["mcp__huge__tool_8"] } });
  await using provider = scriptedProvider([
    callCadet("mcp tools huge tool_7"),
    callCadet(`mcp__huge__tool_7 '{"text":"hi"}'`),
    callCadet("mcp__huge__tool_8"),
    callCadet("mcp call huge tool_8"),
    say("ok"),
  ]);
  await project.run([patient, "-y", "hello there"], { provider });
  expect(mcpTools(provider.requests[0])).toEqual(["mcp__small__tool_0"]);
  expect(provider.requests[0].messages[0].content).toContain("huge, 89 tools");
  expect(provider.toolResults().join("\n")).toMatch(/What to give back.*\ntool_7: hi\nRefused.*\nRefused/s);
});

test("servers load from the files of Cursor, VS Code, Codex and opencode", async () => {
  const env = (greeting) => ({ GREETING: greeting });
  using project = tempProject({
    ".cursor/mcp.json": `\ufeff${JSON.stringify({ mcpServers: { cursor: { ...stub(), env: env(variable("env:WORD")) } } })}`,
    ".vscode/mcp.json": `// comment\r\n${JSON.stringify({ inputs: [], servers: { code: { ...stub(), env: env("code") } } })}`,
    ".codex/config.toml": `[mcp_servers.codex]\ncommand = "${bun}"\nargs = ["${stubPath}"]\nenv_vars = ["GREETING"]`,
    "opencode.json": JSON.stringify({
      mcp: { open: { type: "local", command: [bun, stubPath], environment: env("{env:WORD}") } },
    }),
  });
  const names = ["cursor", "code", "codex", "open"];
  await using provider = scriptedProvider([
    callTools(...names.map((name) => call(`mcp__${name}__tool_0`, { text: "" }))),
    say("ok"),
  ]);
  await project.run([patient, "--trust-project", "-y", "hello there"], {
    provider,
    env: { WORD: "word", GREETING: "passed" },
  });
  expect(provider.toolResults().map((text) => text.split(" ").at(-1))).toEqual(["word", "code", "passed", "word"]);
});

test("mcp add, disable, enable and remove keep the rest of the file, and keep secrets out of the project", async () => {
  using project = tempProject({ ".mcp.json": '{\n  // ours\n  "mcpServers": {}\n}\n' });
  const listed = async () => (await project.runJson(["mcp", "list"])).result.data;
  await project.run(["trust", "-f"]);
  const secret = ["-e", "API_KEY=abc123", "--", bun, stubPath, "2"];
  expect((await project.run(["mcp", "add", "a", "--project", ...secret])).stderr).toContain(
    "would be saved in the project",
  );
  await project.run(["mcp", "add", "a", ...secret]);
  await project.run(["mcp", "add", "b", "--project", "--", bun, stubPath]);
  expect(statSync(join(project.cadetHome, "mcp.json")).mode & 0o777).toBe(0o600);

  await project.run(["mcp", "disable", "a"]);
  expect(await listed()).toMatchObject([
    { name: "a", enabled: false },
    { name: "b", tools: 1, file: ".mcp.json" },
  ]);
  await project.run(["mcp", "enable", "a"]);
  await project.run(["mcp", "remove", "b"]);
  expect(await listed()).toMatchObject([{ name: "a", tools: 2 }]);
  expect(project.read(".mcp.json")).toContain("// ours");
});

test("a plugin brings its skills, workflows, hooks and servers, until it is disabled or removed", async () => {
  const root = variable("CLAUDE_PLUGIN_ROOT");
  using source = tempProject(
    {
      ".claude-plugin/plugin.json": '{"name": "kit", "description": "A kit"}',
      "skills/tidy/SKILL.md": "---\ndescription: TIDY-SKILL\n---\nBody",
      "commands/greet.md": "GREET-WORKFLOW",
      "hooks/hooks.json": JSON.stringify({ hooks: { SessionStart: [{ hooks: [{ command: `cat "${root}/word"` }] }] } }),
      ".mcp.json": JSON.stringify({ kit: { command: bun, args: [`${root}/server.ts`] } }),
      "server.ts": await Bun.file(stubPath).text(),
      word: "HOOK-WORD",
    },
    { git: true },
  );
  using project = tempProject();
  await using provider = scriptedProvider(() => say("ok"));
  const parts = () =>
    JSON.stringify(provider.requests.at(-1)).match(/TIDY-SKILL|GREET-WORKFLOW|HOOK-WORD|mcp__kit/g) ?? [];
  expect((await project.run(["plugins", "add", `file://${source.root}`])).stdout).toBe("Added kit.\n");
  expect((await project.run(["plugins", "add", source.root])).stderr).toContain("already installed");
  await project.run([patient, "/greet"], { provider });
  expect(parts()).toHaveLength(4);

  await project.run(["plugins", "disable", "kit"]);
  await project.run(["hello there"], { provider });
  expect(parts()).toEqual([]);
  expect((await project.run(["plugins"])).stdout).toBe("kit  disabled  user  A kit\n");
  await project.run(["plugins", "remove", "kit"]);
  expect([project.exists(join(project.cadetHome, "plugins/kit")), source.exists("word")]).toEqual([false, true]);
});

test("a server that a launcher started, and that outstays its input, is stopped too", async () => {
  const launcher = '"$0" -e "$1"; true';
  const lingering = `setInterval(() => {}, 1000); await Bun.write("pid", String(process.pid)); await import(${JSON.stringify(stubPath)})`;
  using project = withServers({ wrapped: { command: "sh", args: ["-c", launcher, bun, lingering] } });
  expect((await project.run(["mcp", "list"])).stdout).toContain("Connected");
  const pid = Number(project.read("pid"));
  try {
    await until(() => !isRunning(pid));
  } finally {
    if (isRunning(pid)) process.kill(pid, "SIGKILL");
  }
});
