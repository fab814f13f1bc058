import { expect, test } from "bun:test";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { unseal } from "../../lib/undo/seal.ts";
import { until } from "../support/project.ts";
import { recorded, tree } from "./support.ts";

test("what the user saves between two actions is not taken back", async () => {
  await using project = recorded({ a: "a", mine: "old" });
  await project.shell("echo 1 > a");
  project.sh("printf saved > mine; printf new > note");
  expect(await project.shell("echo 2 > a")).toEqual(["a"]);
  await project.undo();
  expect(["a", "mine", "note"].map(project.read)).toEqual(["a", "saved", "new"]);
});

test("a file that the user changed since, or between two of the agent's changes, is a conflict", async () => {
  await using project = recorded({ since: "", meanwhile: "" });
  await project.edit("meanwhile", "1\n");
  project.sh("echo mine >> meanwhile");
  await project.shell("echo 2 >> meanwhile; echo 2 >> since");
  project.sh("echo mine >> since");
  const { steps, conflicts } = await project.plan();
  expect(steps).toEqual([]);
  expect(conflicts.map(({ reason }) => reason)).toEqual(["also changed by someone else meanwhile", "changed since"]);
});

test("ignored files are left out of a command's changes, unless they are tracked or a file tool wrote them", async () => {
  await using project = recorded({
    ".gitignore": "out/\n*.o\n",
    "out/kept": "old",
    "out/edited": "old",
    "only/x.o": "",
  });
  project.git("add", "-f", "out/kept");
  await project.edit("out/edited", "edited");
  const changed = await project.shell("for f in out/kept out/edited out/new y.o only/x.c; do echo 1 > $f; done");
  expect(changed).toEqual(["only/x.c", "out/edited", "out/kept"]);
  await project.undo();
  expect(["out/kept", "out/edited", "out/new"].map(project.read)).toEqual(["old", "old", "1\n"]);
});

test("a file that only stops being ignored is not deleted as if it were new", async () => {
  await using project = recorded({ ".gitignore": "data/\n", "data/db": "precious" });
  expect(await project.shell(": > .gitignore")).toEqual([".gitignore"]);
  expect(await project.shell("echo changed > data/db")).toEqual(["data/db"]);
  await project.undo();
  expect(project.read("data/db")).toBe("precious");
});

test("a file moved in from an ignored place is kept and named, since it has no other copy", async () => {
  await using project = recorded({ ".gitignore": "*.db\n", "my.db": "precious" });
  await until(() => statSync(project.path("my.db")).birthtimeMs < Date.now() - 100);
  await project.shell("mv my.db data");
  expect((await project.undo()).impossible[0].reason).toContain("moved here");
  expect(project.read("data")).toBe("precious");
});

test("outside a repository, ignore files apply and installed packages are left out", async () => {
  await using project = recorded({ ".gitignore": "*.log\n" }, { git: false });
  expect(await project.shell("mkdir node_modules; touch node_modules/x a.log b")).toEqual(["b"]);
});

test("files in a submodule are covered under its own ignore rules", async () => {
  await using project = recorded({ "../lib/.gitignore": "*.o\n", "../lib/code": "old" });
  project.sh(`cd ../lib; git init -q; git add -A; git commit -qm Start
    cd ../project; git -c protocol.file.allow=always submodule -q add ../lib lib`);
  expect(await project.shell("echo new > lib/code; touch lib/code.o")).toEqual(["lib/code"]);
  await project.undo();
  expect(project.read("lib/code")).toBe("old");
});

test("nothing under .git is written", async () => {
  await using project = recorded({ a: "a" });
  project.sh("echo 1 > a; git stash -q; echo 2 > a; git add a; touch a");
  const start = tree(project.path(".git"));
  await project.shell("echo 3 > a; touch b");
  await project.undo();
  expect(tree(project.path(".git"))).toEqual(start);
});

test("a file tool's write during another worker's command belongs to the file tool", async () => {
  await using project = recorded({ a: "a", shared: "" });
  const start = tree(project.root);
  const byCommand = await project.act({}, async () => {
    project.sh("echo 1 > a; echo 1 > shared");
    expect(await project.edit("sub/b", "b")).toEqual(["sub/b"]);
    await project.edit("shared", "2");
  });
  expect(byCommand).toEqual(["a", "shared"]);
  await project.undo();
  expect(tree(project.root)).toEqual(start);
});

test("eight workers at once are all undone", async () => {
  await using project = recorded({ log: "" });
  const start = tree(project.root);
  const worker = async (n) => {
    await project.act({}, () => Bun.$`mkdir w${n}; echo ${n} > w${n}/x; echo ${n} >> log`.cwd(project.root));
    await project.edit(`w${n}/x`, "edited");
  };
  await Promise.all([1, 2, 3, 4, 5, 6, 7, 8].map(worker));
  await project.undo();
  expect(tree(project.root)).toEqual(start);
});

test("a job's growing log is not laid to a later command", async () => {
  await using project = recorded();
  await project.shell("true", { background: true });
  project.sh("echo 1 >> server.log");
  expect(await project.act({ label: "make" }, () => project.sh("echo 2 >> server.log; touch made"))).toEqual(["made"]);
});

test("changes are reported when the action throws", async () => {
  await using project = recorded();
  const fail = async () => {
    project.write("half", "");
    throw new Error("broke");
  };
  let changed = [];
  const recording = project.recorder.record({ task: project.task, label: "x" }, fail, (paths) => {
    changed = paths;
  });
  await expect(recording).rejects.toThrow("broke");
  expect(changed).toEqual([project.path("half")]);
});

test("credential files and huge files are not copied, are named, and are never replaced", async () => {
  const files = { ".env": "KEY=canary-value", huge: "canary-value".repeat(200), a: "a" };
  await using project = recorded(files, { settings: { "checkpoints.maxFileMb": 0.001 } });
  await project.recorder.observe(project.task);
  await project.edit(".env", "KEY=canary-value2");
  await project.shell("echo >> .env; mv huge moved; echo > a");
  expect(project.notices).toEqual([
    "Undo cannot restore .env: it holds credentials, which are never copied.",
    "Undo cannot restore huge: it is over 1.0 KB.",
  ]);
  const { impossible } = await project.undo();
  expect(project.names(impossible.map(({ path }) => path))).toEqual([".env", "huge", "moved"]);
  expect([project.read("a"), project.read("moved")]).toEqual(["a", files.huge]);
  const objects = join(project.workspace.stateDir, "checkpoints/objects");
  const stored = readdirSync(objects).map((name) => unseal(project.workspace, readFileSync(join(objects, name))));
  expect(stored.join()).not.toContain("canary-value");
});

test("a restore never writes through a link that took a folder's place", async () => {
  await using project = recorded({ "d/a": "old", "../elsewhere/a": "theirs" });
  await project.shell("rm d/a");
  project.sh("rmdir d; ln -s ../elsewhere d");
  expect((await project.undo()).failed[0].reason).toContain("link");
  expect(project.read("../elsewhere/a")).toBe("theirs");
});

test("a file whose name is not UTF-8 is named as not covered", async () => {
  await using project = recorded();
  project.sh("touch $'caf\\xe9'");
  expect(await project.shell("touch a")).toEqual(["a"]);
  expect(project.notices).toEqual(["Undo cannot restore caf\ufffd: its name is not valid UTF-8."]);
});
