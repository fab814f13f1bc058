import { expect, test } from "bun:test";
import { lstatSync, readlinkSync, renameSync, rmSync } from "node:fs";
import * as fc from "fast-check";
import { finished, outsideTemporaryFolders, tempProject, until } from "../support/project.ts";
import { callCadet, callTool, httpError, say, scriptedProvider } from "../support/provider.ts";
import { openTerminal } from "../support/terminal.ts";

const lines = "1\n2\n3\n4\n5\n6\n7\n8\n9\n";
const repository = (files = {}, options = {}) => tempProject({ "a.txt": lines, ...files }, { git: true, ...options });
const bash = (command) => callTool("bash", { command });
const branches = (project) => project.git("branch", "--format=%(refname:short)").trim().split("\n");
const states = async (project) =>
  (await project.runJson(["worktree"])).result.data.map(({ name, state }) => `${name} ${state}`);

/** Runs a shell line as the user in a named worktree. */
async function work(project, name, line) {
  const { result } = await project.runJson([`--worktree=${name}`, "bash", "-f", line]);
  expect(result).toMatchObject({ status: "done" });
  return result;
}

test.each([
  ["the task", 1],
  ["the user", 0],
])("a stash entry that %s takes meanwhile leaves %d in the stash", async (who, count) => {
  using project = repository();
  project.write("a.txt", "mine\n");
  project.git("stash");
  function step() {
    if (who === "the task") return bash("git stash; git stash pop; git checkout .");
    project.git("stash", "pop");
    return bash("echo new > a.txt; git stash; git stash pop");
  }
  await using provider = scriptedProvider([step, say("Done.")]);
  expect((await project.run(["-y", "--worktree", "try it out"], { provider })).code).toBe(0);
  expect(project.git("stash", "list").split("WIP on main").length - 1).toBe(count);
});

test.each([
  ["gives up", [callCadet("fail no")]],
  ["has no model", undefined],
])("after a worktree's task that %s, `undo -f` leaves the checkout's earlier task", async (_how, script) => {
  using project = repository();
  await project.run(["write", "good.txt", "work"]);
  await using provider = scriptedProvider(script ?? []);
  const token = `ghp_${"a1B2".repeat(9)}`;
  expect((await project.run(["-y", "--worktree", `use ${token}`], script && { provider })).code).not.toBe(0);
  expect((await project.run(["undo", "-f"])).stdout).toContain("nothing was undone");
  expect(project.exists("good.txt")).toBe(true);
  expect(Bun.spawnSync(["grep", "-r", token, project.cadetHome]).stdout.toString()).toBe("");
});

test("failed attempts' diffs can be read from the checkout, once their worktree is gone", async () => {
  using project = repository();
  await using provider = scriptedProvider([bash("echo one > try"), callCadet("fail no"), callCadet("fail no")]);
  const flags = ["-y", "--worktree", "--attempts", "2", "--check", "false"];
  const { result } = await project.runJson([...flags, "try it out"], { provider });
  expect(result.worktree.path).toBeNull();
  expect((await project.run(["task", "diff", result.attempts[0].task])).stdout).toContain("+++ b/try\n@@ -0,0 +1,1 @@");
});

test("a run that was cut short in a worktree is resumed only there", async () => {
  using project = repository();
  await using provider = scriptedProvider([bash("touch half"), httpError(503), say("Done.")]);
  const { result, stdout } = await project.runJson(["-y", "-Dai.maxAttempts=1", "--worktree=w", "do it"], { provider });
  expect(stdout).toContain("cadet --worktree=w resume");
  const outside = await project.run(["-y", "--resume", result.session, "resume"], { provider });
  expect(outside).toMatchObject({ code: 1, stderr: expect.stringContaining("--worktree=w resume") });
  expect((await project.run(["-y", "--worktree=w", "resume"], { provider })).code).toBe(0);
});

test("a task's work is committed to a branch, and a dirty checkout is neither used nor touched", async () => {
  using project = repository({ "src/b.txt": "b\n" }, { under: outsideTemporaryFolders() });
  project.write("a.txt", "mine\n");
  project.write("src/staged", "");
  project.write("src/answer.json", '{"type":"number"}');
  project.git("add", "src/staged");
  const before = project.git("status", "--porcelain", "--ignored", "--branch");
  await using provider = scriptedProvider([
    callTool("write", { path: "new.txt", content: "new\n" }),
    bash(`cat ../a.txt > copy.txt; touch ${project.path("escaped")}`),
    say("7"),
  ]);
  const options = ["-y", "--worktree", "--schema", "answer.json", "--check", "test -f new.txt"];
  const { result, stdout } = await project.runJson([...options, "Add a new file"], { provider, cwd: "src" });

  expect(result).toMatchObject({ status: "done", changedFiles: ["copy.txt", "new.txt"] });
  const { branch, path } = result.worktree;
  expect(branch).toMatch(/^cadet\/add-a-new-file-/);
  expect(project.git("show", "--name-only", "--format=%s", branch)).toBe(
    "Add a new file\n\nsrc/copy.txt\nsrc/new.txt\n",
  );
  expect(project.read(`${path}/src/copy.txt`)).toBe(lines);
  expect(project.git("status", "--porcelain", "--ignored", "--branch")).toBe(before);
  expect(stdout).toContain("without your checkout's uncommitted changes");
});

test("a run that changes nothing, or never starts, leaves no worktree or branch, but keeps its session and record", async () => {
  using project = repository();
  await using provider = scriptedProvider([say("ok")]);
  const { result } = await project.runJson(["--worktree", "agent", "look around"], { provider });
  expect(result.worktree).toEqual({ name: null, path: null, branch: null });
  expect((await project.run(["--worktree", "say ok"])).code).toBe(69);
  expect((await project.run(["--worktree", "--resume", "nope", "say ok"])).code).toBe(1);
  expect([branches(project), await states(project), project.exists(".cadet")]).toEqual([["main"], [], false]);
  expect((await project.run(["session", "list"])).stdout).toContain(result.session);
  expect((await project.run(["runs", "verify"])).code).toBe(0);
});

test.each([
  [false, ["--worktree", "a task"], "not in a git repository"],
  [true, ["--worktree=../up", "a task"], "cannot name a worktree"],
  [true, ["--worktree", "fix-it", "a task"], "--worktree=fix-it"],
  [true, ["--worktree", "--read-only", "a task"], "read-only"],
  [true, ["--check", "true", "workers", "--worktree", "a task"], "would test your checkout"],
  [true, ["worktree", "apply", "nope"], 'no worktree "nope"'],
])("in a repository: %p, %j is refused", async (git, args, message) => {
  using project = tempProject({}, { git });
  expect(await project.run(args)).toMatchObject({ code: 1, stderr: expect.stringContaining(message) });
});

test("trust, settings, hooks and memory are the checkout's, also when no commit holds them", async () => {
  using project = repository({ ".gitignore": ".cadet\n" });
  project.write(".cadet/config.json", '{"ai": {"temperature": 0.25}}');
  const hook = { hooks: [{ type: "command", command: "touch hooked" }] };
  project.write(".cadet/hooks.json", JSON.stringify({ hooks: { UserPromptSubmit: [hook] } }));
  await project.run(["trust", "-f"]);
  await project.run(["-y", "memory", "add", "Use tabs"]);
  await using provider = scriptedProvider([say("ok")]);
  const { result, stdout } = await project.runJson(["--worktree", "say ok"], { provider });
  expect([provider.requests[0].temperature, stdout]).toEqual([0.25, expect.not.stringContaining("cadet trust")]);
  expect(provider.requests[0].messages[0].content).toContain("Use tabs");
  expect([project.exists("hooked"), project.exists(`${result.worktree.path}/hooked`)]).toEqual([false, true]);
});

test("the checkout's secrets are redacted, although the worktree has no copy of them", async () => {
  using project = repository({ ".gitignore": ".env\n" });
  const [top, deep] = ["q7Zp2Lx9Vb4Nm8Kd3Rt6", "w3Hs8Jc5Yf1Tg6Ue9Ra2"];
  project.write(".env", `DB_PASSWORD=${top}\n`);
  project.write("services/api/.env", `DB_PASSWORD=${deep}\n`);
  project.write("../show.sh", `cut -d= -f2 ${project.path("services/api/.env")}`);
  await using provider = scriptedProvider([bash(`sh ${project.path("../show.sh")}`), say("ok")]);
  await project.run(["-y", "--worktree", `log in with ${top}`], { provider });
  expect(provider.requests[0].messages[1].content).toContain("log in with ***redacted***");
  expect(provider.lastToolResult()).toBe("***redacted***");
});

test(".worktreeinclude copies ignored files in, and neither they nor new credentials are committed", async () => {
  const include = "\ufeff# Needed to run\r\n.env\r\ndeps/\r\nloose\r\n";
  using project = repository({ ".gitignore": ".env\ndeps/\n*.log\n", ".worktreeinclude": include });
  for (const name of [".env", "api/.env", "deps/x/y.js", "big.log", "loose"]) project.write(name, "KEY=1\n");
  const line = "ls .env api/.env deps/x/y.js big.log loose > seen 2>/dev/null; : > .gitignore; cp .env .env.local";
  project.write("../script", `${line}; echo API_TOKEN=q7Zp2Lx9Vb4Nm8Kd3Rt6 >> .env.local`);
  const { worktree } = await work(project, "w", `sh ${project.path("../script")}`);
  expect(project.read(`${worktree.path}/seen`)).toBe(".env\napi/.env\ndeps/x/y.js\n");
  expect(project.git("show", "--name-only", "--format=", "cadet/w")).toBe(".gitignore\nseen\n");
});

test("a worktree whose only work is an ignored file is kept, and counts as unmerged", async () => {
  using project = repository({ ".gitignore": "out/\n" });
  const { result } = await project.runJson(["--worktree=w", "write", "out/report.md", "The report"]);
  expect([project.read(`${result.worktree.path}/out/report.md`), result.note]).toEqual([
    "The report",
    expect.stringContaining("out/report.md"),
  ]);
  expect((await project.run(["worktree", "remove", "w"])).code).toBe(77);
});

test("work is committed whatever the hooks, identity and signing, and never to a branch of the user's", async () => {
  using project = repository();
  project.git("branch", "dev");
  project.git("config", "commit.gpgsign", "true");
  project.git("config", "user.useConfigOnly", "true");
  Bun.spawnSync(["sh", "-c", "printf '#!/bin/sh\\nexit 1' > pre-commit; chmod +x pre-commit"], {
    cwd: project.path(".git/hooks"),
  });
  for (const name of Object.keys(project.env)) if (name.startsWith("GIT_")) delete project.env[name];
  await work(project, "w", "git checkout -q dev; touch b");
  expect(project.git("log", "--format=%an", "dev..cadet/w")).toBe("cadet\n");
  expect(project.git("rev-parse", "dev")).toBe(project.git("rev-parse", "main"));
});

test("a task that removes the worktree's .git fails, and its files stay", async () => {
  using project = repository();
  const { result } = await project.runJson(["--worktree=w", "bash", "-f", "mv .git link; touch b"]);
  expect(result).toMatchObject({ status: "failed", error: expect.stringContaining("git worktree repair") });
  expect([await states(project), project.exists(`${result.worktree.path}/b`)]).toEqual([["w unmerged"], true]);
});

test("an interrupted task is committed, is closed to others while it runs, and goes on by its name", async () => {
  using project = repository();
  const script = [
    say("Hello."),
    bash("touch first"),
    () => new Promise(() => {}),
    bash("touch second"),
    say("Done."),
    say("Yes."),
  ];
  await using provider = scriptedProvider(script);
  await project.run(["say hello"], { provider });
  const child = project.spawn(["-y", "--worktree=w", "make two files"], { provider });
  await until(() => provider.requests.length === 3);
  for (const args of [
    ["worktree", "remove", "w", "-f"],
    ["worktree", "apply", "w"],
    ["--worktree=w", "ls"],
  ])
    expect((await project.run(args)).stderr).toContain("A cadet is working in");
  child.kill("SIGINT");
  expect((await finished(child)).code).toBe(130);
  expect(project.git("log", "-1", "--format=%B", "cadet/w")).toContain("not finished");

  expect((await project.run(["-y", "--worktree=w", "resume"], { provider })).stdout).toBe("Done.\n");
  expect(project.git("diff", "--name-only", "main", "cadet/w")).toBe("first\nsecond\n");
  await project.run(["-c", "are you there"], { provider });
  expect(provider.requests.at(-1).messages[1].content).toStartWith("say hello");
});

test("apply merges into a dirty checkout, undo takes it back, and remove asks only while work is unmerged", async () => {
  using project = repository({
    "gone.txt": "x",
    "run.sh": "",
    ".gitattributes": "*.bat text eol=crlf\n",
    "b.bat": "a\r\n",
  });
  const line = `sed -i.bak s/1/one/ a.txt; rm gone.txt a.txt.bak; chmod +x run.sh; ln -s a.txt link; printf 'b\\r\\n' >> b.bat`;
  const { worktree } = await work(project, "w", line);
  project.write(`${worktree.path}/by hand`, "\0binary");
  project.write("a.txt", lines.replace("9", "nine"));
  expect((await project.run(["-y", "worktree", "remove", "w"])).code).toBe(77);

  expect((await project.run(["worktree", "apply", "w"])).code).toBe(0);
  const merged = lines.replace("1", "one").replace("9", "nine");
  expect(["a.txt", "by hand", "b.bat"].map(project.read)).toEqual([merged, "\0binary", "a\r\nb\r\n"]);
  expect([project.exists("gone.txt"), readlinkSync(project.path("link"))]).toEqual([false, "a.txt"]);
  expect([lstatSync(project.path("run.sh")).mode & 0o100, await states(project)]).toEqual([0o100, ["w merged"]]);

  expect((await project.run(["undo", "-f"])).code).toBe(0);
  expect([project.git("status", "--porcelain"), await states(project)]).toEqual([" M a.txt\n", ["w unmerged"]]);
  await project.run(["worktree", "apply", "w"]);
  await work(project, "w", "sed s/one/uno/ a.txt > t; mv t a.txt");
  expect((await project.run(["worktree", "apply", "w"])).code).toBe(0);
  expect(project.read("a.txt")).toBe(merged.replace("one", "uno"));
  expect((await project.run(["worktree", "remove", "w"])).code).toBe(0);
  expect([branches(project), project.exists(worktree.path)]).toEqual([["main"], false]);
});

test.each([
  ["the same line", "echo mine > a.txt"],
  ["a deleted file", "rm a.txt"],
  ["an untracked file", "echo mine > new"],
])("a conflict over %s changes nothing, and names the file", async (_kind, own) => {
  using project = repository();
  await work(project, "w", "echo theirs | tee a.txt new other");
  await project.inShell(own);
  const before = project.git("diff") + project.git("status", "--porcelain");
  const { code, stderr } = await project.run(["worktree", "apply", "w"]);
  expect([code, stderr]).toEqual([
    1,
    expect.stringMatching(/in (a\.txt|new)\. Nothing was changed[\s\S]*git merge cadet\/w/),
  ]);
  expect([project.git("diff") + project.git("status", "--porcelain"), await states(project)]).toEqual([
    before,
    ["w unmerged"],
  ]);
});

test("apply gives what git merge gives", async () => {
  const side = fc.dictionary(fc.constantFrom("a.txt", "b.txt", "d/c.txt"), fc.constantFrom(null, "1", "5", "9"));
  const edit = (changes, word) =>
    Object.entries(changes).map(([name, line]) =>
      line === null ? `rm -f ${name}` : `mkdir -p d; { echo ${name}; seq 9; } | sed s/${line}/${word}/ > ${name}`,
    );
  const property = fc.asyncProperty(side, side, async (ours, theirs) => {
    using project = repository({ "a.txt": `a.txt\n${lines}`, "b.txt": `b.txt\n${lines}` });
    await work(project, "w", ["touch always", ...edit(theirs, "theirs")].join("; "));
    await project.inShell([...edit(ours, "ours"), "git add -A; git commit -qm Ours --allow-empty"].join("; "));
    const { code } = await project.run(["worktree", "apply", "w"]);
    const applied = await project.inShell("git add -A; git write-tree; git reset -q --hard");
    const byGit = await project.inShell("git merge --no-edit cadet/w >/dev/null && git write-tree");
    expect(code === 0 ? applied.stdout : "").toBe(byGit.stdout);
  });
  await fc.assert(property, { seed: 4, numRuns: 12 });
});

const story = Array.from({ length: 30 }, (_, line) => `line ${line} of the story\n`).join("");
const changeLine = (number, name) => `sed 's/line ${number} /LINE ${number} /' ${name} > t; mv t ${name}`;

test.each([
  ["their rename, our edit", "mkdir d; mv s d/new", changeLine(3, "s"), true],
  ["our rename, their edit", changeLine(3, "s"), `mv s 'new é'; ${changeLine(20, "'new é'")}`, true],
  ["the same rename", `mv s new; ${changeLine(3, "new")}`, `git mv s new; ${changeLine(20, "new")}`, true],
  ["our rename, beside a like file", changeLine(3, "like"), `mv s one; mv like two`, true],
  ["two names", "mv s one", "mv s two", false],
  ["their rename, our deletion", "mv s new", "rm s", false],
  ["our rename, their deletion", "rm s", "mv s new", false],
  ["our deletion beside a rename", changeLine(3, "like"), "mv s new; rm like", false],
  ["a name that is taken", "mv s new", "echo mine > new", false],
])("apply follows renames as git merge does: %s", async (_name, theirs, ours, merges) => {
  using project = repository({ s: story, like: `${story}and more\n` });
  await work(project, "w", theirs);
  await project.inShell(ours);
  const treeNow = async () => (await project.inShell("git add -A; git write-tree; git reset -q")).stdout;
  const { code } = await project.run(["worktree", "apply", "w"]);
  const applied = await treeNow();
  expect([code, await states(project)]).toEqual(merges ? [0, ["w merged"]] : [1, ["w unmerged"]]);
  await project.inShell(`git reset -q --hard; git clean -qfd; ${ours}; git add -A; git commit -qm Ours`);
  const before = await treeNow();
  const byGit = await project.inShell("git merge --no-edit cadet/w");
  expect([byGit.code, applied]).toEqual(merges ? [0, await treeNow()] : [1, before]);
});

test("apply --all brings one worktree's edit to the file that another renamed", async () => {
  using project = repository({ s: story });
  await work(project, "first", "mv s new");
  await work(project, "second", changeLine(3, "s"));
  await project.run(["worktree", "apply", "--all"]);
  expect([project.exists("s"), project.read("new")]).toEqual([false, story.replace("line 3", "LINE 3")]);
  expect((await project.run(["worktree", "remove", "--all"])).code).toBe(0);
});

test("a worktree outlives a rename of the project and the loss of its folder, and a merge by git counts", async () => {
  using project = repository();
  const { worktree } = await work(project, "w", "touch b");
  renameSync(project.root, `${project.root}-moved`);
  const moved = { cwd: `${project.root}-moved` };
  expect((await project.run(["--worktree=w", "write", "c", "c"], moved)).code).toBe(0);
  renameSync(`${project.root}-moved`, project.root);
  rmSync(worktree.path, { recursive: true });
  await work(project, "w", "test -f b && test -f c && touch d");
  project.git("merge", "-q", "cadet/w");
  project.write("d", "changed since");
  expect((await project.run(["worktree", "remove", "--all"])).stdout).toStartWith("Removed w");
});

/** Each task is "edit N", and changes line N of the one file. */
const editingModel = () =>
  scriptedProvider(({ messages }) => {
    const [, line] = /edit (\d)/.exec(messages[1].content);
    return messages.length > 2
      ? say("ok")
      : callTool("edit", { path: "a.txt", old_string: line, new_string: `${line}!` });
  });

test("tasks under xargs -P each get a branch, and all are applied together", async () => {
  using project = repository();
  await using provider = editingModel();
  const { code } = await project.inShell(
    `seq 1 2 9 | xargs -P 5 -I{} "$@" -y --no-stdin --worktree "edit {}"`,
    provider,
  );
  expect([code, branches(project).length, project.read("a.txt")]).toEqual([0, 6, lines]);
  await project.run(["worktree", "apply", "--all"]);
  expect(project.read("a.txt")).toBe(lines.replace(/[13579]/g, "$&!"));
  await project.run(["worktree", "remove", "--all"]);
  expect(branches(project)).toEqual(["main"]);
});

test("`workers --worktree` gives each worker its own, and the answer names the branches", async () => {
  using project = repository();
  await using provider = editingModel();
  const { result } = await project.runJson(["-y", "workers", "--worktree", "edit 1", "edit 5", "edit 0"], { provider });
  const [first, second, idle] = result.data.map(({ worktree }) => worktree.branch);
  expect([first, second].map((branch) => project.git("show", `${branch}:a.txt`))).toEqual([
    lines.replace("1", "1!"),
    lines.replace("5", "5!"),
  ]);
  expect([idle, project.git("status", "--porcelain", "--ignored"), result.text]).toEqual([
    null,
    "",
    expect.stringContaining(second),
  ]);
});

test.each([false, true])(
  "--atomic removes its workers' branches, unless the user worked in one: %p",
  async (meddles) => {
    using project = repository();
    await work(project, "earlier", "touch b");
    await using provider = scriptedProvider(({ messages }) => {
      if (messages[1].content.includes("edit 1")) return messages.length > 2 ? say("ok") : bash("touch made");
      if (messages.length === 2) return bash("touch half");
      const [folder] = /\S+\/edit-\w+/.exec(project.git("worktree", "list"));
      if (meddles) project.write(`${folder}/mine`, "mine");
      return callCadet("fail no way");
    });
    const oneByOne = ["-y", "--atomic", "-Dperformance.workerConcurrency=1"];
    const { result } = await project.runJson([...oneByOne, "workers", "--worktree", "edit 1", "give up"], { provider });
    expect([result.status, result.takenBack]).toEqual(["failed", !meddles]);
    expect([result.text.includes("worktree apply"), result.error.includes("task diff")]).toEqual([meddles, false]);
    expect([branches(project).length, (await states(project)).length]).toEqual(meddles ? [4, 3] : [2, 1]);
    const saved = (await project.runJson(["workers", "list"])).result.data;
    for (const { worktree, text } of [...result.data, ...saved]) {
      expect(Object.values(worktree)).toEqual(Array(3).fill(meddles ? expect.any(String) : null));
      expect(text.includes("worktree apply")).toBe(meddles);
    }
  },
);

test("the shell works in a worktree too, and commits when it exits", async () => {
  using project = repository();
  await using provider = editingModel();
  await using terminal = openTerminal(project, ["-y", "--worktree=w"], { provider });
  await terminal.waitFor("cadet/w");
  terminal.type("edit 3\r");
  await until(() => provider.requests.length === 2);
  await terminal.waitFor(/\bok\b/);
  terminal.type("/quit\r");
  await terminal.waitFor("worktree apply w");
  expect([project.git("log", "-1", "--format=%s", "cadet/w"), project.read("a.txt")]).toEqual(["edit 3\n", lines]);
});
