import type { Context, Task } from "../runtime/context.ts";
import { withNote } from "../runtime/result.ts";
import { currentSession } from "../runtime/sessions.ts";
import type { ResumePoint } from "../session/log.ts";
import { scoped } from "../support/scoped.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Outcome } from "./agent.ts";
import { noticeSources } from "./notices.ts";
import { createTimer, timersOf } from "./timers.ts";

export const resumeHint = ({ worktree }: Workspace): string =>
  `\`${worktree ? `cadet --worktree=${worktree.name} ` : ""}resume\` carries on from here.`;

/** The tasks of the script lines that have run before a task, or within it. */
export const scriptLinesOf = scoped((_task: Task) => new Set<string>());

export interface Progress<State> {
  /** Starts as the interrupted run left it, when this one is a resume. */
  state: State;
  isResumed: boolean;
  /** Writes the state now, so that it survives a kill as well as an interrupt. */
  save(): void;
}

/**
 * Keeps a resume point for as long as a run goes on. It stays when the run is interrupted or loses its provider.
 * `resume` then dispatches the same command and input again, with the state in `task.resumed`.
 */
export async function resumable<State extends object>(
  context: Context,
  point: Pick<ResumePoint, "command" | "verb" | "input">,
  initial: State,
  work: (progress: Progress<State>) => Promise<Outcome>,
): Promise<Outcome> {
  const { runtime, actor, task, signal } = context;
  const { resumed } = task;
  // A later run in this task, such as a plan being carried out, starts afresh.
  task.resumed = undefined;
  const session = currentSession(runtime);
  const earlier = resumed ? null : (session.state.resume ?? null);
  const state = { ...initial, ...resumed };
  const interrupted = resumed && session.state.resume;
  const history = {
    starts: [...(interrupted?.starts ?? []), { task: task.id, progress: structuredClone(state) }],
    earlierLines: interrupted?.earlierLines ?? (runtime.scripted ? [...scriptLinesOf(task)] : undefined),
  };
  function save(): void {
    const background = [...noticeSources(actor)].flatMap((source) => source.summary?.() || []).join("\n");
    const check = task.check?.command;
    const timers = timersOf(actor);
    session.update({
      resume: { ...point, ...history, title: task.title, time: Date.now(), progress: state, check, timers, background },
    });
  }

  save();
  let unfinished = true;
  try {
    const outcome = await work({ state, save, isResumed: resumed !== undefined });
    unfinished =
      outcome.status === "stopped" || (outcome.lostProvider === true && (task.steps > 0 || resumed !== undefined));
    return unfinished ? withNote(outcome, resumeHint(context.workspace)) : outcome;
  } catch (error) {
    unfinished = signal.aborted || resumed !== undefined;
    throw error;
  } finally {
    if (unfinished) save();
    else session.update({ resume: earlier && { ...earlier, superseded: true } });
  }
}

/** Sets an interrupted run's timers again where they are gone, and tells it what became of its jobs and workers. */
export function restoreBackground(context: Context, { timers = [], background }: ResumePoint): void {
  const { actor } = context;
  for (const timer of timers) if (!timersOf(actor).some(({ id }) => id === timer.id)) createTimer(context, timer);
  const sources = noticeSources(actor);
  const restarted = ![...sources].some((source) => source.summary);
  const fate = restarted ? "\ncadet has exited since, which stopped whatever was still running." : "";
  const notices = background ? [`When the run was interrupted:\n${background}${fate}`] : [];
  sources.add({ take: () => notices.splice(0) });
}
