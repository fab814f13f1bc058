import { join } from "node:path";
import type { CadetEvent, WorktreeResult } from "../events.ts";
import { captureEnds } from "../process/capture.ts";
import { isAlive } from "../process/groups.ts";
import { type Actor, type Context, deriveContext, notify, type Runtime } from "../runtime/context.ts";
import { failure } from "../runtime/result.ts";
import { defineService } from "../runtime/services.ts";
import { workerConcurrency } from "../settings/sections/agent.ts";
import { CadetError, describeError, type Status } from "../support/errors.ts";
import { readVersioned, writeVersioned } from "../support/json.ts";
import { headline, plural } from "../support/text.ts";
import { mainCheckout } from "../workspace/workspace.ts";
import type { Outcome } from "./agent.ts";
import type { NoticeSource } from "./notices.ts";
import { noticeSources } from "./notices.ts";
import { withDeadline } from "./task.ts";

export const maxWorkers = 8;
const maxLogChars = 100_000;

export interface WorkerReport {
  number: number;
  task: string;
  status: Status | "waiting" | "running";
  /** Its answer, or why it has none. */
  text: string;
  /** Under `--worktree`, where its work is. */
  worktree?: WorktreeResult;
  /** Its commentary and steps, with their output. */
  log: string;
}

export interface WorkerRun {
  /** The id of the task that started it. */
  task: string;
  reports: WorkerReport[];
  finished: Promise<void>;
  isOver: boolean;
  /** Whoever started it has been given its results. */
  collected: boolean;
  stop(): Promise<void>;
}

/** Runs one agent on a request. */
export type RunOne = (context: Context, request: string, report: WorkerReport) => Promise<Outcome>;

/** Runs an agent of its own, whose events carry its number and whose jobs and timers end with it. */
export async function asSubAgent(
  parent: Context,
  traits: Pick<Actor, "worker" | "readOnly">,
  announced: { task: string; of: number },
  work: (context: Context) => Promise<Outcome>,
): Promise<Outcome> {
  const actor: Actor = { ...traits, seen: new Map() };
  const emit = (event: CadetEvent) => parent.emit({ ...event, worker: actor.worker });
  const context = deriveContext(parent, { actor, emit });
  emit({ type: "worker_start", ...announced });
  const outcome = await work(context).catch((error): Outcome => failure(error, context));
  await Promise.all([...noticeSources(actor)].map((source) => source.close?.()));
  const text = parent.runtime.secrets.redact([outcome.text, outcome.error].filter(Boolean).join("\n"));
  emit({ type: "worker_end", status: outcome.status ?? "done", text });
  return { text, status: outcome.status, lostProvider: outcome.lostProvider };
}

const workerStateOf = defineService(
  "workers",
  (runtime: Runtime): { run?: WorkerRun } => {
    noticeSources(runtime.mainActor).add(workerNotices(runtime));
    return {};
  },
  ({ run }) => run?.stop(),
);

export const currentWorkers = (runtime: Runtime): WorkerRun | undefined => workerStateOf(runtime).run;

const savedFile = ({ workspace }: Runtime): string => join(mainCheckout(workspace).stateDir, "workers.json");

/** Another process may still be running them, or may have been killed while it was. */
function savedReports(runtime: Runtime): WorkerReport[] | undefined {
  const saved = readVersioned<{ reports: WorkerReport[]; pid?: number }>(savedFile(runtime));
  const isGone = !saved?.pid || !isAlive(saved.pid);
  return saved?.reports.map((report) =>
    isGone && (report.status === "waiting" || report.status === "running") ? { ...report, status: "stopped" } : report,
  );
}

function saveReports(context: Context, reports: WorkerReport[]): void {
  const { redact } = context.runtime.secrets;
  const saved = reports.map((report) => ({ ...report, task: redact(report.task), log: redact(report.log) }));
  try {
    writeVersioned(savedFile(context.runtime), { pid: process.pid, reports: saved });
  } catch (error) {
    notify(context, "warning", `The workers' reports are not saved: ${describeError(error)}`);
  }
}

/** Lets `amend` change the saved reports in place. They are written only if it did, since another run may own them. */
export async function amendSavedReports(
  runtime: Runtime,
  amend: (reports: WorkerReport[]) => Promise<void>,
): Promise<void> {
  const saved = readVersioned<{ reports: WorkerReport[] }>(savedFile(runtime));
  const reports = structuredClone(saved?.reports ?? []);
  await amend(reports);
  if (saved && !Bun.deepEquals(reports, saved.reports)) writeVersioned(savedFile(runtime), { ...saved, reports });
}

/** The reports of this process's run, else of the project's last one. */
export function latestReports(runtime: Runtime): WorkerReport[] {
  const reports = currentWorkers(runtime)?.reports ?? savedReports(runtime);
  if (!reports)
    throw new CadetError('No workers have run in this project. Start some with `workers "<task>" "<task>"`.');
  return reports;
}

export function summariseWorkers(reports: WorkerReport[]): string {
  return reports.map(({ number, status, task }) => `Worker ${number} ${status}: ${headline(task)}`).join("\n");
}

/** A person who asks for --schema counts on its guarantee, which sub-agents' answers do not have. */
export function refuseSchema({ caller, runtime }: Context): void {
  if (caller === "person" && runtime.options.schema)
    throw new CadetError("--schema does not apply to the answers of sub-agents. Leave it out, or give a plain task.");
}

export function requireNoWorkers(runtime: Runtime): void {
  if (currentWorkers(runtime)?.isOver === false)
    throw new CadetError("Workers are already running. Use `workers wait` or `workers stop` first.");
}

async function runWorker(
  context: Context,
  report: WorkerReport,
  of: number,
  work: (context: Context) => Promise<Outcome>,
): Promise<void> {
  const log = captureEnds(maxLogChars);
  function emit(event: CadetEvent): void {
    if (event.type === "commentary" || event.type === "step_end") log.add(`${event.text}\n`);
    if (event.type === "step_start") log.add(`\n> ${event.label}\n`);
    if (event.type === "step_end") report.log = log.text();
    context.emit(event);
  }
  const {
    status = "done",
    text,
    lostProvider,
  } = await asSubAgent({ ...context, emit }, { worker: report.number }, { task: report.task, of }, work);
  Object.assign(report, { status: lostProvider ? "unreachable" : status, text, log: log.text() });
}

/** Starts the reports that are still `waiting`, a few at a time. An interrupt of the caller stops them. */
export function startWorkers(
  parent: Context,
  reports: WorkerReport[],
  briefing: string | undefined,
  runOne: RunOne,
  onReport = (_reports: WorkerReport[]) => {},
): WorkerRun {
  const { runtime, settings } = parent;
  requireNoWorkers(runtime);
  const stopper = new AbortController();
  const stoppable = { ...parent, signal: AbortSignal.any([parent.signal, stopper.signal]) };
  const queue = reports.filter(({ status }) => status === "waiting");

  async function workThroughQueue(context: Context): Promise<void> {
    for (let report = queue.shift(); report; report = queue.shift()) {
      // What all share comes first, so that a provider can serve it from its cache.
      const request = briefing ? `Briefing:\n${briefing}\n\nYour task:\n${report.task}` : report.task;
      if (context.signal.aborted) Object.assign(report, failure(undefined, context));
      else {
        report.status = "running";
        saveReports(parent, reports);
        await runWorker(context, report, reports.length, (own) => runOne(own, request, report));
      }
      saveReports(parent, reports);
      onReport(reports);
    }
  }
  async function runAll(): Promise<void> {
    // They may outlast the task that started them, and its time budget with it.
    await withDeadline(stoppable, settings["agent.maxSeconds"], async (context) => {
      await Promise.all(Array.from({ length: workerConcurrency(settings) }, () => workThroughQueue(context)));
      return { text: "" };
    });
    run.isOver = true;
  }
  const stop = () => {
    stopper.abort();
    return run.finished;
  };
  const run: WorkerRun = { reports, task: parent.task.id, finished: runAll(), isOver: false, collected: false, stop };
  workerStateOf(runtime).run = run;
  return run;
}

/** Only the main agent can start workers, so it is the one to hear of them. */
function workerNotices(runtime: Runtime): NoticeSource {
  return {
    take() {
      const run = currentWorkers(runtime);
      if (!run?.isOver || run.collected) return [];
      run.collected = true;
      return [`[workers] All have ended. \`workers wait\` gives their answers.\n${summariseWorkers(run.reports)}`];
    },
    unfinished: (task) =>
      currentWorkers(runtime)?.collected !== false || currentWorkers(runtime)?.task !== task.id
        ? undefined
        : "You have not read your workers' answers. Use `workers wait`, or `workers stop`.",
    finished: (task) => (currentWorkers(runtime)?.task === task.id ? currentWorkers(runtime)?.finished : undefined),
    isRunning: () => currentWorkers(runtime)?.isOver === false,
    summary: () => summariseWorkers(currentWorkers(runtime)?.reports ?? []),
  };
}

export const withoutLogs = (reports: WorkerReport[]) => reports.map(({ log: _, ...report }) => report);

export function collectAnswers(run: WorkerRun, { task }: Context): Outcome {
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
    reason: lostProvider ? "provider" : undefined,
    error,
    lostProvider,
  };
}

export async function awaitAnswers(run: WorkerRun, context: Context): Promise<Outcome> {
  await run.finished;
  return collectAnswers(run, context);
}

/** Waits for workers that were started and left running, and gives their answers. */
export async function uncollectedAnswers(context: Context): Promise<Outcome | undefined> {
  const run = currentWorkers(context.runtime);
  return run && !run.collected ? awaitAnswers(run, context) : undefined;
}
