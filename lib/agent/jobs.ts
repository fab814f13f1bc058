import type { KeptOutput } from "../actions/kept-output.ts";
import { keptOutput } from "../actions/kept-output.ts";
import type { ProgramLaunch } from "../actions/launching.ts";
import type { SlowCommand } from "../actions/shell.ts";
import { createJobOutput, type JobOutput } from "../process/job.ts";
import type { RunningProcess } from "../process/run.ts";
import { changePeriod } from "../runtime/access-policy.ts";
import type { ActionContext } from "../runtime/context.ts";
import { type Actor, type Context, notify, type Runtime } from "../runtime/context.ts";
import { defineService } from "../runtime/services.ts";
import { CadetError } from "../support/errors.ts";
import { headline, plural } from "../support/text.ts";
import { formatDuration } from "../support/time.ts";
import type { JobTerminal } from "./job-terminal.ts";
import { noticeSources } from "./notices.ts";

const maxRunning = 8;
const maxRemembered = 100;
const failureLines = 20;

export interface Job {
  id: string;
  command: string;
  description?: string;
  owner: Actor;
  /** The id of the task in which a model started it. Absent for the user's own. */
  modelTask?: string;
  output: JobOutput;
  /** Where the output that no longer fits in memory went. */
  overflow?: KeptOutput;
  terminal?: JobTerminal;
  startedAt: number;
  ending?: { exitCode: number; durationMs: number; stopped: boolean };
  /** What the kernel kept it from, if it failed for that. */
  hint?: string;
  /** Its owner has been told how it ended. */
  announced: boolean;
  finished: Promise<void>;
  stop(): Promise<void>;
}

const registryOf = defineService(
  "jobs",
  (_runtime: Runtime) => ({ jobs: [] as Job[], started: 0, watched: new WeakSet<Actor>() }),
  ({ jobs }, { front }) => {
    const running = jobs.filter(isRunning);
    for (const job of running) notify(front, "info", `Stopping job ${job.id}: ${headline(job.command)}`);
    return Promise.all(running.map((job) => job.stop()));
  },
);

export const isRunning = ({ ending }: Job): boolean => !ending;

/** The jobs that an agent may read and stop. The main one, and so the user, reaches all of them. */
export function jobsOf({ runtime, actor }: Context): Job[] {
  return registryOf(runtime).jobs.filter(({ owner }) => owner === actor || actor === runtime.mainActor);
}

export function findJob(context: Context, id: string): Job {
  const job = jobsOf(context).find((candidate) => candidate.id === id.toLowerCase().replace(/^j?/, "j"));
  if (!job)
    throw new CadetError(
      `There is no job ${id}. \`job list\` shows them; a job lasts only as long as the cadet that started it.`,
    );
  return job;
}

export function jobState({ ending, startedAt }: Job): string {
  if (!ending) return `running for ${formatDuration(Date.now() - startedAt)}`;
  const how = ending.stopped
    ? "was stopped"
    : ending.exitCode === 0
      ? "succeeded"
      : `failed with exit code ${ending.exitCode}`;
  return `${how} after ${formatDuration(ending.durationMs)}`;
}

/** A job as `--json` gives it. */
export const jobData = ({ id, command, description, ending }: Job) => ({
  id,
  command,
  description,
  running: !ending,
  ...ending,
});

/** Says how a job stands. That counts as announcing its ending. */
export function reportJob(job: Job): string {
  const { id, command, description, ending, output } = job;
  job.announced ||= ending !== undefined;
  const unread = output.unreadLines();
  const failed = ending && !ending.stopped && ending.exitCode !== 0;
  const lines = [
    `[job] ${id} ${jobState(job)}: ${command}${description ? ` (${description})` : ""}`,
    failed && output.lastLines(failureLines) && `It ended with:\n${output.lastLines(failureLines)}`,
    job.hint,
    !ending && job.terminal?.screen.looksLikePrompt && `It seems to wait for input: \`job send ${id} <text>\``,
    unread > 0 && `${plural(unread, "line")} unread: \`job output ${id}\``,
  ];
  return lines.filter(Boolean).join("\n");
}

function watchFor(context: Context): void {
  const { runtime, actor } = context;
  const registry = registryOf(runtime);
  if (registry.watched.has(actor)) return;
  registry.watched.add(actor);
  const own = () => registry.jobs.filter(({ owner }) => owner === actor);
  noticeSources(actor).add({
    take: () =>
      own()
        .filter(({ ending, announced }) => ending && !announced)
        .map(reportJob),
    unfinished(task) {
      const running = own()
        .filter((job) => isRunning(job) && job.modelTask === task.id)
        .map(({ id, command }) => `${id} (${headline(command)})`);
      if (running.length === 0) return undefined;
      return `Still running: ${running.join(", ")}. If your answer depends on that, use \`job wait\`. Otherwise give your answer again.`;
    },
    isRunning: () => own().some(isRunning),
    summary: () =>
      own()
        .map((job) => `Job ${job.id} (${headline(job.command)}) ${job.ending ? jobState(job) : "was running"}.`)
        .join("\n"),
    close: async () => void (await Promise.all(own().map((job) => job.stop()))),
  });
}

const runningCount = (runtime: Runtime): number => registryOf(runtime).jobs.filter(isRunning).length;

type NewJob = Pick<Job, "command" | "description" | "output" | "overflow" | "terminal" | "startedAt">;

/** The job counts from now, while its program may still be starting, so that the limit holds. */
function addJob(context: Context, fields: NewJob, launch: ProgramLaunch, starting: Promise<RunningProcess>): Job {
  const { runtime, actor } = context;
  const registry = registryOf(runtime);
  const announceCount = () => runtime.front.emit({ type: "background", kind: "jobs", count: runningCount(runtime) });
  let stopped = false;

  async function follow(): Promise<void> {
    const exitCode = await starting.then(
      ({ finished }) => finished,
      () => 127,
    );
    const durationMs = Date.now() - fields.startedAt;
    runtime.secrets.refresh("anything");
    await fields.terminal?.screen.drawn();
    if (exitCode !== 0 && !stopped) job.hint = await launch.explain(fields.output.lastLines(failureLines), true);
    job.ending = { exitCode, stopped, durationMs };
    announceCount();
  }

  const job: Job = {
    ...fields,
    id: `j${++registry.started}`,
    owner: actor,
    modelTask: context.caller === "model" ? context.task.id : undefined,
    announced: false,
    finished: follow(),
    async stop() {
      stopped = !job.ending;
      await (await starting.catch(() => undefined))?.stop();
      await job.finished;
    },
  };
  registry.jobs = [
    ...registry.jobs.filter((each, index, all) => isRunning(each) || index > all.length - maxRemembered),
    job,
  ];
  watchFor(context);
  announceCount();
  return job;
}

function plainOutput({ workspace }: Context): Pick<Job, "output" | "overflow"> {
  const overflow = keptOutput(workspace);
  return { output: createJobOutput(overflow.add), overflow };
}

/** Starts a shell line and lets it go. Access must have been decided already. */
export async function startJob(
  context: ActionContext,
  { command, description, tty }: { command: string; description?: string; tty?: boolean },
): Promise<Job> {
  const { runtime } = context;
  const [{ shellLaunch, startRedacted }, onTerminal] = await Promise.all([
    import("../actions/shell.ts"),
    tty ? import("./job-terminal.ts") : undefined,
  ]);
  const launch = await shellLaunch(command, context);
  if (runningCount(runtime) >= maxRunning)
    throw new CadetError(`${maxRunning} jobs are running, which is the limit. Wait for one, or stop one.`);

  function startPlain() {
    const { output, overflow } = plainOutput(context);
    return { output, overflow, starting: startRedacted(launch, runtime.secrets, output.add) };
  }
  const { starting, ...parts } = onTerminal?.startOnTerminal(launch, context) ?? startPlain();
  const job = addJob(context, { command, description, startedAt: Date.now(), ...parts }, launch, starting);
  await starting;
  return job;
}

/** Makes a job of a command that is already running, if there is room for one. */
export function adoptAsJob(
  context: ActionContext,
  fields: Pick<Job, "command" | "description" | "startedAt">,
  { launch, running, redirect }: SlowCommand,
): Job | undefined {
  if (runningCount(context.runtime) >= maxRunning) return undefined;
  const { output, overflow } = plainOutput(context);
  redirect(output.add);
  if (!context.readOnly) changePeriod(context.runtime, true);
  return addJob(context, { ...fields, output, overflow }, launch, Promise.resolve(running));
}
