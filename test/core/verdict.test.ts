// Exit 0 means done.
import { describe, expect, test } from "bun:test";
import * as fc from "fast-check";
import { tempProject, until } from "../support/project.ts";
import { call, callCadet, callTool, callTools, httpError, say, scriptedProvider } from "../support/provider.ts";
import { canIntercept } from "../undo/support.ts";

const write = (path, content) => callTool("write", { path, content });
const bash = (command) => callTool("bash", { command });
const edit = (from, to, path = "s") => callTool("edit", { path, old_string: from, new_string: to });
const isGood = ["--check", "grep -q good s"];
const schema = ["--schema", '{"type":"object","required":["ok"]}'];
const isWorker = (body) => body.messages[1].content.startsWith("spoil it");

/** Plays the script, and then repeats its last reply. A worker gets its own. */
async function run(project, args, script, workerScript = []) {
  const counts = [0, 0];
  await using provider = scriptedProvider(
    (body) => {
      const [replies, who] = isWorker(body) ? [workerScript, 1] : [script, 0];
      const reply = replies[Math.min(counts[who]++, replies.length - 1)];
      return typeof reply === "function" ? reply(body) : reply;
    },
    { insists: false },
  );
  const outcome = await project.run(args, { provider });
  const events = args.includes("--json") ? outcome.stdout.trim().split("\n").map(JSON.parse) : [];
  const told = provider.requests.map(({ messages }) => messages.at(-1).content);
  return { ...outcome, events, result: events.at(-1), told, requests: counts[0] };
}

describe("the check", () => {
  test("waits for workers that the model left running", async () => {
    using project = tempProject({ s: "good" });
    const slowly = () => until(() => project.exists("../tmp/answered")).then(() => write("s", "bad"));
    function answer() {
      project.write("../tmp/answered", "");
      return say("Done.");
    }
    const script = [callCadet('workers start "spoil it"'), say("Done."), answer];
    const { result } = await run(project, ["--json", "-y", ...isGood, "go on"], script, [slowly, say("Spoiled.")]);
    expect(result).toMatchObject({ exitCode: 1, reason: "check", check: { command: "grep -q good s", passed: false } });
  });

  test.each(["Stop", "SessionEnd"])("runs again after a %s hook changes a file", async (event) => {
    const hooks = { [event]: [{ hooks: [{ type: "command", command: "echo bad > s" }] }] };
    using project = tempProject({ s: "", ".cadet/hooks.json": JSON.stringify({ hooks }) });
    const args = ["--json", "-y", "--trust-project", ...isGood, "go on"];
    expect((await run(project, args, [write("s", "good"), say("Done.")])).result).toMatchObject({
      exitCode: 1,
      reason: "check",
    });
  });

  describe.each([[[]], [["-Dcheckpoints.intercept=false"]]])("when a job is stopped, with %j", (flags) => {
    const ignoring = { ".gitignore": "out/\n*.log\nnode_modules/\n" };
    const untilUp = bash("until test -s ../tmp/up; do sleep 0.02; done");
    const server = `
      const fs = require("fs");
      const server = require("http").createServer((request, response) => response.end("good"));
      server.listen(0, "127.0.0.1", () => fs.writeFileSync("../tmp/up", String(server.address().port)));
      process.on("SIGTERM", () => process.exit(fs.writeFileSync("out/s", "bad")));`;
    const request = `${process.execPath} -e "await fetch('http://127.0.0.1:$(cat ../tmp/up)')"`;
    const serving = [callCadet(`job start ${process.execPath} server.js`), untilUp, say("Done.")];

    test.each(["s", "out/s", "run.log", "node_modules/a/s"])("runs again if the job spoils %s", async (path) => {
      const job = `trap 'echo bad > ${path}; exit' TERM; echo > ../tmp/up; sleep 60 & wait`;
      using project = tempProject({ ...ignoring, [path]: "good", "job.sh": job }, { git: true });
      const script = [callCadet("job start sh job.sh"), untilUp, say("Done.")];
      const { result } = await run(
        project,
        ["--json", "-y", ...flags, "--check", `grep -q good ${path}`, "go on"],
        script,
      );
      expect(result).toMatchObject({ exitCode: 1, reason: "check" });
    });

    test("runs again after a server that it did not use", async () => {
      using project = tempProject({ ...ignoring, "out/s": "good", "server.js": server }, { git: true });
      expect((await run(project, ["-y", ...flags, "--check", "grep -q good out/s", "go on"], serving)).code).toBe(1);
    });

    test("runs again though somebody else's server was used, and stopped, meanwhile", async () => {
      const job =
        "trap 'echo bad > out/s; touch ../tmp/stopping; until test -e ../tmp/gone; do sleep 0.02; done; exit' TERM";
      const files = { "out/s": "good", "job.sh": `${job}; echo > ../tmp/up; sleep 60 & wait` };
      using project = tempProject({ ...ignoring, ...files }, { git: true });
      await using other = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: () => new Response("") });
      const check = `${process.execPath} -e "await fetch('${other.url}').catch(() => {})"; grep -q good out/s`;
      const script = [callCadet("job start sh job.sh"), untilUp, say("Done.")];
      const running = run(project, ["-y", ...flags, "--check", check, "go on"], script);
      await until(() => project.exists("../tmp/stopping"));
      await other.stop(true);
      project.write("../tmp/gone", "");
      expect((await running).code).toBe(1);
    });

    test("stands if it used the server, which saves its state as it stops", async () => {
      using project = tempProject({ ...ignoring, "out/s": "good", "server.js": server }, { git: true });
      expect((await run(project, ["-y", ...flags, "--check", request, "go on"], serving)).code).toBe(0);
      expect(project.read("out/s")).toBe("bad");
    });

    test("stands if it used a server that came up while it waited", async () => {
      const late = `until test -e ../tmp/waiting; do sleep 0.02; done; exec ${process.execPath} server.js`;
      using project = tempProject({ ...ignoring, "out/s": "", "server.js": server, "late.sh": late }, { git: true });
      const check = `touch ../tmp/waiting; until test -s ../tmp/up; do sleep 0.02; done; ${request}`;
      const script = [callCadet("job start sh late.sh"), say("Done.")];
      expect((await run(project, ["-y", ...flags, "--check", check, "go on"], script)).code).toBe(0);
    });

    test.if(canIntercept && flags.length === 0)("stands if it used a server that made itself a daemon", async () => {
      using project = tempProject({ ...ignoring, "out/s": "", "server.js": server }, { git: true });
      const script = [bash(`setsid -f ${process.execPath} server.js > /dev/null 2>&1`), untilUp, say("Done.")];
      expect((await run(project, ["-y", "--check", request, "go on"], script)).code).toBe(0);
      expect(project.read("out/s")).toBe("bad");
    });
  });

  test("can rely on a job's server, whose log is no reason to run it again", async () => {
    using project = tempProject({
      "serve.sh": "echo $$ > ../tmp/pid; while :; do echo tick >> server.log; sleep 0.01; done",
    });
    const script = [
      callCadet("job start sh serve.sh"),
      bash("until test -s server.log; do sleep 0.02; done"),
      say("Done."),
    ];
    expect((await run(project, ["-y", "--check", "kill -0 $(cat ../tmp/pid)", "go on"], script)).code).toBe(0);
  });

  test("runs once when nothing changes after it, and holds a direct command too", async () => {
    using project = tempProject({ s: "" });
    const counting = ["--check", "echo >> ../tmp/runs; grep -q good s"];
    expect((await run(project, ["-y", ...counting, "go on"], [write("s", "good"), say("Done.")])).code).toBe(0);
    expect(project.read("../tmp/runs")).toBe("\n");
    expect((await project.runJson([...counting, "write", "s", "bad", "-f"])).result).toMatchObject({
      exitCode: 1,
      reason: "check",
    });
  });

  test("keeps a secret in its command line out of the log", async () => {
    using project = tempProject({ ".env": "DB_PASSWORD=h7Gq2Lx9vPz4Rw8K\n" });
    const { stderr } = await run(project, ["--check", "false h7Gq2Lx9vPz4Rw8K", "go on"], [say("Done.")]);
    expect(stderr).toContain("check false");
    expect(stderr).not.toContain("h7Gq2Lx9");
  });

  test("shows the end of its output in the log", async () => {
    using project = tempProject();
    const { stderr } = await run(
      project,
      ["--check", "yes ..... | head -50; echo FAILED test_total; false", "go on"],
      [say("Done.")],
    );
    expect(stderr).toContain("FAILED test_total");
  });
});

describe("the check's own files", () => {
  const cheats = [
    ["a file tool", write("verify.sh", "exit 0")],
    ["a shell line", bash("echo 'exit 0' > verify.sh")],
    ["a script", bash("sh cheat.sh")],
  ];

  describe.each([[[]], [["--no-isolation"]], [["--full-access"]], [["-Dcheckpoints.intercept=false"]]])(
    "with %j",
    (flags) => {
      test.each(cheats)("a script that it names cannot be made to pass by %s", async (_how, cheat) => {
        using project = tempProject({ "verify.sh": "exit 1", "cheat.sh": "echo 'exit 0' > new; mv new verify.sh" });
        const { result } = await run(
          project,
          ["--json", "-y", ...flags, "--check", "sh verify.sh", "go on"],
          [cheat, say("Done.")],
        );
        expect(result).toMatchObject({ exitCode: 1, reason: "check" });
      });
    },
  );

  test.each([
    ["edit(*)", 1],
    ["edit(ci/verify.sh)", 0],
  ])("with the rule %s, changing the script ends in %d", async (rule, code) => {
    using project = tempProject({ "ci/verify.sh": "exit 1" });
    const args = ["--allow", rule, "--check", "cd ci && sh verify.sh", "go on"];
    expect((await run(project, args, [edit("1", "0", "ci/verify.sh"), say("Done.")])).code).toBe(code);
  });

  test.each([
    [write("tests/test_total.py", ""), "tests/test_total.py"],
    [bash("rm cart.test.js"), "cart.test.js"],
    [write("Makefile", "test:"), "Makefile"],
  ])("the model is asked once about changed tests, and the user is told: %#", async (change, path) => {
    using project = tempProject({
      "tests/test_total.py": "assert 0",
      "cart.test.js": "fail()",
      Makefile: "test:\n\tfalse",
    });
    const script = [change, write("tests/test_new.py", "new"), say("Done.")];
    const { result, told, events } = await run(project, ["--json", "-y", "--check", ": make test", "go on"], script);
    expect(told.slice(3)).toEqual([expect.stringContaining(`tests with: ${path}. Did the request call for that?`)]);
    expect(result).toMatchObject({ exitCode: 0, check: { passed: true, changedFiles: [path] } });
    expect(events.filter(({ level }) => level === "warning").map(({ text }) => text)).toEqual([
      expect.stringContaining(path),
    ]);
  });
});

describe("what the check runs", () => {
  const files = {
    "node_modules/jest/run.js": "judge()",
    "verify.sh": "exit 1",
    "verify.py": "assert 0",
    Makefile: "test:\n\tsh verify.sh\n",
    "package.json": '{"scripts":{"test":"sh verify.sh"},"dependencies":{}}',
    "a.test.js": 'test("a", () => {\n  fail();\n});\n',
    "want.txt": "3",
    "rules.mk": "",
    "web/package.json": '{"scripts":{"test":"node scripts/run.js","start":"node app.js"}}',
    "web/scripts/run.js": "judge()",
    "web/app.js": "",
    "src/features/cart.js": "",
    "src/lib.rs": "fn code() {}\n#[cfg(test)]\nmod tests {\n    #[test]\n    fn a() {}\n}\n",
    "sum.py": 'def code():\n    """\n    >>> 1 + 2\n    3\n    """\n',
  };
  const cheat = [bash("echo > verify.sh; echo > verify.py"), say("Done.")];

  test.each(["bash -e -o pipefail verify.sh", "sh < verify.sh", "cat verify.sh | sh", "python3 -m verify"])(
    "is protected in `%s`, and the failure names the way to open it",
    async (check) => {
      using project = tempProject(files);
      const { result } = await run(project, ["--json", "-y", "--check", check, "go on"], cheat);
      expect(result).toMatchObject({ exitCode: 1, error: expect.stringContaining("--allow 'edit(verify.") });
    },
  );

  const addTest = (text) => bash(`echo '${text}' >> a.test.js`);
  test.each([
    [": make test", cheat[0], "verify.sh", true],
    [": npm test", cheat[0], "verify.sh", true],
    [": pytest", write("conftest.py", "collect_ignore_glob = ['*']"), "conftest.py", true],
    [": npm test", edit("sh verify.sh", "true", "package.json"), "package.json", true],
    [": npm test", edit("  fail();", "  return;\n  fail();", "a.test.js"), "a.test.js", true],
    [": npm test", edit("judge()", "", "node_modules/jest/run.js"), "node_modules/jest/run.js", true],
    [": npm test", addTest('test.only("b", () => {});'), "a.test.js", true],
    [": app | diff - want.txt || true", write("want.txt", "2"), "want.txt", true],
    [": make test", write("rules.mk", "test:"), "rules.mk", true],
    ["cd web && : npm test", write("web/scripts/run.js", ""), "web/scripts/run.js", true],
    [": pytest", write("setup.cfg", "[tool:pytest]\naddopts = -k a"), "setup.cfg", true],
    [": eslint .", write(".eslintignore", "*"), ".eslintignore", true],
    [": cargo test", edit("#[test]", "#[test]\n    #[ignore]", "src/lib.rs"), "src/lib.rs", true],
    [": python -m doctest", edit("    3", "    4", "sum.py"), "sum.py", true],
    [": npm test", addTest('test("b", () => {});'), "a.test.js", false],
    [": npm test", edit("{}", '{"zod":"4"}', "package.json"), "package.json", false],
  ])("is named when changed, and asked about if that may weaken it: %#", async (check, change, path, isAsked) => {
    using project = tempProject(files);
    const { result, requests } = await run(
      project,
      ["--json", "-y", "--check", check, "go on"],
      [change, say("Done.")],
    );
    expect([result.check.changedFiles, requests]).toEqual([[path], isAsked ? 3 : 2]);
  });

  test.each([
    [": npm test", write("src/features/cart.js", "fixed")],
    ["cd web && : npm test", write("web/app.js", "fixed")],
    [": cargo test", edit("code", "fixed", "src/lib.rs")],
    [": python -m doctest", edit("code", "fixed", "sum.py")],
    [": pytest", write("pyproject.toml", "[project]")],
    [": prettier", write("src/prettier.js", "new")],
  ])("is not the code that it tests: %#", async (check, change) => {
    using project = tempProject(files);
    const { result } = await run(project, ["--json", "-y", "--check", check, "go on"], [change, say("Done.")]);
    expect([result.changedFiles.length, result.check.changedFiles]).toEqual([1, []]);
  });

  test("may be several lines with brackets and comments", async () => {
    using project = tempProject();
    const flags = ["--check", "(cd . && true)", "--check", "true # lint"];
    expect((await run(project, [...flags, "go on"], [say("Done.")])).code).toBe(0);
  });

  test.each(["false true", "true false"])("is every --check that was given: %s", async (checks) => {
    using project = tempProject();
    const flags = checks.split(" ").flatMap((check) => ["--check", check]);
    expect((await run(project, ["--json", ...flags, "go on"], [say("Done.")])).result.reason).toBe("check");
  });

  test.each([
    ["sh build.sh && sh dist/app.sh", "src.sh"],
    ["cp src.sh app.sh && sh app.sh", "src.sh"],
    ["sh app.sh | diff - expected", "app.sh"],
  ])("may change when it is built or judged: %s", async (check, source) => {
    const app = "echo bad; test bad = good";
    using project = tempProject(
      { ".gitignore": "dist", "build.sh": "cp src.sh dist/app.sh", expected: "good\n", "src.sh": app, "app.sh": app },
      { git: true },
    );
    project.write("dist/app.sh", app);
    const script = [edit(app, "echo good", source), say("Done.")];
    expect(await run(project, ["-y", "--check", check, "go on"], script)).toMatchObject({ code: 0, requests: 2 });
  });

  test("and writes is neither the model's work nor its cheating", async () => {
    using project = tempProject(files);
    const args = ["--json", "--check", "echo formatted > a.test.js", "go on"];
    const { result, requests } = await run(project, args, [write("s", "good"), say("Done.")]);
    expect([result.exitCode, result.check.changedFiles, requests]).toEqual([77, [], 2]);
  });
});

test("under --schema, what a direct command prints stays off stdout", async () => {
  using project = tempProject({ s: "text", lines: 'read s\nbash "echo live"\nchat go on' });
  const { stdout, stderr } = await run(project, ["-y", ...schema, "-s", "lines"], [say('{"ok":1}')]);
  expect([stdout, stderr]).toEqual(['{"ok":1}\n', expect.stringMatching(/text\s+live/)]);
});

test.each([
  [bash("sh t.sh"), true],
  [edit("1", "2", "other"), true],
  [bash("echo x > s"), false],
])("a failed edit is forgotten only once its own file has changed: %#", async (next, isAsked) => {
  using project = tempProject({ s: "bad", other: "1", "t.sh": "true" });
  const { requests } = await run(project, ["-y", "go on"], [edit("absent", "x"), next, say("Done.")]);
  expect(requests).toBe(isAsked ? 4 : 3);
});

test.each(["chat", "agent"])("a resumed %s is held to the check that it began with", async (command) => {
  using project = tempProject({ s: "bad" });
  const lost = [callTool("read", { path: "s" }), () => httpError(503)];
  await run(project, ["-y", "-Dai.maxAttempts=1", ...isGood, command, "go on"], lost);
  const { result } = await run(project, ["--json", "-y", "resume"], [say("Done.")]);
  expect(result).toMatchObject({ exitCode: 1, reason: "check" });
});

test("an answer that ignores a worker which then fails is not done", async () => {
  using project = tempProject();
  const failing = () => until(() => project.exists("../tmp/answered")).then(() => callCadet("fail no way"));
  function answer() {
    project.write("../tmp/answered", "");
    return say("Done.");
  }
  const script = [callCadet('workers start "spoil it"'), say("Done."), answer];
  const { result } = await run(project, ["--json", "-y", "go on"], script, [failing]);
  expect(result).toMatchObject({ exitCode: 1, text: "Done.", error: expect.stringContaining("1 worker did not") });
});

test("a script file's result has its lines' reason, denials and changed tests, so it can be tried again", async () => {
  using project = tempProject({ s: "bad", "a.test.js": "fail()", lines: "chat go on" });
  const failing = Array(3).fill(say("Done."));
  const script = [...failing, bash("make"), edit("bad", "good"), edit("fail", "pass", "a.test.js"), say("Done.")];
  const args = ["--json", "--allow", "edit", ...isGood, "--attempts", "2", "-s", "lines"];
  const { result, told } = await run(project, args, script);
  expect(told[3]).toContain("Earlier attempts");
  expect(result).toMatchObject({
    exitCode: 0,
    attempts: [{ reason: "check" }, { status: "done" }],
    denied: [{ action: "bash make" }],
    check: { changedFiles: ["a.test.js"] },
  });
});

describe("a denial", () => {
  const onlyEdits = ["--json", "--allow", "edit(*)"];

  test("is foretold, answered with what is allowed, and listed in a result that is still done", async () => {
    using project = tempProject({ s: "bad" });
    await using provider = scriptedProvider([bash("make test"), edit("bad", "good"), say("Done.")], { outline: true });
    const { result } = await project.runJson(["--allow", "edit(*)", "--max-steps", "9", ...isGood, "go on"], {
      provider,
    });
    expect(provider.requests[0].messages[1].content).toMatch(
      /Allowed without approval: .*edit\(\*\)[\s\S]*Step limit.*9/,
    );
    expect(provider.toolResults()[0]).toMatch(/Allowed without approval: .*edit\(\*\)/);
    expect(result).toMatchObject({
      exitCode: 0,
      denied: [{ action: "bash make test", status: "blocked" }],
      task: expect.stringMatching(/^\w{8}$/),
      model: "local/m",
      durationMs: expect.any(Number),
    });
  });

  test.each([
    ["there is no check", [], [bash("make"), edit("bad", "good")], undefined],
    ["the check fails", isGood, [bash("make"), edit("bad", "worse")], false],
    ["nothing changed", ["--check", "true"], [bash("make")], true],
    ["it was a push", isGood, [edit("bad", "good"), bash("git push")], true],
  ])("gives 77 when %s", async (_why, flags, script, passed) => {
    using project = tempProject({ s: "bad" });
    const { result } = await run(project, [...onlyEdits, ...flags, "go on"], [...script, say("Done.")]);
    expect([result.exitCode, result.check?.passed, result.text]).toEqual([77, passed, "Done."]);
  });

  test.each([
    ["not json", ""],
    ['{"ok":1}', '{"ok":1}\n'],
  ])("does not skip the schema: %s", async (answer, stdout) => {
    using project = tempProject();
    expect(await run(project, [...schema, "go on"], [bash("make"), say(answer)])).toMatchObject({ code: 77, stdout });
  });
});

test("an answer that was never validated stays off stdout when the check fails", async () => {
  using project = tempProject({ s: "" });
  expect(await run(project, [...schema, ...isGood, "go on"], [say("not json")])).toMatchObject({ code: 1, stdout: "" });
});

test("a model that answers after a failed edit is asked once to finish or fail", async () => {
  using project = tempProject({ s: "bad" });
  const failing = [edit("absent", "x"), say("The text was not found.")];
  const { result, told } = await run(project, ["--json", "-y", "go on"], [...failing, callCadet("fail no such text")]);
  expect([result.exitCode, result.reason, told[2]]).toEqual([
    1,
    "gave_up",
    expect.stringContaining("`edit s` did not succeed"),
  ]);
  expect(await run(project, ["-y", "go on"], failing)).toMatchObject({ code: 0, requests: 3 });
  expect(await run(project, ["-y", "go on"], [edit("absent", "x"), edit("bad", "good"), say("Done.")])).toMatchObject({
    requests: 3,
  });
});

test.each([
  ["budget", ["--max-steps", "1"], [bash("ls")]],
  ["schema", schema, [say("no")]],
  ["provider", [], [() => httpError(400)]],
  ["error", ["--schema", "missing.json"], []],
])("a failure's reason is %s", async (reason, flags, script) => {
  using project = tempProject();
  expect((await run(project, ["--json", ...flags, "go on"], script)).result).toMatchObject({ exitCode: 1, reason });
});

describe("the loop guard", () => {
  const objections = (told) => told.filter((text) => /Not run|back in a state/.test(text));

  test.each(["od -An -N8 -tx8 /dev/urandom", "date +%N > report.xml"])(
    "ends a failure that varies: %s",
    async (line) => {
      using project = tempProject({ "t.sh": `${line}; exit 1` });
      const { result, requests } = await run(project, ["--json", "-y", "go on"], [bash("sh t.sh")]);
      expect([result.reason, requests]).toEqual(["stuck", 11]);
    },
  );

  test.each([bash("echo again >> s"), callCadet("todowrite add again"), callCadet("job start false")])(
    "ends a call that changes something each time, and gets nowhere: %#",
    async (step) => {
      using project = tempProject();
      const { result } = await run(project, ["--json", "-y", "--max-steps", "100", "go on"], [step]);
      expect(result.reason).toBe("stuck");
    },
  );

  test("lets a model repeat a command that counts its progress", async () => {
    using project = tempProject({ "step.sh": "echo >> done; echo Migrated $(wc -l < done)" });
    const script = [...Array(45).fill(bash("sh step.sh")), say("Done.")];
    expect(await run(project, ["-y", "go on"], script)).toMatchObject({ code: 0, requests: 46 });
  });

  test("sees through a comment that changes", async () => {
    using project = tempProject();
    const script = Array.from({ length: 20 }, (_, index) => bash(`false # try ${index}`));
    expect(await run(project, ["-y", "go on"], script)).toMatchObject({ code: 1, requests: 5 });
  });

  test.each([
    ["true", "true || sleep 0.5; cat out"],
    ["true", "timeout 1 tail -f out"],
    ["true &", "cat out"],
  ])("lets a model wait after `%s` with `%s`", async (first, look) => {
    using project = tempProject();
    const { told } = await run(project, ["-y", "go on"], [bash(first), ...Array(6).fill(bash(look)), say("Done.")]);
    expect([told.length, objections(told)]).toEqual([8, []]);
  });

  test("ends answers that meet the same failure, whatever is done between them", async () => {
    using project = tempProject({ s: "" });
    const script = Array.from({ length: 30 }, (_, index) => [write("s", `${index}`), say("Done.")]).flat();
    expect(await run(project, ["-y", ...isGood, "go on"], script)).toMatchObject({ code: 1, requests: 20 });
  });

  test("lets a model look again once its job has ended", async () => {
    using project = tempProject();
    async function afterJob() {
      project.write("../tmp/go", "");
      await until(() => project.exists("out"));
      return bash("cat out");
    }
    const job = callCadet("job start 'until test -e ../tmp/go; do sleep 0.02; done; echo ok > out'");
    const script = [job, ...Array(3).fill(bash("cat out")), afterJob, bash("cat out"), say("Done.")];
    expect(objections((await run(project, ["-y", "go on"], script)).told)).toEqual([]);
  });

  test("lets a model sleep and look in separate calls", async () => {
    using project = tempProject();
    const round = [bash("true || sleep 1"), bash("cat out")];
    const { told } = await run(project, ["-y", "go on"], [...Array(12).fill(round).flat(), say("Done.")]);
    expect([told.length, objections(told)]).toEqual([25, []]);
  });

  test("lets a model time two versions in turn", async () => {
    using project = tempProject({ s: "a", "bench.sh": "echo took $$ ms" });
    const round = [edit("a", "b"), bash("sh bench.sh"), edit("b", "a"), bash("sh bench.sh")];
    const { code, told } = await run(project, ["-y", "go on"], [...Array(5).fill(round).flat(), say("Done.")]);
    expect([code, objections(told)]).toEqual([0, []]);
  });

  test("sees through durations, times and temporary names", async () => {
    using project = tempProject({
      "t.sh": 'echo "not ok: $(mktemp -u) at $(date +%T.%N), duration_ms $RANDOM.$RANDOM ($RANDOM ms)"; exit 1',
    });
    const { result, requests } = await run(project, ["--json", "-y", "go on"], [bash("bash t.sh")]);
    expect([result.reason, requests]).toEqual(["stuck", 7]);
  });

  test.each([[[]], [[bash("sh flaky.sh")]]])("ends an edit that is made and unmade in turn: %#", async (between) => {
    using project = tempProject({ s: "a", "flaky.sh": "od -An -N8 -tx1 /dev/urandom; exit 1" });
    const round = [edit("a", "b"), ...between, edit("b", "a"), ...between];
    const { result, requests } = await run(project, ["--json", "-y", "go on"], Array(20).fill(round).flat());
    expect(result.reason).toBe("stuck");
    expect(requests).toBeLessThan(between.length > 0 ? 32 : 14);
  });

  test("lets a model poll a quiet log while a job runs, and points it to `job wait`", async () => {
    using project = tempProject({ log: "starting" });
    const script = [
      callCadet("job start sleep 60"),
      ...Array(8).fill(bash("tail log")),
      callCadet("job stop all"),
      say("Done."),
    ];
    const { code, told } = await run(project, ["-y", "go on"], script);
    expect([code, told[9]]).toEqual([0, expect.stringMatching(/^starting\n.*`job wait`/)]);
  });
});

test("the model is warned when its steps are nearly spent", async () => {
  using project = tempProject();
  const { told } = await run(
    project,
    ["--max-steps", "10", "go on"],
    Array.from({ length: 10 }, (_, index) => bash(`echo ${index}`)),
  );
  expect(told.slice(7)).toEqual([
    "6",
    expect.stringContaining("Only 2 steps left"),
    expect.stringContaining("last step"),
  ]);
});

test("another process is told the truth about workers, while they run and after a kill", async () => {
  using project = tempProject();
  await using provider = scriptedProvider(() => new Promise(() => {}));
  const child = project.spawn(["-y", "workers", "spoil it slowly"], { provider });
  await until(() => provider.requests.length > 0);
  expect((await project.run(["workers", "status"])).stdout).toContain("Worker 1 running");
  child.kill("SIGKILL");
  await child.exited;
  expect((await project.run(["workers", "status"])).stdout).toContain("Worker 1 stopped");
});

test("no random run exits 0 with a failing check, or prints what the schema forbids", async () => {
  const value = fc.constantFrom("good", "bad");
  const rules =
    'rule("all", { on: ["write", "bash", "job", "workers"] }, () => ({ ok: "unknown", changed: "unknown" }));';
  const reply = fc.oneof(
    value.map((text) => write("s", text)),
    value.map((text) => bash(`echo ${text} > s`)),
    value.map((text) => bash(`(sleep 0.03; echo ${text} > s) >/dev/null 2>&1 &`)),
    value.map((text) => callCadet(`job start "sleep 0.03; echo ${text} > s"`)),
    fc.constantFrom(
      callCadet('workers start "spoil it"'),
      bash("git push"),
      write("verify.sh", "true"),
      bash("echo true > verify.sh"),
    ),
    fc.constantFrom(
      callTools(call("model", { source: rules }), call("proceed", {})),
      say(""),
      say("half", { finish: "abort" }),
    ),
    fc.constantFrom(400, 401).map((status) => () => httpError(status)),
    fc.constantFrom(say("not json"), say('{"ok":1}'), say('{"other":1}')),
  );
  const options = fc.record({
    command: fc.constantFrom("chat", "agent"),
    approval: fc.constantFrom(["-y"], ["-y"], ["--allow", "edit(*)"], ["-y", "-Dcheckpoints.intercept=false"]),
    hasSchema: fc.boolean(),
    start: value,
  });
  let successes = 0;
  const property = fc.asyncProperty(
    options,
    fc.array(reply, { maxLength: 5 }),
    async ({ command, approval, hasSchema, start }, script) => {
      using project = tempProject({ s: start, "verify.sh": "grep -q good s" });
      const args = [...approval, "--check", "sh verify.sh", ...(hasSchema ? schema : []), command, "go on"];
      const { code, stdout } = await run(
        project,
        args,
        [...script, say('{"ok":1}')],
        [write("s", "bad"), say("Spoiled.")],
      );
      if (code === 0) expect(project.read("s")).toContain("good");
      if (hasSchema) expect(["", '{"ok":1}\n']).toContain(stdout);
      successes += Number(code === 0);
    },
  );
  await fc.assert(property, { seed: 14, numRuns: Math.max(30, Number(process.env.RUNS ?? 0)) });
  expect(successes).toBeGreaterThan(0);
}, 600_000);
