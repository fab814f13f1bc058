import { expect, test } from "bun:test";
import { join } from "node:path";
import { openAgent } from "../../cmd/sdk.ts";
import { finished, sourceRoot, tempProject, until } from "../support/project.ts";
import { call, callCadet, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";

const local = { "ai.provider": "local", "ai.model": "m", "ai.contextTokens": 100_000, "ai.catalogUrl": "" };

const agentIn = (project, provider, options = {}) =>
  openAgent({ cwd: project.root, configDir: project.cadetHome, endpoint: provider?.url, settings: local, ...options });

test("the example adds a tool, answers approvals and reports the change", async () => {
  using project = tempProject({ "src/a.ts": "export function greet() {}\n" });
  await using provider = scriptedProvider([
    callTool("bash", { command: "touch no" }),
    callTool("add_release_note", { note: "New" }),
    say("Noted."),
  ]);
  project.configure({ ...local, "ai.localEndpoint": provider.url });
  const example = join(sourceRoot, "docs/examples/release-notes.ts");
  const child = Bun.spawn([process.execPath, example, "Add a note"], {
    cwd: project.root,
    env: project.env,
    stderr: "pipe",
  });

  expect(await finished(child)).toMatchObject({ code: 0, stdout: "Noted.\nChanged: NOTES.md\n" });
  expect([project.read("NOTES.md"), project.exists("no")]).toEqual(["- New\n", false]);
  expect(provider.requests[0].messages[1].content).toContain("src/a.ts: greet");
});

test("a tool gets only valid input, its error goes to the model, and one that changes things needs approval", async () => {
  using project = tempProject();
  const parameters = { type: "object", properties: { n: { type: "number" } }, required: ["n"] };
  const ran = [];
  const tools = [
    {
      name: "double",
      description: "",
      parameters,
      readOnly: true,
      run: ({ n }) => (n < 0 ? Promise.reject(new Error("Negative")) : `${n * 2}`),
    },
    { name: "store", description: "", parameters, run: ({ n }) => `${ran.push(n)}` },
  ];
  const calls = [
    call("double", { n: 2 }),
    call("double", { n: "two" }),
    call("double", { n: -1 }),
    call("store", { n: 1 }),
  ];
  await using provider = scriptedProvider([callTools(...calls), say("ok")]);
  await using agent = await agentIn(project, provider, { tools });

  expect((await agent.run("go").result).status).toBe("blocked");
  expect(provider.toolResults().join("\n")).toMatch(/^4\ndouble: .*"number".*\nNegative\nNobody can be asked/);
  expect(ran).toEqual([]);
  await expect(agentIn(project, provider, { tools: [{ ...tools[0], name: "bash" }] })).rejects.toThrow("already");
});

test("runs take turns, each with its own events, and a task is never a command", async () => {
  using project = tempProject({ "a.txt": "text" });
  await using provider = scriptedProvider([say("one"), say("two")]);
  await using agent = await agentIn(project, provider);
  const runs = [agent.run("first"), agent.run("/read a.txt"), agent.command("read a.txt")];
  const events = await Promise.all(runs.map((run) => Array.fromAsync(run)));

  expect(events.map((all) => all.at(-1).text.trim())).toEqual(["one", "two", "1\ttext"]);
  expect(events[1].filter(({ type }) => type === "text_delta")).toEqual([{ type: "text_delta", text: "two" }]);
  expect(provider.lastMessage()).toBe("/read a.txt");
});

test("abort stops a command, and close an approval that is never answered", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(() => callTool("bash", { command: "touch begun; sleep 600" }));
  const answers = [true, new Promise(() => {})];
  const agent = await agentIn(project, provider, { approve: () => answers.shift() });
  const first = agent.run("go");
  await until(() => project.exists("begun"));
  first.abort();
  const second = agent.run("again");
  await until(() => answers.length === 0);
  await agent.close();
  expect([(await first.result).status, (await second.result).status]).toEqual(["stopped", "stopped"]);
});

test("the map has each file's top-level definitions, and no ignored file", async () => {
  const sources = {
    "a.ts": ["export default async function one() {\r\n  const inner = 1;\r\n}\r\nexport const two = 2;", "one", "two"],
    "b.py": ["\ufeffclass One:\n    def inner(self): pass\nasync def two(): pass", "One", "two"],
    "c.go": ["type One struct {}\nfunc (o *One) Two() {}", "One", "Two"],
    "d.rs": ["pub(crate) struct One;\npub const fn two() {}", "One", "two"],
    "e.c": ["struct one {\n};\nint declared(void);\nstatic char *two(int a)\n{\n}", "one", "two"],
    "f.java": ["public final class One {\n}", "One"],
    "g.md": ["class Prose"],
  };
  const files = Object.fromEntries(Object.entries(sources).map(([path, [text]]) => [path, text]));
  using project = tempProject({ ...files, ".gitignore": "out.ts", "out.ts": "const built = 1;" }, { git: true });
  await using agent = await agentIn(project);
  const map = (await agent.mapProject()).map(({ path, definitions }) => [path, ...definitions.map(({ name }) => name)]);
  expect(map).toEqual([[".gitignore"], ...Object.entries(sources).map(([path, [, ...names]]) => [path, ...names])]);
});

test("a host's tool gives way to a recorded run's tool of the same name", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("ok")]);
  const tools = [{ name: "note", description: "The host's.", parameters: { type: "object" }, run: () => "" }];
  await using agent = await agentIn(project, provider, { tools });
  await agent.command("agent look around").result;
  expect(provider.requests[0].tools.filter((tool) => tool.function.name === "note")).toHaveLength(1);
});

test("the manual's first example prints the answer, or the failure with its exit code", async () => {
  const [, example] = /```ts\n([\s\S]*?)```/.exec(await Bun.file(join(sourceRoot, "docs/sdk.md")).text());
  const program = example
    .replace('"cadet"', JSON.stringify(join(sourceRoot, "cmd/sdk.ts")))
    .replace("npm test", "true");
  using project = tempProject({ "example.ts": program });
  const run = () =>
    finished(Bun.spawn([process.execPath, "example.ts"], { cwd: project.root, env: project.env, stderr: "pipe" }));
  expect(await run()).toMatchObject({ code: 69, stdout: "", stderr: expect.stringContaining("cadet auth") });

  await using provider = scriptedProvider([say("Fixed.")]);
  project.configure({ ...local, "ai.localEndpoint": provider.url });
  expect(await run()).toMatchObject({ code: 0, stdout: "Fixed.\n" });
});

test("a guard on AskUserQuestion sees the model's question", async () => {
  const guard = { matcher: "AskUserQuestion", hooks: [{ command: "echo 'Decide yourself' >&2; exit 2" }] };
  using project = tempProject({ ".cadet/hooks.json": JSON.stringify({ hooks: { PreToolUse: [guard] } }) });
  await using provider = scriptedProvider([callCadet('askuser "Which store?" SQLite Postgres'), say("ok")]);
  await using agent = await agentIn(project, provider, { trustProject: true, answer: () => "SQLite" });
  await agent.run("go").result;
  expect(provider.lastToolResult()).toBe("A hook blocked this. Decide yourself");
});
