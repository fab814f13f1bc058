import { expect, test } from "bun:test";
import { linkSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { cadetCommand, finished, sourceRoot, tempProject } from "../support/project.ts";

/** A limit on the size of files fails a write part of the way through, as a full disk does, and needs no root. */
function runWithoutRoom(project, args) {
  const limited = ["bash", "-c", "trap '' XFSZ; ulimit -f 64; exec \"$@\"", "bash", ...cadetCommand];
  const options = { cwd: project.root, env: project.env, stdout: "pipe", stderr: "pipe" };
  return finished(Bun.spawn([...limited, "--no-checkpoints", ...args], options));
}

const tooLarge = "y".repeat(100_000);

test("a hard-linked file is unchanged when its new content does not fit", async () => {
  using project = tempProject({ shared: "one\ntwo\n" });
  linkSync(project.path("shared"), project.path("twin"));
  const { code, stderr } = await runWithoutRoom(project, ["replace", "shared", "one", tooLarge]);
  expect([code, project.read("shared"), project.read("twin")]).toEqual([1, "one\ntwo\n", "one\ntwo\n"]);
  expect(stderr).toMatch(/shared could not be written.*Nothing was changed/);
});

test.each([
  ["a new file", `--- /dev/null\n+++ b/z/z\n@@ -0,0 +1 @@\n+${tooLarge}\n`],
  ["an edit", `--- a/last\n+++ b/last\n@@ -1 +1 @@\n-4\n+${tooLarge}\n`],
])("a patch changes nothing and leaves nothing behind when %s does not fit", async (_name, ending) => {
  const files = { gone: "1\n", last: "4\n", plain: "2\n", shared: "3\n" };
  using project = tempProject(files);
  linkSync(project.path("shared"), project.path("../twin"));
  const diff = [
    "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-1\n",
    "--- a/plain\n+++ b/plain\n@@ -1 +1 @@\n-2\n+two\n",
    "--- a/shared\n+++ b/shared\n@@ -1 +1 @@\n-3\n+three\n",
    "--- /dev/null\n+++ b/new/small\n@@ -0,0 +1 @@\n+5\n",
  ];
  project.write("../change.diff", diff.join("") + ending);
  const { code, stderr } = await runWithoutRoom(project, ["patch", "-f", "../change.diff"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining("could not be written")]);
  expect(Object.fromEntries(readdirSync(project.root).map((name) => [name, project.read(name)]))).toEqual(files);
});

test.each(["f", "other/twin"])("processes that edit f and %s at once lose no edit", async (second) => {
  using project = tempProject({ f: "", "other/keep": "" });
  if (second !== "f") linkSync(project.path("f"), project.path(second));
  const library = (name) => JSON.stringify(join(sourceRoot, `lib/workspace/${name}.ts`));
  const appender = `
    const { applyChanges } = await import(${library("changes")});
    const { withEditLock } = await import(${library("edit-lock")});
    const { openWorkspace } = await import(${library("workspace")});
    const workspace = openWorkspace(".", process.env.HOME);
    const path = process.argv[1];
    for (let landed = 0; landed < 300; ) {
      const before = require("fs").readFileSync(path);
      const change = { path, before, after: Buffer.from(before + "x") };
      await withEditLock(workspace, [path], () => applyChanges(workspace, [change])).then(() => landed++, (error) => {
        if (!error.message.includes("changed meanwhile")) throw error;
      });
    }`;
  const options = { cwd: project.root, env: project.env, stdout: "pipe", stderr: "pipe" };
  const runs = ["f", second, "f"].map((name) =>
    finished(Bun.spawn([process.execPath, "-e", appender, project.path(name)], options)),
  );
  expect((await Promise.all(runs)).map(({ stderr }) => stderr)).toEqual(["", "", ""]);
  expect(project.read("f")).toHaveLength(900);
});
