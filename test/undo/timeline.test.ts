import { expect, test } from "bun:test";
import { rmSync } from "node:fs";
import { openTimeline, taskSummary } from "../../lib/undo/timeline.ts";
import { ballast, recorded } from "./support.ts";

test.each([
  ["small", {}],
  ["large", ballast],
])("any file of a %s project can be read as it was before any action, long after", async (_size, extra) => {
  await using project = recorded({ ...extra, a: "0", still: "still", mine: "old", ".gitignore": "out\n", "out/x": "" });
  expect(await project.recorder.observe(project.task)).toBe(true);
  await project.edit("a", "1");
  project.write("mine", "saved");
  await project.shell("printf 2 > a; printf b > b", { step: "call_2" });
  await project.edit("b", undefined);
  project.sh("rm a still mine");

  const timeline = openTimeline(project.workspace, project.task.id);
  const history = (name) =>
    [1, 2, 3].map((id) => timeline.readBefore(id, project.path(name))).map((file) => `${file.bytes ?? file.state}`);
  expect(history("a")).toEqual(["0", "1", "2"]);
  expect(history("b")).toEqual(["absent", "absent", "b"]);
  expect(history("mine")).toEqual(["old", "saved", "saved"]);
  expect(history("still")).toEqual(["still", "still", "still"]);
  expect(history("out/x")[0]).toBe("unrecorded");
  expect(timeline.checkpointsOf("call_2")).toEqual([2]);
  expect(project.names(timeline.changedBy(2))).toEqual(["a", "b"]);
  expect([2, 3].map((id) => project.names(timeline.changedByOthersBefore(id)))).toEqual([["mine"], []]);

  rmSync(project.workspace.stateDir, { recursive: true });
  expect(history("a")).toEqual(["gone", "gone", "gone"]);
});

test("the fingerprint follows the files, and returns when they do", async () => {
  await using project = recorded({ a: "0" });
  const timeline = openTimeline(project.workspace, project.task.id);
  await project.recorder.observe(project.task);
  const start = timeline.fingerprint();
  await project.edit("a", "1");
  expect(timeline.fingerprint()).not.toBe(start);
  await project.shell("printf 0 > a");
  expect(timeline.fingerprint()).toBe(start);
  project.write("mine", "");
  await project.recorder.observe(project.task);
  expect(timeline.fingerprint()).not.toBe(start);
  expect(timeline.fingerprint(1)).toBe(start);
});

test("a task's summary counts each file's net lines", async () => {
  await using project = recorded({ a: "1\n2\n", gone: "x\n" });
  await project.edit("a", "1\ntwo\n");
  await project.shell("echo 3 >> a; rm gone; printf '\\0' > binary; touch brief");
  await project.edit("brief", undefined);
  expect(taskSummary(project.workspace, project.task.id)).toEqual([
    { path: project.path("a"), kind: "changed", lines: { added: 2, removed: 1 } },
    { path: project.path("gone"), kind: "deleted", lines: { added: 0, removed: 1 } },
    { path: project.path("binary"), kind: "created" },
  ]);
});
