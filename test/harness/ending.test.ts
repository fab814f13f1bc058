import { describe, expect, test } from "bun:test";
import { shellCommandOf } from "../../lib/harness/check.ts";
import { finished, tempProject, until } from "../support/project.ts";
import { call, callTools, httpError, say, scriptedProvider } from "../support/provider.ts";
import { openTerminal } from "../support/terminal.ts";
import {
  bash,
  cadet,
  commandsRule,
  filesRule,
  finish,
  fixCart,
  ledgerOf,
  model,
  proceed,
  providerFor,
  read,
  repository,
  runAgent,
  runNames,
  write,
} from "./support.ts";

const done = say("Done.");
const withCheck = (check) => ({ args: ["-y", "-c", check] });

describe("a check", () => {
  test.each([
    ["-c", withCheck("bash sh test.sh")],
    ["--check", { before: ["--check", "sh test.sh"] }],
  ])(
    "given by %s runs at the start and after whole plans, and the agent finishes after it passes",
    async (_flag, options) => {
      using project = repository();
      const run = await runAgent(
        project,
        [
          [read("cart.sh")],
          [model(filesRule), write("a"), write("b")],
          [proceed()],
          [fixCart],
          [write("README.md")],
          done,
        ],
        options,
      );
      expect([run.code, run.stdout]).toEqual([0, "Done.\n"]);
      expect([run.told(4), project.exists("README.md")]).toEqual([expect.stringContaining("passes"), true]);
      expect(run.requests[0].messages.at(-1).content).toContain("It fails now:\nFAIL");
      expect(run.told(3)).toContain("The check `sh test.sh` fails:\nFAIL");
      expect(run.entries("check").map(({ ok }) => ok)).toEqual([false, false, true, true]);
    },
  );

  test("that passed at the start needs the agent's word as well", async () => {
    using project = repository();
    const run = await runAgent(
      project,
      [[write("a")], [write("b"), finish("done", "Both written.")]],
      withCheck("true"),
    );
    expect([run.code, run.stdout]).toEqual([0, "Both written.\n"]);
  });

  test("that passed all along does not excuse a step that failed beside finish", async () => {
    using project = repository();
    const missed = call("edit", { path: "cart.sh", old_string: "not there", new_string: "x" });
    const run = await runAgent(
      project,
      [[write("a"), missed, finish("done", "Both changed.")], say("Only a was written.")],
      withCheck("true"),
    );
    expect(run.stdout).toBe("Only a was written.\n");
    expect(run.told(1)).toContain("A step sent with `finish` failed");
  });

  test("that fails refuses done, and the third idle claim ends the run with 1", async () => {
    using project = repository();
    const run = await runAgent(
      project,
      [done, done, [write("a")], [finish("done", "Done.")], done, done],
      withCheck("sh test.sh"),
    );
    expect(run.told(4)).toContain("The task is not done: the check `sh test.sh` fails");
    expect([run.code, run.entries("end")[0].status]).toEqual([1, "failed"]);
  });

  test.each([
    ["bash mvn -o -q test", "mvn -o -q test"],
    ['bash "npm test"', "npm test"],
    ["bash test.sh --all", "bash test.sh --all"],
    ["bash -c 'exit 0'", "bash -c 'exit 0'"],
    ["bashate x", "bashate x"],
  ])("written as %s runs %s", (written, command) => {
    using project = tempProject({ "test.sh": "" });
    expect(shellCommandOf(written, { cwd: project.root })).toBe(command);
  });
});

test("done is refused while steps are held, or when a step beside it failed", async () => {
  using project = repository();
  const run = await runAgent(project, [
    [model(filesRule, commandsRule), write("a"), write("b")],
    done,
    [finish("done", "Done."), proceed(), bash("sh test.sh")],
    [finish("done", "The test still fails.")],
  ]);
  expect(run.told(2)).toContain("1 step is held and did not run");
  expect(run.told(3)).toContain("A step sent with `finish` failed");
  expect([run.code, run.stdout]).toEqual([0, "The test still fails.\n"]);
});

test.each([
  ["gives up", [[finish("stuck", "No compiler.")]], [], 1, "Stuck: No compiler."],
  ["runs fail", [[cadet("fail No compiler.")]], [], 1, "No compiler."],
  ["spends -m", [[read("cart.sh")], [read("test.sh")]], ["-m", "2"], 1, "not finished after 2 steps"],
  ["needs approval", [[write("a")], done], [], 77, "Nobody can be asked"],
  ["is refused its credential", [httpError(401)], [], 69, ""],
])(
  "a run that %s says so, with a complete record that its last line names",
  async (_how, script, args, code, reason) => {
    using project = repository();
    const run = await runAgent(project, script, { args });
    expect(run.code).toBe(code);
    expect(ledgerOf(project).at(-1)).toMatchObject({ type: "end", text: expect.stringContaining(reason) });
    expect(run.stderr).toEndWith(`cadet runs show ${runNames(project)[0]}\n`);
  },
);

test.concurrent("-t bounds the whole run", async () => {
  using project = repository();
  await using provider = scriptedProvider(() => callTools(bash("sleep 600")));
  const { code } = await project.run(["agent", "wait", "-y", "-t", "2"], { provider });
  expect([code, ledgerOf(project).at(-1).text]).toEqual([1, "Out of budget: the task is not finished after 2s."]);
});

test.concurrent("--classic is chat's loop, with the check and no record", async () => {
  using project = repository();
  const run = await runAgent(project, [done, [fixCart], done], { args: ["--classic", "-y", "-c", "sh test.sh"] });
  expect(run.code).toBe(0);
  expect(run.requests[0].tools.map((tool) => tool.function.name)).not.toContain("model");
  expect(project.exists(".cadet")).toBe(false);
});

test.concurrent("finish faces uber mode and --schema as an answer does", async () => {
  using project = tempProject({ "schema.json": '{"type":"array"}' });
  const claim = (summary) => [finish("done", summary)];
  const run = await runAgent(project, [claim("a"), claim("b"), claim("c"), claim("[1]")], {
    before: ["-Dai.uberMode=true", "--schema", "schema.json"],
  });
  expect(run.told(1)).toContain("Before you finish");
  expect(run.told(3)).toContain("not valid against the schema");
  expect([run.code, run.stdout]).toEqual([0, "[1]\n"]);
});

test.concurrent("a timer's notice arrives inside a run", async () => {
  using project = tempProject();
  const run = await runAgent(project, [
    [cadet("timer create --every 5s look at the build"), cadet("timer wait")],
    [finish("stuck", "x")],
  ]);
  expect(run.told(1)).toMatch(/\[timer\] t1.*look at the build/);
});

describe("a plateau", () => {
  const idle = (count) =>
    Array.from({ length: count }, (_, index) => [call("note", { text: `Thought ${index}.`, evidence: [0] })]);

  test("is four requests that teach nothing, and hands the run to ai.escalateTo with the beliefs and certificate", async () => {
    using project = repository();
    const script = [
      ...idle(3),
      [read("cart.sh")],
      [model(filesRule), read("cart.sh")],
      [call("note", { text: "Not so.", refutes: 1 })],
      ...idle(2),
      done,
    ];
    const run = await runAgent(project, script, { before: ["-Dai.escalateTo=strong"] });
    expect(run.requests.map((request) => request.model)).toEqual([...Array(8).fill("m"), "strong"]);
    expect(run.told(8)).toMatch(/taking this run over[\s\S]*World model 1 is unproven[\s\S]*entry 2: Thought 1/);
    expect(run.told(8)).not.toContain("- entry 1:");
    expect(JSON.parse(project.read(`.cadet/runs/${runNames(project)[0]}/summary.jsonl`)).escalations).toBe(1);
  });

  test("with nobody to hand to says once what to set, and the run goes on", async () => {
    using project = repository();
    const run = await runAgent(project, [...idle(9), done]);
    expect(run.stderr.match(/cadet config ai\.escalateTo/g)).toHaveLength(1);
    expect(run.code).toBe(0);
  });
});

test("after a compaction the agent is told its rules and notes again", async () => {
  const files = Object.fromEntries(
    Array.from({ length: 12 }, (_, index) => [`f${index}`, `word${index} `.repeat(40).concat("\n").repeat(6)]),
  );
  using project = tempProject(files);
  const steps = [
    [model(filesRule), call("note", { text: "Keep the API." })],
    ...Object.keys(files).map((name) => [read(name)]),
  ];
  await using provider = scriptedProvider(({ tools }) =>
    tools?.length && steps.length > 0 ? { ...callTools(...steps.shift()), text: "Thinking aloud. ".repeat(100) } : done,
  );
  const { code } = await project.run(["--context-tokens", "7000", "agent", "read them"], { provider });
  expect(code).toBe(0);
  const reminders = provider.requests
    .flatMap(({ messages }) => messages)
    .filter(({ content }) => content?.includes("Where the run stands"));
  expect(reminders[0].content).toMatch(/rule\("files"[\s\S]*Keep the API/);
});

test.each([
  ["SIGINT", 130, "end"],
  ["SIGKILL", 137, "action"],
])("%s in an action leaves a record that verifies, and resume carries its chain on", async (signal, code, last) => {
  using project = repository();
  const pause = 'touch "$TMPDIR/began"; while [ ! -e "$TMPDIR/over" ] && [ -d "$TMPDIR" ]; do sleep 0.1; done';
  await using provider = providerFor([
    [write("a"), write("b"), write("c"), model(filesRule, commandsRule), call("note", { text: "Nearly there." })],
    [proceed(), bash(pause)],
    [write("d"), write("e")],
    done,
  ]);
  const child = project.spawn(["agent", "go", "-y"], { provider });
  await until(() => project.exists("../tmp/began"));
  child.kill(signal);
  expect((await finished(child)).code).toBe(code);
  project.write("../tmp/over", "");
  expect(ledgerOf(project).at(-1).type).toBe(last);
  expect((await project.run(["runs", "verify"])).code).toBe(0);

  expect((await project.run(["resume"], { provider })).code).toBe(0);
  expect(JSON.stringify(provider.requests[2].messages.at(-1))).toMatch(/World model 1 is green[\s\S]*Nearly there/);
  expect(runNames(project)).toHaveLength(1);
  const { result } = await project.runJson(["runs", "show"]);
  expect(result.data.files.map(({ path }) => path).sort()).toEqual(["a", "b", "c", "d", "e"]);
  expect((await project.runJson(["runs", "verify"])).result.data.certificate.held).toBe(5);
});

test("at a terminal, the summary of a finish is shown after the words that came with it", async () => {
  using project = tempProject();
  await using provider = providerFor([{ ...callTools(finish("done", "It needs no change.")), text: "Wrapping up." }]);
  await using terminal = openTerminal(project, ["agent", "look"], { provider });
  await until(() => terminal.screen().includes("cadet runs show"));
  expect(terminal.screen()).toMatch(/Wrapping up\.[\s\S]*It needs no change\./);
});

test("a run that was interrupted in its first check resumes with its whole task and its check", async () => {
  using project = tempProject();
  const check = "[ -e began ] || { touch began; sleep 600; }; test -e a";
  await using provider = providerFor([[write("a")], done]);
  const child = project.spawn(["agent", "first line\nsecond line", "-y", "-c", check], { provider });
  await until(() => project.exists("began"));
  child.kill("SIGINT");
  expect((await finished(child)).code).toBe(130);
  expect((await project.run(["resume"], { provider })).code).toBe(0);
  expect(provider.requests[0].messages.at(-1).content).toMatch(/^first line\nsecond line\n[\s\S]*It fails now/);
});

test("finish is the only way to give up that the agent is offered", async () => {
  using project = tempProject();
  const { requests } = await runAgent(project, [done]);
  expect(JSON.stringify(requests[0])).not.toContain("fail <reason>");
});
