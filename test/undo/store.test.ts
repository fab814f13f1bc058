import { expect, jest, test } from "bun:test";
import { appendFileSync, existsSync, readdirSync, readFileSync, utimesSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { journalFiles, storeFolder } from "../../lib/undo/store.ts";
import { sweep } from "../../lib/undo/sweep.ts";
import { until } from "../support/project.ts";
import { recorded, tree } from "./support.ts";

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);
const age = (path, days) => utimesSync(path, daysAgo(days), daysAgo(days));
const objectsOf = ({ workspace }) => {
  const folder = join(storeFolder(workspace), "objects");
  return readdirSync(folder).map((name) => join(folder, name));
};

async function threeTasks(project) {
  for (const id of ["first", "second", "third"]) {
    project.task = { id, title: id };
    await project.edit("a", crypto.getRandomValues(new Uint8Array(40_000)));
  }
  for (const path of [...objectsOf(project), ...journalFiles(project.workspace).map(({ path }) => path)]) age(path, 1);
}

test("tasks past the age limit go, with the content that only they need", async () => {
  await using project = recorded({ a: "start" });
  await threeTasks(project);
  age(journalFiles(project.workspace)[2].path, 3);
  sweep(project.workspace, { ...project.settings, "checkpoints.maxAgeDays": 2 });
  expect(journalFiles(project.workspace).map(({ id }) => id)).toEqual(["third", "second"]);
  expect(objectsOf(project)).toHaveLength(2);
});

test("past the size limit the oldest tasks go, and the newest can still be undone", async () => {
  await using project = recorded({ a: "start" });
  await threeTasks(project);
  sweep(project.workspace, { ...project.settings, "checkpoints.maxStoreMb": 0.01 });
  expect(journalFiles(project.workspace).map(({ id }) => id)).toEqual(["third"]);
  expect((await project.undo()).done).toHaveLength(1);
});

test("the store of a project that is no longer used goes too", async () => {
  await using project = recorded({ a: "" });
  const abandoned = join(project.cadetHome, "projects/other/checkpoints");
  project.write(join(abandoned, "swept"), "");
  age(join(abandoned, "swept"), 40);
  await project.edit("a", "1");
  expect(existsSync(abandoned)).toBe(false);
});

test("a torn last record and a damaged object cost only what they held", async () => {
  await using project = recorded({ a: "a", b: "b" });
  await project.edit("a", "1");
  writeFileSync(objectsOf(project)[0], "");
  appendFileSync(journalFiles(project.workspace)[0].path, '\n{"type":"chan');
  await project.edit("b", "1");
  const { failed } = await project.undo();
  expect(failed).toEqual([{ path: project.path("a"), reason: "its checkpoint is damaged" }]);
  expect([project.read("a"), project.read("b")]).toEqual(["1", "b"]);
});

test("a store that cannot be written is reported once, and the work goes on", async () => {
  await using project = recorded();
  project.write(storeFolder(project.workspace), "a file in the way");
  expect(await project.edit("a", "1")).toEqual(["a"]);
  await project.edit("a", "2");
  expect(project.read("a")).toBe("2");
  expect(project.notices).toEqual([expect.stringContaining("undo will be incomplete")]);
});

test("with checkpoints off, nothing is stored", async () => {
  await using project = recorded({}, { settings: { "checkpoints.enabled": false } });
  await project.edit("a", "1");
  await project.shell("touch b");
  expect(tree(project.home)).toEqual({});
});

test("an undo that was killed half way is finished by the next", async () => {
  await using project = recorded({ a: "0", b: "0" });
  await project.shell("printf 1 | tee a b");
  await project.undo();
  const [{ path }] = journalFiles(project.workspace);
  writeFileSync(path, readFileSync(path, "utf8").replace(/\n.*$/, ""));
  project.write("b", "1");
  expect((await project.run(["undo", "-f"])).stdout).toBe('Undid "A task": 1 file changed.\n  restored  b\n');
});

test("warming starts only if the model is still thinking", async () => {
  await using project = recorded({ a: "" });
  jest.useFakeTimers();
  const cancel = project.recorder.warm();
  const timers = [jest.getTimerCount()];
  cancel();
  timers.push(jest.getTimerCount());
  jest.useRealTimers();
  expect([timers, tree(project.home)]).toEqual([[1, 0], {}]);
  project.recorder.warm();
  await until(() => existsSync(storeFolder(project.workspace)));
});

test("content that was damaged in the store is stored again by the next change that needs it", async () => {
  await using project = recorded({ a: "old" });
  await project.edit("a", "new");
  await project.undo();
  for (const path of objectsOf(project)) writeFileSync(path, "damaged");
  project.task = { id: "second", title: "Another task" };
  await project.edit("a", "newer");
  await project.undo();
  expect(project.read("a")).toBe("old");
});
