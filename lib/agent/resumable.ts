import type { Context } from "../dispatch/context.ts";
import { currentSession } from "../dispatch/sessions.ts";
import type { ResumePoint } from "../session/log.ts";
import type { Outcome } from "./agent.ts";

export interface Progress<State> {
  /** Starts as the interrupted run left it, when this one is a resume. */
  state: State;
  /** Writes the state now, so that it survives a kill as well as an interrupt. */
  save(): void;
}

/**
 * Keeps a resume point for as long as a run goes on. It stays when the run is interrupted or loses its provider.
 * `resume` then dispatches the same command and input again, with the state in `context.resumed`.
 */
export async function resumable<State extends object>(
  context: Context,
  point: Pick<ResumePoint, "command" | "verb" | "input">,
  initial: State,
  work: (progress: Progress<State>) => Promise<Outcome>,
): Promise<Outcome> {
  const { runtime, task, resumed, signal } = context;
  const session = currentSession(runtime);
  const earlier = resumed ? null : (session.state.resume ?? null);
  const state = { ...initial, ...resumed };
  const save = () => session.update({ resume: { ...point, title: task.title, time: Date.now(), progress: state } });

  save();
  let unfinished = true;
  try {
    const outcome = await work({ state, save });
    unfinished =
      outcome.status === "stopped" || (outcome.lostProvider === true && (task.steps > 0 || resumed !== undefined));
    return unfinished
      ? { ...outcome, note: [outcome.note, "`resume` carries on from here."].filter(Boolean).join("\n") }
      : outcome;
  } catch (error) {
    unfinished = signal.aborted || resumed !== undefined;
    throw error;
  } finally {
    if (unfinished) save();
    else session.update({ resume: earlier });
  }
}
