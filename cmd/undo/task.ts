import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { branchFrom } from "../../lib/runtime/sessions.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { columns, headline } from "../../lib/support/text.ts";
import { formatAge } from "../../lib/support/time.ts";
import { summarize } from "../../lib/undo/diff.ts";
import { ownChanges } from "../../lib/undo/history.ts";
import { findTask, momentsOf, pastTasks } from "../../lib/undo/tasks.ts";
import { displayPath } from "../../lib/workspace/workspace.ts";
import { diffOfTasks } from "./diff.ts";
import restore from "./restore.ts";
import { continueHint, table } from "./take-back.ts";

const named = {
  input: type({ "task?": "string > 0" }),
  args: { task: { help: "A task's id, or its start. The latest task by default", positional: true as const } },
};

const list = defineCommand({
  about: "List this project's latest tasks",
  input: type({ "count?": "number.integer > 0" }),
  args: { count: { help: "How many: 20 by default", positional: true } },
  access: () => [],
  run({ count = 20 }, { workspace }) {
    const data = pastTasks(workspace, count).map(({ id, title, time, saved }) => ({
      id,
      title,
      time,
      status: saved?.status,
    }));
    const rows = data.map(({ id, title, time, status }) => [id, formatAge(time), status ?? "", headline(title, 70)]);
    return { text: columns(rows), note: rows.length > 0 ? undefined : "This project has no task yet.", data };
  },
});

const show = defineCommand({
  ...named,
  about: "Show a task and the files that it changed",
  access: () => [],
  run({ task }, { workspace }) {
    const { id, title, time, saved, journal } = findTask(workspace, task);
    const files = summarize(workspace, journal ? ownChanges(journal) : []).map(({ path, kind, lines }) => ({
      path: displayPath(workspace, path),
      kind,
      ...lines,
    }));
    const facts = [
      ["Task", id],
      ["Request", title],
      ["Started", formatAge(time)],
      ...(saved
        ? [
            ["Status", saved.status ?? "running, or killed"],
            ["Session", saved.session],
          ]
        : []),
    ];
    const rows = files.map(({ path, kind, added, removed }) => [
      kind,
      path,
      added === undefined ? "" : `+${added} -${removed}`,
    ]);
    return {
      text: `${columns(facts)}\n${rows.length > 0 ? table(rows) : "No change to a file is on record."}`,
      data: { id, title, time, status: saved?.status, session: saved?.session, files },
    };
  },
});

const diff = defineCommand({
  input: named.input.and({ "stat?": "boolean" }),
  args: { ...named.args, stat: { help: "Only count the added and removed lines" } },
  about: "Print what a task changed, as a patch that `git apply` takes",
  access: () => [],
  run: diffOfTasks,
});

const checkpoints = defineCommand({
  ...named,
  about: "List the moments of a task that can be restored",
  access: () => [],
  run({ task }, { workspace }) {
    const found = findTask(workspace, task);
    const moments = momentsOf(workspace, found);
    return {
      text: columns(moments.map(({ id, label, effect }) => [id, label, effect])),
      note: `Go back to one with \`task restore ${found.id} <checkpoint>\`.`,
      data: moments.map(({ id, label, files }) => ({ id, label, files })),
    };
  },
});

const resume = defineCommand({
  ...named,
  about: "Go on from the end of a task, in a new branch of its conversation",
  access: () => [{ kind: "setup" }],
  run({ task }, { workspace, runtime }) {
    const { id, saved } = findTask(workspace, task);
    if (!saved) throw new CadetError(`Task ${id} was a direct command, so it has no conversation to resume.`);
    const session = branchFrom(runtime, { session: saved.session, offset: saved.end });
    return {
      text: `Branched from task ${id} as session ${session.id}.`,
      note: continueHint(runtime),
      data: { session: session.id },
    };
  },
});

export default defineVerbs({ list, show, diff, checkpoints, resume, restore }, "list");
