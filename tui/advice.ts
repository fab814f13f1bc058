import type { CadetEvent } from "../lib/events.ts";
import type { Dispatcher } from "./dispatcher.ts";

const messageAdvice = "To send it as a message, press Up and start it with //.";

export function isCommandName(dispatcher: Dispatcher | undefined, word: string): boolean {
  return dispatcher?.commands().some(({ commands }) => commands.some(({ name }) => name === word)) ?? false;
}

/** cadet's advice names a command as a script would. Typed like that in the shell, it would go to the model. */
export function withSlashes(dispatcher: Dispatcher | undefined, advice: string): string {
  return advice.replace(/`([a-z]+)( [^`\n]*)?`/g, (quoted, word) =>
    isCommandName(dispatcher, word) ? `\`/${quoted.slice(1)}` : quoted,
  );
}

/** The event with its advice as it is typed in the shell. Answers and output stay as they are. */
export function advised(dispatcher: Dispatcher | undefined, event: CadetEvent): CadetEvent {
  if (event.type === "notice") return { ...event, text: withSlashes(dispatcher, event.text) };
  if (event.type !== "result") return event;
  const { status, text, error, note } = event;
  const isUnknownCommand = (error ?? text).startsWith("Unknown command:") && status === "failed";
  return {
    ...event,
    text: status === "done" || error !== undefined ? text : withSlashes(dispatcher, text),
    error: error && withSlashes(dispatcher, error),
    note: isUnknownCommand ? messageAdvice : note && withSlashes(dispatcher, note),
  };
}
