import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { globalOptions } from "../../cmd/cli/global-options.ts";
import agent from "../../cmd/harness/agent.ts";
import { splitWords } from "../../lib/commands/arguments.ts";
import { fromArgv, tokenize } from "../../lib/commands/words.ts";
import { tempProject } from "../support/project.ts";
import { callTool, say, scriptedProvider } from "../support/provider.ts";

const argvOf = (line) => tokenize(line).map(({ text }) => text);

/** Runs a line that must cost no request and change nothing, and gives its message. */
async function refusal(line) {
  using project = tempProject({ "README.md": "Made with care\n" }, { git: true });
  project.write("staged", "");
  project.git("add", "staged");
  await using provider = scriptedProvider([]);
  const { code, stdout, stderr } = await project.run(argvOf(line), { provider });
  expect({ code, stdout, stderr }).toMatchObject({ code: 1, stdout: "" });
  expect([project.git("status", "--porcelain"), project.git("log", "--format=%s")]).toEqual(["A  staged\n", "Start\n"]);
  return stderr;
}

test.each([
  ["write README.md for this project", "write README.md 'for this project'"],
  ["write tests for the parser", "write tests 'for the parser'"],
  ["write README.md documentation", "/write README.md documentation"],
  ["write some tests", "/write some tests"],
  ["write a test", "/write a test"],
  ["write unit tests", "/write unit tests"],
  ["commit README.md", "/commit README.md"],
  ["loop tests", "/loop tests"],
  ["write README.md about the -f flag", "write README.md -f 'about the flag'"],
  ["replace README.md with docs", "/replace README.md with docs"],
  ["commit my changes with a good message", "commit 'my changes with a good message'"],
  ["commit everything", "/commit everything"],
  ["loop over the files and fix them", "loop 'over the files and fix them'"],
  ["loopfresh until it works", "loopfresh 'until it works'"],
  ["workers keep crashing", "workers 'keep crashing'"],
])("the sentence `%s` is refused, with both ways to quote it", async (sentence, asCommand) => {
  const message = await refusal(`-y ${sentence}`);
  expect(message).toContain(`cadet '${sentence}'`);
  expect(message).toContain(`cadet ${asCommand}`);
});

test.each([
  ["--check make test 'fix the bug'", "--check 'make test'"],
  ["agent -c false -c true 'fix the bug'", "one value for --check"],
  ["--schema {} commit", "does not apply to a commit message"],
])("`%s` would drop a guarantee, and is refused", async (line, advice) => {
  expect(await refusal(`-y ${line}`)).toContain(advice);
});

test("a call in place of a commit message commits nothing", async () => {
  using project = tempProject({}, { git: true });
  project.write("new", "");
  await using provider = scriptedProvider([say('<tool_call>{"name": "bash", "arguments": {}}</tool_call>')]);
  const { code } = await project.run(["-y", "commit", "-a"], { provider });
  expect([code, project.git("log", "--format=%s")]).toEqual([1, "Start\n"]);
});

test("quotes, a slash, -- or --times show that the command is meant", async () => {
  using project = tempProject({}, { git: true });
  await using provider = scriptedProvider([say("ok")]);
  for (const line of ["write a 'two words'", "/write b two words", "write c -- two words", "write d word"])
    expect((await project.run(argvOf(line))).code).toBe(0);
  expect([..."abcd"].map(project.read)).toEqual(["two words", "two words", "two words", "word"]);
  expect((await project.run(argvOf("-y commit -a 'Add the files'"))).code).toBe(0);
  expect((await project.run(argvOf("loop --times 1 tidy the files"), { provider })).code).toBe(0);
});

test.each([
  "agent document the -y flag",
  "agent document --yes and --full-access for users",
  "chat document --yes too",
  "document --full-access mode",
  "'/agent document the -y flag'",
])("in `%s` the option is a word of the task", async (line) => {
  using project = tempProject();
  await using provider = scriptedProvider([callTool("write", { path: "a", content: "" }), say("I could not.")]);
  expect((await project.run(argvOf(line), { provider })).code).toBe(77);
  expect(provider.requests[0].messages[1].content).toContain(/document[^']*/.exec(line)[0]);
  expect(project.exists("a")).toBe(false);
});

test.each([
  ["agent document the flag -y", "'document the flag' --yes"],
  ["agent document -y", "--yes document"],
  ["document --full-access", "--full-access document"],
  ["act but leave out -f", "'but leave out' --force"],
  ["agent document the -c flag", "'document the' --check flag"],
  ["fix the tests --check 'npm test'", "'fix the tests' --check 'npm test'"],
])("`%s` ends in what may be an option, and is refused", async (line, asOption) => {
  expect(await refusal(line)).toContain(asOption);
});

test("options still follow a quoted task, and plain ones an unquoted task", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(({ messages }) =>
    messages.length > 2 ? say("ok") : callTool("write", { path: "a", content: "" }),
  );
  expect((await project.run(argvOf("agent 'make a' -y"), { provider })).code).toBe(0);
  expect((await project.run(argvOf("go --yes"), { provider })).code).toBe(0);
  const limited = await project.run(argvOf("-y agent make a file -m 1"), { provider });
  expect([limited.code, limited.stderr]).toEqual([1, expect.stringContaining("Out of budget")]);
});

test("no unquoted task grants anything, whatever options it mentions", async () => {
  const options = Object.keys(globalOptions).map((name) => `--${name}`);
  const word = fc.constantFrom("the", "flag", "5", "-y", "-v", "-vy", "-m", "-c", "-Da=b", "--", ...options);
  const property = fc.property(fc.array(word, { maxLength: 6 }), (words) => {
    try {
      const split = splitWords(agent, "agent", fromArgv(["document", ...words]), globalOptions);
      return [...split.options, ...split.outer.values].every(([name]) => !globalOptions[name]?.grants);
    } catch (error) {
      return error.message.includes("could be an option or a word of the task");
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 2000 });
});

test.each([
  ["mode plan", "cadet --mode plan"],
  ["timer create --every 5m look", "/timer create"],
  ["job start touch a", "cadet bash"],
  ["context clear", "/context clear"],
  ["theme set nord", "cadet theme set nord -s"],
  ["clear", "only in the shell"],
])("`%s` would have no lasting effect, and says what to type", async (line, advice) => {
  expect(await refusal(line)).toContain(advice);
});

test.each([
  ["explain this code", "chat 'explain this code'"],
  ["read the docs and sum up", "cadet 'read the docs and sum up'"],
  ["suggest a name", "cadet 'suggest a name'"],
  ["exec 'fix it'", "needs no command"],
  ["run 'fix it'", "needs no command"],
  ["version", "--version"],
  ["init", "context create"],
  ["config set ai.model m", "cadet config NAME VALUE"],
  ["config ai.model to gpt", "could be a task"],
  ["auth login", "cadet login"],
  ["-mgpt-4.1 'fix it'", "--model NAME"],
  ["unod", "cadet undo"],
  ["Undo", "cadet undo"],
  ["sesion list", "cadet session"],
  ["comit -a", "cadet commit"],
  ["-p 'fix it'", "needs no command"],
  ["'fix it' -p", "needs no command"],
  ["-m gpt 'fix it'", "--model NAME"],
  ["chat 'fix it' --output-format json", "--json"],
  ["--mode json 'fix it'", "--json"],
  ["--dangerously-skip-permissions 'fix it'", "--full-access"],
  ["--allowedTools=Bash 'fix it'", "--allow RULE"],
  ["-c model=o3 'fix it'", "-Dmodel=o3"],
  ["--provider ollama 'fix it'", "--provider local"],
  ["--modle m 'fix it'", "Did you mean --model?"],
  ["plan 'fix it' --modle m", "Did you mean --model?"],
  ["hello --modle m", "Did you mean --model?"],
  ["plan 'fix it' -y", "Did you mean --yes?"],
  ["--execute-plan loop 'fix it'", "makes no plan"],
])("`%s` is answered with cadet's spelling, at no cost", async (line, advice) => {
  expect(await refusal(line)).toContain(advice);
});

test.each(["hello", "look", "run the tests", "Read the docs", "update the changelog", "chat unod"])(
  "`%s` is a task",
  async (line) => {
    using project = tempProject();
    await using provider = scriptedProvider([say("ok")]);
    expect((await project.run(argvOf(line), { provider })).stdout).toBe("ok\n");
  },
);

test("an empty pipe is noticed", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([say("ok")]);
  expect((await project.inShell(`true | "$@" "review this"`, provider)).stderr).toContain("nothing is attached");
});
