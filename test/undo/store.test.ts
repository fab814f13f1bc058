import { expect, test } from "bun:test";
import { appendFileSync, existsSync, readFileSync, renameSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { defaultSettings } from "../../lib/settings/schema.ts";
import { namesInFolder } from "../../lib/support/files.ts";
import { contentFolder } from "../../lib/undo/store/content.ts";
import { journalFiles, storeFolder } from "../../lib/undo/store/journal.ts";
import { sweep } from "../../lib/undo/store/sweep.ts";
import { tree, undoProject, write } from "./support.ts";

const daysAgo = (days) => new Date(Date.now() - days * 86_400_000);
const age = (path, days) => utimesSync(path, daysAgo(days), daysAgo(days));
const journalsOf = (project) => [...journalFiles(project.workspace())];

async function threeTasks(project) {
  const ids = [];
  for (const title of ["first job", "second job", "third job"]) {
    ids.unshift((await project.task("head -c 40000 /dev/urandom > a", { title })).id);
  }
  for (const { path } of journalsOf(project)) age(path, 1);
  return ids;
}

test("tasks past the age limit go, with their content", async () => {
  using project = undoProject({ a: "start" });
  const ids = await threeTasks(project);
  age(journalsOf(project)[2].path, 3);
  sweep(project.workspace(), { ...defaultSettings(), "checkpoints.maxAgeDays": 2 });
  expect(journalsOf(project).map(({ id }) => id)).toEqual(ids.slice(0, 2));
  expect(namesInFolder(join(storeFolder(project.workspace()), "content"))).toHaveLength(2);
});

test("past the size limit the oldest tasks go, and the newest can still be undone", async () => {
  using project = undoProject({ a: "start" });
  const [newest] = await threeTasks(project);
  sweep(project.workspace(), { ...defaultSettings(), "checkpoints.maxStoreMb": 0.01 });
  expect(journalsOf(project).map(({ id }) => id)).toEqual([newest]);
  expect((await project.undo()).stdout).toContain("1 file changed");
});

test("the store of a project that is no longer used goes too", async () => {
  using project = undoProject({ a: "" });
  const abandoned = join(project.cadetHome, "projects/other/checkpoints");
  for (const name of ["swept", "tasks"]) {
    project.write(join(abandoned, name), "");
    age(join(abandoned, name), 40);
  }
  await project.task(write("a", "1"));
  expect(existsSync(abandoned)).toBe(false);
});

test("a torn record and damaged content cost only what they held, and nothing is deleted then", async () => {
  using project = undoProject({ a: "a", b: "b" });
  await project.task([write("a", "1"), write("b", "1"), write("new", "")]);
  const [journal] = journalsOf(project);
  const folder = contentFolder(project.workspace(), journal);
  const pack = join(folder, namesInFolder(folder)[0]);
  writeFileSync(pack, readFileSync(pack).fill(0, 0, 20));
  appendFileSync(journal.path, '\n{"type":"chan');
  expect(await project.undo()).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/a +its checkpoint is damaged/),
  });
  expect([project.read("a"), project.read("b"), project.exists("new")]).toEqual(["1", "b", true]);
});

test.each(["null", '{"type":"changes"}'])("a journal with the line %s is named", async (line) => {
  using project = undoProject({ a: "" });
  await project.task(write("a", "1"));
  const [{ path }] = journalsOf(project);
  appendFileSync(path, `\n${line}`);
  expect(await project.undo()).toMatchObject({ code: 1, stderr: expect.stringContaining(`${path} is damaged`) });
});

test.each([
  ["cannot be written", (project) => project.write(storeFolder(project.workspace()), "a file in the way")],
  ["has a damaged key", (project) => project.write(join(project.cadetHome, "checkpoints.key"), "short")],
])("when the store %s, changes are refused with the way out", async (_problem, damage) => {
  using project = undoProject({ a: "0" });
  damage(project);
  const { told } = await project.task([write("a", "1"), "rm a", "cat a"]);
  expect(told).toEqual([expect.stringContaining("--no-checkpoints"), expect.stringContaining("--no-checkpoints"), "0"]);
  await project.task("rm a", { flags: ["--no-checkpoints"] });
  expect(project.exists("a")).toBe(false);
});

test("with checkpoints off, nothing is stored", async () => {
  using project = undoProject({}, { settings: { enabled: false } });
  expect((await project.task([write("a", "1"), "touch b"])).changed).toEqual(["a"]);
  expect(existsSync(storeFolder(project.workspace()))).toBe(false);
});

test("an undo that was killed is finished by the next, and redo brings all of it back", async () => {
  using project = undoProject({ "make.sh": "mkdir out; cd out; seq 3000 | xargs touch" }, { git: false });
  const start = tree(project.root);
  await project.task("sh make.sh");
  const end = tree(project.root);
  const child = project.spawn(["undo", "-f"]);
  while (project.exists("out/999") && child.exitCode === null) await new Promise(setImmediate);
  child.kill("SIGKILL");
  await child.exited;
  // On a quick machine the first one may have finished.
  if (project.exists("out")) expect((await project.undo()).code).toBe(0);
  expect(tree(project.root)).toEqual(start);
  expect((await project.redo()).code).toBe(0);
  expect(tree(project.root)).toEqual(end);
});

test("the order of tasks does not depend on the clock", async () => {
  using project = undoProject({ a: "0", b: "0" });
  await project.task(write("a", "1"));
  const [{ path, sequence }] = journalsOf(project);
  renameSync(path, path.replace(`${sequence}`, `${sequence + 86_400_000}`));
  const { id } = await project.task(write("b", "1"));
  expect((await project.runJson(["task", "list"])).result.data[0].id).toBe(id);
  await project.undo();
  expect([project.read("a"), project.read("b")]).toEqual(["1", "0"]);
});

test("history follows the project's folder when it is renamed, and is not given to a new one in its place", async () => {
  using project = undoProject({ a: "0" });
  await project.task("echo 1 > a");
  const moved = join(dirname(project.root), "renamed");
  renameSync(project.root, moved);
  expect((await project.run(["undo", "-f"], { cwd: moved })).code).toBe(0);
  expect(project.read(join(moved, "a"))).toBe("0");
  expect((await project.runJson(["session", "list"], { cwd: moved })).result.data).toHaveLength(1);
  project.write("a", "another project");
  expect((await project.redo()).stderr).toContain("nothing to redo");
});
