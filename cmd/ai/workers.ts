import { type } from "arktype";
import type { Outcome } from "../../lib/agent/agent.ts";
import { readRequest, sharedInput, stdinBlock } from "../../lib/agent/input.ts";
import { noteInSession } from "../../lib/agent/one-shot.ts";
import { resumable } from "../../lib/agent/resumable.ts";
import { asTask } from "../../lib/agent/task.ts";
import {
  currentWorkers,
  latestReports,
  maxWorkers,
  refuseSchema,
  requireNoWorkers,
  startWorkers,
  summariseWorkers,
  type WorkerReport,
  type WorkerRun,
} from "../../lib/agent/workers.ts";
import { defineCommand, defineVerbs } from "../../lib/dispatch/command.ts";
import { type Context, notify } from "../../lib/dispatch/context.ts";
import { runRecorded } from "../../lib/harness/run.ts";
import { scratchConversation } from "../../lib/session/conversation.ts";
import { workerConcurrency } from "../../lib/settings/sections/agent.ts";
import { CadetError, type Status } from "../../lib/support/errors.ts";
import { nearest } from "../../lib/support/suggest.ts";
import { headline, plural } from "../../lib/support/text.ts";
import { within } from "../../lib/support/time.ts";

const defaultSteps = 12;

const input = type({ tasks: "(string > 0)[]", "briefing?": "string", "max_steps?": "number.integer >= 1" });

type Input = typeof input.infer;

const titleOf = ({ tasks }: Input): string => `Workers: ${tasks.join("; ")}`;

const starting = {
  input,
  args: {
    tasks: { help: `One quoted task for each worker, ${maxWorkers} at most`, positional: "rest" },
    briefing: { help: "What all of them are told first", alias: "b" },
    max_steps: { help: `Requests that each may make: ${defaultSteps} by default`, alias: "m" },
  },
  access({ tasks }: Input, context: Context) {
    if (tasks.length > maxWorkers)
      throw new CadetError(
        `That is ${tasks.length} tasks, and a run takes ${maxWorkers}. Put quotes around each task.`,
      );
    refuseSchema(context);
    requireNoWorkers(context.runtime);
    return [{ kind: "subagent" as const, detail: tasks.join("\n") }];
  },
} as const;

/** What a person piped becomes part of the briefing. */
async function withStdin(given: Input, context: Context): Promise<Input> {
  const piped = await sharedInput(await readRequest(titleOf(given), context), context);
  return piped ? { ...given, briefing: `${given.briefing ?? ""}\n\n${stdinBlock(piped)}`.trim() } : given;
}

function begin(
  context: Context,
  { tasks, briefing, max_steps: maxSteps = defaultSteps }: Input,
  earlier: WorkerReport[] = [],
  onReport?: (reports: WorkerReport[]) => void,
): WorkerRun {
  const reports = tasks.map(
    (task, index): WorkerReport =>
      earlier.find(({ number }) => number === index + 1) ?? {
        number: index + 1,
        task,
        status: "waiting",
        text: "",
        log: "",
      },
  );
  const count = tasks.length - earlier.length;
  notify(
    context,
    "info",
    `Starting ${plural(count, "worker")}, ${Math.min(count, workerConcurrency(context.settings))} at a time.`,
  );
  const runOne = (own: Context, text: string) =>
    runRecorded(own, { request: { text }, conversation: scratchConversation(), maxSteps });
  return startWorkers(context, reports, briefing, runOne, onReport);
}

const isFinished = ({ status }: WorkerReport): boolean => ["done", "failed", "blocked"].includes(status);

const withoutLogs = (reports: WorkerReport[]) => reports.map(({ log: _, ...report }) => report);

function answers(run: WorkerRun, { task }: Context): Outcome {
  const { reports } = run;
  run.collected = true;
  const text = reports
    .map(({ number, status, task, text }) => `## Worker ${number} (${status}): ${headline(task)}\n\n${text}`.trim())
    .join("\n\n");
  const worst = (["stopped", "unreachable", "blocked", "failed"] as Status[]).find((status) =>
    reports.some((report) => report.status === status),
  );
  const lostProvider = worst === "unreachable";
  const error =
    worst &&
    `${reports.filter(({ status }) => status !== "done").length} of ${plural(reports.length, "worker")} did not succeed.`;
  return {
    text,
    format: "markdown",
    data: withoutLogs(reports),
    status: lostProvider && task.steps > 0 ? "failed" : worst,
    error,
    lostProvider,
  };
}

async function toTheEnd(run: WorkerRun, context: Context): Promise<Outcome> {
  await run.finished;
  return answers(run, context);
}

/** A person's run is a task of its own, whose resume runs again only what did not finish. */
function runForPerson(given: Input, person: Context): Promise<Outcome> {
  return asTask(person, (context) =>
    resumable(
      context,
      { command: "workers", verb: "run", input: given },
      { finished: [] as WorkerReport[] },
      async ({ state, save }) => {
        const run = begin(context, given, state.finished, (reports) => {
          state.finished = reports.filter(isFinished).map((report) => ({ ...report, log: "" }));
          save();
        });
        return noteInSession(context, titleOf(given), await toTheEnd(run, context));
      },
    ),
  );
}

function requireRun({ runtime }: Context): WorkerRun {
  const run = currentWorkers(runtime);
  if (!run) throw new CadetError("No workers were started here. `workers list` shows the project's last run.");
  return run;
}

const status = defineCommand({
  input: type({}),
  args: {},
  about: "Who has finished and who is still going, in this run or the last",
  access: () => [],
  run(_input, { runtime }) {
    const reports = latestReports(runtime);
    return {
      text: summariseWorkers(reports),
      data: withoutLogs(reports),
      waited: currentWorkers(runtime)?.isOver === false,
    };
  },
});

const verbs = {
  run: defineCommand({
    ...starting,
    about: "Run the tasks side by side and give their answers. Workers cannot ask, see each other, or start workers",
    prepare(given): Input {
      const [only, ...others] = given.tasks;
      const meant = only && others.length === 0 && !/\s/.test(only) ? nearest(only, Object.keys(verbs)) : undefined;
      if (meant)
        throw new CadetError(
          `Did you mean \`workers ${meant}\`? To make that word a task, use \`workers start ${only}\`.`,
        );
      return given;
    },
    run: async (given, context) =>
      context.caller === "person"
        ? runForPerson(await withStdin(given, context), context)
        : toTheEnd(begin(context, given), context),
  }),
  start: defineCommand({
    ...starting,
    about: "Start them and carry on",
    async run(given, context) {
      const run = begin(context, await withStdin(given, context));
      context.runtime.backgroundWork.push(async () => (run.collected ? undefined : toTheEnd(run, context)));
      return { text: "", note: "Started. `workers wait` gives their answers." };
    },
  }),
  status,
  list: status,
  wait: defineCommand({
    input: type({ "seconds?": "0 < number <= 86400" }),
    args: { seconds: { help: "Longest wait. Without it, until all have ended", positional: true } },
    about: "Wait for them, and give their answers",
    access: () => [],
    async run({ seconds = Number.POSITIVE_INFINITY }, context) {
      const run = requireRun(context);
      const waited = !run.isOver;
      await within(seconds * 1000, run.finished, context.signal);
      return run.isOver
        ? { ...answers(run, context), waited }
        : { text: summariseWorkers(run.reports), note: "They are still going.", waited };
    },
  }),
  stop: defineCommand({
    input: type({}),
    args: {},
    about: "End them, and keep what finished",
    access: () => [],
    async run(_input, context) {
      const run = requireRun(context);
      await run.stop();
      const { text, format, data } = answers(run, context);
      return { text, format, data };
    },
  }),
  show: defineCommand({
    input: type({ number: "number.integer >= 1" }),
    args: { number: { help: "Which worker", positional: true } },
    about: "One worker's steps and answer in full",
    access: () => [],
    run({ number }, { runtime }) {
      const reports = latestReports(runtime);
      const report = reports[number - 1];
      if (!report) throw new CadetError(`There is no worker ${number}: the run had ${reports.length}.`);
      return {
        text: [summariseWorkers([report]), report.log.trim(), report.text].filter(Boolean).join("\n\n"),
        data: report,
      };
    },
  }),
};

export default defineVerbs(verbs, "run");
