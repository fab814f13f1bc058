// Workers as the `workers` command starts them: each under the harness, with a record of its own.

import type { Outcome } from "../agent/agent.ts";
import { readRequest, sharedInput, stdinBlock } from "../agent/input.ts";
import { noteInSession } from "../agent/one-shot.ts";
import { resumable } from "../agent/resumable.ts";
import { asTask } from "../agent/task.ts";
import type { RunOne, WorkerReport, WorkerRun } from "../agent/workers.ts";
import { awaitAnswers, startWorkers } from "../agent/workers.ts";
import { findSubAgent } from "../extensions/sub-agents.ts";
import type { Context } from "../runtime/context.ts";
import { notify } from "../runtime/context.ts";
import { scratchConversation } from "../session/conversation.ts";
import { workerConcurrency } from "../settings/sections/agent.ts";
import { plural } from "../support/text.ts";
import { runRecorded } from "./run.ts";

export const defaultWorkerSteps = 12;

/** What `workers` was asked. A resume point stores it, so its fields keep the command's names. */
export interface WorkerOrders {
  tasks: string[];
  briefing?: string;
  agent?: string;
  max_steps?: number;
  /** Each works in a git worktree of its own. */
  worktree?: boolean;
}

const titleOf = ({ tasks }: WorkerOrders): string => `Workers: ${tasks.join("; ")}`;

/** What a person piped becomes part of the briefing. */
export async function withPipedBriefing(given: WorkerOrders, context: Context): Promise<WorkerOrders> {
  const piped = await sharedInput(await readRequest(titleOf(given), context), context);
  return piped ? { ...given, briefing: `${given.briefing ?? ""}\n\n${stdinBlock(piped)}`.trim() } : given;
}

export function launchWorkers(
  context: Context,
  { tasks, briefing, agent: name, max_steps, worktree }: WorkerOrders,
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
  const agent = name ? findSubAgent(context.runtime, name) : undefined;
  const maxSteps = Math.min(
    max_steps ?? agent?.maxSteps ?? defaultWorkerSteps,
    agent?.maxSteps ?? Number.POSITIVE_INFINITY,
  );
  const runOne: RunOne = async (own, text, report) => {
    const work = async (placed: Context) =>
      runRecorded((await agent?.adopt(placed)) ?? placed, {
        request: { text },
        conversation: scratchConversation(),
        maxSteps,
      });
    if (!worktree) return work(own);
    const { worktree: place, ...outcome } = await (await import("../actions/worktree.ts")).inWorktree(
      own,
      report.task,
      work,
    );
    report.worktree = place;
    return outcome;
  };
  return startWorkers(context, reports, briefing, runOne, onReport);
}

const isFinished = ({ status }: WorkerReport): boolean => ["done", "failed", "blocked"].includes(status);

/** A person's run is a task of its own, whose resume runs again only what did not finish. */
export function runWorkersAsTask(given: WorkerOrders, person: Context): Promise<Outcome> {
  return asTask(person, (context) =>
    resumable(
      context,
      { command: "workers", verb: "run", input: given },
      { finished: [] as WorkerReport[] },
      async ({ state, save }) => {
        const run = launchWorkers(context, given, state.finished, (reports) => {
          state.finished = reports.filter(isFinished).map((report) => ({ ...report, log: "" }));
          save();
        });
        return noteInSession(context, titleOf(given), await awaitAnswers(run, context));
      },
    ),
  );
}
