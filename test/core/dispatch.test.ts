import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { groups } from "../../cmd/registry.ts";
import { entriesOf, invocationOf, requireEntry, resolveCommand } from "../../lib/commands/lookup.ts";
import { describeCommand } from "../../lib/commands/usage.ts";
import { quote, tokenize } from "../../lib/commands/words.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { parseDuration } from "../../lib/support/time.ts";
import { tempProject } from "../support/project.ts";
import { say, scriptedProvider } from "../support/provider.ts";

const seeded = { seed: 11, numRuns: 500 };
const entries = entriesOf(groups);
const texts = (line) => tokenize(line).map(({ text }) => text);
const awkward = fc.string({ unit: fc.constantFrom(..."ab -='\"\\\n\té$") });

async function inputOf(line) {
  const [name, ...words] = tokenize(line);
  return invocationOf(await resolveCommand(entries, requireEntry(entries, name.text), words)).input;
}

test.each([
  ['write notes.txt "hello world"', ["write", "notes.txt", "hello world"]],
  ["commit don't break what's there", ["commit", "don't", "break", "what's", "there"]],
  ["grep \\d+\\. --include='*.ts' C:\\src", ["grep", "\\d+\\.", "--include=*.ts", "C:\\src"]],
  ['a\\ b "say \\"hi\\"" ""', ["a b", 'say "hi"', ""]],
])("%s is split into its words", (line, words) => expect(texts(line)).toEqual(words));

test("any words survive quoting and tokenizing", async () => {
  await fc.assert(
    fc.property(fc.array(awkward), (words) => void expect(texts(words.map(quote).join(" "))).toEqual(words)),
    seeded,
  );
});

test("any line is either split without loss or refused with a reason", async () => {
  const property = fc.property(awkward, (line) => {
    try {
      const raw = tokenize(line)
        .map((word) => word.raw)
        .join("");
      return line.startsWith(raw) && line.slice(raw.length).trim() === "";
    } catch (error) {
      return error instanceof CadetError;
    }
  });
  await fc.assert(property, seeded);
});

test("any duration that is written in units is read back", async () => {
  const property = fc.property(
    fc.nat(30),
    fc.nat(59),
    fc.nat(59),
    (h, m, s) => parseDuration(`${h}H ${m}m${s}s`) === (h * 3600 + m * 60 + s) * 1000,
  );
  await fc.assert(property, seeded);
  expect(() => parseDuration("soon")).toThrow("not a duration");
});

test.each([
  ["read a -o 5 --limit=2", { path: "a", offset: "5", limit: "2" }],
  [
    'grep "class Foo" --path=src -iw -C2 --no-line-number',
    { pattern: "class Foo", path: "src", ignore_case: true, word: true, context: "2", line_number: false },
  ],
  ["grep -- -x", { pattern: "-x" }],
  ["write a.txt two words -f", { path: "a.txt", content: "two words", force: true }],
  ["chat remove the --legacy flag", { request: "remove the --legacy flag" }],
  ["websearch bun ffi -a a.com -a b.com -n=3", { query: "bun ffi", allow: ["a.com", "b.com"], num: "3" }],
  ['bash grep -r "a  b" src | wc -l', { command: 'grep -r "a  b" src | wc -l' }],
  ["bash rm -f x", { command: "rm -f x" }],
  ["bash ls -d src -t", { command: "ls -d src -t" }],
  ["bash git log -- src", { command: "git log -- src" }],
  ["bash make all -t 5000 -f", { command: "make all", timeout: "5000", force: true }],
  ['job start mvn -o test -d "the full suite"', { command: "mvn -o test", description: "the full suite" }],
  ['job start "npm test" -d tests', { command: "npm test", description: "tests" }],
  ["todowrite update -i 2 new text", { id: "2", text: "new text" }],
])("%s gives its input", async (line, input) => expect(await inputOf(line)).toEqual(input));

test.each([
  ["read a --ofset 2", "Did you mean --offset?"],
  ["read a -o", "needs a value"],
  ["read the design doc", 'no use for "design"'],
  ["job strat x", "Did you mean start?"],
  ['read "a', "never closed"],
])("%s is refused with the cause", (line, message) => expect(inputOf(line)).rejects.toThrow(message));

test("every command loads, has a name of its own, and describes all of its fields", async () => {
  expect(new Set(entries.map(({ name }) => name)).size).toBe(entries.length);
  for (const entry of entries) {
    const { default: declared } = await entry.load();
    const help = await describeCommand(entry);
    for (const command of Object.values(declared.verbs ?? [declared])) {
      expect(Object.keys(command.args).sort()).toEqual(
        Object.keys(command.input.toJsonSchema().properties ?? {}).sort(),
      );
      for (const arg of Object.values(command.args)) expect(help).toContain(arg.help);
    }
  }
});

test("a command runs by its name, with a slash, or as one quoted line, and all else is a task", async () => {
  using project = tempProject({ "a b.txt": "text\n" });
  await using provider = scriptedProvider(() => say("ok"));
  for (const args of [["read", "a b.txt"], ["/read", "a b.txt"], ['/read "a b.txt"']]) {
    expect((await project.run(args, { provider })).stdout).toContain("text");
  }
  for (const args of [["read a b.txt"], ["please", "ls"], ["//etc is what?"], ["what", "does", "--yes", "do"]])
    await project.run(args, { provider });
  expect(provider.requests.map(({ messages }) => messages.at(-1).content)).toEqual([
    "read a b.txt",
    "please ls",
    "/etc is what?",
    "what does --yes do",
  ]);
});

test("--help as the first argument is answered as `help` answers, and runs nothing", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([]);
  for (const name of ["chat", "bash", "websearch"]) {
    const { stdout } = await project.run([name, "--help"], { provider });
    expect(stdout).toBe((await project.run(["help", name])).stdout);
    expect(stdout).toContain(`${name} `);
  }
  expect((await project.run(["--help"])).stdout).toMatch(/ {2}read +Show a file[\s\S]*--max-steps/);
  expect((await project.run(["-V"])).stdout).toMatch(/^cadet \d+\.\d+\.\d+\n$/);
});

test("a global option after a command is taken, but not out of a shell command", async () => {
  using project = tempProject({ a: "a" });
  expect(JSON.parse((await project.run(["stat", "a", "--json"])).stdout).type).toBe("result");
  expect((await project.run(["bash", "echo", "--json", "--yes"])).stdout).toBe("--json --yes\n");
});

test("a script runs each line as a command, and stops at the first that fails", async () => {
  using project = tempProject({
    "good.cadet": '\ufeff# notes\r\n\r\n/write a.txt "hello world"\r\n  READ a.txt\r\n',
    "bad.cadet": "read missing\nwrite never x\n",
    "self.cadet": "execute self.cadet\n",
  });
  const { result, events } = await project.runJson(["-s", "good.cadet"]);
  expect(result).toMatchObject({ status: "done", changedFiles: ["a.txt"] });
  expect(events.at(-2).text).toContain("hello world");
  expect(await project.run(["execute", "bad.cadet"])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("line 1"),
  });
  expect(project.exists("never")).toBe(false);
  expect((await project.run(["-s", "self.cadet"])).stderr).toContain("runs itself");
  expect((await project.run(["-s", "-"], { stdin: "read a.txt" })).stdout).toContain("hello world");
});

test("bash completes commands, verbs and options", async () => {
  using project = tempProject();
  const { stdout: script } = await project.run(["completions", "bash"]);
  const complete = (...words) =>
    Bun.spawnSync([
      "bash",
      "-c",
      `${script}\nCOMP_WORDS=("$@"); COMP_CWORD=$(($#-1)); _cadet; echo "\${COMPREPLY[*]}"`,
      "bash",
      "cadet",
      ...words,
    ])
      .stdout.toString()
      .trim();
  expect([complete("--model", "m", "tod"), complete("job", "st"), complete("read", "--of")]).toEqual([
    "todoread todowrite",
    "start stop",
    "--offset",
  ]);
  for (const shell of ["zsh", "fish"])
    expect((await project.run(["completions", shell])).stdout).toContain("todowrite");
});

test.each([
  [["read"], "read needs <path>."],
  [["workers"], "workers needs <tasks>."],
  [["timer", "create", "look"], "timer create needs --every."],
  [["workers", "do it", "-m", "0"], "workers: --max-steps must be at least 1."],
])("%j is told: %s", async (args, message) => {
  using project = tempProject();
  expect((await project.run(args)).stderr).toContain(`${message} See \`help ${args[0]}\`.`);
});

test.each([
  ['{"$ref": "#/$defs/missing"}', "#/$defs/missing"],
  ['{"properties": {"a": {"pattern": "("}}}', "regular expression"],
  ["\n", "is empty"],
])("the schema %j is refused before any request", async (schema, cause) => {
  using project = tempProject({ "s.json": schema });
  await using provider = scriptedProvider(() => say("{}"));
  const { code, stderr } = await project.run(["--schema", "s.json", "list them"], { provider });
  expect([code, stderr, provider.requests.length]).toEqual([1, expect.stringContaining(cause), 0]);
});

test.each(["--help", "--version"])("%s after a quoted task does not run it", async (option) => {
  using project = tempProject();
  await using provider = scriptedProvider([]);
  const { stdout } = await project.run(["fix the test", option], { provider });
  expect(stdout).toBe((await project.run([option])).stdout);
});
