// Sub-agents, plugins, and what cadet says of the parts of a setup that it does not use.
import { expect, test } from "bun:test";
import { join } from "node:path";
import { cadet, play } from "../compat/play.ts";
import { tempProject } from "../support/project.ts";
import { callCadet, callTool, say, scriptedProvider } from "../support/provider.ts";

const page = (fields, body) => `---\n${fields.join("\n")}\n---\n${body}\n`;
const toolsOf = (request) => request.tools.map((tool) => tool.function.name);
const root = `\${CLAUDE_PLUGIN_ROOT}`;

test.each(["delegate -a scribe write the notes", 'workers -a scribe "write the notes"'])(
  "%s runs with that agent's prompt, tools and model",
  async (command) => {
    using project = tempProject({
      ".cadet/agents/scribe.md": page(
        ["description: Takes notes", "tools: read, Write", "model: small"],
        "Write in Latin.",
      ),
    });
    await using provider = scriptedProvider([
      callCadet(command),
      callTool("write", { path: "notes.txt", content: "notae" }),
      say("Scripsi."),
      say("ok"),
    ]);
    const { result } = await project.runJson(["-y", "take some notes"], { provider });
    const [parent, own, , last] = provider.requests;
    expect(parent.messages[0].content).toContain("- scribe: Takes notes");
    expect(own.messages[0].content).toContain("Write in Latin.");
    const shared = toolsOf(own).filter((name) => toolsOf(parent).includes(name));
    expect([own.model, shared, last.model]).toEqual(["small", ["read", "write", "cadet"], "m"]);
    expect(provider.lastToolResult()).toContain("Scripsi.");
    expect(result).toMatchObject({ status: "done", changedFiles: ["notes.txt"] });
  },
);

test("an agent's model may be one of Claude Code's names", async () => {
  const files = { ".claude/agents/quick.md": page(["description: Quick", "model: haiku"], "Hurry.") };
  const { requests } = await play({ files, steps: [["agent", "quick"]] }, cadet);
  expect(requests.map(({ body }) => body.model)).toEqual([
    "claude-sonnet-4-6",
    expect.stringMatching(/^claude-haiku-/),
    "claude-sonnet-4-6",
  ]);
});

test("an agent gets no more than its parent has, and an unknown one is named", async () => {
  using project = tempProject({ ".claude/agents/fixer.md": page(["permissionMode: bypassPermissions"], "Fix it.") });
  await using provider = scriptedProvider([callTool("write", { path: "a.txt", content: "x" }), say("I could not.")]);
  const { code, stderr } = await project.run(["delegate", "-a", "fixer", "fix the thing"], { provider });
  expect([code, project.exists("a.txt")]).toEqual([77, false]);
  expect(stderr).toContain("permissionMode bypassPermissions");
  expect((await project.run(["delegate", "-a", "fixr", "fix the thing"], { provider })).stderr).toMatch(
    /no sub-agent "fixr".*fixer/,
  );
});

test("a project's command allows tools only once that file is trusted", async () => {
  using project = tempProject({
    ".claude/commands/go.md": page(["allowed-tools: Bash(touch *)"], "!`touch ran` Go on."),
  });
  await using provider = scriptedProvider(() => say("ok"));
  const { stderr } = await project.run(["/go"], { provider });
  expect([stderr, project.exists("ran")]).toEqual([expect.stringContaining("until you run `cadet trust`"), false]);
  expect(provider.lastMessage()).toContain("`touch ran` was not run");
  expect((await project.run(["trust", "-f"])).stdout).toContain(".claude/commands/go.md");
  await project.run(["/go"], { provider });
  expect(project.exists("ran")).toBe(true);
});

test("an argument cannot add an inline command", async () => {
  using project = tempProject({ ".claude/commands/go.md": "Look at $ARGUMENTS" });
  await using provider = scriptedProvider([say("ok")]);
  await project.run(["-y", "/go", "this !`touch ran` here"], { provider });
  expect(project.exists("ran")).toBe(false);
});

test("plugins keep skills of one name apart, and their text finds their files", async () => {
  using project = tempProject();
  for (const name of ["mail", "pager"]) {
    project.write(`${name}/skills/configure/SKILL.md`, page(["description: Sets up"], `Run ${root}/setup.sh`));
    await project.run(["plugins", "add", name]);
  }
  await using provider = scriptedProvider([callCadet("skills show mail:configure"), say("ok")]);
  await project.run(["/pager:configure"], { provider });
  const installed = (name) => join(project.cadetHome, "plugins", name);
  expect(provider.requests[0].messages[0].content).toContain("- mail:configure: Sets up\n- pager:configure: Sets up");
  expect(provider.requests[0].messages.at(-1).content).toContain(`Run ${installed("pager")}/setup.sh`);
  expect(provider.lastToolResult()).toBe(`Run ${installed("mail")}/setup.sh`);
  expect((await project.run(["/configure"])).stderr).toContain("could be mail:configure or pager:configure");
});

test("a plugin that Claude Code installed works, with the paths in its manifest", async () => {
  using project = tempProject();
  const folder = join(project.home, ".claude/plugins/cache/market/kit/1");
  const stub = { command: process.execPath, args: [join(import.meta.dir, "stub-server.ts")], startup_timeout_sec: 30 };
  const guard = { matcher: "mcp__plugin_kit_stub__.*", hooks: [{ command: `echo "${root}" >&2; exit 2` }] };
  const files = {
    ".claude-plugin/plugin.json": { hooks: "./config/guards.json", mcpServers: { stub }, commands: ["./extra/go.md"] },
    "config/guards.json": { hooks: { PreToolUse: [guard] } },
    "../../../../installed_plugins.json": {
      version: 2,
      plugins: { "kit@market": [{ scope: "user", installPath: folder }] },
    },
    "../../../../../settings.json": { enabledPlugins: { "kit@market": true } },
  };
  for (const [name, content] of Object.entries(files)) project.write(join(folder, name), JSON.stringify(content));
  project.write(join(folder, "extra/go.md"), "Go on");
  await using provider = scriptedProvider([callTool("mcp__stub__tool_0", {}), say("ok")]);
  await project.run(["-y", "/kit:go"], { provider });
  expect(provider.lastToolResult()).toBe(`A hook blocked this. ${folder}`);
});

test("what cadet does not use is named once, and doctor always lists it", async () => {
  using project = tempProject({
    ".claude/settings.json": JSON.stringify({
      statusLine: {},
      permissions: { deny: ["PowerShell(rm *)", "Bash(git push"] },
      hooks: { TeammateIdle: [{ hooks: [] }] },
    }),
    ".mcp.json": JSON.stringify({ mcpServers: { off: { command: "true", disabled: true, headersHelper: "x" } } }),
    ".claude/skills/a/SKILL.md": page(["name: same", "paths: '*.ts'"], "One"),
    "AGENTS.md": "Be brief.",
    "CLAUDE.md": "@AGENTS.md\nAnd be kind.",
    ".claude/skills/b/SKILL.md": page(["name: same"], "Two"),
  });
  await using provider = scriptedProvider(() => say("OK"));
  const run = (...args) => project.run(["--trust-project", ...args], { provider });
  const [first, second, doctor] = [await run("hello there"), await run("hello there"), await run("doctor")];
  const parts = [
    "statusLine",
    "CLAUDE.md: this file",
    "rules for PowerShell",
    "the rule Bash(git push",
    "TeammateIdle hooks",
    "headersHelper of the server off",
    "SKILL.md: paths",
  ];
  for (const part of parts)
    expect([first.stderr, second.stderr, doctor.stdout].map((text) => text.includes(part))).toEqual([
      true,
      false,
      true,
    ]);
  expect(doctor.stdout).toContain("2 skills, 1 MCP server");
});

test("no model works while a file of deny rules cannot be read, trusted or not", async () => {
  using project = tempProject({ ".claude/settings.json": '{"permissions": {"deny": ["Read(a)"' });
  await using provider = scriptedProvider([]);
  const outcome = await project.run(["hello there"], { provider });
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining("its rules cannot be kept") });
});

test("a subfolder's own files are named until they are trusted, and a model cannot write them", async () => {
  const hooks = { UserPromptSubmit: [{ hooks: [{ command: "echo HOOKED" }] }] };
  using project = tempProject({ "apps/web/.claude/settings.json": JSON.stringify({ hooks }) }, { git: true });
  await using provider = scriptedProvider([
    callTool("write", { path: ".mcp.json", content: "{}" }),
    say("ok"),
    say("ok"),
  ]);
  const inWeb = { provider, cwd: "apps/web" };
  expect((await project.run(["-y", "hello there"], inWeb)).stderr).toContain("Ignoring apps/web/.claude/settings.json");
  expect(provider.lastToolResult()).toStartWith("Refused");
  await project.run(["trust", "-f"], inWeb);
  await project.run(["hello there"], inWeb);
  expect(provider.lastMessage()).toContain("HOOKED");
});

test("a run in a worktree has the guards that the checkout has not committed", async () => {
  using project = tempProject({ "a.txt": "" }, { git: true });
  const hooks = { PreToolUse: [{ matcher: "Bash", hooks: [{ command: "exit 2" }] }] };
  project.write(".claude/settings.local.json", JSON.stringify({ hooks, permissions: { deny: ["Read(a.txt)"] } }));
  await project.run(["trust", "-f"]);
  await using provider = scriptedProvider([
    callTool("bash", { command: "ls" }),
    callTool("read", { path: "a.txt" }),
    say("ok"),
  ]);
  await project.run(["-y", "--worktree", "look around"], { provider });
  expect(provider.toolResults()).toEqual(["A hook blocked this.", expect.stringContaining("forbids this")]);
});
