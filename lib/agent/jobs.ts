import { createJobOutput, type JobOutput } from "../process/job.ts";
import type { ActionContext } from "../runtime/context.ts";
import { type Actor, type Context, notify, type Runtime } from "../runtime/context.ts";
import { defineService } from "../runtime/services.ts";
import { CadetError } from "../support/errors.ts";
import { headline, plural } from "../support/text.ts";
import { formatDuration } from "../support/time.ts";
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
  startedAt: number;
  ending?: { exitCode: number; durationMs: number; stopped: boolean };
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

/** Says how a job stands. That counts as announcing its ending. */
export function reportJob(job: Job): string {
  const { id, command, description, ending, output } = job;
  job.announced ||= ending !== undefined;
  const unread = output.unreadLines();
  const failed = ending && !ending.stopped && ending.exitCode !== 0;
  const lines = [
    `[job] ${id} ${jobState(job)}: ${command}${description ? ` (${description})` : ""}`,
    failed && output.lastLines(failureLines) && `It ended with:\n${output.lastLines(failureLines)}`,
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

/** Starts a shell line and lets it go. Access must have been decided already. */
export async function startJob(context: ActionContext, command: string, description?: string): Promise<Job> {
  const { runtime, actor } = context;
  const registry = registryOf(runtime);
  const running = () => registry.jobs.filter(isRunning).length;
  const announceCount = () => runtime.front.emit({ type: "background", kind: "jobs", count: running() });
  const [{ shellLaunch }, { startProcess }] = await Promise.all([
    import("../actions/shell.ts"),
    import("../process/run.ts"),
  ]);
  const launch = await shellLaunch(command, context);
  if (running() >= maxRunning)
    throw new CadetError(`${maxRunning} jobs are running, which is the limit. Wait for one, or stop one.`);

  const output = createJobOutput();
  const redacted = runtime.secrets.stream();
  const starting = startProcess({ ...launch, onOutput: (text) => output.add(redacted.push(text)) });
  let stopped = false;
  const job: Job = {
    id: `j${++registry.started}`,
    command,
    description,
    owner: actor,
    modelTask: context.caller === "model" ? context.task.id : undefined,
    output,
    startedAt: Date.now(),
    announced: false,
    finished: starting
      .then(
        ({ finished }) => finished,
        () => 127,
      )
      .then((exitCode) => {
        runtime.secrets.refresh("anything");
        output.add(redacted.end());
        job.ending = { exitCode, stopped, durationMs: Date.now() - job.startedAt };
        announceCount();
      }),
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
  await starting;
  announceCount();
  return job;
}
