// Runs what is typed in the shell: a message, a command, a shorthand for one, or a shell line after `!`.

import { append } from "../../lib/agent/agent.ts";
import { fromArgv } from "../../lib/commands/words.ts";
import { dispatch } from "../../lib/dispatch/dispatch.ts";
import { asPerson, runWords, type Submission, submit, userCommands } from "../../lib/dispatch/submit.ts";
import type { ResultEvent } from "../../lib/events.ts";
import type { Context, Runtime } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { currentSession } from "../../lib/runtime/sessions.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { shorthands } from "./shorthands.ts";

const shellLineTimeoutMs = 600_000;

/** Runs the user's own shell line, and adds it and its output to the conversation for the model's next request. */
async function runShellLine(command: string, context: Context): Promise<CommandResult> {
  if (!command) throw new CadetError("Type a shell command after the !, such as !git status.");
  const { runtime } = context;
  const { default: bash } = await import("../work/bash.ts");
  const input = { command, force: true, timeout: shellLineTimeoutMs };
  // The command may remove a file whose secrets it prints, or make one.
  runtime.secrets.refresh("anything");
  const result = await dispatch({ name: "bash", command: bash, input }, context);
  if (!result.execution) return result;
  runtime.secrets.refresh("anything");
  const text = [`I ran this myself:\n$ ${command}`, result.text.trimEnd() || "(no output)", result.error];
  const message = { role: "user", kind: "command", text: text.filter(Boolean).join("\n") } as const;
  append({ conversation: currentSession(runtime), context }, message);
  return result;
}

/** A skill or workflow of the user's own comes before a shorthand of the same name. */
async function expanded(runtime: Runtime, line: string): Promise<string> {
  const [, word, rest = ""] = /^\/(\w+)(?:\s+(.*))?$/s.exec(line) ?? [];
  const shorthand = shorthands.find(({ name, except }) => name === word?.toLowerCase() && !except?.test(rest));
  if (!shorthand) return line;
  const ownCommands = await userCommands(runtime).catch(() => []);
  return ownCommands.some(({ name }) => name === shorthand.name) ? line : shorthand.expand(rest);
}

export async function submitLine(runtime: Runtime, line: string, submission: Submission): Promise<ResultEvent> {
  if (!line.startsWith("!")) return submit(runtime, await expanded(runtime, line), submission);
  const result = await asPerson(runtime, line, submission, (context) => runShellLine(line.slice(1).trim(), context));
  runtime.front.emit(result);
  return result;
}

export async function query(runtime: Runtime, words: string[], signal: AbortSignal): Promise<ResultEvent> {
  const result = await asPerson(runtime, words.join(" "), { signal }, (context) => runWords(fromArgv(words), context));
  if (result.status !== "done") throw new CadetError(result.error ?? result.text, result.status);
  return result;
}
