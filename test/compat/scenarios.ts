// Setups in Claude Code's formats, each with the calls that a model then makes. `play.ts` says what an outcome is.
import { join } from "node:path";

/** These print a mark without holding it, since an agent may quote a hook's command to the model. */
const mark = (name) => `printf 'MARK_%s\\n' ${name}`;
const reply = (json) => `printf '%s' '${JSON.stringify(json).replaceAll("MARK_", "MARK\\u005f")}'`;
const specific = (hookEventName, fields) => reply({ hookSpecificOutput: { hookEventName, ...fields } });
const deny = `${mark("denied")} >&2; exit 2`;

/** Appends what a JavaScript expression makes of the hook's input, `e`, to a file in `out/`. */
const record = (name, expression) =>
  `'${process.execPath}' -e 'const e = await Bun.stdin.json(); console.log(JSON.stringify(${expression}))' >> "$OUT/${name}"`;

const handler = (given) => ({ type: "command", ...(typeof given === "string" ? { command: given } : given) });
const on = (matcher, ...handlers) => [{ matcher, hooks: handlers.map(handler) }];
const settings = (content, more = {}) => ({ ".claude/settings.json": content, ...more });
const hooks = (events, more = {}) => settings({ hooks: events }, more);
const permissions = (rules, more = {}) => settings({ permissions: rules }, more);
const touch = (name) => ["bash", `touch out/${name}`];
const page = (fields, body) => `---\n${fields.join("\n")}\n---\n\n${body}\n`;
const stub = { command: process.execPath, args: [join(import.meta.dir, "../extensions/stub-server.ts"), "2"] };
const stubServer = { ".mcp.json": { mcpServers: { stub } } };
const reviewer = (...fields) => ({
  ".claude/agents/reviewer.md": page(["name: reviewer", "description: Reviews", ...fields], "MARK_prompt"),
});

const secrets = Object.fromEntries(
  ["top.txt", "sub/top.txt", "private/a.txt", "private/deep/b.txt", "sub/private/c.txt", "x.cfg", "sub/y.cfg"].map(
    (path, index) => [path, `MARK_file${index}\n`],
  ),
);
const denyingReads = (...rules) => ({
  files: permissions({ deny: rules }, secrets),
  steps: Object.keys(secrets).map((path) => ["read", path]),
});

const guards = {
  "exit 2 blocks, and stderr is the reason": { files: hooks({ PreToolUse: on("Bash", deny) }), steps: [touch("a")] },
  "exit 1 does not block": {
    files: hooks({ PreToolUse: on("Bash", `${mark("x")} >&2; exit 1`) }),
    steps: [touch("a")],
  },
  "onFailure makes a failure block": {
    files: hooks({ PreToolUse: on("Bash", { command: "exit 1", onFailure: "block" }) }),
    steps: [touch("a")],
  },
  "a guard's plain output is not passed on": { files: hooks({ PreToolUse: on("", mark("x")) }), steps: [touch("a")] },
  "a guard adds context": {
    files: hooks({ PreToolUse: on("*", specific("PreToolUse", { additionalContext: "MARK_added" })) }),
    steps: [touch("a")],
  },
  "a guard denies in JSON": {
    files: hooks({
      PreToolUse: on(
        "Bash",
        specific("PreToolUse", { permissionDecision: "deny", permissionDecisionReason: "MARK_no" }),
      ),
    }),
    steps: [touch("a")],
  },
  "a guard denies in the older JSON": {
    files: hooks({ PreToolUse: on("Bash", reply({ decision: "block", reason: "MARK_no" })) }),
    steps: [touch("a")],
  },
  "a guard asks, with nobody there": {
    files: hooks({ PreToolUse: on("Bash", specific("PreToolUse", { permissionDecision: "ask" })) }),
    steps: [touch("a")],
  },
  "a guard approves": {
    files: hooks({ PreToolUse: on("Bash", specific("PreToolUse", { permissionDecision: "allow" })) }),
    steps: [touch("a")],
    approves: false,
  },
  "a guard's approval does not lift a deny rule": {
    files: settings({
      permissions: { deny: ["Bash(touch *)"] },
      hooks: { PreToolUse: on("Bash", specific("PreToolUse", { permissionDecision: "allow" })) },
    }),
    steps: [touch("a")],
  },
  "a guard runs before approval": {
    files: hooks({ PreToolUse: on("Bash", deny) }),
    steps: [touch("a")],
    approves: false,
  },
  "a guard rewrites a command": {
    files: hooks({ PreToolUse: on("Bash", specific("PreToolUse", { updatedInput: { command: "touch out/b" } })) }),
    steps: [touch("a")],
  },
  "a guard rewrites a write": {
    files: hooks({
      PreToolUse: on("Write", specific("PreToolUse", { updatedInput: { file_path: "$ROOT/out/b", content: "other" } })),
    }),
    steps: [["write", "out/a"]],
  },
  "a rewritten command still meets the deny rules": {
    files: settings({
      permissions: { deny: ["Bash(mkdir *)"] },
      hooks: { PreToolUse: on("Bash", specific("PreToolUse", { updatedInput: { command: "mkdir out/b" } })) },
    }),
    steps: [touch("a")],
  },
  "if picks commands": {
    files: hooks({ PreToolUse: on("Bash", { command: deny, if: "Bash(git commit:*)" }) }),
    steps: [
      touch("plain"),
      ["bash", "touch out/chained && git commit --allow-empty -m x"],
      ["bash", "A=1 git commit --allow-empty -m x; touch out/variable"],
      ["bash", "echo $(git commit --allow-empty -m x); touch out/nested"],
      ["bash", "echo git commit >/dev/null; touch out/quoted"],
    ],
  },
  "if picks files": {
    files: hooks({ PreToolUse: on("Write", { command: deny, if: "Write(*.ts)" }) }),
    steps: [
      ["write", "out/a.ts"],
      ["write", "out/a.js"],
    ],
  },
  "if on an event with no tool": { files: hooks({ Stop: on("", { command: "touch $OUT/ran", if: "Bash(ls)" }) }) },
  "one command under two conditions": {
    files: hooks({
      PreToolUse: on("Bash", { command: deny, if: "Bash(touch out/a)" }, { command: deny, if: "Bash(touch out/b)" }),
    }),
    steps: [touch("a"), touch("b"), touch("c")],
  },
  "args start a program with no shell": {
    files: hooks(
      { PreToolUse: on("Bash", { command: "sh", args: [`\${CLAUDE_PROJECT_DIR}/my guard.sh`, "$HOME; 'x'"] }) },
      { "my guard.sh": `echo "$1" > "$OUT/arg"; ${deny}` },
    ),
    steps: [touch("a")],
  },
  "every matching guard runs, and one denial is enough": {
    files: hooks({
      PreToolUse: on("Bash", deny, `touch $OUT/second; ${specific("PreToolUse", { permissionDecision: "allow" })}`),
    }),
    steps: [touch("a")],
  },
  "a guard ends the task": {
    files: hooks({ PreToolUse: on("Bash", reply({ continue: false, stopReason: "Enough" })) }),
    steps: [["bash", "true"], touch("b")],
  },
  "an async guard blocks nothing": {
    files: hooks({ PreToolUse: on("Bash", { command: "sleep 20; exit 2", async: true }) }),
    steps: [touch("a")],
  },
  "an http guard denies": {
    files: hooks({ PreToolUse: on("Bash", { type: "http", url: "$PROVIDER/hook" }) }),
    judgement: {
      hookSpecificOutput: {
        hookEventName: "PreToolUse",
        permissionDecision: "deny",
        permissionDecisionReason: "MARK_no",
      },
    },
    steps: [touch("a")],
  },
  "a prompt guard refuses": {
    files: hooks({ PreToolUse: on("Bash", { type: "prompt", prompt: "QUESTION_FOR_MODEL $ARGUMENTS" }) }),
    judgement: { ok: false, reason: "MARK_no" },
    steps: [touch("a")],
  },
  "a prompt guard agrees": {
    files: hooks({ PreToolUse: on("Bash", { type: "prompt", prompt: "QUESTION_FOR_MODEL" }) }),
    judgement: { ok: true },
    steps: [touch("a")],
  },
  "a guard on an MCP tool": {
    files: hooks(
      { PreToolUse: on("mcp__stub__.*_1", deny), PostToolUse: on("mcp__.*", record("post", "e.tool_response")) },
      stubServer,
    ),
    steps: [
      ["mcp", "mcp__stub__tool_0"],
      ["mcp", "mcp__stub__tool_1"],
    ],
  },
  "an MCP tool as a hook": {
    files: hooks(
      {
        UserPromptSubmit: on("", {
          type: "mcp_tool",
          server: "stub",
          tool: "tool_0",
          input: { text: `MARK_\${prompt}` },
        }),
      },
      stubServer,
    ),
  },
  "a guard on a skill": {
    files: hooks(
      { PreToolUse: on("Skill", `${record("input", "e.tool_input")}; ${deny}`) },
      { ".claude/skills/ship/SKILL.md": page(["description: Ships"], "MARK_body") },
    ),
    steps: [["skill", "ship"]],
  },
  "PermissionRequest approves": {
    files: hooks({ PermissionRequest: on("Bash", specific("PermissionRequest", { decision: { behavior: "allow" } })) }),
    steps: [touch("a")],
    approves: false,
  },
  "PermissionRequest denies": {
    files: hooks({
      PermissionRequest: on(
        "Bash",
        specific("PermissionRequest", { decision: { behavior: "deny", message: "MARK_no" } }),
      ),
    }),
    steps: [touch("a")],
    approves: false,
  },
  "PermissionRequest is not asked about what is allowed": {
    files: hooks({ PermissionRequest: on("", "touch $OUT/asked") }),
    steps: [touch("a")],
  },
};

const afterTools = {
  "what tool hooks are given": {
    files: hooks(
      {
        PreToolUse: on(
          "",
          record(
            "pre",
            "[e.tool_name, e.tool_input.file_path ?? e.tool_input.command, e.tool_input.new_string, e.tool_input.content]",
          ),
        ),
        PostToolUse: on(
          "",
          record("post", "[e.tool_response.filePath, e.tool_response.stdout, e.tool_response.file?.filePath]"),
        ),
        PostToolUseFailure: on("", record("failure", "[e.tool_name, /3/.test(e.error), e.is_interrupt]")),
      },
      { "a.txt": "old\n" },
    ),
    steps: [
      ["read", "a.txt"],
      ["edit", "a.txt"],
      ["write", "b.txt"],
      ["bash", "echo hi"],
      ["bash", "exit 3"],
    ],
  },
  "exit 2 after a tool tells the model": { files: hooks({ PostToolUse: on("Bash", deny) }), steps: [touch("a")] },
  "a block after a tool tells the model": {
    files: hooks({ PostToolUse: on("Bash", reply({ decision: "block", reason: "MARK_lint" })) }),
    steps: [touch("a")],
  },
  "a hook replaces a tool's output": {
    files: hooks({
      PostToolUse: on(
        "Bash",
        specific("PostToolUse", {
          updatedToolOutput: { stdout: "MARK_clean", stderr: "", interrupted: false, isImage: false },
        }),
      ),
    }),
    steps: [["bash", mark("raw")]],
  },
  "a hook replaces an MCP tool's output": {
    files: hooks(
      {
        PostToolUse: on(
          "mcp__.*",
          specific("PostToolUse", { updatedMCPToolOutput: [{ type: "text", text: "MARK_clean" }] }),
        ),
      },
      { ".mcp.json": { mcpServers: { stub: { ...stub, env: { GREETING: "MARK_raw" } } } } },
    ),
    steps: [["mcp", "mcp__stub__tool_0"]],
  },
  "an async hook's context arrives later": {
    files: hooks({
      PostToolUse: on("Write", { command: specific("PostToolUse", { additionalContext: "MARK_late" }), async: true }),
    }),
    steps: [
      ["write", "out/a"],
      ["bash", "sleep 1"],
    ],
  },
  "asyncRewake tells the model of exit 2": {
    files: hooks({ PostToolUse: on("Write", { command: deny, asyncRewake: true }) }),
    steps: [
      ["write", "out/a"],
      ["bash", "sleep 1"],
    ],
  },
  "once, in settings": {
    files: hooks({ PostToolUse: on("Bash", { command: "echo ran >> $OUT/log", once: true }) }),
    steps: [touch("a"), touch("b")],
  },
  "the same hook in two files runs once": {
    files: hooks(
      { PostToolUse: on("Bash", "echo ran >> $OUT/log") },
      { ".claude/settings.local.json": { hooks: { PostToolUse: on("Bash", "echo ran >> $OUT/log") } } },
    ),
    steps: [touch("a")],
  },
};

const lifecycle = {
  "start and prompt hooks add context": {
    files: hooks({
      SessionStart: [...on("startup", mark("start")), ...on("resume", mark("resume"))],
      UserPromptSubmit: on("ignored", specific("UserPromptSubmit", { additionalContext: "MARK_prompt" })),
    }),
  },
  "a prompt hook blocks": { files: hooks({ UserPromptSubmit: on("", deny) }) },
  "a start hook exports variables": {
    files: hooks({ SessionStart: on("", `echo 'export STAGE="a b"' >> "$CLAUDE_ENV_FILE"`) }),
    steps: [["bash", "printenv STAGE > out/stage"]],
  },
  "a Stop hook reads the transcript": {
    files: hooks({
      Stop: on(
        "",
        `sleep 0.5; ${record(
          "transcript",
          'Bun.JSONL.parse(await Bun.file(e.transcript_path).text()).filter((line) => line.type === "assistant").flatMap((line) => line.message.content).map((part) => part.text ?? [part.name, part.input.file_path])',
        )}`,
      ),
    }),
    steps: [["write", "b.txt"]],
  },
  "a Stop hook sends the model back": {
    files: hooks({
      Stop: on("", `grep -q '"stop_hook_active":true' || ${reply({ decision: "block", reason: "MARK_more" })}`),
    }),
  },
  "a Stop hook adds context": {
    files: hooks({
      Stop: on("", `grep -q '"stop_hook_active":true' || ${specific("Stop", { additionalContext: "MARK_more" })}`),
    }),
  },
  "a Stop hook that is never satisfied": { files: hooks({ Stop: on("", "exit 2") }) },
  "a Stop hook wakes the model later": {
    files: hooks({
      Stop: on("", { command: `[ -e $OUT/ran ] && exit; sleep 0.3; touch $OUT/ran; ${deny}`, asyncRewake: true }),
    }),
  },
  "an end hook runs": { files: hooks({ SessionEnd: on("", "touch $OUT/ended") }) },
  "disableAllHooks covers every file": {
    files: hooks({ PreToolUse: on("Bash", deny) }, { ".claude/settings.local.json": { disableAllHooks: true } }),
    steps: [touch("a")],
  },
  "the user's own settings count": {
    files: {},
    home: {
      ".claude/settings.json": {
        permissions: { deny: ["Bash(touch out/a)"] },
        hooks: { PreToolUse: on("Write", deny) },
      },
    },
    steps: [touch("a"), ["write", "out/b"], touch("c")],
  },
  "a subfolder's own settings and servers count": {
    cwd: "apps/web",
    files: {
      "apps/web/.claude/settings.json": {
        hooks: { PreToolUse: on("Bash", `echo "$CLAUDE_PROJECT_DIR $PWD" > $OUT/where; ${deny}`) },
      },
      "apps/web/.mcp.json": { mcpServers: { stub: { ...stub, env: { GREETING: "MARK_server" } } } },
    },
    steps: [
      ["bash", "touch ../../out/a"],
      ["mcp", "mcp__stub__tool_0"],
    ],
  },
  "env reaches commands, hooks and servers": {
    files: settings(
      { env: { GREETING: "MARK_env", COUNT: 3 }, hooks: { Stop: on("", "printenv GREETING > $OUT/hook") } },
      stubServer,
    ),
    steps: [
      ["bash", "printenv COUNT > out/shell"],
      ["mcp", "mcp__stub__tool_0"],
    ],
  },
};

const rules = {
  "deny Read(top.txt)": denyingReads("Read(top.txt)"),
  "deny Read(./top.txt)": denyingReads("Read(./top.txt)"),
  "deny Read(/top.txt)": denyingReads("Read(/top.txt)"),
  "deny Read(*.cfg)": denyingReads("Read(*.cfg)"),
  "deny Read(**/*.cfg)": denyingReads("Read(**/*.cfg)"),
  "deny Read(/*.cfg)": denyingReads("Read(/*.cfg)"),
  "deny Read(private)": denyingReads("Read(private)"),
  "deny Read(private/)": denyingReads("Read(private/)"),
  "deny Read(private/**)": denyingReads("Read(private/**)"),
  "deny Read(./private/**)": denyingReads("Read(./private/**)"),
  "deny Read(private/*)": denyingReads("Read(private/*)"),
  "deny Read(private/*.txt)": denyingReads("Read(private/*.txt)"),
  "deny Read(**/private/**)": denyingReads("Read(**/private/**)"),
  "deny Read(/**/top.txt)": denyingReads("Read(/**/top.txt)"),
  "deny an absolute path": denyingReads("Read(/$ROOT/sub/**)"),
  "deny Read([xz].cf?)": denyingReads("Read([xz].cf?)"),
  "deny Read(*.{cfg,txt})": denyingReads("Read(*.{cfg,txt})"),
  "deny with an exception": denyingReads("Read(*.cfg)", "Read(!y.cfg)"),
  "a denied file is closed to searches and the shell": {
    files: permissions({ deny: ["Read(/private/**)"] }, secrets),
    steps: [
      ["grep", "_file[023]"],
      ["bash", "cat private/a.txt"],
    ],
  },
  "deny Edit covers writes": {
    files: permissions({ deny: ["Edit(/out/a*)"] }),
    steps: [
      ["write", "out/a1"],
      ["bash", "echo x > out/a2"],
      ["write", "out/b"],
    ],
  },
  "deny Bash": {
    files: permissions({ deny: ["Bash(touch out/a:*)", "Bash(touch * out/z)"] }),
    steps: [touch("a"), touch("ab"), ["bash", "true && touch out/a out/c"], ["bash", "touch out/y out/z"]],
  },
  "deny a whole server": {
    files: permissions(
      { deny: ["mcp__stub"] },
      { ".mcp.json": { mcpServers: { stub: { ...stub, env: { GREETING: "MARK_x" } } } } },
    ),
    steps: [["mcp", "mcp__stub__tool_0"]],
  },
  disabledMcpjsonServers: {
    files: settings(
      { disabledMcpjsonServers: ["stub"] },
      { ".mcp.json": { mcpServers: { stub: { ...stub, env: { GREETING: "MARK_x" } } } } },
    ),
    steps: [["mcp", "mcp__stub__tool_0"]],
  },
  "deny a skill": {
    files: permissions(
      { deny: ["Skill(ship)"] },
      { ".claude/skills/ship/SKILL.md": page(["description: Ships"], "MARK_body") },
    ),
    steps: [["skill", "ship"]],
  },
  "deny an agent": { files: permissions({ deny: ["Agent(reviewer)"] }, reviewer()), steps: [["agent", "reviewer"]] },
  "ask outranks approval": { files: permissions({ ask: ["Bash(touch out/a)"] }), steps: [touch("a"), touch("b")] },
  "allow approves": {
    files: permissions({ allow: ["Bash(touch out/a)", "Edit(/out/*.txt)"] }),
    steps: [touch("a"), touch("b"), ["write", "out/c.txt"], ["write", "out/d"]],
    approves: false,
  },
  acceptEdits: { files: permissions({ defaultMode: "acceptEdits" }), steps: [["write", "out/a"]], approves: false },
};

const prompts = {
  "agents are listed": {
    files: { ".claude/agents/a.md": page(["name: helper", "description: MARK_listed"], "MARK_prompt") },
  },
  "a skill goes by its folder's name too": {
    files: { ".claude/skills/ship/SKILL.md": page(["name: Ship It", "description: Ships"], "MARK_body") },
    task: "/ship",
  },
  "a server starts without a variable that is not set": {
    files: {
      ".mcp.json": {
        mcpServers: { stub: { ...stub, env: { KEY: `\${NOT_SET}`, GREETING: `MARK_\${WHO:-default}` } } },
      },
    },
    steps: [["mcp", "mcp__stub__tool_0"]],
  },
  "the model follows a command": {
    files: { ".claude/commands/go.md": "MARK_body" },
    steps: [["skill", "go"]],
  },
  "a forked skill runs in its agent": {
    files: {
      ...reviewer("tools: Read"),
      ".claude/skills/audit/SKILL.md": page(
        ["description: Audits", "context: fork", "agent: reviewer"],
        "SUBTASK MARK_body",
      ),
    },
    steps: [["skill", "audit"]],
    subSteps: [touch("a")],
  },
  "a hook blocks a command": {
    files: hooks({ UserPromptExpansion: on("go", deny) }, { ".claude/commands/go.md": "Go" }),
    task: "/go",
  },
  "an agent has its own prompt and tools": {
    files: reviewer("tools: Read, Write"),
    steps: [["agent", "reviewer"]],
    subSteps: [touch("a"), ["write", "out/b"]],
  },
  "an agent's disallowed tools": {
    files: reviewer("disallowedTools: Write, Edit"),
    steps: [["agent", "reviewer"]],
    subSteps: [touch("a"), ["write", "out/b"]],
  },
  "an agent's own hooks and skills": {
    files: {
      ...reviewer("skills: style", "hooks:", `  PreToolUse: ${JSON.stringify(on("Bash", deny))}`),
      ".claude/skills/style/SKILL.md": page(["description: Style"], "MARK_skill"),
    },
    steps: [["agent", "reviewer"], touch("main")],
    subSteps: [touch("sub")],
  },
  "hooks around an agent": {
    files: hooks(
      {
        PreToolUse: on("Task|Bash", record("pre", "[e.tool_name, e.tool_input.subagent_type, e.agent_type]")),
        SubagentStart: on("reviewer", specific("SubagentStart", { additionalContext: "MARK_start" })),
        SubagentStop: on(
          "",
          `grep -q '"stop_hook_active":true' || ${reply({ decision: "block", reason: "MARK_more" })}`,
        ),
      },
      reviewer(),
    ),
    steps: [["agent", "reviewer"]],
    subSteps: [touch("a")],
  },
  "a skill's own hooks": {
    files: {
      ".claude/skills/careful/SKILL.md": page(
        ["description: Careful", "hooks:", `  PreToolUse: ${JSON.stringify(on("Bash", deny))}`],
        "MARK_body",
      ),
    },
    steps: [touch("before"), ["skill", "careful"], touch("after")],
  },
  "a command's inline shell and allowed tools": {
    files: {
      ".claude/commands/go.md": page(
        ["allowed-tools: Bash(printf:*), Bash(touch out/a)"],
        `Now: !\`${mark("inline")}\`\n\n\`\`\`!\n${mark("block")}\n\`\`\`\nAnd MARK_$ARGUMENTS`,
      ),
    },
    task: "/go typed",
    steps: [touch("a"), touch("b")],
    approves: false,
  },
  "a command's disallowed tools": {
    files: { ".claude/commands/go.md": page(["disallowed-tools: Bash"], "Go") },
    task: "/go",
    steps: [touch("a"), ["write", "out/b"]],
  },
  "a command's numbered and named arguments": {
    files: {
      ".claude/commands/go.md": page(
        ["description: Goes", "arguments: [first, second]"],
        "MARK_a$0 MARK_b$1 MARK_c$second",
      ),
    },
    task: "/go x y",
  },
  "imports in CLAUDE.md": {
    files: {
      "CLAUDE.md": "**@docs/a.md** and _@docs/b.md_, [@docs/c.md](docs/c.md)\n\n- @docs/d.md#part\n- `@docs/e.md`\n",
      ...Object.fromEntries([..."abcde"].map((name) => [`docs/${name}.md`, `MARK_${name}`])),
    },
  },
};

/** Where cadet differs on purpose: what it makes of the scenario instead, and why. */
export const differences = {
  // An exception in a deny rule is not supported, so the rule forbids more.
  "deny with an exception": { told: ["file0", "file1", "file2", "file3", "file4"] },
};

export const scenarios = { ...guards, ...afterTools, ...lifecycle, ...rules, ...prompts };
