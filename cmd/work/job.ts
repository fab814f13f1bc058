import { type } from "arktype";
import { findJob, isRunning, jobData, jobState, jobsOf, reportJob, startJob } from "../../lib/agent/jobs.ts";
import { hasWaitingMessages } from "../../lib/agent/steering.ts";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { requireLastingEffect } from "../../lib/runtime/sessions.ts";
import { columns, headline, plural } from "../../lib/support/text.ts";
import { answerOf, cursorNote, isAskingForInput, pollUntil, screenChanges } from "./job-screen.ts";
import { send } from "./job-send.ts";

/** A model that answers with a job running is asked about it, which costs a request. */
const startedNote =
  "You will be told when it ends. Unless the user wants it left running, send `job stop` in the same reply as your last use of it.";

const start = defineCommand({
  input: type({ command: "string > 0", "description?": "string", "tty?": "boolean", "force?": "boolean" }),
  args: {
    command: { help: "The command line", positional: "shell" },
    description: { help: "What it is for", alias: "d" },
    tty: { help: "Give it a terminal, for a program that asks for input" },
    force: { help: "Start without asking", alias: "f" },
  },
  about: "Start a command and carry on. Eight may run at once, and all stop when cadet exits",
  access({ command, force }, context) {
    requireLastingEffect(context, "Use `cadet bash` to wait for it, or `job start` in the shell or a script (-s).");
    return [{ kind: "shell", command, forced: force, background: true }];
  },
  async run(given, context) {
    const since = performance.now();
    const job = await startJob(context, given);
    if (job.terminal) {
      const first = await answerOf(job, job.terminal.screen, { since }, context);
      return { ...first, text: `Started ${job.id}.\n${first.text}`.trimEnd() };
    }
    return {
      text: `Started ${job.id}.`,
      note: context.caller === "model" ? startedNote : undefined,
      data: jobData(job),
    };
  },
});

const list = defineCommand({
  input: type({}),
  args: {},
  access: () => [],
  run(_input, context) {
    const jobs = jobsOf(context);
    const rows = jobs.map((job) => [job.id, jobState(job), headline(job.description ?? job.command)]);
    return {
      text: columns(rows),
      note: jobs.length === 0 ? "There are no jobs." : undefined,
      data: jobs.map(jobData),
      waited: jobs.some(isRunning),
    };
  },
});

const output = defineCommand({
  input: type({ id: "string", "all?": "boolean", "lines?": "number.integer >= 1" }),
  args: {
    id: { help: "The job", positional: true },
    all: { help: "All that is kept, read before or not" },
    lines: { help: "Most lines to show: 200 by default", alias: "n" },
  },
  about: "What a job has printed since the last read, or the screen of one that has a terminal",
  access: () => [],
  async run({ id, all, lines = all ? Number.POSITIVE_INFINITY : 200 }, context) {
    // The job may have made a credential file since it was started.
    context.runtime.secrets.refresh("anything");
    const job = findJob(context, id);
    const { overflow, terminal } = job;
    await terminal?.screen.drawn();
    const { text, droppedLines } = job.output.read(lines, all);
    const whereDropped = overflow?.path
      ? `moved to ${overflow.path}${overflow.isPartial ? ", as far as they fit" : ""}`
      : "left out";
    const unread = job.output.unreadLines();
    const notes = [
      droppedLines > 0 && `${plural(droppedLines, "earlier line")} ${whereDropped}.`,
      terminal && cursorNote(terminal.screen),
      unread > 0 && `${plural(unread, "more line")} unread.`,
      `${job.id} ${jobState(job)}.`,
    ];
    return { text, note: notes.filter(Boolean).join(" "), data: jobData(job), waited: isRunning(job) };
  },
});

const stop = defineCommand({
  input: type({ id: "string" }),
  args: { id: { help: "The job, or all", positional: true } },
  access: () => [],
  async run({ id }, context) {
    const jobs = id.toLowerCase() === "all" ? jobsOf(context).filter(isRunning) : [findJob(context, id)];
    await Promise.all(jobs.map((job) => job.stop()));
    return { text: jobs.map(reportJob).join("\n") || "No job is running.", data: jobs.map(jobData) };
  },
});

const wait = defineCommand({
  input: type({ "ids?": "string[]", "all?": "boolean", "timeout?": "0 < number <= 3600" }),
  args: {
    ids: { help: "The jobs. Without any, all that are running", positional: "rest" },
    all: { help: "Wait for all of them, not for the first" },
    timeout: { help: "Seconds: 600 by default, 3600 at most", alias: "t" },
  },
  access: () => [],
  async run({ ids, all, timeout = 600 }, context) {
    const jobs = ids?.map((id) => findJob(context, id)) ?? jobsOf(context).filter((job) => !job.announced);
    if (jobs.length === 0) return { text: "No job is running." };
    const waited = jobs.some(isRunning);
    const endings = jobs.map(({ finished }) => finished);
    const since = performance.now();
    const haveEnded = () => (all ? !jobs.some(isRunning) : !jobs.every(isRunning));
    // A program that asks for input would never end by itself, and a message from the user should not wait for a job.
    const isOver = () =>
      haveEnded() ||
      jobs.some((job) => job.terminal && isAskingForInput(job, since)) ||
      hasWaitingMessages({ context });
    await Promise.race([
      all ? Promise.all(endings) : Promise.race(endings),
      pollUntil(isOver, timeout * 1000, context.signal),
    ]);
    const screens = jobs.map((job) => job.terminal && screenChanges(job, job.terminal.screen, context).text);
    const reports = jobs.flatMap((job, index) => [screens[index], reportJob(job)]).filter(Boolean);
    const failed = jobs.filter(({ ending }) => ending && ending.exitCode !== 0).map(({ id }) => id);
    const outcome = failed.length > 0 && { status: "failed" as const, error: `${failed.join(", ")} did not succeed.` };
    return { text: reports.join("\n"), data: jobs.map(jobData), waited, ...outcome };
  },
});

export default defineVerbs({ start, list, output, send, stop, wait }, "list");
