import { type } from "arktype";
import { cancelTimers, createTimer, takeFirings, timersOf } from "../../lib/agent/timers.ts";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { requireLastingEffect } from "../../lib/runtime/sessions.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { columns, plural } from "../../lib/support/text.ts";
import { formatDuration, parseDuration, sleep } from "../../lib/support/time.ts";

const create = defineCommand({
  input: type({ note: "string > 0", every: "string", "limit?": "number.integer >= 1" }),
  args: {
    note: { help: "What to be reminded of", positional: "rest" },
    every: { help: "Interval from 5s to 24h, such as 30s, 5m or 1h30m" },
    limit: { help: "Firings before it ends" },
  },
  about: "A reminder that reaches the model with its next request. Eight at most",
  access: () => [],
  run({ note, every, limit }, context) {
    requireLastingEffect(
      context,
      "Type `/timer create` in the shell, put it in a script (-s), or ask for it in a task.",
    );
    const timer = createTimer(context, { note, everyMs: parseDuration(every), limit });
    return { text: `Set ${timer.id}, every ${formatDuration(timer.everyMs)}.`, data: timer };
  },
});

const list = defineCommand({
  access: () => [],
  run(_input, { actor }) {
    const timers = timersOf(actor);
    const rows = timers.map(({ id, everyMs, fired, note }) => [
      id,
      `every ${formatDuration(everyMs)}`,
      `fired ${plural(fired, "time")}`,
      note,
    ]);
    return { text: columns(rows), note: timers.length === 0 ? "There are no timers." : undefined, data: timers };
  },
});

const cancel = defineCommand({
  input: type({ id: "string" }),
  args: { id: { help: "The timer, or all", positional: true } },
  access: () => [],
  run: ({ id }, { actor }) => ({
    text: `Cancelled ${
      cancelTimers(actor, id)
        .map((timer) => timer.id)
        .join(", ") || "nothing"
    }.`,
  }),
});

const wait = defineCommand({
  input: type({ "seconds?": "0 < number <= 600" }),
  args: { seconds: { help: "Longest wait: 600 by default and at most", positional: true } },
  about: "Wait for the next firing",
  access: () => [],
  async run({ seconds }, { actor, signal }) {
    const nextDue = Math.min(...timersOf(actor).map(({ dueAt }) => dueAt));
    if (seconds === undefined && !Number.isFinite(nextDue))
      throw new CadetError("There is no timer to wait for. Create one, or give a number of seconds.");
    const until = Math.min(nextDue, Date.now() + (seconds ?? 600) * 1000);
    await sleep(Math.max(0, until - Date.now()), signal);
    return {
      text: takeFirings(actor, Math.max(until, Date.now())).join("\n") || "No timer fired in that time.",
      waited: true,
    };
  },
});

export default defineVerbs({ create, list, cancel, wait }, "list");
