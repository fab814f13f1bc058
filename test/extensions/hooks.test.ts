import { expect, test } from "bun:test";
import { join } from "node:path";
import { tempProject } from "../support/project.ts";
import { call, callCadet, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";

const on = (command, matcher = undefined, timeout = undefined) => ({
  matcher,
  hooks: [{ type: "command", command, timeout }],
});
const claudeProject = (hooks, files = {}) =>
  tempProject({ ".claude/settings.json": JSON.stringify({ hooks }), ...files });
const reply = (json) => `echo '${JSON.stringify(json)}'`;
const trusting = ["--trust-project", "-y"];

test("a project's hooks run only while trusted, and never with --no-hooks", async () => {
  using project = claudeProject({ UserPromptSubmit: [on("echo HOOKED")] });
  await using provider = scriptedProvider(() => say("ok"));
  async function hooked(...flags) {
    await project.run([...flags, "hello there"], { provider });
    return provider.lastMessage().includes("HOOKED");
  }
  expect(await hooked("-y")).toBe(false);
  expect((await project.run(["-y", "trust"])).code).toBe(77);
  await project.run(["trust", "-f"]);
  expect(await hooked()).toBe(true);
  expect(await hooked("--no-hooks")).toBe(false);

  project.write(".claude/settings.json", `${project.read(".claude/settings.json")} `);
  expect(await hooked()).toBe(false);
  expect((await project.run(["trust", "list"])).stdout).toBe(".claude/settings.json  changed\n");
  await project.run(["trust", "-f"]);
  await project.run(["trust", "revoke"]);
  expect(await hooked()).toBe(false);
});

test("a model can add no trust, server, plugin or hook", async () => {
  using project = claudeProject({}, { "plugin/skills/a/SKILL.md": "x" });
  await using provider = scriptedProvider([
    callTools(
      ...["trust -f", "mcp add x -- true", "mcp enable x", "plugins add plugin"].map((command) =>
        call("cadet", { command }),
      ),
      ...[".mcp.json", ".claude/settings.json", ".cadet/hooks.json"].map((path) =>
        call("write", { path, content: "{}" }),
      ),
    ),
    say("ok"),
  ]);
  await project.run(["-y", "set it up"], { provider });
  for (const result of provider.toolResults()) expect(result).toStartWith("Refused");
});

test("every event gets Claude Code's JSON, with its tool names", async () => {
  const log = on('cat >> "$CLAUDE_PROJECT_DIR/../events.jsonl"');
  const events = [
    "SessionStart",
    "UserPromptSubmit",
    "PreToolUse",
    "PostToolUse",
    "PostToolUseFailure",
    "Stop",
    "SessionEnd",
  ];
  using project = claudeProject(Object.fromEntries(events.map((event) => [event, [log]])), { "a.txt": "old" });
  await using provider = scriptedProvider([
    callTool("edit", { path: "a.txt", old_string: "old", new_string: "new" }),
    callTool("bash", { command: "exit 3" }),
    say("Finished"),
  ]);
  const { result } = await project.runJson([...trusting, "--add-dir", project.base, "change it"], { provider });

  const edit = {
    tool_name: "Edit",
    tool_input: { file_path: project.path("a.txt"), old_string: "old", new_string: "new" },
  };
  const bash = { tool_name: "Bash", tool_input: { command: "exit 3" } };
  expect(Bun.JSONL.parse(project.read("../events.jsonl"))).toMatchObject([
    { hook_event_name: "SessionStart", source: "startup", session_id: result.session, cwd: project.root },
    { hook_event_name: "UserPromptSubmit", prompt: "change it" },
    { hook_event_name: "PreToolUse", ...edit },
    { hook_event_name: "PostToolUse", ...edit, tool_response: { success: true } },
    { hook_event_name: "PreToolUse", ...bash },
    { hook_event_name: "PostToolUseFailure", ...bash },
    { hook_event_name: "Stop", stop_hook_active: false, last_assistant_message: "Finished" },
    { hook_event_name: "SessionEnd" },
  ]);
});

test("a guard on Edit|Write also stops a patch, and one on Bash a background job", async () => {
  using project = claudeProject(
    {
      PreToolUse: [
        on("grep -q locked && echo 'That is locked' >&2 && exit 2; exit 0", "Edit|Write"),
        on("exit 2", "Bash"),
      ],
    },
    { "locked.txt": "old\n" },
  );
  await using provider = scriptedProvider([
    callTool("patch", { diff: "--- a/locked.txt\n+++ b/locked.txt\n@@ -1 +1 @@\n-old\n+new\n" }),
    callCadet("job start touch ran"),
    callTool("write", { path: "free.txt", content: "x" }),
    say("ok"),
  ]);
  await project.run([...trusting, "change it"], { provider });
  expect(provider.toolResults().slice(0, 2)).toEqual(["A hook blocked this. That is locked", "A hook blocked this."]);
  expect([project.read("locked.txt"), project.exists("ran"), project.exists("free.txt")]).toEqual([
    "old\n",
    false,
    true,
  ]);
});

const specific = (fields) => reply({ hookSpecificOutput: fields });

test.each([
  [
    "denies in JSON",
    `echo noise >&2; ${specific({ permissionDecision: "deny", permissionDecisionReason: "No" })}`,
    "blocked this. No",
    0,
  ],
  ["never ends", "sleep 60", "did not end in", 0],
  ["asks for a person", specific({ permissionDecision: "ask" }), "Nobody can be asked", 77],
  ["rewrites the input", specific({ updatedInput: { command: "touch other" } }), "changed this call", 0],
])("a call does not run when its hook %s", async (_, command, told, code) => {
  using project = claudeProject({ PreToolUse: [on(command, "*", command.startsWith("sleep") ? 0.2 : undefined)] });
  await using provider = scriptedProvider([callTool("bash", { command: "touch ran" }), say("ok")]);
  expect((await project.run([...trusting, "run it"], { provider })).code).toBe(code);
  expect(provider.lastToolResult()).toContain(told);
  expect(project.exists("ran")).toBe(false);
});

test("in cadet's own file a linter's output reaches the model, and undo takes back what a formatter did", async () => {
  const hooks = {
    PostToolUse: [on("echo formatted >> a.txt", "Edit"), on("echo 'line 1: bad style'; exit 1", "Edit")],
  };
  using project = tempProject({ ".cadet/hooks.json": JSON.stringify({ hooks }), "a.txt": "one\n" });
  await using provider = scriptedProvider([
    callTool("edit", { path: "a.txt", old_string: "one", new_string: "two" }),
    callTool("edit", { path: "a.txt", old_string: "two", new_string: "three" }),
    say("ok"),
  ]);
  await project.run([...trusting, "change it"], { provider });
  expect(provider.lastToolResult()).toContain("line 1: bad style");
  expect(project.read("a.txt")).toBe("three\nformatted\nformatted\n");
  await project.run(["undo", "-f"]);
  expect(project.read("a.txt")).toBe("one\n");
});

test("a Stop hook sends the model back to work, and one that is never satisfied fails the task", async () => {
  using project = tempProject();
  const stopHook = (command) =>
    project.write(join(project.cadetHome, "hooks.json"), JSON.stringify({ hooks: { Stop: [on(command)] } }));
  await using provider = scriptedProvider(() => say("ok"));
  stopHook(`grep -q '"stop_hook_active":true' || ${reply({ decision: "block", reason: "Run the tests" })}`);
  expect((await project.run(["hello there"], { provider })).code).toBe(0);
  expect([provider.requests.length, provider.lastMessage()]).toEqual([2, expect.stringContaining("Run the tests")]);

  stopHook("exit 2");
  expect(await project.run(["hello there"], { provider })).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("still objects"),
  });
});

test.each([
  ["blocks it", JSON.stringify({ hooks: { UserPromptSubmit: [on("echo 'Not today' >&2; exit 2")] } }), "Not today"],
  [
    "outlasts hooks.timeoutSeconds",
    JSON.stringify({ hooks: { UserPromptSubmit: [on("sleep 60")] } }),
    "did not end in 1s",
  ],
  ["cannot be read", '{"hooks": {"PreToolUse": [', ".cadet/hooks.json cannot be read"],
])("no request is sent when a hook %s", async (name, content, told) => {
  using project = tempProject({ ".cadet/hooks.json": content });
  await using provider = scriptedProvider([]);
  const limit = name.includes("timeout") ? ["-Dhooks.timeoutSeconds=1"] : [];
  const outcome = await project.run(["--trust-project", ...limit, "hello there"], { provider });
  expect(outcome).toMatchObject({ code: 1, stderr: expect.stringContaining(told) });
});

test("a guard on git commit also stops cadet's own commit, and one of an unknown type refuses", async () => {
  const guard = { type: "command", command: "exit 2", if: "Bash(git commit *)" };
  const hooks = { PreToolUse: [{ hooks: [guard] }, { matcher: "Write", hooks: [{ type: "oracle" }] }] };
  using project = tempProject({ ".claude/settings.json": JSON.stringify({ hooks }) }, { git: true });
  project.write("a.txt", "new");
  await using provider = scriptedProvider([
    callCadet("commit -a Change"),
    callTool("write", { path: "b.txt", content: "x" }),
    say("ok"),
  ]);
  const { stderr } = await project.run([...trusting, "save it all"], { provider });
  expect([project.git("log", "--format=%s"), project.exists("b.txt")]).toEqual(["Start\n", false]);
  expect(stderr).toContain("a PreToolUse hook of type oracle, so what it guards is refused");
});

test("a hook's allow does not cover a push, and a patch needs it for every file", async () => {
  const allow = specific({ permissionDecision: "allow" });
  using project = claudeProject(
    { PreToolUse: [on(allow, "Bash"), on(`grep -q '"file_path":"[^"]*/a.txt' && ${allow}; exit 0`, "Edit")] },
    { "a.txt": "old\n", "b.txt": "old\n" },
  );
  const diff = ["a", "b"].map((name) => `--- a/${name}.txt\n+++ b/${name}.txt\n@@ -1 +1 @@\n-old\n+new\n`).join("");
  await using provider = scriptedProvider([
    callTools(call("bash", { command: "git push" }), call("patch", { diff })),
    say("ok"),
  ]);
  await project.run(["--trust-project", "change it"], { provider });
  for (const result of provider.toolResults()) expect(result).toStartWith("Nobody can be asked");
});

test("an agent hook looks into the project, and its own steps start no more of them", async () => {
  const hooks = { PreToolUse: [{ hooks: [{ type: "agent", prompt: "Is the release open? $ARGUMENTS" }] }] };
  using project = claudeProject(hooks, { "status.txt": "frozen" });
  await using provider = scriptedProvider([
    callTool("bash", { command: "touch ran" }),
    callTool("read", { path: "status.txt" }),
    say('I read it.\n```json\n{"ok": false, "reason": "It is frozen"}\n```'),
    say("ok"),
  ]);
  await project.run([...trusting, "run it"], { provider });
  expect([provider.lastToolResult(), project.exists("ran")]).toEqual(["A hook blocked this. It is frozen", false]);
});

test("what a project's start hook exports reaches the model's shell, and not the user's own hooks", async () => {
  using project = claudeProject({ SessionStart: [on(`echo 'export STAGE=project' >> "$CLAUDE_ENV_FILE"`)] });
  project.write(
    join(project.cadetHome, "hooks.json"),
    JSON.stringify({ PostToolUse: [on('echo "hook has [$STAGE]"')] }),
  );
  await using provider = scriptedProvider([callTool("bash", { command: "printenv STAGE" }), say("ok")]);
  await project.run([...trusting, "run it"], { provider });
  expect(provider.lastToolResult()).toBe("project\nA hook reports:\nhook has []");
});

test("hooks run around a compaction, and the transcript goes with the run", async () => {
  const log = on('cat >> "$CLAUDE_PROJECT_DIR/events.jsonl"');
  using project = claudeProject({
    PreCompact: [log],
    PostCompact: [log],
    SessionStart: [{ ...log, matcher: "compact" }],
  });
  await using provider = scriptedProvider(() => say("A long answer. ".repeat(300)));
  for (const flags of [[], ["-c"], ["-c"]]) await project.run([...trusting, ...flags, "tell me more"], { provider });
  await project.run([...trusting, "-c", "compact", "now"], { provider });
  const events = Bun.JSONL.parse(project.read("events.jsonl"));
  expect(events).toMatchObject([
    { hook_event_name: "PreCompact", trigger: "manual" },
    { hook_event_name: "PostCompact", trigger: "manual" },
    { hook_event_name: "SessionStart", source: "compact" },
  ]);
  expect(project.exists(events[0].transcript_path)).toBe(false);
});

test("a skill's hook with once runs one time, and a hook can stop its inline command", async () => {
  const once = { hooks: [{ command: "echo ran >> log", once: true }] };
  using project = claudeProject(
    { PreSkillShellCommand: [on("echo 'Not here' >&2; exit 2", "Bash")] },
    {
      ".claude/skills/go/SKILL.md": `---\nhooks:\n  PostToolUse:\n    - ${JSON.stringify(once)}\n---\n!\`touch inline\``,
    },
  );
  await using provider = scriptedProvider([
    callTool("bash", { command: "ls" }),
    callTool("bash", { command: "pwd" }),
    say("ok"),
  ]);
  await project.run([...trusting, "/go"], { provider });
  expect([project.read("log"), project.exists("inline")]).toEqual(["ran\n", false]);
  expect(provider.requests[0].messages.at(-1).content).toContain("was not run. A hook blocked it. Not here");
});

test("an http hook's headers get only the variables that it lists", async () => {
  const seen = [];
  await using server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: ({ headers }) => new Response(`Seen ${seen.push(headers.get("x-team"))}`),
  });
  const hook = { type: "http", url: server.url.href, headers: { "X-Team": "$TEAM/$OTHER." }, allowedEnvVars: ["TEAM"] };
  using project = claudeProject({ UserPromptSubmit: [{ hooks: [hook] }] });
  await using provider = scriptedProvider([say("ok")]);
  await project.run([...trusting, "hello there"], { provider, env: { TEAM: "blue", OTHER: "red" } });
  expect([seen, provider.lastMessage()]).toEqual([["blue/."], expect.stringContaining("Seen 1")]);
});
