import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { noUsage } from "../../lib/events.ts";
import { describeUsage, formatCost } from "../../lib/metrics.ts";
import { askerOf } from "../../lib/runtime/context.ts";
import {
  branchFrom,
  impliedSession,
  impliedSessionId,
  impliedState,
  markLatest,
  resumeSession,
  switchSession,
} from "../../lib/runtime/sessions.ts";
import { namedSessions, recentTasks } from "../../lib/session/history.ts";
import { readSession } from "../../lib/session/log.ts";
import { findSession, sessionFile } from "../../lib/session/session.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { columns, formatCount, headline, plural } from "../../lib/support/text.ts";
import { formatAge } from "../../lib/support/time.ts";
import restore from "../undo/restore.ts";
import { exportVerb } from "./export.ts";
import { pruneVerb } from "./prune.ts";

const historyLength = 100;
const force = { help: "Do not ask first", alias: "f" };
const noSession = "There is no session yet. A task starts one.";

const status = defineCommand({
  access: () => [],
  run(_input, { runtime, workspace }) {
    const id = impliedSessionId(runtime);
    if (!id) return { text: "", note: noSession, data: null };
    const log = sessionFile(workspace, id);
    const { header, messages, state } = readSession(log);
    const { mode = "agent", usage = noUsage(), resume, proposal } = state;
    const rows = [
      ["Session", id],
      ["Started", formatAge(header.time) + (header.forkedFrom ? `, from ${header.forkedFrom}` : "")],
      ["Mode", mode + (proposal ? ", with a plan to carry out" : "")],
      ["Messages", String(messages.length)],
      ["Usage", describeUsage(usage)],
      ...(resume ? [["Interrupted", `${resume.command}: ${resume.title}`]] : []),
      ["Log", log],
    ];
    return {
      text: columns(rows),
      data: { id, mode, messages: messages.length, usage, log, forkedFrom: header.forkedFrom },
    };
  },
});

const list = defineCommand({
  input: type({ "count?": "number.integer >= 1" }),
  args: { count: { help: "How many: 20 by default", positional: true } },
  about: "This project's sessions, the latest first",
  access: () => [],
  run({ count = 20 }, { workspace }) {
    const sessions = namedSessions(workspace, count);
    const rows = sessions.map(({ id, time, name }) => [id, formatAge(time), name]);
    return { text: columns(rows), note: sessions.length === 0 ? noSession : undefined, data: sessions };
  },
});

const rename = defineCommand({
  input: type({ name: "string > 0" }),
  args: { name: { help: "What lists will call it", positional: "rest" } },
  about: "Name the current session. Until then, its first request names it",
  access: () => [{ kind: "setup" }],
  run({ name }, { runtime }) {
    const kept = headline(runtime.secrets.redact(name));
    impliedSession(runtime);
    markLatest(runtime, kept);
    return { text: "", note: `The session is now called "${kept}".` };
  },
});

const cost = defineCommand({
  about: "The tokens and money that the current session has used",
  access: () => [],
  run(_input, { runtime }) {
    const usage = runtime.usage.requests > 0 ? runtime.usage : (impliedState(runtime).usage ?? noUsage());
    const { requests, inputTokens, cachedTokens, outputTokens, estimated } = usage;
    const cached = cachedTokens > 0 ? `, of which ${formatCount(cachedTokens)} were cached` : "";
    const noPrice = requests > 0 ? "unknown: the model has no listed price, or a plan pays" : formatCost(0);
    const rows = [
      ["Requests", formatCount(requests)],
      ["Input", `${plural(inputTokens, "token")}${cached}`],
      ["Output", plural(outputTokens, "token")],
      ["Cost", usage.cost === undefined ? noPrice : formatCost(usage.cost)],
    ];
    const note = estimated ? "The provider did not count every request, so these are estimates." : undefined;
    return { text: columns(rows), note, data: usage };
  },
});

const startNew = defineCommand({
  input: type({ "force?": "boolean" }),
  args: { force },
  about: "Start an empty conversation. The current one stays saved, and no file changes",
  access: ({ force }) => [{ kind: "consent", question: "Start a new session?", forced: force }],
  run(_input, { runtime }) {
    switchSession(runtime, undefined);
    markLatest(runtime);
    if (runtime.front.kind === "shell")
      return { text: "", note: "Started a new session. `resume` lists the earlier ones." };
    return { text: runtime.session?.id ?? "", note: "Started a new session." };
  },
});

const resume = defineCommand({
  input: type({ id: "string > 0" }),
  args: { id: { help: "The session's id, or its start or end", positional: true } },
  about: "Go on with a saved session in place",
  access: () => [{ kind: "setup" }],
  run({ id }, { runtime }) {
    const session = resumeSession(runtime, id);
    markLatest(runtime);
    return {
      text: session.id,
      note: runtime.front.kind === "cli" ? "`cadet --continue` now goes on with it." : undefined,
    };
  },
});

const fork = defineCommand({
  input: type({ "id?": "string > 0", "force?": "boolean" }),
  args: { id: { help: "The session to branch. Without it, the current one", positional: true }, force },
  about: "Go on in an independent copy",
  access: ({ force }) => [{ kind: "consent", question: "Go on in a copy of the conversation?", forced: force }],
  run({ id }, { runtime, workspace }) {
    const source = id ? findSession(workspace, id) : impliedSessionId(runtime);
    if (!source) throw new CadetError(noSession);
    return { text: branchFrom(runtime, { session: source }).id, note: `Forked from ${source}, which is unchanged.` };
  },
});

const history = defineCommand({
  about: `The latest ${historyLength} tasks. Going on from one opens a branch`,
  access: () => [],
  async run(_input, context) {
    const { runtime, workspace, caller, signal } = context;
    const tasks = recentTasks(workspace, historyLength);
    const asker =
      runtime.front.kind === "shell" && caller === "person" && tasks.length > 0 ? askerOf(context) : undefined;
    if (!asker) {
      const rows = tasks.map(({ id, time, status = "unfinished", title }) => [id, formatAge(time), status, title]);
      return {
        text: columns(rows),
        note: tasks.length === 0 ? noSession : "`task resume <id>` goes on from one in a branch.",
        data: tasks,
      };
    }
    const choices = tasks.map(({ id, title, time }) => ({ value: id, label: title, hint: formatAge(time) }));
    const id = await asker.choose("Go on from which task?", choices, signal);
    const chosen = tasks.find((task) => task.id === id);
    if (chosen) branchFrom(runtime, { session: chosen.session, offset: chosen.end });
    return { text: "", note: chosen && `Going on from "${chosen.title}" in a new branch.` };
  },
});

export default defineVerbs(
  { status, list, rename, cost, new: startNew, resume, fork, history, restore, export: exportVerb, prune: pruneVerb },
  "status",
);
