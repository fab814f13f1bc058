import { type } from "arktype";
import {
  awaitAnswers,
  collectAnswers,
  currentWorkers,
  latestReports,
  maxWorkers,
  refuseSchema,
  requireNoWorkers,
  summariseWorkers,
  type WorkerRun,
  withoutLogs,
} from "../../lib/agent/workers.ts";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { subAgentAccess } from "../../lib/extensions/sub-agents.ts";
import type { WorkerOrders } from "../../lib/harness/workers.ts";
import { defaultWorkerSteps, launchWorkers, runWorkersAsTask, withPipedBriefing } from "../../lib/harness/workers.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { readOnlyReason } from "../../lib/runtime/mode.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { nearest } from "../../lib/support/suggest.ts";
import { within } from "../../lib/support/time.ts";
import { requireRepository } from "../../lib/workspace/git/repository.ts";

const input = type({
  tasks: "(string > 0)[]",
  "briefing?": "string",
  "agent?": "string > 0",
  "max_steps?": "number.integer >= 1",
  "worktree?": "boolean",
});

function requireSeparateWork(context: Context): void {
  requireRepository(context);
  const reason = readOnlyReason(context);
  if (reason) throw new CadetError(`--worktree makes branches. ${reason}`);
  if (context.caller === "person" && context.runtime.options.check)
    throw new CadetError(
      "--check would test your checkout, which these workers leave alone. Run `cadet --worktree --check …` for each task.",
    );
}

const starting = {
  input,
  args: {
    tasks: { help: `One quoted task for each worker, ${maxWorkers} at most`, positional: "rest" },
    briefing: { help: "What all of them are told first", alias: "b" },
    agent: { help: "A sub-agent from your setup, whose instructions, tools and model they all get", alias: "a" },
    max_steps: { help: `Requests that each may make: ${defaultWorkerSteps} by default`, alias: "m" },
    worktree: { help: "Give each a git worktree of its own, and leave its work on a branch" },
  },
  access({ tasks, agent, worktree }: WorkerOrders, context: Context) {
    if (worktree) requireSeparateWork(context);
    if (tasks.length > maxWorkers)
      throw new CadetError(
        `That is ${tasks.length} tasks, and a run takes ${maxWorkers}. Put quotes around each task.`,
      );
    refuseSchema(context);
    requireNoWorkers(context.runtime);
    return [subAgentAccess(context, tasks.join("\n"), agent)];
  },
} as const;

function requireRun({ runtime }: Context): WorkerRun {
  const run = currentWorkers(runtime);
  if (!run) throw new CadetError("No workers were started here. `workers list` shows the project's last run.");
  return run;
}

const status = defineCommand({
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
    prepare(given): WorkerOrders {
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
        ? runWorkersAsTask(await withPipedBriefing(given, context), context)
        : awaitAnswers(launchWorkers(context, given), context),
  }),
  start: defineCommand({
    ...starting,
    about: "Start them and carry on",
    async run(given, context) {
      launchWorkers(context, await withPipedBriefing(given, context));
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
        ? { ...collectAnswers(run, context), waited }
        : { text: summariseWorkers(run.reports), note: "They are still going.", waited };
    },
  }),
  stop: defineCommand({
    about: "End them, and keep what finished",
    access: () => [],
    async run(_input, context) {
      const run = requireRun(context);
      await run.stop();
      const { text, format, data } = collectAnswers(run, context);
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
