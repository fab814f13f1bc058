// The commands that open one of the shell's own screens. Each screen loads when it is first used.

import type { CompletionSource } from "./composer/completion.ts";
import type { CommandSummary, Dispatcher } from "./dispatcher.ts";
import type { Shell } from "./state.ts";

interface ScreenCommand extends CommandSummary {
  /** The arguments that it takes. With others, the line goes to the agent's command of the same name. */
  takes: RegExp;
  open(shell: Shell, rest: string): Promise<unknown>;
}

const nothing = /^$/;
const anything = /^/;

export const screenCommands: ScreenCommand[] = [
  {
    name: "diff",
    summary: "Review what the last task or this session changed",
    takes: /^((--)?session)?$/,
    open: async (shell, rest) => (await import("./menus/review.ts")).openReview(shell, rest ? "session" : "task"),
  },
  {
    name: "rewind",
    summary: "Go back to before an earlier request",
    takes: anything,
    open: async (shell) => (await import("./menus/rewind.ts")).openRewind(shell),
  },
  {
    name: "resume",
    summary: "Pick a saved session, or carry on an interrupted run",
    takes: nothing,
    open: async (shell) => (await import("./menus/sessions.ts")).openSessions(shell),
  },
  {
    name: "model",
    summary: "Choose the model and its effort for this session",
    takes: nothing,
    open: async (shell) => (await import("./menus/model.ts")).chooseModel(shell),
  },
  {
    name: "effort",
    summary: "Choose the reasoning effort for this session",
    takes: anything,
    open: async (shell, level) => (await import("./menus/model.ts")).chooseEffort(shell, level),
  },
  {
    name: "permissions",
    summary: 'See or withdraw what "don\'t ask again" has allowed',
    takes: nothing,
    open: async (shell) => (await import("./menus/permissions.ts")).openPermissions(shell),
  },
  {
    name: "copy",
    summary: "Copy the last answer",
    takes: anything,
    open: async (shell) => (await import("./clipboard.ts")).copyLastAnswer(shell),
  },
];

/** A skill or workflow of the user's own comes before a screen of the same name. */
export async function screenCommandFor(
  dispatcher: Dispatcher,
  line: string,
): Promise<((shell: Shell) => Promise<unknown>) | undefined> {
  const [, word, rest = ""] = /^\/(\w+)(?:\s+(.*))?$/s.exec(line) ?? [];
  const command = screenCommands.find(({ name, takes }) => name === word?.toLowerCase() && takes.test(rest));
  if (!command) return undefined;
  const isBuiltIn = dispatcher.commands().some(({ commands }) => commands.some(({ name }) => name === command.name));
  const own = isBuiltIn ? [] : await dispatcher.userCommands().catch(() => []);
  return own.some(({ name }) => name === command.name) ? undefined : (shell) => command.open(shell, rest);
}

export function completionSource({ dispatcher, dialogs }: Shell): CompletionSource | undefined {
  if (!dispatcher) return undefined;
  /** Every built-in name once, described by what it does when typed by itself. */
  const commands = (): CommandSummary[] => {
    const all = [...dispatcher.commands().flatMap((group) => group.commands), ...screenCommands];
    return [...new Map(all.map((command) => [command.name, command])).values()];
  };
  const takesCommands = !dialogs.current?.dialog.answerInWords;
  return { takesCommands, commands, userCommands: dispatcher.userCommands, files: dispatcher.files };
}
