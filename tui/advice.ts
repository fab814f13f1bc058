import type { CadetEvent } from "../lib/events.ts";
import type { CommandGroup } from "../lib/runtime/context.ts";

export const isCommandName = (groups: CommandGroup[], word: string): boolean =>
  groups.some(({ commands }) => commands.some(({ name }) => name === word));

/** cadet's advice names a command as a script would. Typed like that in the shell, it would go to the model. */
export function withSlashes(groups: CommandGroup[], advice: string): string {
  return advice.replace(/`([a-z]+)( [^`\n]*)?`/g, (quoted, word) =>
    isCommandName(groups, word) ? `\`/${quoted.slice(1)}` : quoted,
  );
}

/** The event with its advice as it is typed in the shell. Answers and output stay as they are. */
export function advised(groups: CommandGroup[], event: CadetEvent): CadetEvent {
  if (event.type === "notice") return { ...event, text: withSlashes(groups, event.text) };
  if (event.type !== "result") return event;
  const { status, text, error, note } = event;
  return {
    ...event,
    text: status === "done" || error !== undefined ? text : withSlashes(groups, text),
    error: error && withSlashes(groups, error),
    note: note && withSlashes(groups, note),
  };
}
