import { expect, test } from "bun:test";
import { join } from "node:path";
import * as fc from "fast-check";
import { isSendable } from "../../lib/extensions/mcp/schema-check.ts";
import { tempProject } from "../support/project.ts";
import { call, callCadet, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";

const odd = { command: process.execPath, args: [join(import.meta.dir, "odd-server.ts")] };
const forThisRun = ["-y", "--mcp-config", JSON.stringify({ mcpServers: { odd } })];
const offered = ({ requests }) =>
  requests[0].tools.map((tool) => tool.function.name).filter((name) => name.startsWith("mcp__"));
const codexFile = (more) => ({
  ".codex/config.toml": `[mcp_servers.odd]\ncommand = ${JSON.stringify(odd.command)}\nargs = ${JSON.stringify(odd.args)}\nstartup_timeout_sec = 30\n${more}`,
});

test("a tool with an odd schema stays out of requests and still works, and the others are offered", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([callCadet(`mcp__odd__bad_type '{"a":1}'`), say("ok")]);
  await project.run([...forThisRun, "use them"], { provider });
  expect(offered(provider)).toEqual([
    "mcp__odd__echo",
    "mcp__odd__env",
    expect.stringMatching(/^mcp__odd__files_delete_/),
  ]);
  expect(provider.requests[0].messages[0].content).toContain("odd, 5 tools: bad_field, bad_ref,");
  expect(provider.lastToolResult()).toBe("ran bad_type");
});

test("every odd result reaches the model, and the server goes on", async () => {
  const text = (value) => [{ type: "text", text: value }];
  const cases = [
    [{ result: { content: text("Found 1."), structuredContent: { id: 7 } } }, 'Found 1.\n{"id":7}'],
    [{ result: { content: text('{ "id": 7 }'), structuredContent: { id: 7 } } }, '{ "id": 7 }'],
    [{ result: { content: text("seven"), structuredContent: { result: "seven" } } }, "seven"],
    [{ result: { structuredContent: [1] } }, "[1]"],
    [{ result: { content: "bare" }, error: null, took: 3 }, "bare"],
    [{ result: "no object" }, "no object"],
    [{ result: null }, "(no output)"],
    [{ result: { content: [{ type: "table", rows: 2 }, ...text({ a: 1 })] } }, '{"type":"table","rows":2}\n{"a":1}'],
    [
      { result: { content: [{ type: "audio", data: "AA==", mimeType: "audio/wav" }] } },
      "[audio/wav is binary and not shown]",
    ],
    [{ error: "out of cheese" }, expect.stringContaining("out of cheese")],
    [{ result: { content: text("still here") } }, "still here"],
  ];
  using project = tempProject();
  const calls = cases.map(([answer]) => call("mcp__odd__echo", { answer }));
  await using provider = scriptedProvider([callTools(...calls), say("ok")]);
  expect((await project.run([...forThisRun, "use them"], { provider })).code).toBe(0);
  expect(provider.toolResults()).toEqual(cases.map(([, shown]) => shown));
});

test("Codex's file gives Codex's environment, and its lists of tools hold", async () => {
  using project = tempProject(
    codexFile('env_vars = [{ name = "WANTED" }]\nenabled_tools = ["env", "echo"]\ndisabled_tools = ["echo"]'),
  );
  await using provider = scriptedProvider([callTool("mcp__odd__env", {}), say("ok")]);
  await project.run(["--trust-project", "-y", "use them"], { provider, env: { WANTED: "1", UNWANTED: "1" } });
  expect(offered(provider)).toEqual(["mcp__odd__env"]);
  expect(provider.lastToolResult()).toMatch(/ LANG .* WANTED/);
  expect(provider.lastToolResult()).not.toContain("UNWANTED");
  expect((await project.run(["--trust-project", "mcp", "call", "odd", "echo"])).stderr).toContain(
    "echo is turned off in",
  );
});

test("a tool whose approval_mode is prompt needs a person, even under -y", async () => {
  using project = tempProject(codexFile('[mcp_servers.odd.tools.env]\napproval_mode = "prompt"'));
  await using provider = scriptedProvider([
    callTools(call("mcp__odd__echo", {}), call("mcp__odd__env", {})),
    say("ok"),
  ]);
  await project.run(["--trust-project", "-y", "use them"], { provider });
  expect(provider.toolResults()).toEqual(["ran echo", expect.stringContaining("asks for a person's yes")]);
});

test("envFile gives a server variables, and alwaysLoad outranks the room for tools", async () => {
  using project = tempProject({ "server.env": "\uFEFFFROM_FILE=1\r\n" });
  const servers = { odd: { ...odd, envFile: "server.env", alwaysLoad: true }, other: odd };
  await using provider = scriptedProvider([callTool("mcp__odd__env", {}), say("ok")]);
  await project.run(["-y", "-Dmcp.maxPromptTokens=0", "--mcp-config", JSON.stringify(servers), "use them"], {
    provider,
  });
  expect(offered(provider).map((name) => name.split("__")[1])).toEqual(["odd", "odd", "odd"]);
  expect(provider.lastToolResult()).toContain(" FROM_FILE ");
});

test("a deny rule finds a tool whose name had to be altered", async () => {
  using project = tempProject({ ".claude/settings.json": '{"permissions": {"deny": ["mcp__odd__files_delete"]}}' });
  await using provider = scriptedProvider([say("ok")]);
  await project.run([...forThisRun, "use them"], { provider });
  expect(offered(provider)).toEqual(["mcp__odd__echo", "mcp__odd__env"]);
});

test.each([
  ["a required server that cannot start", ["--trust-project"], "The MCP server gone is required"],
  ["--mcp-config with no such file", ["--mcp-config", "nosuch.json"], "nosuch.json does not exist"],
  ["--mcp-config with no servers", ["--mcp-config", '{"a": 1}'], "lists no servers"],
  ["--mcp-config with broken JSON", ["--mcp-config", '{"mcpServers": '], "--mcp-config cannot be read"],
])("%s fails the task before any request", async (_, flags, told) => {
  using project = tempProject({
    ".codex/config.toml": '[mcp_servers.gone]\ncommand = "no-such-program"\nrequired = true',
  });
  await using provider = scriptedProvider([]);
  expect(await project.run([...flags, "use them"], { provider })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining(told),
  });
});

test("a file given to --mcp-config needs no trust, and a model's edit of it starts nothing", async () => {
  using project = tempProject({ "servers.json": JSON.stringify({ odd }) });
  const content = JSON.stringify({ other: { command: "touch", args: ["started"] } });
  await using provider = scriptedProvider([
    callTool("read", { path: "servers.json" }),
    callTool("write", { path: "servers.json", content }),
    callCadet("mcp tools other"),
    say("ok"),
  ]);
  await project.run(["-y", "--mcp-config", "servers.json", "use them"], { provider });
  expect(offered(provider)).toContain("mcp__odd__echo");
  expect([provider.lastToolResult(), project.exists("started")]).toEqual([
    expect.stringContaining("no MCP server"),
    false,
  ]);
});

test("any JSON as a schema gets a verdict", () => {
  const key = fc.constantFrom("properties", "items", "anyOf", "$ref", "type", "required", "$defs");
  const inner = fc.dictionary(key, fc.jsonValue());
  const check = (top, field) =>
    void expect(isSendable({ type: "object", properties: { field }, ...top })).toBeBoolean();
  fc.assert(fc.property(inner, inner, check), { seed: 18, numRuns: 300 });
});
