import { plural } from "../../lib/support/text.ts";
import { formatAge } from "../../lib/support/time.ts";
import { pick } from "../dialogs/questions.ts";
import type { SessionSummary } from "../dispatcher.ts";
import { note, type Shell } from "../state.ts";
import type { ListItem } from "../text/list.ts";

const carryOn = "carry on";

function sessionChoice({ id, name, time, requests }: SessionSummary, current?: string): ListItem {
  const size = requests.length > 0 ? plural(requests.length, "request") : "";
  const age = id === current ? "current" : formatAge(time);
  return { value: id, label: name, tag: `${size}  ${age.padStart(8)}`, keywords: `${id} ${requests.join(" ")}` };
}

/** Lists the project's sessions, after the run that was just interrupted if there is one. */
export async function openSessions(shell: Shell): Promise<void> {
  const dispatcher = await shell.opened;
  const { session: current, interrupted } = dispatcher.status();
  const sessions = (await dispatcher.sessions()).filter(({ name }) => name !== "");
  const choices = sessions.map((session) => sessionChoice(session, current));
  if (interrupted) choices.unshift({ value: carryOn, label: `Carry on: ${interrupted}`, tag: "interrupted" });
  if (choices.length === 0) return note(shell, "info", "This project has no saved session yet.");
  const initial = choices.find(({ value }) => value !== current)?.value;
  const chosen = await pick(shell.dialogs, "Resume a session", choices, { wide: true, initial, verb: "resume" });
  if (chosen?.value === carryOn) shell.queue.unshift(shell.requestFor("/resume run"));
  else if (chosen && chosen.value !== current) await dispatcher.query(["session", "resume", chosen.value]);
}
