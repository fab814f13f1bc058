import type { Actor, Context } from "../runtime/context.ts";
import type { SavedTimer } from "../session/log.ts";
import { CadetError } from "../support/errors.ts";
import { scoped } from "../support/scoped.ts";
import { formatDuration } from "../support/time.ts";
import { noticeSources } from "./notices.ts";

const maxTimers = 8;
const [shortestMs, longestMs] = [5000, 86_400_000];

export interface Timer extends SavedTimer {
  dueAt: number;
}

/** No clock runs. Each timer's due time is checked before its agent's requests. */
const timerStateOf = scoped((actor: Actor) => {
  const state = { timers: [] as Timer[], created: 0, onChange: () => {} };
  noticeSources(actor).add({ take: () => takeFirings(actor) });
  return state;
});

export const timersOf = (actor: Actor): readonly Timer[] => timerStateOf(actor).timers;

function setTimers(actor: Actor, timers: Timer[]): void {
  const state = timerStateOf(actor);
  state.timers = timers;
  state.onChange();
}

/** A notice for each timer that is due. However many firings it missed, it gives one. */
export function takeFirings(actor: Actor, now = Date.now()): string[] {
  const due = timersOf(actor).filter(({ dueAt }) => dueAt <= now);
  const notices = due.map((timer) => {
    timer.fired++;
    timer.dueAt = now + timer.everyMs - ((now - timer.dueAt) % timer.everyMs);
    const count = `firing ${timer.fired}${timer.limit ? ` of ${timer.limit}` : ""}`;
    return `[timer] ${timer.id} at ${new Date(now).toISOString().slice(0, 19)}Z, ${count}, every ${formatDuration(timer.everyMs)}: ${timer.note}`;
  });
  if (due.length > 0)
    setTimers(
      actor,
      timersOf(actor).filter(({ fired, limit }) => fired !== limit),
    );
  return notices;
}

export function createTimer(
  { actor, runtime }: Context,
  wanted: Omit<SavedTimer, "id" | "fired"> & Partial<SavedTimer>,
): Timer {
  const state = timerStateOf(actor);
  if (wanted.everyMs < shortestMs || wanted.everyMs > longestMs)
    throw new CadetError("A timer's interval must be from 5 seconds to 24 hours.");
  if (state.timers.length >= maxTimers)
    throw new CadetError(`There are ${maxTimers} timers, which is the limit. Cancel one first.`);
  if (actor === runtime.mainActor)
    state.onChange = () => runtime.front.emit({ type: "background", kind: "timers", count: state.timers.length });
  state.created = Math.max(state.created + 1, Number(wanted.id?.slice(1) ?? 0));
  const timer = { id: `t${state.created}`, fired: 0, ...wanted, dueAt: Date.now() + wanted.everyMs };
  setTimers(actor, [...state.timers, timer]);
  return timer;
}

export function cancelTimers(actor: Actor, id: string): Timer[] {
  const wanted = id.toLowerCase();
  const cancelled = timersOf(actor).filter((timer) => wanted === "all" || timer.id === wanted.replace(/^t?/, "t"));
  if (cancelled.length === 0 && wanted !== "all")
    throw new CadetError(`There is no timer ${id}. \`timer list\` shows them.`);
  setTimers(
    actor,
    timersOf(actor).filter((timer) => !cancelled.includes(timer)),
  );
  return cancelled;
}
