// Opens and closes the runtime that the global options describe, for a headless run and for the shell alike.

import { withoutSlash } from "../../lib/commands/lookup.ts";
import type { Word } from "../../lib/commands/words.ts";
import type { ResultEvent } from "../../lib/events.ts";
import { stopAllGroups } from "../../lib/process/groups.ts";
import type { Front, Runtime } from "../../lib/runtime/context.ts";
import { closeRuntime, openRuntime } from "../../lib/runtime/runtime.ts";
import { groups } from "../registry.ts";
import { type GivenOptions, runtimeOptions, textOption } from "./global-options.ts";

/** What a command's words ask for, without the `chat --` that a plain task is given. */
const requestOf = (words: Word[]): string =>
  words
    .map(({ text }) => text)
    .join(" ")
    .replace(/^chat\b( -- | )?/, "");

/** `words` is the one command that will run, or nothing for the shell. */
export async function openRun(given: GivenOptions, front: Front, words: Word[] = []): Promise<Runtime> {
  const request = { ...runtimeOptions(given), front, groups, command: words[0] && withoutSlash(words[0].text) };
  const worktree = textOption(given, "worktree");
  if (worktree === undefined) return openRuntime(request);
  return (await import("./worktree.ts")).openInWorktree(request, worktree, requestOf(words));
}

/** Stops all that a headless run started, and under `--worktree` then commits its work. Gives the result to report. */
export async function closeRun(
  runtime: Runtime,
  given: GivenOptions,
  result: ResultEvent,
  words: Word[],
): Promise<ResultEvent> {
  await closeRuntime(runtime);
  await stopAllGroups();
  if (textOption(given, "worktree") === undefined) return result;
  return (await import("./worktree.ts")).closeWorktree(runtime, requestOf(words), result);
}
