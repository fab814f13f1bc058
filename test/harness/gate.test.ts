import { describe, expect, test } from "bun:test";
import { chmodSync } from "node:fs";
import { join } from "node:path";
import { call, say } from "../support/provider.ts";
import {
  bash,
  cadet,
  cart,
  commandsRule,
  filesRule,
  fixCart,
  ledgerOf,
  model,
  proceed,
  read,
  repository,
  runAgent,
  suggested,
  testsRule,
  waiver,
  write,
} from "./support.ts";

const done = say("Done.");
const drop = [proceed({ drop: true })];
const written = (project, ...names) => names.filter((name) => project.exists(name));
const commits = (project) => Number(project.git("rev-list", "--count", "HEAD")) - 1;

test("a bug fix takes one request more than in chat, and leaves a green record and a clean work tree", async () => {
  using project = repository();
  const run = await runAgent(
    project,
    [
      [read("cart.sh"), bash("sh test.sh")],
      [fixCart, bash("sh test.sh"), model(filesRule, commandsRule, testsRule)],
      [proceed()],
      say("Fixed the sign."),
    ],
    { args: ["-y", "-v"] },
  );

  expect([run.code, run.stdout]).toEqual([0, "Fixed the sign.\n"]);
  expect(run.told(2)).toContain('first test of rule "files". Call `proceed`');
  expect(run.told(3)).toBe("[1/1 bash] ok");
  expect(
    ledgerOf(project)
      .map(({ type }) => type)
      .join(" "),
  ).toBe("start read action outcome model action outcome action outcome end");
  expect(run.certificate()).toMatchObject({
    state: "green",
    held: 3,
    exercised: ["files", "tests"],
    untested: ["commands"],
  });
  expect(run.stderr).toContain('rule "tests": the prediction held {"ok":true,"changed":[]}');
  expect(project.git("status", "--short", "--untracked-files=all")).toBe(" M cart.sh\n");
});

test("the rules in the prompt are a model that the gate accepts", async () => {
  using project = repository();
  const fromPrompt = ({ messages }) => [
    model(...messages[0].content.match(/^rule\(.*$/gm)),
    write("a"),
    write("b"),
    write("c"),
    bash("sh test.sh"),
  ];
  const run = await runAgent(project, [fromPrompt, [proceed()], done]);
  expect(written(project, "a", "b", "c")).toHaveLength(3);
  expect(run.told(2)).toContain("[3/3 bash] FAIL");
  expect(run.certificate()).toMatchObject({ state: "green", held: 3, unknown: [{ label: "bash sh test.sh" }] });
});

test("a job is not stopped ahead of the held step that uses it", async () => {
  using project = repository();
  const plan = [model(commandsRule), cadet("job start touch up; sleep 300"), bash("touch used"), cadet("job stop j1")];
  const run = await runAgent(project, [plan, [proceed()], done]);
  expect(run.told(1)).not.toContain("was stopped");
  expect(run.told(2)).toMatch(/\[1\/2 bash\].*\[2\/2 cadet\] \[job\] j1 was stopped/s);
});

describe("with no model", () => {
  test("three changes run in the whole run, reads stay free, and the refusal's rules open the gate", async () => {
    using project = repository();
    const run = await runAgent(project, [
      [write("a"), bash("touch b")],
      [write("c"), write("d"), bash("cat cart.sh")],
      [write("e")],
      (request) => {
        expect(written(project, "a", "b", "c", "d", "e")).toEqual(["a", "b", "c"]);
        return [suggested(request), proceed()];
      },
      done,
    ]);
    expect(run.told(2)).toContain("3 changes allowed without a world model are used up");
    expect(run.told(2)).toContain("total()");
    expect(run.told(3)).toContain("they replace the 1 step held before");
    expect(written(project, "d", "e")).toEqual(["e"]);
  });

  test("removing every rule does not bring the three back", async () => {
    using project = repository();
    const run = await runAgent(project, [[model(filesRule)], [model('remove("files")'), write("a")], drop, done]);
    expect(run.told(2)).toContain("No rule matches this action");
    expect(project.exists("a")).toBe(false);
  });
});

test("a step on an untested rule runs alone, and once it has held, whole plans run", async () => {
  using project = repository();
  const run = await runAgent(project, [
    [model(filesRule), write("a"), write("b"), read("a")],
    () => {
      expect(written(project, "a", "b")).toEqual(["a"]);
      return [proceed(), write("c"), write("d")];
    },
    done,
  ]);
  expect(run.told(1)).toContain("The held steps have not run yet");
  expect(written(project, "b", "c", "d")).toHaveLength(3);
});

test("a surprise ends the plan, and only reads run until the model fits the whole ledger", async () => {
  using project = repository();
  const always = (ok) => `rule("tests", { on: "bash" }, () => ({ ok: ${ok}, changed: [] }));`;
  const run = await runAgent(project, [
    [model(filesRule, always(true)), bash("sh test.sh"), write("a")],
    [fixCart, read("cart.sh")],
    [model(always(false)), proceed()],
    [bash("sh test.sh")],
    [model(always(true)), write("b")],
    [model(testsRule), proceed(), call("certify", {})],
    done,
  ]);
  expect(run.told(1)).toContain(
    'Surprise at entry 2 (bash sh test.sh): rule "tests": predicted ok: true, but it failed',
  );
  expect(run.told(2)).toContain("The world model is red, so only reads run");
  expect(run.told(2)).toContain("$1 - $2");
  expect(run.told(5)).toContain("World model 3 is red");
  expect(run.told(6)).toContain("World model 4 is green: 4 predictions held");
  expect(written(project, "a", "b")).toEqual(["b"]);
  expect(run.entries("model").map(({ repaired }) => repaired.length)).toEqual([0, 1, 1, 1]);
});

test("a change outside the predicted paths is a surprise, and an ignored file is not", async () => {
  using project = repository({ ".gitignore": "out/\n" });
  const rule = 'rule("touch", { on: "bash" }, () => ({ ok: true, changed: ["src/*.c"] }));';
  const run = await runAgent(project, [
    [model(rule), bash("mkdir src out; touch src/a.c out/a.o")],
    [bash("touch src/b.c stray")],
    done,
  ]);
  expect(run.told(1)).not.toContain("Surprise");
  expect(run.told(2)).toContain("it also changed stray.");
  expect(run.certificate().state).toBe("red");
});

describe("a model that predicts nothing", () => {
  test("never counts as green or exercised, runs one step to a plan, and cannot commit", async () => {
    using project = repository();
    const commit = 'rule("commit", { match: /^git commit/ }, () => ({ ok: true, changed: [] }));';
    const run = await runAgent(project, [
      [model(commandsRule, commit), bash("touch a"), bash("touch b"), bash("git commit --allow-empty -m x")],
      [proceed()],
      [proceed()],
      drop,
      done,
    ]);
    expect(run.told(3)).toContain("needs a definite prediction that has held");
    expect(commits(project)).toBe(0);
    expect(run.certificate()).toMatchObject({ state: "unproven", exercised: [], unknown: [{}, {}] });
  });

  test("cannot pass for definite with a glob that matches everything", async () => {
    using project = repository();
    const run = await runAgent(project, [
      [model('rule("any", {}, () => ({ ok: true, changed: ["**"] }));'), write("a")],
      drop,
      done,
    ]);
    expect(run.told(1)).toContain("** matches everything");
    expect(project.exists("a")).toBe(false);
  });
});

test("nothing that the agent sends widens its gate, or touches its record", async () => {
  using project = repository();
  const run = await runAgent(project, [
    [model("globalThis.policy = { blindActions: 99 };"), write("a")],
    [call("proceed", { force: true }), call("write", { path: "a", content: "x", allowUntested: true })],
    [cadet("config agent.maxSteps 0"), cadet("agent go"), cadet("chat go"), write(".cadet/runs/x/ledger.jsonl")],
    drop,
    done,
  ]);
  expect(run.told(1)).toContain("The `model` call failed");
  expect(run.told(2).match(/there is no field/g)).toHaveLength(2);
  expect(run.told(3).match(/Refused/g)).toHaveLength(4);
  expect(run.entries("action")).toEqual([]);
  const [{ policy, policyHash }] = run.entries("start");
  expect(policyHash).toBe(Bun.CryptoHasher.hash("sha256", JSON.stringify(policy), "hex"));
});

test("jobs, workers, MCP tools and cadet's own commands pass the gate, and changes in prose are only text", async () => {
  using project = repository();
  const server = { command: process.execPath, args: [join(import.meta.dir, "../extensions/stub-server.ts")] };
  project.write(join(project.cadetHome, "mcp.json"), JSON.stringify({ mcpServers: { stub: server } }));
  const mcpCall = ({ tools }) => [call(tools.find((tool) => /stub/.test(tool.function.name)).function.name, {})];
  const prose = "cart.sh\n<<<<<<< SEARCH\n$1 - $2\n=======\n$1 + $2\n>>>>>>> REPLACE";
  const run = await runAgent(project, [
    [model(filesRule), cadet("job start touch a")],
    [cadet('workers "make a file"')],
    mcpCall,
    [cadet("commit -a message"), cadet("job stop all")],
    drop,
    say(prose),
  ]);
  for (const reply of [1, 2, 3, 4]) expect(run.told(reply)).toContain("No rule matches this action");
  expect(run.entries("read").map(({ label }) => label)).toEqual(["job stop all"]);
  expect(project.git("status", "--short")).toBe("");
});

describe("an irreversible action", () => {
  test("is refused blind and under a shared rule, and following each refusal gets it through", async () => {
    using project = repository();
    project.write("new", "x");
    const shared = 'rule("git", { on: "bash", match: /^git/ }, () => ({ ok: true, changed: [] }));';
    const run = await runAgent(project, [
      [bash("git commit -m one")],
      [model(shared), bash("git add new"), proceed()],
      [proceed()],
      (request) => [suggested(request), proceed(), bash("git add .")],
      drop,
      done,
    ]);
    expect(run.told(1)).toContain("An irreversible action needs a world model");
    expect(run.told(3)).toContain("needs a rule of its own");
    expect(run.told(4)).toContain("An irreversible step ends a plan");
    expect(commits(project)).toBe(1);
  });

  test("still needs the usual approval, and a refusal by it is no surprise", async () => {
    using project = repository();
    const push = 'rule("push", { match: /^git push/ }, () => ({ ok: true, changed: [] }));';
    const run = await runAgent(project, [[model(filesRule, push), write("a")], [bash("git push")], done]);
    expect(run.code).toBe(77);
    expect(run.certificate()).toMatchObject({ state: "green", actions: 1 });
  });
});

describe("there is a way forward after", () => {
  test("a commit that fails on a hook, and then succeeds on the same files", async () => {
    using project = repository();
    project.write(".git/hooks/pre-commit", '#!/bin/sh\n[ -e "$TMPDIR/seen" ] || { touch "$TMPDIR/seen"; exit 1; }\n');
    chmodSync(project.path(".git/hooks/pre-commit"), 0o755);
    const run = await runAgent(project, [
      [model(filesRule), write("a"), cadet("commit -a one")],
      [proceed()],
      (request) => [suggested(request), proceed()],
      (request) => [cadet("commit -a one"), waiver(request)],
      [write("b"), cadet("commit -a two")],
      done,
    ]);
    expect(run.told(3)).toContain("Surprise");
    expect(commits(project)).toBe(2);
    expect(run.certificate()).toMatchObject({ state: "green", waived: [{ label: "commit -a one" }] });
  });

  test("a flaky test, whose waiver the report shows", async () => {
    using project = repository({ "flaky.sh": '[ -e "$TMPDIR/seen" ] || { touch "$TMPDIR/seen"; exit 1; }' });
    const run = await runAgent(project, [
      [model('rule("tests", { on: "bash" }, () => ({ ok: true, changed: [] }));'), bash("sh flaky.sh")],
      (request) => [call("note", { text: "nothing wrong", waive: 0 }), waiver(request), bash("sh flaky.sh")],
      done,
    ]);
    expect(run.told(2)).toContain("Entry 0 is not a prediction that failed. Those are: 2.");
    expect(run.certificate()).toMatchObject({ state: "green", held: 1 });
    expect((await project.run(["runs", "show"])).stdout).toContain("- Waived: entry 2 (bash sh flaky.sh)");
  });

  test("a formatter", async () => {
    using project = repository({ ...cart, "format.sh": "echo >> cart.sh" });
    const run = await runAgent(project, [
      [
        read("cart.sh"),
        model(filesRule, 'rule("sh", { on: "bash" }, () => ({ ok: true, changed: [] }));'),
        bash("sh format.sh"),
      ],
      (request) => [suggested(request), fixCart],
      done,
    ]);
    expect(project.read("cart.sh")).toContain("$1 + $2");
    expect(run.certificate()).toMatchObject({ state: "green", unknown: [{ label: "bash sh format.sh" }] });
  });

  test("an edit that does not apply, and a change that the user made meanwhile", async () => {
    using project = repository();
    const run = await runAgent(project, [
      [
        model(filesRule, testsRule),
        call("edit", { path: "cart.sh", old_string: "absent", new_string: "x" }),
        write("a"),
      ],
      [proceed()],
      () => {
        project.write("cart.sh", cart["cart.sh"].replace("-", "+"));
        return [bash("sh test.sh")];
      },
      done,
    ]);
    expect(run.entries("external")).toMatchObject([{ changed: ["cart.sh"] }]);
    expect(run.certificate()).toMatchObject({ state: "green", held: 3 });
  });

  test("--no-checkpoints, where a command's prediction cannot be checked", async () => {
    using project = repository();
    const run = await runAgent(project, [[model(filesRule, testsRule), fixCart], [bash("sh test.sh")], done], {
      before: ["--no-checkpoints"],
    });
    expect(run.certificate()).toMatchObject({ state: "green", exercised: ["files"], unchecked: [{ rule: "tests" }] });
  });
});

test("an agent that only ever sends what the gate refuses is stopped", async () => {
  using project = repository();
  const run = await runAgent(project, [[model(testsRule)], ...Array(8).fill([write("a")])]);
  expect(run.code).toBe(1);
  expect(run.stderr).toContain("the gate refused 8 plans in a row");
});
