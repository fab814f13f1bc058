import { afterAll, expect, test } from "bun:test";
import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as fc from "fast-check";
import { readChain, seal } from "../../lib/harness/record/chain.ts";
import { readRun } from "../../lib/harness/record/store.ts";
import { summaryOf } from "../../lib/harness/record/views.ts";
import { tempProject } from "../support/project.ts";
import { call, callTools, say, scriptedProvider } from "../support/provider.ts";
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
  runNames,
  testsRule,
  write,
} from "./support.ts";

const done = say("Done.");
const project = repository();
await runAgent(
  project,
  [
    [
      read("cart.sh"),
      model(filesRule, 'rule("tests", { on: "bash" }, () => ({ ok: true, changed: [] }));'),
      bash("sh test.sh"),
    ],
    [
      model(testsRule, 'rule("spare", { on: "job" }, () => ({}));'),
      call("note", { text: "The sign is wrong.", evidence: [2] }),
      call("note", { text: "A plain note." }),
      call("ledger", { index: 4 }),
      fixCart,
    ],
    done,
  ],
  { args: ["-y", "-c", "sh test.sh"], task: "fix the cart" },
);
const run = { name: runNames(project)[0], path: project.path(`.cadet/runs/${runNames(project)[0]}`) };
const lines = readFileSync(join(run.path, "ledger.jsonl"), "utf8").trimEnd().split("\n");

afterAll(() => project[Symbol.dispose]());

/** Gives what `look` finds while some of the record's files are replaced. */
async function tampered(files, look = () => readRun(run).problem) {
  const originals = Object.keys(files).map((name) => [name, readFileSync(join(run.path, name))]);
  for (const [name, content] of Object.entries(files)) writeFileSync(join(run.path, name), content);
  try {
    return await look();
  } finally {
    for (const [name, content] of originals) writeFileSync(join(run.path, name), content);
  }
}

const asLedger = (edited) => ({ "ledger.jsonl": `${edited.join("\n")}\n` });
const verify = () => project.run(["runs", "verify"]);

function resealed(entries) {
  const chain = [];
  for (const { index: _index, time: _time, prev: _prev, hash: _hash, ...body } of entries)
    chain.push(seal(body, chain.at(-1), String));
  return chain;
}

test("a record holds the summary, ledger, beliefs, notes and models", () => {
  expect(readdirSync(run.path, { recursive: true }).sort()).toEqual([
    "beliefs.jsonl",
    "ledger.jsonl",
    "models",
    "models/1.txt",
    "models/2.txt",
    "notes.txt",
    "summary.jsonl",
  ]);
  const file = (name) => readFileSync(join(run.path, name), "utf8");
  expect(JSON.parse(file("summary.jsonl"))).toMatchObject({
    version: 2,
    task: "fix the cart",
    status: "done",
    head: JSON.parse(lines.at(-1)).hash,
  });
  expect(Bun.JSONL.parse(file("beliefs.jsonl"))).toMatchObject([{ text: "The sign is wrong.", evidence: [2] }]);
  expect(file("notes.txt")).toContain("A plain note.");
});

test("runs show is a report for a reviewer", async () => {
  const { stdout } = await project.run(["runs", "show", run.name.slice(-8)]);
  for (const part of [
    "> fix the cart",
    "Outcome: **done**",
    "`cart.sh` +1 -1",
    "At the start, it failed",
    "At the end, it passed",
    '## Surprises\n\n- entry 4 (bash sh test.sh): rule "tests": predicted ok: true, but it failed',
    "Untested rules: spare",
    "Cost: 3 requests",
  ])
    expect(stdout).toContain(part);
});

test("runs ledger prints the last entries, and every verb speaks JSON", async () => {
  expect((await project.run(["runs", "ledger", "2"])).stdout).toMatch(
    /^\d+ +check +sh test.sh: ok\n\d+ +end +done: .*\n$/,
  );
  const data = async (...words) => (await project.runJson(["runs", ...words])).result.data;
  expect(await data()).toMatchObject([{ name: run.name, status: "done" }]);
  expect(await data("ledger", run.name, "1")).toEqual([JSON.parse(lines.at(-1))]);
  expect(await data("verify")).toMatchObject({ verified: true, certificate: { state: "green", held: 2 } });
  expect((await project.run(["runs", "show", "nothing"])).stderr).toContain('There is no run "nothing"');
});

test("changing, removing, reordering or cutting off any entry is found, and the entry is named", async () => {
  for (const [index, line] of lines.entries()) {
    const edits = [
      lines.with(index, line.replace('"time":"2', '"time":"1')),
      lines.toSpliced(index, 1),
      lines.slice(0, index),
      [...lines.slice(0, index), line.slice(0, 40)],
      ...(index + 1 < lines.length ? [lines.toSpliced(index, 2, lines[index + 1], line)] : []),
    ];
    for (const edited of edits) expect(await tampered(asLedger(edited))).toStartWith(`Entry ${index} `);
    const rehashed = JSON.stringify(
      seal({ type: "external", changed: [] }, index > 0 ? JSON.parse(lines[index - 1]) : undefined, String),
    );
    expect(await tampered(asLedger(lines.with(index, rehashed)))).toMatch(new RegExp(`ntry ${index}\\b`));
  }
  const { code, stderr } = await tampered(asLedger(lines.toSpliced(3, 1)), verify);
  expect(code).toBe(1);
  expect(stderr).toContain("Entry 3 is missing");
});

test("no change of one character in the ledger goes unseen, unless it leaves every entry the same", async () => {
  const text = lines.join("\n");
  const { entries } = readChain(text);
  const edit = fc.tuple(fc.nat(text.length - 1), fc.string({ maxLength: 1 }));
  await fc.assert(
    fc.property(edit, ([at, character]) => {
      const chain = readChain(text.slice(0, at) + character + text.slice(at + 1));
      return chain.problem !== undefined || Bun.deepEquals(chain.entries, entries);
    }),
    { seed: 7, numRuns: 500 },
  );
});

test("an added entry, or an edit to any other file of the record, is found", async () => {
  const extra = JSON.stringify(seal({ type: "note", text: "later" }, JSON.parse(lines.at(-1)), String));
  expect(await tampered(asLedger([...lines, extra]))).toBe(`Entry ${lines.length} was added after the run ended.`);
  const summary = readFileSync(join(run.path, "summary.jsonl"), "utf8").replace('"done"', '"failed"');
  for (const [name, content] of Object.entries({
    "summary.jsonl": summary,
    "models/2.txt": commandsRule,
    "notes.txt": "",
    "beliefs.jsonl": "",
  }))
    expect(await tampered({ [name]: content })).toStartWith(`${name} was changed`);
  expect(await tampered({ "summary.jsonl": "{" })).toBe("The summary is missing or damaged.");
});

test("a record saved with a BOM, CRLF and blank lines still verifies", async () => {
  const resaved = ["ledger.jsonl", "summary.jsonl", "models/1.txt"].map((name) => [
    name,
    `\ufeff${readFileSync(join(run.path, name), "utf8").replaceAll("\n", "\r\n")}\r\n`,
  ]);
  expect(await tampered(Object.fromEntries(resaved))).toBeUndefined();
});

test("a line that a kill left half written is not an edit", async () => {
  const summary = JSON.stringify(summaryOf(ledgerOf(project).slice(0, 3)));
  expect(
    await tampered({
      "summary.jsonl": summary,
      "ledger.jsonl": [...lines.slice(0, 3), lines[3].slice(0, 30)].join("\n"),
    }),
  ).toBeUndefined();
});

test("verify replays the final model, so a forged outcome with a fresh chain is still found", async () => {
  const forged = resealed(ledgerOf(project).map((entry) => (entry.of === 4 ? { ...entry, ok: true } : entry)));
  const files = {
    ...asLedger(forged.map((entry) => JSON.stringify(entry))),
    "summary.jsonl": JSON.stringify(summaryOf(forged)),
  };
  const { code, stderr } = await tampered(files, verify);
  expect(code).toBe(1);
  expect(stderr).toContain("certificate does not hold for entry 4");
});

test("an entry whose checkpoint is gone is listed, and fails nothing", async () => {
  using other = repository();
  await runAgent(other, [[model(testsRule), bash("sh ./test.sh || sh test.sh")], [bash("sh test.sh")], done]);
  rmSync(other.cadetHome, { recursive: true });
  const { code, stdout } = await other.run(["runs", "verify"]);
  expect(code).toBe(0);
  expect(stdout).toMatch(/Not checked: entry \d+ \(bash sh test.sh\): its checkpoint is gone/);
});

test("no file of a record holds a secret, and a rule cannot read one", async () => {
  const secret = "sk-live-4f9a8b7c6d5e4f3a2b1c";
  using other = tempProject({ ".env": `API_KEY=${secret}\n`, "copy.txt": secret, "leak.sh": "cat copy.txt" });
  const peek = (path) => `rule("peek", { on: "write" }, (a, before) => { throw new Error(before.text("${path}")); });`;
  const outcome = await runAgent(
    other,
    [
      [
        read("copy.txt"),
        model(commandsRule, `// ${secret}`),
        bash(`sh leak.sh ${secret}`),
        call("note", { text: secret }),
      ],
      [model(peek(".env")), write("a")],
      [model(peek("copy.txt")), write("a")],
      [call("finish", { status: "stuck", summary: secret })],
    ],
    { task: `use ${secret}`, args: ["-y", "-c", `sh leak.sh ${secret}; false`] },
  );
  expect(outcome.told(2)).toContain("credential file");
  const files = [...new Bun.Glob(".cadet/runs/*/**").scanSync({ cwd: other.root, dot: true })];
  expect(files.length).toBeGreaterThan(4);
  expect(files.map(other.read).join() + JSON.stringify(outcome.requests)).not.toContain(secret);
  expect((await other.run(["runs", "verify"])).code).toBe(0);
});

test.each([
  ["--read-only is on", ["--read-only"], () => {}],
  [".cadet cannot be made", [], (other) => other.write(".cadet", "a file")],
  [
    ".cadet/runs is a link",
    [],
    (other) => {
      other.write(".cadet/keep", "");
      symlinkSync(other.tmp, other.path(".cadet/runs"));
    },
  ],
])("when %s, the record goes with cadet's own state", async (_case, before, prepare) => {
  using other = tempProject();
  prepare(other);
  expect((await runAgent(other, [done], { before })).code).toBe(0);
  expect((await other.runJson(["runs"])).result.data).toMatchObject([
    { status: "done", path: expect.stringContaining(other.cadetHome) },
  ]);
});

test("outside git, and from a subfolder, the record is not the agent's change and is not searched", async () => {
  using other = tempProject({ "sub/cart.sh": cart["cart.sh"] });
  const rule = 'rule("touch", { on: "bash" }, () => ({ ok: true, changed: ["a"] }));';
  const outcome = await runAgent(other, [
    [model(rule), bash("touch a")],
    [bash("touch a"), call("grep", { pattern: "touch" })],
    done,
  ]);
  expect(outcome.told(2)).not.toContain("ledger.jsonl");
  expect(outcome.entries("end")[0].files).toMatchObject([{ path: "a" }]);
  expect([outcome.entries("external"), outcome.certificate().held]).toEqual([[], 2]);
});

test("a run that began in a subfolder verifies from anywhere", async () => {
  using other = repository({ "sub/cart.sh": cart["cart.sh"], "sub/test.sh": cart["test.sh"] });
  await runAgent(other, [[model(filesRule, testsRule), fixCart], [bash("sh test.sh")], done], { cwd: "sub" });
  expect((await other.run(["runs", "verify"])).stdout).toContain("2 predictions held");
});

test("each worker leaves a record of its own, and its changes are external to the run that started it", async () => {
  using other = repository();
  const lead = [
    [
      model('rule("workers", { on: "workers" }, () => ({ ok: true, changed: [] }));'),
      cadet('workers "make one" "make two"'),
    ],
  ];
  await using provider = scriptedProvider(({ messages }) => {
    const name = /^make (\w+)/.exec(messages[1].content)?.[1];
    return messages.length > 2 ? done : callTools(...(name ? [model(filesRule), write(name)] : lead[0]));
  });
  expect((await other.run(["agent", "split the work", "-y"], { provider })).code).toBe(0);

  const { data } = (await other.runJson(["runs"])).result;
  expect(data.at(-1).task).toBe("split the work");
  const ledgers = Object.fromEntries(data.map(({ task, name }) => [task, ledgerOf(other, name)]));
  expect(ledgers["make one"].at(-1)).toMatchObject({
    files: [{ path: "one" }],
    usage: { requests: 2 },
    certificate: { state: "green" },
  });
  expect(ledgers["make two"].at(-1).files).toMatchObject([{ path: "two" }]);
  expect(ledgers["split the work"].slice(-2)).toMatchObject([
    { type: "external", changed: ["one", "two"] },
    { certificate: { state: "green" } },
  ]);
});

test("no file of a record has an ending that a linter, a formatter or a compiler looks for", async () => {
  using project = repository();
  await runAgent(project, [[model(filesRule), write("a")], say("Done.")]);
  const files = [...new Bun.Glob("*/**").scanSync(project.path(".cadet/runs"))];
  expect(files).toHaveLength(5);
  expect(files.filter((name) => !/\.(txt|jsonl)$/.test(name))).toEqual([]);
});

test("the report shows the answer, the diff, the check before and after, the denials, and the predictions that said something", async () => {
  using project = repository();
  const script = [
    [model(filesRule, testsRule), fixCart, bash("sh test.sh")],
    [proceed()],
    [write(".git/config")],
    say("Fixed the sign."),
  ];
  const run = await runAgent(project, script, { args: ["-y", "-c", "sh test.sh"] });
  expect(run.stderr).toMatch(/\] held: .*first test of rule/);
  const { stdout } = await project.run(["runs", "show"]);
  for (const part of [
    /## Result\n\n> Fixed the sign/,
    /```diff\ndiff --git a\/cart.sh/,
    /At the start, it failed[\s\S]*FAIL[\s\S]*At the end, it passed[\s\S]*ok/,
    /## Not allowed\n\n- `write .git\/config` was refused/,
    /`bash sh test.sh` would succeed and change nothing[\s\S]*1 other prediction said only whether an edit would apply/,
  ]) {
    expect(stdout).toMatch(part);
  }
});
