// What undo promises, whichever way a command's changes are recorded.
import { describe, expect, test } from "bun:test";
import { statSync } from "node:fs";
import { until } from "../support/project.ts";
import { callTool, scriptedProvider } from "../support/provider.ts";
import { bash, methods, tree, undoProject, untilOld, warnings, write } from "./support.ts";

describe.each(methods)("by %s", (method) => {
  const open = (files, options = {}) => undoProject(files, { method, ...options });

  /** Runs the steps, and expects undo and redo to go exactly between the two states. */
  async function roundTrip(project, steps, ...undoArgs) {
    const start = tree(project.root);
    const outcome = await project.task(steps);
    const end = tree(project.root);
    expect(end).not.toEqual(start);
    expect(await project.undo(...undoArgs)).toMatchObject({ code: 0 });
    expect(tree(project.root)).toEqual(start);
    expect(await project.redo()).toMatchObject({ code: 0 });
    expect(tree(project.root)).toEqual(end);
    expect(await project.undo(...undoArgs)).toMatchObject({ code: 0 });
    expect(tree(project.root)).toEqual(start);
    return outcome;
  }

  const ignoredData = {
    ".gitignore": "data/\nlogs/\n*.sqlite\n.env\n",
    "data/db": "rows",
    "logs/a": "log",
    "dev.sqlite": "tables",
  };

  test.each([
    ["rm -rf data; echo x >dev.sqlite", []],
    ["cp -r data fixtures && rm -r data", ["fixtures/db"]],
    ["tar czf l.tgz logs && rm -r logs", ["l.tgz"]],
    ["mv dev.sqlite kept; mv data other", ["kept", "other/db"]],
    ["mkdir -p logs2 && echo 1 > logs2/x.sqlite", []],
  ])("ignored files come back after `%s`, and stay out of the result", async (line, changed) => {
    using project = open(ignoredData);
    expect((await roundTrip(project, line)).changed).toEqual(changed);
  });

  test("a credential file that a script overwrote comes back, and is neither stored in the clear nor shown", async () => {
    using project = open(
      { ".env": "API_KEY=canary-8f3a61c2d9\n", "reset.sh": "echo API_KEY=none > .env" },
      { git: false },
    );
    await project.task("sh reset.sh");
    expect(await project.run(["diff"])).toMatchObject({ stdout: "", stderr: expect.stringContaining(".env") });
    expect(JSON.stringify(tree(project.cadetHome))).not.toContain("canary");
    await project.undo();
    expect(project.read(".env")).toBe("API_KEY=canary-8f3a61c2d9\n");
  });

  test("a nested repository comes back with its unpushed commits", async () => {
    using project = open({ a: "" });
    project.sh("git init -q tools; cd tools; echo 1 > t; git add t; git commit -qm unpushed");
    await roundTrip(project, "rm -rf tools");
    expect(project.sh("cd tools; git fsck --strict 2>&1; git log --format=%s")).toBe("unpushed\n");
  });

  test("a file that is tracked although a pattern matches it is in the result", async () => {
    using project = open({ ".gitignore": "out/\n*.o\n", "out/kept": "old", "only/x.o": "", "lib/kept.o": "" });
    project.git("add", "-f", "out/kept", "lib/kept.o");
    const line = "echo 1 | tee out/kept out/new y.o only/x.o only/x.c lib/kept.o kept.o";
    expect((await roundTrip(project, [write("out/edited", "1"), line])).changed).toEqual([
      "lib/kept.o",
      "only/x.c",
      "out/edited",
      "out/kept",
    ]);
  });

  test("a submodule's files are covered under its own ignore rules", async () => {
    using project = open({ "../lib/.gitignore": "*.o\n", "../lib/code": "old" });
    project.sh(`cd ../lib; git init -q; git add -A; git commit -qm Start
      cd ../project; git -c protocol.file.allow=always submodule -q add ../lib lib`);
    expect((await roundTrip(project, "echo new > lib/code; touch lib/code.o")).changed).toEqual(["lib/code"]);
  });

  test("installed packages and build caches are named, not saved, and the undo succeeds", async () => {
    using project = open({ a: "0", "node_modules/p/index.js": "" }, { git: false });
    const line = "echo 1 > a; mkdir node_modules/q out; touch out/CACHEDIR.TAG; mkdir out/x; touch out/x/y";
    expect((await project.task(line)).changed).toEqual(["a"]);
    const { code, stdout } = await project.undo();
    expect([code, project.read("a"), project.exists("out/x/y")]).toEqual([0, "0", true]);
    expect(stdout).toMatch(/stay so: .*node_modules\/.*out\//);
  });

  test("a new virtual environment is left whole, with what was made before its marker", async () => {
    using project = open();
    const { changed } = await project.task("mkdir -p env/lib env/include; ln -s lib env/lib64; touch env/pyvenv.cfg a");
    const environment = tree(project.path("env"));
    expect([changed, (await project.undo()).code, project.exists("a")]).toEqual([["a"], 0, false]);
    expect(tree(project.path("env"))).toEqual(environment);
  });

  test("a folder with work in it stays covered when a virtual environment is made there", async () => {
    using project = undoProject({ "app/main.py": "0" }, { method, git: false });
    await project.task("mkdir app/bin; echo 'home = /usr' > app/pyvenv.cfg");
    await project.task("echo 1 > app/main.py");
    expect([(await project.undo()).code, project.read("app/main.py")]).toEqual([0, "0"]);
  });

  test.each([
    [["mkdir -p tools/include; touch tools/pyvenv.cfg; rm -r tools"]],
    [["touch tools/CACHEDIR.TAG", "sh clean.sh"]],
  ])("files that are older than a cache's marker stay covered: %j", async (steps) => {
    using project = open({ "tools/bin/deploy": "work", "clean.sh": "rm -r tools" }, { git: false });
    await untilOld(project.path("tools/bin"));
    await roundTrip(project, steps);
  });

  test("a package that the task made goes whole, though Python has compiled it since", async () => {
    using project = open({ tool: "a script" });
    await project.task("rm tool; mkdir -p tool/__pycache__; touch tool/__init__.py tool/__pycache__/x.pyc");
    expect([(await project.undo()).code, project.read("tool")]).toEqual([0, "a script"]);
  });

  test("a move into a folder behind a link changes nothing else there", async () => {
    using project = open({ "shared/README": "theirs", "pkg/README": "mine" });
    project.sh("ln -s shared link");
    expect((await roundTrip(project, "mv pkg link")).changed).toEqual(["pkg/README", "shared/pkg/README"]);
  });

  test("taking back the new name of a moved file brings back the old one", async () => {
    using project = open({ "old/a": "work", b: "0" });
    await project.task("mv old/a new; rmdir old; echo 1 > b");
    expect((await project.undo("--path", "new")).code).toBe(0);
    expect([project.exists("new"), project.read("old/a"), project.read("b")]).toEqual([false, "work", "1\n"]);
  });

  test("a file that is written, and then loses one of its names, comes back under both", async () => {
    using project = open({ a: "0" });
    project.sh("ln a b");
    await roundTrip(project, ["echo 1 > a", "rm b"]);
  });

  test("redo brings back the user's version of a large file that undo rewrote in place", async () => {
    using project = open({ a: Buffer.alloc(2_000_000) });
    project.sh("ln a ../tmp/twin");
    await project.task("echo task >> a");
    project.sh("rm ../tmp/twin; echo mine >> a");
    await project.undo("--conflicts", "overwrite");
    expect([(await project.redo()).code, project.read("a").slice(-10)]).toEqual([0, "task\nmine\n"]);
  });

  test("`--conflicts overwrite` finishes an undo that skipped a file, and leaves the task before", async () => {
    using project = open({ a: "0" });
    await project.task("touch good");
    await project.task("echo 1 > a");
    project.sh("echo mine > a");
    await project.undo("--conflicts", "skip");
    await project.undo("--conflicts", "overwrite");
    expect([project.read("a"), project.exists("good")]).toEqual(["0", true]);
  });

  test("history follows a renamed project, also when a link is left at its old name", async () => {
    using project = open({ a: "0" });
    await project.task("echo 1 > a");
    project.sh("cd ..; mv project renamed; ln -s renamed project");
    expect([(await project.undo()).code, project.read("a")]).toEqual([0, "0"]);
  });

  test("a folder that was moved, with a link left in its place, is undone and redone", async () => {
    using project = open({ "old/a": "0" });
    await roundTrip(project, "mv old new; ln -s new old");
  });

  test("a file that is written through both of its names comes back as it first was", async () => {
    using project = open({ a: "0" });
    project.sh("ln a b");
    await roundTrip(project, "echo 1 > a; echo 2 > b");
  });

  test.each([
    ["renamed", "echo 1 > b; mv b c", ["b", "c", "d/a"]],
    ["removed", "echo 1 >> b; rm b", ["b", "d/a"]],
    ["replaced", "chmod 700 b; sed -i s/0/1/ b", ["b", "d/a"]],
    ["removed after a tool's write", [write("b", "1"), "rm b"], ["b", "d/a"]],
  ])("a write through a hard link that is then %s is taken back under the other name", async (_, steps, changed) => {
    using project = open({ "d/a": "0" });
    project.sh("ln d/a b");
    expect((await roundTrip(project, steps)).changed.toSorted()).toEqual(changed);
  });

  test("removing a cache's marker that is not there does not make a folder a cache", async () => {
    using project = open({ "data/a": "0" }, { git: false });
    await roundTrip(project, "rm -f data/CACHEDIR.TAG; echo 1 > data/a");
  });

  test("a folder given with --add-dir is covered", async () => {
    using project = open({ "../other/a": "0" });
    await project.task("echo 1 > ../other/a", { flags: ["--add-dir", "../other"] });
    await project.undo();
    expect(project.read("../other/a")).toBe("0");
  });

  test("names that are not UTF-8, links, modes and hard links come back", async () => {
    using project = open({ a: "old", "d/f": "f" });
    project.sh("printf x > $'d/caf\\xe9'; ln a twin; ln -s a link");
    await roundTrip(project, ["echo new > link; chmod 700 d; mv d e; touch $'e/\\xff'", "ln e/f g; echo more >> g"]);
    expect(statSync(project.path("a")).ino).toBe(statSync(project.path("twin")).ino);
  });

  test("what the user saves between two actions is not taken back", async () => {
    using project = open({ a: "a", mine: "old" });
    const { changed } = await project.task([
      "echo 1 > a",
      project.after("printf saved > mine; printf new > note", "echo 2 > a"),
    ]);
    await project.undo();
    expect([changed, ...["a", "mine", "note"].map(project.read)]).toEqual([["a"], "a", "saved", "new"]);
  });

  test("a file that the user changed since, or between two of the task's changes, is a conflict", async () => {
    using project = open({ since: "", meanwhile: "" });
    await project.task([
      write("meanwhile", "1\n"),
      project.after("echo mine >> meanwhile", "echo 2 | tee -a meanwhile since"),
    ]);
    project.sh("echo mine >> since");
    expect((await project.undo()).stderr).toMatch(/meanwhile +also changed by someone else.*\n +since +changed since/);
  });

  test("an edit that keeps a file's size and time is seen, and a new time alone is no change", async () => {
    using project = open({ a: "old", b: "" });
    expect((await project.task("cp -p a ../tmp/ref; printf new > a; touch -r ../tmp/ref a; touch b")).changed).toEqual([
      "a",
    ]);
  });

  describe("a file over the limit", () => {
    const large = () => open({ big: "0123456789".repeat(300), small: "" }, { settings: { maxFileMb: 0.001 } });

    test.each(["rm big", "mv big moved"])("comes back after `%s`", async (line) => {
      using project = large();
      await roundTrip(project, line);
    });

    test("cannot come back once overwritten: that is said at once, and nothing that the task made is deleted", async () => {
      using project = large();
      project.write("run.sh", "cp big copy; echo 1 | tee big small");
      expect(warnings(await project.task("sh run.sh"))).toEqual(["Undo cannot restore big: it is over 1.0 KB."]);
      expect(await project.undo()).toMatchObject({
        code: 1,
        stdout: expect.stringMatching(/copy +it may be the last copy/),
      });
      expect([project.read("copy").length, project.read("small")]).toEqual([3000, ""]);
    });
  });

  test("a file that was moved in from outside is kept, since it has no other copy", async () => {
    using project = open({ "../tmp/only": "precious" });
    await untilOld(project.path("../tmp/only"));
    await project.task("mv ../tmp/only here");
    expect(await project.undo()).toMatchObject({ code: 1, stderr: expect.stringContaining("moved here") });
    expect(project.read("here")).toBe("precious");
  });

  test("a restore never writes through a link that took a folder's place", async () => {
    using project = open({ "d/a": "old", "../elsewhere/a": "theirs" });
    await project.task("rm d/a");
    project.sh("rmdir d; ln -s ../elsewhere d");
    expect(await project.undo()).toMatchObject({ code: 1, stderr: expect.stringContaining("link") });
    expect(project.read("../elsewhere/a")).toBe("theirs");
  });

  test.each(["SIGKILL", "SIGINT SIGINT"])("what a command removed comes back after %s", async (signals) => {
    using project = open({ a: "0" });
    project.write("draft.txt", "unsaved work");
    // The command outlives cadet, so it must also end if the test's folder goes first.
    const line = "trap '' TERM; rm draft.txt; while test -d ../tmp && ! test -e ../tmp/stop; do sleep 0.05; done";
    await using provider = scriptedProvider([write("a", "1"), bash(line)]);
    const child = project.spawn(["-y", "get killed"], { provider });
    await until(() => !project.exists("draft.txt"));
    const [first, second] = signals.split(" ");
    child.kill(first);
    await until(() => {
      if (second) child.kill(second);
      return child.exitCode !== null || child.signalCode !== null;
    });
    project.write("../tmp/stop", "");
    // A scan cannot know what else the command did.
    expect((await project.undo()).code).toBe(method === "interception" ? 0 : 1);
    expect([project.read("a"), project.read("draft.txt")]).toEqual(["0", "unsaved work"]);
  });

  test("`diff` prints a patch that git applies, shell changes included, and steps carry them", async () => {
    using project = open({ a: "1\n2\n", gone: "x\n", "sp ace": "a\r\n", tool: "", turns: "", é: "\ufeffno end" });
    const line =
      "echo 3 >> a; rm gone turns; ln -s a turns; printf '\\0\\1' > bin; chmod +x tool; touch empty; printf 'b\\351\\r\\n' >> 'sp ace'; echo >> é";
    const { id, events } = await project.task([
      callTool("edit", { path: "a", old_string: "1", new_string: "one" }),
      line,
    ]);
    const step = events.findLast(({ type }) => type === "step_end");
    expect(step.changes).toContainEqual({ path: "a", added: 1, removed: 0, diff: expect.stringContaining("+3") });
    const [end, { stdout }] = [tree(project.root), await project.run(["diff"])];
    await project.undo();
    expect((await project.run(["task", "diff", id])).stdout).toBe(stdout);
    project.write("../task.patch", stdout);
    project.git("apply", "../task.patch");
    expect(tree(project.root)).toEqual(end);
  });

  describe("git", () => {
    const state = (project) => project.sh("git status -sb; git for-each-ref; git stash list; git ls-files -s");
    function repository() {
      const project = open({ a: "main\n", b: "b\n" });
      project.sh(
        "git checkout -qb other; echo other > a; git commit -qam other; git checkout -q main; git pack-refs --all",
      );
      project.sh("echo 2 >> b; git commit -qam second; echo stashed >> b; git stash -q");
      return project;
    }

    test("after plain commits the files go back, and the commits remain until --git", async () => {
      using project = repository();
      const start = state(project);
      await project.task("echo 1 > new; git add new; git commit -qm mine");
      const gitFiles = tree(project.path(".git"));
      expect(await project.undo()).toMatchObject({ code: 0, stdout: expect.stringContaining("commits remain") });
      expect([project.exists("new"), tree(project.path(".git"))]).toEqual([false, gitFiles]);
      await project.redo();
      await project.undo("--git");
      expect(state(project)).toBe(start);
    });

    test.each([
      ["git checkout -q other", "left other checked out"],
      ["git stash pop -q", "changed the stash"],
      ["git reset -q --hard HEAD~1", "rewrote the history of main"],
      ["git rebase -q other", "rewrote the history of main"],
    ])("after `%s` nothing changes without --git, and all goes back with it", async (line, reason) => {
      using project = repository();
      const [start, files] = [state(project), tree(project.root)];
      await project.task(line);
      const [end, endFiles] = [state(project), tree(project.root)];
      expect(await project.undo()).toMatchObject({ code: 1, stderr: expect.stringMatching(`${reason}[^]*--git`) });
      expect(tree(project.root)).toEqual(endFiles);
      expect((await project.undo("--git")).code).toBe(0);
      expect([state(project), tree(project.root)]).toEqual([start, files]);
      expect((await project.redo()).code).toBe(0);
      expect([state(project), tree(project.root)]).toEqual([end, endFiles]);
    });

    test("--git leaves alone a branch that has moved since", async () => {
      using project = repository();
      await project.task("git reset -q --hard HEAD~1");
      project.sh("git commit -q --allow-empty -m theirs");
      const end = state(project);
      expect(await project.undo("--git")).toMatchObject({ code: 1, stderr: expect.stringContaining("moved since") });
      expect(state(project)).toBe(end);
    });

    test.each([
      ["echo 1 > new; git add new; git commit -qm mine", "commits"],
      ["git branch new", "new branches"],
      ["git tag -d v1", "changes to tags"],
    ])("`--git` finishes the undo of `%s`, and leaves the task before", async (line, what) => {
      using project = repository();
      project.git("tag", "v1");
      await project.task("touch good");
      const start = state(project);
      await project.task(line);
      expect((await project.undo()).stdout).toContain(`${what} remain`);
      expect([(await project.undo("--git")).code, state(project)]).toEqual([0, start]);
    });

    test.each([
      ["echo 1 > a; git commit -qam mine", "echo staged > b; git add b; echo later > b"],
      ["echo 1 > b; git commit -qam mine", "git checkout -q other"],
      ["git branch new", "git checkout -q new"],
    ])("after `%s`, --git leaves alone the user's `%s`", async (line, theirs) => {
      using project = repository();
      await project.task(line);
      project.sh(theirs);
      const end = state(project);
      expect(await project.undo("--git")).toMatchObject({ code: 1, stderr: expect.stringContaining("moved since") });
      expect(state(project)).toBe(end);
    });

    test("an index that `git status` has rewritten since is no obstacle", async () => {
      using project = repository();
      const start = state(project);
      await project.task("echo 1 > a; git add a");
      project.sh("touch -d yesterday a b; git status");
      expect([(await project.undo("--git")).code, state(project)]).toEqual([0, start]);
    });

    test("a repository that the task made stays whole once the user has committed to it", async () => {
      using project = open({ a: "0" }, { git: false });
      await project.task("git init -q; touch new");
      project.sh("git add a; git commit -qm mine");
      expect(await project.undo()).toMatchObject({ code: 1, stderr: expect.stringContaining("used since") });
      await project.undo("--conflicts", "skip");
      expect([project.exists("new"), project.git("log", "--format=%s")]).toEqual([false, "mine\n"]);
    });

    test("a change to the configuration is named, and undone", async () => {
      using project = repository();
      project.write("configure.sh", "git config alias.x status");
      const outcome = await project.task("sh configure.sh");
      expect([outcome.changed, warnings(outcome)]).toEqual([
        [".git/config"],
        [expect.stringContaining("configuration")],
      ]);
      await project.undo();
      expect(project.read(".git/config")).not.toContain("alias");
    });
  });
});
