// The unusual callers, files and failures that interception must survive.
import { describe, expect, test } from "bun:test";
import { randomBytes } from "node:crypto";
import { closeSync, openSync, writeSync } from "node:fs";
import { finished, sourceRoot, tempProject } from "../support/project.ts";
import { bash, canIntercept, tree, undoProject } from "./support.ts";

/** A shell line that runs a script, in which `c` has the C library's calls that the tests need. */
function script(project, body) {
  const path = `${project.tmp}/script.ts`;
  project.write(
    path,
    `import * as fs from "node:fs";
    import { dlopen } from "bun:ffi";
    const signatures = { setsid: { returns: "i32" }, memfd_create: { args: ["ptr", "i32"], returns: "i32" } };
    const c = dlopen("libc.so.6", signatures).symbols;
    ${body}`,
  );
  return `${process.execPath} ${path}`;
}

/** Runs a script beside cadet's own modules, and gives what it printed. */
async function besideListener(body) {
  using project = tempProject({
    "main.ts": `import { openLauncher } from "${sourceRoot}/lib/process/launcher.ts";
    import { noSandbox } from "${sourceRoot}/lib/process/sandbox.ts";
    import { openListener } from "${sourceRoot}/lib/undo/intercept/listener.ts";
    const listener = openListener();
    const launcher = await openLauncher(noSandbox, { reads: false, network: "any", freezesAttributes: false });
    const run = async (line, tag) => {
      const launch = { argv: ["sh", "-c", line], cwd: process.cwd(), env: { PATH: process.env.PATH } };
      return (await launcher.spawn(launch, { stdout: 1, stderr: 2 }, tag)).exited;
    };
    ${body}
    process.exit();`,
  });
  const child = Bun.spawn([process.execPath, "main.ts"], { cwd: project.root, stdout: "pipe", stderr: "pipe" });
  return (await finished(child)).stdout.trim();
}

const twoMegabytes = () => randomBytes(2 * 1024 * 1024);

describe.if(canIntercept)("interception", () => {
  test.each([
    ["in the same command", (failed) => [`${failed}; echo new > big`]],
    ["in the next", (failed) => [failed, "echo new > big"]],
  ])("a large file whose removal failed, and that is overwritten %s, comes back", async (_when, steps) => {
    using project = undoProject({ big: twoMegabytes() }, { git: false });
    const start = Bun.hash(project.bytes("big"));
    await project.task(steps("rmdir big"));
    expect([(await project.undo()).code, Bun.hash(project.bytes("big"))]).toEqual([0, start]);
  });

  test("a large file that is written to after its removal comes back", async () => {
    using project = undoProject({ big: twoMegabytes() }, { git: false });
    const start = Bun.hash(project.bytes("big"));
    const theirs = openSync(project.path("big"), "a");
    await project.task("rm big");
    writeSync(theirs, "more");
    closeSync(theirs);
    expect([(await project.undo()).code, Bun.hash(project.bytes("big"))]).toEqual([0, start]);
  });

  test("a file over the limit that is opened to append, and then cut, is not restored wrongly", async () => {
    using project = undoProject({ big: "0".repeat(3000) }, { settings: { maxFileMb: 0.001 } });
    const rewrite = `const big = fs.openSync("big", "a"); fs.ftruncateSync(big); fs.writeSync(big, "1".repeat(4000));`;
    await project.task(script(project, rewrite));
    expect([(await project.undo()).code, project.read("big")]).toEqual([1, "1".repeat(4000)]);
  });

  test("what the user's program writes later, to a file that it has had open all along, is a conflict", async () => {
    using project = undoProject({ db: "0" });
    const theirs = openSync(project.path("db"), "a");
    await project.task("printf 1 >> db");
    writeSync(theirs, "2");
    closeSync(theirs);
    expect([(await project.undo()).code, project.read("db")]).toEqual([1, "012"]);
  });

  test("a process is followed when one of its later threads starts a session", async () => {
    using project = undoProject({ a: "0" });
    const body = `if (Bun.isMainThread) new Worker(import.meta.path);
      else { c.setsid(); fs.writeFileSync("a", "1"); }`;
    expect((await project.task(`${script(project, body)}; true`)).changed).toEqual(["a"]);
  });

  test("pipes and files in memory are no places that confinement closes", async () => {
    using project = undoProject();
    const body = `const file = c.memfd_create(Buffer.from("x\\0"), 0); fs.fchmodSync(file, 0o600); fs.ftruncateSync(file, 9);`;
    const { told } = await project.task(`${script(project, body)} && echo fine > /dev/stdout; false`);
    expect(told).toEqual(["fine\nExit code 1."]);
  });

  test("a change deeper than a path can name makes the undo fail, and not pass in silence", async () => {
    using project = undoProject({}, { git: false });
    const name = "d".repeat(200);
    project.sh(`for level in $(seq 25); do mkdir ${name}; cd ${name}; done; echo work > f`);
    await project.task(`rm -r ${name}`);
    expect(await project.undo()).toMatchObject({ code: 1, stderr: expect.stringContaining("too long") });
  });

  test("a file in a folder that its owner cannot write to comes back, and the folder keeps its mode", async () => {
    using project = undoProject({ "shut/a": "0" });
    project.sh("chmod 555 shut");
    const start = tree(project.root);
    await project.task("echo 1 > shut/a");
    const outcome = [(await project.undo()).code, tree(project.root)];
    project.sh("chmod 755 shut");
    expect(outcome).toEqual([0, start]);
  });

  test("a job that cadet stops as it exits leaves no claim on its log", async () => {
    using project = undoProject();
    await project.task([bash("(exec > job.log; echo up; sleep 60) 2>&- & until test -s job.log; do sleep 0.02; done")]);
    project.write("job.log", "mine");
    expect([(await project.undo()).code, project.read("job.log")]).toEqual([1, "mine"]);
  });

  test("an error while deciding one call fails that call, and the listener goes on", async () => {
    const printed = await besideListener(`
      listener.listen(launcher.calls, { checkFiles: [] });
      const tag = listener.newTag(() => {});
      listener.record(tag, { roots: [process.cwd()], place: { home: "/nowhere" }, journal: undefined });
      console.log(await run("mkdir made", tag), await run("true", listener.newTag(() => {})), listener.failure);`);
    expect(printed).toBe("1 0 undefined");
  });

  test("when the listener dies, a paused command fails and does not hang", async () => {
    const printed = await besideListener(`
      listener.listen(launcher.calls, { checkFiles: [] });
      const running = run("touch up; while mkdir d && rmdir d; do :; done; exit 7", listener.newTag(() => {}));
      while (!(await Bun.file("up").exists())) await Bun.sleep(5);
      listener.listen(launcher.calls, undefined);
      console.log(await running, Boolean(listener.failure));`);
    expect(printed).toBe("7 true");
  });

  test("the thread that bears a filter on reads collects garbage without waiting for a listener", async () => {
    using project = tempProject({
      "main.ts": `import { installFilter } from "${sourceRoot}/lib/process/intercept/filter.ts";
      if (Bun.isMainThread) new Worker(import.meta.path).onmessage = ({ data }) => process.exit(data);
      else {
        const descriptor = installFilter({ reads: true, network: "loopback", freezesAttributes: true });
        for (let round = 0; round < 5; round++) {
          Array.from({ length: 100_000 }, () => ({ round }));
          Bun.gc(true);
          await Bun.sleep(150);
        }
        postMessage(descriptor === undefined ? 1 : 0);
      }`,
    });
    const child = Bun.spawn([process.execPath, project.path("main.ts")], { timeout: 30_000, killSignal: "SIGKILL" });
    expect(await child.exited).toBe(0);
  });

  test("a command that has ended is forgotten, and one that left a process behind is not", async () => {
    const printed = await besideListener(`
      listener.listen(launcher.calls, { checkFiles: [] });
      const [ended, lasting] = [listener.newTag(() => {}), listener.newTag(() => {})];
      await run("true", ended);
      await run("setsid sh -c 'while :; do touch f; sleep 0.05; done' &", lasting);
      while (listener.readers.has(ended)) await Bun.sleep(20);
      console.log(listener.readers.has(lasting));`);
    expect(printed).toBe("true");
  });
});
