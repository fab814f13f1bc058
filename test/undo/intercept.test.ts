// What only interception can promise: who wrote, whatever program did it, and whatever becomes of cadet.
import { describe, expect, test } from "bun:test";
import { closeSync, openSync, writeSync } from "node:fs";
import { cadetCommand, isRunning, until } from "../support/project.ts";
import { callCadet, callTool, say, scriptedProvider } from "../support/provider.ts";
import { bash, canIntercept, tree, undoProject, untilOld, warnings, write } from "./support.ts";

const waitFor = (name) => `until test -e ../tmp/${name}; do sleep 0.02; done`;

describe.if(canIntercept)("interception", () => {
  test("what the user saves during a command is theirs, and auto-commit leaves it", async () => {
    using project = undoProject({ a: "0", mine: "old" });
    const running = project.task(`echo 1 > a; ${waitFor("saved")}`, { flags: ["-Dgit.autoCommitEnabled=true"] });
    await until(() => project.read("a") === "1\n");
    project.sh("printf saved > mine; touch ../tmp/saved");
    expect((await running).changed).toEqual(["a"]);
    expect(project.git("show", "--name-only", "--format=")).toBe("a\n");
    await project.undo();
    expect([project.read("a"), project.read("mine")]).toEqual(["0", "saved"]);
  });

  test.each([["mv node_modules aside; mv aside node_modules"], [["mv node_modules aside", "mv aside node_modules"]]])(
    "packages that are set aside and put back are no change: %j",
    async (steps) => {
      using project = undoProject({ a: "0", "node_modules/p/index.js": "" }, { git: false });
      const start = tree(project.root);
      expect((await project.task([steps, "echo 1 > a"].flat())).changed).toEqual(["a"]);
      expect([(await project.undo()).code, tree(project.root)]).toEqual([0, start]);
    },
  );

  test("undo names both places of packages that stay set aside", async () => {
    using project = undoProject({ "node_modules/p/index.js": "" }, { git: false });
    await project.task("mv node_modules aside");
    const { stdout } = await project.undo();
    expect(stdout).toContain("node_modules/");
    expect(stdout).toContain("aside/");
  });

  test("every write is seen, through enough of them for the listener to collect its garbage", async () => {
    using project = undoProject({ a: "0" });
    const start = tree(project.root);
    await project.task("mkdir many; for i in $(seq 8000); do echo $i > many/$i; done; rm a");
    await project.undo();
    expect(Object.keys(tree(project.root)).length).toBe(Object.keys(start).length);
    expect(project.read("a")).toBe("0");
  });

  test("a branch with the name of a cache's marker does not make git's folder a cache", async () => {
    using project = undoProject({ a: "0" });
    const log = project.read(".git/logs/refs/heads/main");
    project.write("clean.sh", "git branch conda-meta; rm -rf .git");
    await project.task("sh clean.sh");
    await project.undo();
    expect(project.read(".git/logs/refs/heads/main")).toBe(log);
  });

  test("five tasks side by side each own one change, and one is undone by its id", async () => {
    const names = ["a", "b", "c", "d", "e"];
    using project = undoProject(Object.fromEntries(names.map((name) => [name, "0"])));
    const together = (name) => `printf 1 > ${name}; until test "$(cat a b c d e)" = 11111; do sleep 0.02; done`;
    const tasks = await Promise.all(names.map((name) => project.task(together(name))));
    expect(tasks.map(({ changed }) => changed)).toEqual(names.map((name) => [name]));
    await project.undo(tasks[2].id);
    expect(names.map(project.read).join("")).toBe("11011");
  });

  test.each([
    ["removes .git", "rm -rf .git"],
    ["starts the repository afresh", "rm -rf .git; git init -q; git add -A; git commit -qm fresh"],
  ])("a script that %s is undone, with the history", async (_what, line) => {
    using project = undoProject({ "run.sh": line });
    const start = tree(project.path(".git"));
    await project.task("sh run.sh");
    expect((await project.undo()).code).toBe(0);
    expect(tree(project.path(".git"))).toEqual(start);
  });

  test.each([["echo more >> big"], ["chmod 600 big"], [["echo more >> big", "rm big"]], ["exec 3<>big; rm big"]])(
    "a file over the limit comes back after %j",
    async (steps) => {
      using project = undoProject({ big: "0123456789".repeat(300) }, { settings: { maxFileMb: 0.001 } });
      const start = tree(project.root);
      await project.task(steps);
      const end = tree(project.root);
      expect([(await project.undo()).code, tree(project.root)]).toEqual([0, start]);
      expect([(await project.redo()).code, tree(project.root)]).toEqual([0, end]);
    },
  );

  test.each(["echo more >> moved", "echo other > moved"])(
    "a file over the limit comes back after a rename and `%s`",
    async (line) => {
      using project = undoProject({ big: "0123456789".repeat(200_000) }, { settings: { maxFileMb: 1 } });
      const start = tree(project.root);
      await project.task(["mv big moved", line]);
      expect([(await project.undo()).code, tree(project.root)]).toEqual([0, start]);
    },
  );

  test.each(["mv ../tmp/d/a d/a", "rm -r d; mv ../tmp/d d"])(
    "what `%s` brought from outside is not overwritten unasked",
    async (line) => {
      using project = undoProject({ "d/a": "old", "../tmp/d/a": "precious" });
      await untilOld(project.path("../tmp/d/a"));
      await project.task(line);
      expect(await project.undo()).toMatchObject({ code: 1, stderr: expect.stringContaining("no other copy") });
      expect(project.read("d/a")).toBe("precious");
      expect([(await project.undo("--conflicts", "overwrite")).code, project.read("d/a")]).toEqual([0, "old"]);
    },
  );

  test("a folder that was moved out and back is the project's own", async () => {
    using project = undoProject({ "d/a": "old" });
    await untilOld(project.path("d/a"));
    const outcome = await project.task(["mv d ../tmp", "mv ../tmp/d .; echo new > d/a"]);
    expect([warnings(outcome), (await project.undo()).code, project.read("d/a")]).toEqual([[], 0, "old"]);
  });

  test("what the user's program writes during a command, to a file that the command has closed, stays", async () => {
    using project = undoProject({ db: "old\n" });
    const theirs = openSync(project.path("db"), "a");
    const task = project.task(`: <> db; ${waitFor("stop")}`);
    await until(() => project.sh(`grep -rl '"after","path":"${project.path("db")}"' ${project.cadetHome}`));
    writeSync(theirs, "mine\n");
    project.write("../tmp/stop", "");
    await task;
    closeSync(theirs);
    await project.undo();
    expect(project.read("db")).toBe("old\nmine\n");
  });

  test("a job's writes are the task's, after its step too, and its open log does not stop the undo", async () => {
    using project = undoProject({ a: "0" });
    const start = tree(project.root);
    const job = `exec > job.log; echo up; ${waitFor("go")}; echo 1 > a; echo wrote; touch ../tmp/done; sleep 60`;
    const { changed } = await project.task([
      callCadet(`job start "${job}"`),
      write("b", ""),
      `touch ../tmp/go; ${waitFor("done")}`,
      callCadet("job stop all"),
    ]);
    expect(changed).toEqual(["a", "b", "job.log"]);
    expect([(await project.undo()).code, tree(project.root)]).toEqual([0, start]);
  });

  test("a file that a long command wrote early, and the user changed later, is a conflict", async () => {
    using project = undoProject({ a: "0" });
    const running = project.task(`echo 1 > a; ${waitFor("saved")}`);
    await until(() => project.sh(`cat ${project.cadetHome}/projects/*/checkpoints/tasks/*`).includes('"after"'));
    project.sh("printf mine > a; touch ../tmp/saved");
    await running;
    expect([(await project.undo()).code, project.read("a")]).toEqual([1, "mine"]);
  });

  test("a hook's and a local MCP server's writes are undone with the task", async () => {
    using project = undoProject({ a: "0" });
    const server = require.resolve("@modelcontextprotocol/server-filesystem/dist/index.js");
    const mcpServers = { fs: { command: process.execPath, args: [server, project.root] } };
    const hooks = { PreToolUse: [{ hooks: [{ type: "command", command: "echo seen >> hook.log" }] }] };
    project.write(".mcp.json", JSON.stringify({ mcpServers }));
    project.write(".cadet/hooks.json", JSON.stringify({ hooks }));
    const start = tree(project.root);
    const call = callTool("mcp__fs__write_file", { path: project.path("a"), content: "1" });
    expect((await project.task([call], { flags: ["--trust-project"] })).changed).toEqual(["a", "hook.log"]);
    expect(await project.undo()).toMatchObject({ code: 0, stdout: expect.not.stringContaining("scan") });
    expect(tree(project.root)).toEqual(start);
  });

  test("a detached process is followed while cadet runs, and ended when it exits", async () => {
    using project = undoProject({ a: "0" });
    const daemon = `trap "" TERM; ${waitFor("go")}; echo 1 > a; echo $$ > ../tmp/pid; sleep 60`;
    const { changed } = await project.task([
      `(setsid sh -c '${daemon}' >/dev/null 2>&1 &)`,
      `touch ../tmp/go; ${waitFor("pid")}`,
    ]);
    expect([changed, isRunning(Number(project.read("../tmp/pid")))]).toEqual([["a"], false]);
  });

  test("a detached process that ends leaves no zombie for a script to wait on", async () => {
    using project = undoProject();
    const { told } = await project.task([
      "(sleep 0.05 & echo $! > pid)",
      "while kill -0 $(cat pid) 2>/dev/null; do sleep 0.02; done; echo gone",
    ]);
    expect(told[1]).toBe("gone");
  });

  test("writes are seen through a descriptor's name, openat2 and an exchange, and io_uring is refused", async () => {
    using project = undoProject({ a: "a", b: "b", "c/f": "c", "d/g": "d" });
    project.write(
      "../tmp/calls.ts",
      `import { dlopen, ptr } from "bun:ffi";
      const { syscall } = dlopen("libc.so.6", { syscall: { args: Array(6).fill("i64"), returns: "i32" } }).symbols;
      const name = (text) => ptr(Buffer.from(text + "\\0"));
      const truncating = BigUint64Array.of(0o1001n, 0n, 0n);
      syscall(437, -100, name("b"), ptr(truncating), 24, 0);
      syscall(process.arch === "x64" ? 316 : 276, -100, name("c"), -100, name("d"), 2);
      console.log(syscall(425, 1, ptr(new Uint8Array(120)), 0, 0, 0));`,
    );
    const start = tree(project.root);
    const { changed, told } = await project.task(`exec 3< a; echo 1 > /dev/fd/3; ${process.execPath} ../tmp/calls.ts`);
    expect([changed, told]).toEqual([["a", "b", "c/f", "c/g", "d/f", "d/g"], ["-1"]]);
    await project.undo();
    expect(tree(project.root)).toEqual(start);
  });

  test("a cadet inside a cadet scans, and both can undo", async () => {
    using project = undoProject({ "inner/a": "0" }, { git: false });
    const inner = `env -u CADET_INTERCEPTED CADET_HOME=${project.tmp}/home ${cadetCommand.join(" ")}`;
    project.write("nested.sh", `cd inner; ${inner} bash -f 'echo 1 > a' && ${inner} undo -f`);
    const { told } = await project.task(["sh nested.sh", "echo 2 > inner/a"], { flags: ["--no-isolation"] });
    expect(told[0]).toMatch(/restored +a[\s\S]*cannot tell who wrote/);
    await project.undo();
    expect(project.read("inner/a")).toBe("0");
  });

  test("a change that cannot be saved is refused, though the script ignores the failure", async () => {
    using project = undoProject({ a: "0" });
    const blockStore = `for store in ${project.cadetHome}/projects/*/checkpoints; do touch $store/content; done`;
    const { told } = await project.task([project.after(blockStore, "rm a; true")]);
    expect([project.read("a"), told[0]]).toEqual(["0", expect.stringMatching(/refused[\s\S]*--no-checkpoints/)]);
  });

  test("after cadet is killed, a command that lives on fails its writes and does not hang", async () => {
    using project = undoProject({ a: "0" });
    await using provider = scriptedProvider([bash(`echo $$ > ../tmp/pid; ${waitFor("go")}; exec 2>&-; rm a`), say("")]);
    const child = project.spawn(["-y", "get killed"], { provider });
    const pid = await until(() => project.exists("../tmp/pid") && Number(project.read("../tmp/pid")));
    child.kill("SIGKILL");
    await child.exited;
    project.write("../tmp/go", "");
    await until(() => !isRunning(pid));
    expect(project.read("a")).toBe("0");
  });
});
