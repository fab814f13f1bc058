import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { decodeArguments, fitToSchema } from "../../lib/agent/calls/values.ts";
import { findCallMarkup, parseWrittenCalls } from "../../lib/providers/protocols/written-calls.ts";
import { sse } from "../protocols/vendors.ts";
import { tempProject } from "../support/project.ts";
import { call, callTools, say, scriptedProvider } from "../support/provider.ts";

const files = { "a.ts": "one\ntwo\nthree\n", "b.py": "two\n", "sub/c.txt": "inner\n" };
const envelope = "*** Begin Patch\n*** Update File: a.ts\n@@\n-two\n+2\n*** End Patch";

/** Runs one reply's calls, and gives their results and the calls as the next request holds them. */
async function ran(project, reply, flags = ["-y"]) {
  await using provider = scriptedProvider([reply, say("Done.")]);
  const { code } = await project.run([...flags, "Do it"], { provider });
  const history = provider.requests[1].messages.find(({ tool_calls }) => tool_calls).tool_calls;
  return { code, results: provider.toolResults(), history: history.map((each) => each.function) };
}

test("other agents' reading calls, and misencoded ones, give the right result with no approval", async () => {
  using project = tempProject(files);
  const cases = [
    ["Read", { file_path: project.path("a.ts") }, /one.*three/s],
    ["read", { filePath: "a.ts", offset: "2", limit: "1" }, /^\s*2\Wtwo(?!.*\bthree)/s],
    ["read_file", { path: "a.ts", start_line: 2, end_line: 2 }, /^\s*2\Wtwo(?!.*\bthree)/s],
    ["functions.read", { path: "a.ts", offset: "", limit: 0 }, /one.*three/s],
    ["read<|channel|>commentary", JSON.stringify('{"path":"b.py"}'), /two/],
    ["read", '{}{"path":"sub/c.txt"}', /inner/],
    ["read", '{"arguments": {"path": "./sub/c.txt",}}', /inner/],
    ["grep", { pattern: "two", include: '["*.ts"]' }, /^a\.ts(?!.*b\.py)/s],
    ["grep", { pattern: "two", include: "['*.py']" }, /^b\.py/],
    ["grep", { pattern: "two", include: "*.ts, *.py", path: "" }, /a\.ts.*b\.py/s],
    ["grep", { pattern: "two", include: "[*.ts, *.py]" }, /a\.ts.*b\.py/s],
    ["grep", { pattern: "two", include: '"*.py"' }, /^b\.py/],
    ["grep", { pattern: "two", include: "[ab].ts|*.py" }, /a\.ts.*b\.py/s],
    ["grep", { pattern: "tw.", include: "", context: null }, /a\.ts.*b\.py/s],
    ["Grep", { pattern: "TWO", glob: "*.{ts,js}", "-A": 1, "-i": true, "-n": true, output_mode: "content" }, /three/],
    ["Grep", { pattern: "two", type: "py", output_mode: "files_with_matches", head_limit: 5 }, /^b\.py(?!.*two)/s],
    ["Grep", { pattern: "two", type: "ts", glob: "**/*.{ts,tsx}" }, /^a\.ts:2:two$/],
    ["Grep", { pattern: "ne.*tw", multiline: true }, /^a\.ts:1:one\na\.ts:2:two$/],
    ["str_replace_editor", { command: "view", path: "a.ts", view_range: [3, 3] }, /^\s*3\Wthree/],
    ["grep", { pattern: "TWO", case_sensitive: false }, /a\.ts/],
    ["find", { pattern: '["*.ts","*.py"]' }, /a\.ts.*b\.py/s],
    ["glob", { pattern: "*.ts, *.py" }, /a\.ts.*b\.py/s],
    ["glob", { pattern: "'*.txt'", path: '["sub"]' }, /c\.txt/],
    ["grep", { pattern: "inner", path: '["sub"]' }, /c\.txt/],
    ["LS", { path: "sub" }, /c\.txt/],
    ["bash", { cmd: "cat c.txt", workdir: "sub" }, /^inner/],
    ["shell", { command: ["bash", "-lc", "ls; cat c.txt"], workdir: "sub", timeout_ms: 9000 }, /c\.txt\ninner/],
    ["exec_command", { cmd: "cat b.py", workdir: project.root, login: false, yield_time_ms: 1000 }, /^two/],
  ];
  const { code, results, history } = await ran(
    project,
    callTools(...cases.map(([name, input]) => call(name, input))),
    [],
  );
  for (const [index, [name, input, expected]] of cases.entries()) {
    expect(results[index], `${name} ${JSON.stringify(input)}`).toMatch(expected);
    expect(history[index].name).toMatch(/^(read|grep|glob|bash|cadet)$/);
    expect(history[index].arguments).toStartWith('{"');
  }
  expect(code).toBe(0);
});

test.each([
  ["Edit", { file_path: "a.ts", old_string: "two", new_string: "2", replace_all: "false" }],
  ["edit", { filePath: "a.ts", oldString: "two", newString: "2" }],
  ["edit", { path: "a.ts", edits: [{ oldText: "two", newText: "2" }] }],
  [
    "MultiEdit",
    {
      file_path: "a.ts",
      edits: [
        { old_string: "two", new_string: 'it\'s "x"' },
        { old_string: 'it\'s "x"', new_string: "2" },
      ],
    },
  ],
  ["Write", '{"file_path": "a.ts", "content": "one\n2\nthree\n"}'],
  ["replace", { file_path: "a.ts", old_string: "two", new_string: "2", expected_replacements: 1 }],
  ["str_replace_based_edit_tool", { command: "str_replace", path: "a.ts", old_str: "two", new_str: "2" }],
  ["str_replace_editor", { command: "create", path: "a.ts", file_text: "one\n2\nthree\n" }],
  ["apply_patch", { input: envelope }],
  ["apply_patch", envelope],
  ["shell", { command: ["apply_patch", envelope] }],
  ["bash", { command: `apply_patch <<'EOF'\n${envelope}\nEOF` }],
  ["bash", { command: "sleep 0.2; sed -i s/two/2/ a.ts", timeout: 30 }],
])("%s %j makes its change", async (name, input) => {
  using project = tempProject(files);
  await ran(project, callTools(call(name, input)));
  expect(project.read("a.ts")).toBe("one\n2\nthree\n");
});

test.each([
  ["cd sub && ", "."],
  ["cd 'sub/' && ", "."],
  ["", "sub"],
  ['cd "../sub" && ', "sub"],
])("%japply_patch in %s names files from that folder", async (cd, workdir) => {
  using project = tempProject(files);
  const changes = "*** Update File: c.txt\n*** Move to: d.txt\n@@\n-inner\n+moved\n*** Delete File: ../b.py";
  const command = `${cd}apply_patch <<'EOF'\n*** Begin Patch\n${changes}\n*** End Patch\nEOF`;
  await ran(project, callTools(call("shell", { command, workdir })));
  expect([project.read("sub/d.txt"), project.exists("b.py")]).toEqual(["moved\n", false]);
});

test("a call whose meaning is not certain is rejected, and changes nothing", async () => {
  using project = tempProject(files);
  const { results } = await ran(
    project,
    callTools(
      call("grep", { pattern: "two", type: "ts", glob: "*.py" }),
      call("replace", { path: "a.ts", old_string: "two", new_string: "2", expected_replacements: 2 }),
      call("str_replace_editor", { command: "undo_edit", path: "a.ts" }),
      call("bash", { command: `cd absent && apply_patch <<EOF\n${envelope.replace("a.ts", "../a.ts")}\nEOF` }),
      call("grep", { pattern: "two", type: "cobol" }),
      call("write", { path: "a.ts", file_path: "b.py", content: "x" }),
      call("write", '{"path": "a.ts", "content": "cut sh'),
      call("write", '{"path":"a.ts","content":"x"}{"path":"b.py","content":"y"}'),
      call("bash", { command: "true; rm a.ts", workdir: "missing" }),
    ),
  );
  const expected = [
    /"type"/,
    /"expected_replacements"/,
    /with edit/,
    /cd: .*absent/,
    /"type"/,
    /"file_path"/,
    /not valid JSON/,
    /not valid JSON/,
    /missing/,
  ];
  expect(results).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  expect(project.read("a.ts")).toBe(files["a.ts"]);
});

test("other agents' todo calls keep cadet's list", async () => {
  using project = tempProject();
  const todo = (content, status, more = {}) => ({ content, status, ...more });
  const cases = [
    [
      "TodoWrite",
      { todos: [todo("It's --done", "completed", { activeForm: "A" }), todo("-b", "in_progress")] },
      "1. [x] It's --done\n2. [~] -b",
    ],
    [
      "todowrite",
      { todos: JSON.stringify([todo("a", "cancelled"), todo("b", "pending", { priority: "high" })]) },
      "1. [ ] b (high)",
    ],
    ["update_plan", { explanation: "Why", plan: [{ step: "c", status: "in_progress" }] }, "1. [~] c"],
    ["TaskCreate", { subject: "d", description: "e", activeForm: "D" }, "1. [~] c\n2. [ ] d: e"],
    ["TaskUpdate", { taskId: "2", status: "completed" }, "1. [~] c\n2. [x] d: e"],
    ["TaskUpdate", { taskId: 1, status: "deleted" }, "2. [x] d: e"],
    ["TaskList", {}, "2. [x] d: e"],
    ["TodoWrite", { todos: [] }, "(no output)"],
  ];
  const { results, history } = await ran(project, callTools(...cases.map(([name, input]) => call(name, input))), []);
  expect(results).toEqual(cases.map(([, , list]) => list));
  expect(new Set(history.map(({ name }) => name))).toEqual(new Set(["cadet"]));
});

test.each([
  ["Task", { description: "Make", subagent_type: "general-purpose", model: "haiku" }, true],
  ["task", { description: "Make", subagent_type: "general" }, true],
  ["Agent", { description: "Make", run_in_background: false }, true],
  ["Agent", { description: "Look", subagent_type: "Explore" }, false],
  ["delegate", {}, false],
])("%s %j starts a sub-agent of that kind", async (name, input, mayWrite) => {
  using project = tempProject();
  const prompt = "Make 'new.txt'.\nUse --max-steps 1";
  await using provider = scriptedProvider([
    callTools(call(name, { ...input, [name === "delegate" ? "question" : "prompt"]: prompt })),
    callTools(call("write", { path: "new.txt", content: "x" })),
    say("Report."),
    say("Done."),
  ]);
  await project.run(["-y", "Do it"], { provider });
  expect(provider.requests[1].messages[1].content).toContain(prompt);
  expect([provider.lastToolResult(), project.exists("new.txt")]).toEqual([
    expect.stringContaining("Report."),
    mayWrite,
  ]);
});

test("other agents' calls drive a job at a terminal", async () => {
  using project = tempProject();
  const { results } = await ran(
    project,
    callTools(
      call("exec_command", {
        cmd: "read -p '> ' a; echo \"$a\" > got.txt; read -p '> ' b",
        tty: true,
        shell: "/bin/bash",
      }),
      call("write_stdin", { session_id: 1, chars: "echo " }),
      call("write_stdin", { session_id: 1, chars: "'Up'\n", yield_time_ms: 500 }),
      call("write_stdin", { session_id: 1, chars: "" }),
      call("write_stdin", { session_id: 1, chars: "\x03" }),
      call("Bash", { command: "sleep 50", run_in_background: true }),
      call("BashOutput", { bash_id: "j2" }),
      call("TaskStop", { task_id: "j2" }),
    ),
  );
  expect(project.read("got.txt")).toBe("echo 'Up'\n");
  expect([results[3], results[4], results[6], results[7]]).toEqual(
    [/j1 running/, /j1 (?!running)/, /j2 running/, /j2 was stopped/].map((pattern) => expect.stringMatching(pattern)),
  );
});

test("other agents' calls reach notebooks, skills and folders", async () => {
  const cell = (id) => ({ id, cell_type: "code", metadata: {}, outputs: [], execution_count: null, source: [id] });
  using project = tempProject({
    ...files,
    "n.ipynb": JSON.stringify({ nbformat: 4, nbformat_minor: 5, metadata: {}, cells: [cell("a"), cell("b")] }),
  });
  project.write(`${project.home}/.claude/skills/tidy/SKILL.md`, "---\ndescription: Tidy\n---\nSort the imports.\n");
  const { results } = await ran(
    project,
    callTools(
      call("Skill", { skill: "tidy" }),
      call("LS", { path: ".", ignore: ["*.py", "sub"] }),
      call("NotebookEdit", { notebook_path: "n.ipynb", cell_id: "b", new_source: "-x\nprint('y')" }),
      call("NotebookEdit", { notebook_path: "n.ipynb", cell_id: "a", new_source: "", edit_mode: "delete" }),
      call("NotebookEdit", { notebook_path: "n.ipynb", new_source: "# T", cell_type: "markdown", edit_mode: "insert" }),
    ),
  );
  expect(results.slice(0, 2)).toEqual([expect.stringContaining("Sort the imports"), "a.ts\nn.ipynb"]);
  expect(JSON.parse(project.read("n.ipynb")).cells.map(({ source }) => source.join(""))).toEqual([
    "# T",
    "-x\nprint('y')",
  ]);
});

test("a call that cannot be translated is told the line to send, or why there is none", async () => {
  using project = tempProject();
  const cases = [
    ["TodoWrite", { todos: [{ content: "a", status: "blocked" }] }, 'cadet tool with {"command":"todowrite set-all '],
    ["todo_write", { todos: [{ content: "a", status: "pending" }], merge: true }, '{"command":"todowrite set-all '],
    ["Agent", { prompt: "a", isolation: "worktree" }, "--worktree"],
    ["task", { prompt: "Go on", task_id: "1" }, "starts afresh"],
    ["spawn_agent", { message: "a" }, '{"command":"workers start '],
    ["NotebookEdit", { notebook_path: "n", cell_id: "a", new_source: "", edit_mode: "insert" }, "before the one named"],
    ["AskUserQuestion", { questions: [{ question: "a" }, { question: "b" }] }, "Nobody can answer"],
    ["request_user_input", { questions: [{ question: "a", options: [{ label: "b" }] }] }, "Nobody can answer"],
    ["ExitPlanMode", { plan: "a" }, "as your answer"],
    ["stat", { path: "a" }, '{"command":"stat '],
  ];
  const { results, history } = await ran(project, callTools(...cases.map(([name, input]) => call(name, input))));
  expect(results).toEqual(cases.map(([, , advice]) => expect.stringContaining(advice)));
  expect(history[0]).toEqual(call(...cases[0]));
});

test("an XML answer is not taken for a call of another agent's tool", async () => {
  using project = tempProject();
  const text = "<task>\n<name>build</name>\n</task>";
  await using provider = scriptedProvider([say(text)]);
  expect(await project.run(["Write the XML"], { provider })).toMatchObject({ code: 0, stdout: `${text}\n` });
});

test("a repaired call needs the same approval", async () => {
  using project = tempProject(files);
  const { code } = await ran(project, callTools(call("Write", { file_path: "new.txt", content: "x" })), []);
  expect([code, project.exists("new.txt")]).toEqual([77, false]);
});

test.each([
  ["one index and no id", { index: 0 }, { index: 0 }],
  ["one index and one id", { index: 0, id: "call_0" }, { index: 0, id: "call_0" }],
  ["a null index", { index: null }, { index: null }],
])("two whole calls with %s both run", async (_, ...marks) => {
  using project = tempProject(files);
  const chunks = ["a.ts", "sub/c.txt"].map((path, at) => ({
    choices: [{ delta: { tool_calls: [{ ...marks[at], function: call("read", { path }) }] } }],
  }));
  const stream = new Response(
    `${chunks.map((chunk) => `data: ${JSON.stringify(chunk)}\n\n`).join("")}data: [DONE]\n\n`,
  );
  expect((await ran(project, stream)).results).toEqual([
    expect.stringContaining("three"),
    expect.stringContaining("inner"),
  ]);
});

describe("a call runs once, and the text is kept once", () => {
  const read = call("read", { path: "b.py" });
  const tool_calls = [{ index: 0, id: "c1", function: read }];
  const text = { delta: { content: "Reading.", tool_calls: [], function_call: { name: "", arguments: "" } } };
  const whole = { message: { content: "Reading.", tool_calls }, finish_reason: "tool_calls" };
  const older = (function_call) => ({ delta: { function_call } });
  test.each([
    ["as a function_call", [text, older({ name: "read" }), older({ arguments: read.arguments })]],
    ["when the last chunk repeats both", [text, { delta: { tool_calls } }, whole]],
    ["when only the last chunk has the call", [text, whole]],
  ])("%s", async (_, choices) => {
    using project = tempProject(files);
    const chunks = [...choices, { finish_reason: "function_call" }].map((choice) => ({ choices: [choice] }));
    await using provider = scriptedProvider([sse(...chunks), say("Done.")]);
    await project.run(["Do it"], { provider });
    expect(provider.requests[1].messages.slice(-2)).toMatchObject([
      { content: "Reading.", tool_calls: [{ function: read }] },
      { content: expect.stringContaining("two") },
    ]);
  });
});

test("values take the types of any tool's schema", () => {
  const properties = {
    n: { type: "integer" },
    id: { type: "integer" },
    text: { type: "string" },
    on: { anyOf: [{ type: "boolean" }, { type: "null" }] },
    list: { type: "array", items: { type: "number" } },
    where: { type: "object", properties: { depth: { type: "number" } } },
    mode: { type: "string", enum: ["a"] },
    note: { type: "string" },
  };
  const given = {
    n: "3",
    id: "12345678901234567890",
    text: "3",
    on: "True",
    list: '["1",2]',
    where: '{"depth":"2"}',
    mode: "",
    note: null,
  };
  expect(fitToSchema(given, { type: "object", properties })).toEqual({
    ...{ n: 3, id: given.id, text: "3", on: true, list: [1, 2], where: { depth: 2 } },
  });
});

test("decoding gives back any object, and never completes one that was cut", () => {
  const property = fc.property(
    fc.dictionary(fc.string(), fc.oneof(fc.string(), fc.integer())),
    fc.nat(),
    (input, cut) => {
      const json = JSON.stringify(input);
      for (const text of [json, JSON.stringify(json), `{}${json}`, json + json])
        expect(decodeArguments(text)).toEqual(JSON.parse(json));
      expect(decodeArguments(json.slice(0, cut % json.length))).toBeUndefined();
    },
  );
  fc.assert(property, { seed: 1 });
});

describe("calls in a reply's text", () => {
  const input = '{"path": "new.txt", "content": "x"}';
  const whole = `{"name": "write", "arguments": ${input}}`;
  const tags = (prefix = "") =>
    `<${prefix}invoke name="write">\n<${prefix}parameter name="path">new.txt</${prefix}parameter>\n<${prefix}parameter name="content">x</${prefix}parameter>\n</${prefix}invoke>`;
  const forms = {
    hermes: `<tool_call>\n${whole}\n</tool_call>`,
    qwenCoder:
      "<tool_call>\n<function=write>\n<parameter=path>\nnew.txt\n</parameter>\n<parameter=content>\nx\n</parameter>\n</function>\n</tool_call>",
    llama: `<function=write>${input}</function>`,
    pythonTag: `<|python_tag|>{"name": "write", "parameters": ${input}}`,
    mistralList: `[TOOL_CALLS] [${whole}]`,
    mistral: `[TOOL_CALLS]write[ARGS]${input}`,
    json: whole,
    prettyJson: JSON.stringify([{ type: "function", function: { name: "Write", arguments: input } }], null, 2),
    deepSeek3: `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>write\n\`\`\`json\n${input}\n\`\`\`<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
    deepSeek31: `<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>write<｜tool▁sep｜>${input}<｜tool▁call▁end｜><｜tool▁calls▁end｜>`,
    deepSeek32: `<｜DSML｜function_calls>\n${tags("｜DSML｜")}\n</｜DSML｜function_calls>`,
    kimi: `<|tool_calls_section_begin|><|tool_call_begin|>functions.write:0<|tool_call_argument_begin|>${input}<|tool_call_end|><|tool_calls_section_end|>`,
    harmony: `<|start|>assistant<|channel|>commentary to=functions.write <|constrain|>json<|message|>${input}<|call|>`,
    invoke: tags(),
    miniMax: `<minimax:tool_call>\n${tags()}\n</minimax:tool_call>`,
    glm: "<tool_call>write\n<arg_key>path</arg_key><arg_value>new.txt</arg_value>\n<arg_key>content</arg_key><arg_value>x</arg_value>\n</tool_call>",
    granite: `<|tool_call|>[${whole}]`,
    react: `Action: write\nAction Input: ${input}`,
  };
  const isTool = (name) => /^(write|cadet)/i.test(name);

  test.each(Object.entries(forms))("%s is found, read, and left alone when quoted", (_, form) => {
    expect(findCallMarkup(form, isTool)).toBe(0);
    expect(findCallMarkup(`I will write it.\n${form}\nIt is written.`, isTool)).toBe(17);
    expect(parseWrittenCalls(form).map((each) => JSON.parse(each.arguments))).toEqual([JSON.parse(input)]);
    expect(findCallMarkup(`It writes this:\n\n\`\`\`\`\n${form}\n\`\`\`\``, isTool)).toBeUndefined();
    expect(findCallMarkup(`A call looks like this:\n${form}\n\nThe server parses it.`, isTool)).toBeUndefined();
  });

  test.each([
    `Let me write it. <tool_call>${whole}</tool_call>`,
    `\`\`\`json\n${whole}\n\`\`\``,
    `\`\`\`json\n${whole}\n\`\`\`\n\n\`\`\`json\n${whole}\n\`\`\``,
    `I'll create the file now.\n\n\`\`\`json\n${whole}\n\`\`\``,
    `<tools>${whole}</tools>`,
    `<longcat_tool_call>${whole}</longcat_tool_call>`,
    '<xai:function_call name="write"><parameter name="path">a</parameter></xai:function_call>',
    `write[ARGS]${input}`,
    "call:default_api:write{path:a}",
    `{"action": "write", "action_input": ${input}}`,
    '{"tool": "write", "path": "a"}',
    "<execute_bash>\nls\n</execute_bash>",
    "<cadet>job start npm test</cadet>",
    "Starting it.\n<cadet>\njob start sort <a.txt\n</cadet>",
    `Now for the file: ${whole}`,
    `I'll create it.${whole}`,
    'fail "The database is not reachable"',
    '<tool_call>\n{"name": "write", "argum',
    "Writing.\n```tool_code\nprint(default_api.write(path='a'))\n```",
    '[write(path="a", content="x")]',
    'write(path="a", content="x")',
    "<write_to_file>\n<path>a</path>\n</write_to_file>",
    `Here is the change.\n${envelope}`,
    "<tool_response>\nok\n</tool_response>",
  ])("%j is no answer", (text) => expect(findCallMarkup(text, isTool)).toBeDefined());

  test.each([
    `Qwen sends <tool_call>${whole}</tool_call>, which the server parses.`,
    `Use \`<tool_call>${whole}</tool_call>\``,
    "<tool_call> is the tag that Qwen uses.",
    "Mistral's marker is [TOOL_CALLS].",
    "The tag is <tool_call>",
    `Let me show you one.\n\n\`\`\`json\n${whole}\n\`\`\``,
    "I'll use this setting.\n\n```json\n{}\n```",
    "fail The loop is off by one.",
    '{"action": "write", "params": {"id": 1}}',
    `I will not run this without your approval:\n\n\`\`\`json\n${whole}\n\`\`\``,
    `Let me know if you want me to run this:\n\n\`\`\`json\n${whole}\n\`\`\``,
    `> <tool_call>${whole}</tool_call>`,
    '{"name": "left-pad", "parameters": {"width": 3}}',
    "<project>\n<name>a</name>\n</project>",
    "<summary>The loop is off by one.</summary>",
    "<write> opens the element, and </write> closes it.",
    `The log has one entry: ${whole}, which failed.`,
    `It sends JSON, for example: ${whole}`,
    `{"request": ${whole}}`,
  ])("%j is an answer", (text) => expect(findCallMarkup(text, isTool)).toBeUndefined());

  test("a fenced call that a sentence announces is never read as one to run", () => {
    const text = `I'll create it.\n\`\`\`json\n${whole}\n\`\`\``;
    expect(parseWrittenCalls(text.slice(findCallMarkup(text, isTool)))).toBeUndefined();
  });

  test("any text can be searched and parsed", () => {
    const piece = fc.oneof(
      fc.string(),
      fc.constantFrom(...Object.values(forms).flatMap((form) => form.split(/(?=[<{\n])/))),
    );
    const property = fc.property(fc.array(piece), (pieces) => {
      const text = pieces.join("");
      expect(findCallMarkup(text, isTool) ?? 0).toBeLessThanOrEqual(text.length);
      for (const { name } of parseWrittenCalls(text) ?? []) expect(text).toContain(name);
    });
    fc.assert(property, { seed: 1, numRuns: 500 });
  });

  test.each(["stop", "tool_calls"])("at %s the first is sent back, and the second, alone, runs", async (finish) => {
    using project = tempProject();
    const sentBack = () => {
      expect(project.exists("new.txt")).toBe(false);
      return say(forms.kimi, { finish });
    };
    await using provider = scriptedProvider([say(`I will.\n${forms.kimi}`, { finish }), sentBack, say("Done.")]);
    expect(await project.run(["-y", "Write it"], { provider })).toMatchObject({ code: 0, stdout: "Done.\n" });
    expect(project.read("new.txt")).toBe("x");
  });

  test("a model that never makes the call fails the run", async () => {
    using project = tempProject();
    await using provider = scriptedProvider(() => say(`Done.\n${forms.hermes}`));
    expect(await project.run(["-y", "Write it"], { provider })).toMatchObject({ code: 1, stdout: "" });
    expect(project.exists("new.txt")).toBe(false);
  });

  test.each(["auto", "text"])("an explanation is the answer, with ai.toolCalling %s", async (form) => {
    using project = tempProject();
    const text = `Qwen sends <tool_call>${whole}</tool_call>, which the server parses.`;
    await using provider = scriptedProvider([say(text)]);
    const { result, events } = await project.runJson(["-y", `-Dai.toolCalling=${form}`, "How does Qwen call?"], {
      provider,
    });
    expect(result).toMatchObject({ status: "done", text, changedFiles: [] });
    expect(events.flatMap((event) => (event.type === "text_delta" ? event.text : [])).join("")).toBe(text);
  });
});
