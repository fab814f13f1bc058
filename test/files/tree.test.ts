import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join, relative } from "node:path";
import { filesUnder, isRegenerable, msUntilSettled } from "../../lib/workspace/tree.ts";
import { tempProject } from "../support/project.ts";

test("a walk goes nearest first, follows no link, and finds nothing in a missing folder", () => {
  using project = tempProject({ "a/b/deep.txt": "", "top.txt": "" });
  symlinkSync("..", join(project.root, "a/loop"));
  const found = [...filesUnder(project.root)].map((path) => relative(project.root, path));
  expect(found).toEqual(["top.txt", join("a", "loop"), join("a", "b", "deep.txt")]);
  expect([...filesUnder(join(project.root, "missing"))]).toEqual([]);
});

test.each([
  ["node_modules", "left-pad/index.js", true],
  ["env", "pyvenv.cfg", true],
  ["conda", "conda-meta/history", true],
  ["target", "CACHEDIR.TAG", true],
  ["target", "notes.txt", false],
  ["project", "pyvenv.cfg .git/HEAD", false],
])("whether a tool can make %s again, when it holds %s", (name, held, expected) => {
  using project = tempProject(Object.fromEntries(held.split(" ").map((file) => [`${name}/${file}`, ""])));
  const folder = join(project.root, name);
  expect(isRegenerable(folder)).toBe(expected);
});

test("a time settles after one tick, which is longer where times are whole seconds", () => {
  const future = Math.round(Date.now() / 1000) * 1000 + 3_600_000;
  expect(msUntilSettled({ ctimeMs: 1000.5 })).toBe(0);
  expect(msUntilSettled({ ctimeMs: future + 0.5 })).toBe(20);
  expect(msUntilSettled({ ctimeMs: future })).toBe(2100);
});
