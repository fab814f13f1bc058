#!/usr/bin/env bun

// The entry point. It reads the command line, and then prints help, opens the shell or starts a headless run.

import { withoutSlash } from "../lib/commands/lookup.ts";
import { fromArgv, type Word } from "../lib/commands/words.ts";
import type { Front, Runtime } from "../lib/runtime/context.ts";
import { configFolder } from "../lib/settings/files.ts";
import { CadetError } from "../lib/support/errors.ts";
import { version } from "../package.json";
import { wordsToRun } from "./cli/command-line.ts";
import {
  attemptOptions,
  changeDirectory,
  type GivenOptions,
  hasFlag,
  leadingOptions,
  runtimeOptions,
  textOption,
  withoutBareResume,
} from "./cli/global-options.ts";
import { withOptionAdvice } from "./cli/habits.ts";
import { isTerminal, openStream } from "./output/streams.ts";
import type { ShellLaunch } from "./shell/start.ts";

function print(text: string): number {
  openStream(1, () => {}).write(`${text}\n`);
  return 0;
}

async function openShell(given: GivenOptions, opensWith?: ShellLaunch["opensWith"]): Promise<number> {
  if (!isTerminal(0) || !isTerminal(1))
    throw new CadetError('The shell needs a terminal. Without one, give a task: cadet "fix the failing test".');
  if (attemptOptions(given))
    throw new CadetError("--attempts and --atomic are for one task. Give it on the command line.");
  const request = runtimeOptions(given);
  const { startShell } = await import("./shell/start.ts");
  let runtime: Runtime | undefined;
  async function open(front: Front): Promise<Runtime> {
    runtime = await (await import("./cli/run.ts")).openRun(given, front);
    return runtime;
  }
  const exitCode = await startShell({
    open,
    home: configFolder(request.cwd, textOption(given, "base-dir") ?? request.configDir),
    opensWith,
    color: !hasFlag(given, "no-color") && !process.env.NO_COLOR,
  });
  if (!runtime || textOption(given, "worktree") === undefined) return exitCode;
  const ended = await (await import("./cli/worktree.ts")).closeWorktree(runtime, "Changes made in the shell");
  openStream(2, () => {}).write(`${ended.error ?? ended.note}\n`);
  return exitCode || ended.exitCode;
}

/** Does what needs no headless run and gives its exit code, or gives the words to run. */
async function route(argv: string[], given: GivenOptions): Promise<number | Word[]> {
  const withoutResume = withoutBareResume(argv);
  const leading = leadingOptions(withoutResume ?? argv);
  given.push(...leading.given);
  if (hasFlag(given, "version")) return print(`cadet ${version}`);
  if (hasFlag(given, "help") && !leading.rest[0]) return print(await (await import("./cli/overview.ts")).overview());
  if (hasFlag(given, "help")) return fromArgv(["help", ...leading.rest.slice(0, 1)]);

  changeDirectory(leading.given);
  const words = await wordsToRun(leading.rest, given);
  if (hasFlag(given, "help")) return route(["--help"], given);
  if (hasFlag(given, "version")) return route([], given);
  changeDirectory(given.slice(leading.given.length));
  const only = words.length === 1 ? withoutSlash(words[0]?.text ?? "") : undefined;
  if (withoutResume && (words.length > 0 || !isTerminal(0) || !isTerminal(1)))
    throw new CadetError(
      "--resume needs a session's id here. `cadet session list` shows them, and -c takes the latest.",
    );
  if (withoutResume) return openShell(given, "sessions");
  if (hasFlag(given, "interactive") && words.length > 0)
    throw new CadetError("-i opens the shell, and takes no task. Type the task there.");
  if (hasFlag(given, "interactive") || only === "shell") return openShell(given);
  if (only === "auth" && isTerminal(0) && isTerminal(1)) return openShell(given, "setup");
  if (words.length > 0) return words;
  if (hasFlag(given, "execute-plan")) {
    if (given.some(([option]) => option === "continue" || option === "resume")) return fromArgv(["act"]);
    // With `--mode plan` at a terminal, each plan that is made in the shell is carried out.
    if (!textOption(given, "mode")) return fromArgv(["chat"]);
  }
  return isTerminal(0) && !hasFlag(given, "stdin") ? openShell(given) : fromArgv(["chat"]);
}

const argv = process.argv.slice(2);
const given: GivenOptions = [];
const routed = await route(argv, given).catch((error: unknown) => {
  // A mistake in the options is still reported as JSON when JSON was asked for.
  if (argv.includes("--json")) given.push(["json", true]);
  return { error: withOptionAdvice(error) };
});
if (typeof routed === "number") process.exit(routed);
const { runHeadless } = await import("./cli/headless.ts");
process.exit(await runHeadless("error" in routed ? Promise.reject(routed.error) : Promise.resolve(routed), given));
