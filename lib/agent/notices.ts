import type { Actor, Context, Task } from "../runtime/context.ts";
import { scoped } from "../support/scoped.ts";
import type { Supervisor } from "./agent.ts";

/** Something in the background that has news for an agent: its jobs, its timers, its workers. */
export interface NoticeSource {
  /** The notices that are due. Each is given once. */
  take(): string[];
  /** What to ask, once, of an agent that claims to be done while what it started in this task is still going. */
  unfinished?(task: Task): string | undefined;
  /** Whether it has work under way, so that a model which polls is not taken for stuck. */
  isRunning?(): boolean;
  /** Resolves when the work that it does for this task is over, if that is work with an end. */
  finished?(task: Task): Promise<void> | undefined;
  /** How things stand, for a run that is resumed later. */
  summary?(): string;
  /** Its agent has ended. */
  close?(): Promise<void>;
}

export const noticeSources = scoped((_actor: Actor) => new Set<NoticeSource>());

/** Puts notices in the history before each request, where they stay, so that a failed request does not lose them. */
export function noticeSupervisor({ actor, task }: Context): Supervisor {
  const asked = new Set<NoticeSource>();
  return {
    beforeRequest() {
      const due = [...noticeSources(actor)].flatMap((source) => source.take());
      return due.length > 0 ? { tell: due.join("\n\n") } : undefined;
    },
    onAnswer() {
      for (const source of noticeSources(actor)) {
        const question = asked.has(source) ? undefined : source.unfinished?.(task);
        if (!question) continue;
        asked.add(source);
        return { tell: question };
      }
      return undefined;
    },
  };
}
