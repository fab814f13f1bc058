import { expect, test } from "bun:test";
import { tempProject } from "../support/project.ts";
import { tree } from "../undo/support.ts";
import { lastCommit, status } from "./support.ts";

test("undo -e asks, discards tracked changes only, and redo brings them back even with checkpoints off", async () => {
  using project = tempProject({ a: "0", gone: "0" }, { git: true });
  for (const name of ["a", "d/staged", "untracked"]) project.write(name, "1");
  project.git("add", "d");
  project.git("rm", "-q", "gone");
  const dirty = tree(project.root);
  expect((await project.run(["undo", "-e"])).code).toBe(77);
  await project.run(["--no-checkpoints", "undo", "-e", "-f"]);
  expect(status(project)).toEqual(["?? untracked"]);
  await project.run(["redo", "-f"]);
  expect(tree(project.root)).toEqual(dirty);
});

test("undo -c drops the last commit, keeps other work, and says how to get the commit back", async () => {
  using project = tempProject({ a: "0", b: "0" }, { git: true });
  project.write("a", "1");
  project.git("commit", "-qam", "Second");
  project.write("a", "2");
  expect((await project.run(["undo", "-c", "-f"])).stderr).toContain("Add -e");
  project.write("a", "1");
  project.write("b", "mine");
  const { stderr } = await project.run(["undo", "-c", "-f"]);
  expect([lastCommit(project)[0], project.read("a"), project.read("b")]).toEqual(["Start", "0", "mine"]);

  await project.run(["redo", "-f"]);
  project.git("reset", /git reset (\w+)/.exec(stderr)[1]);
  expect([lastCommit(project)[0], ...status(project)]).toEqual(["Second", " M b"]);
});

test("a credential file's uncommitted changes are saved before they are discarded", async () => {
  using project = tempProject({ a: "0", ".env": "A=0" }, { git: true });
  project.write("a", "1");
  project.write(".env", "A=1");
  await project.run(["undo", "-e", "-f"]);
  expect(status(project)).toEqual([]);
  await project.run(["redo", "-f"]);
  expect(status(project)).toEqual([" M .env", " M a"]);
});
