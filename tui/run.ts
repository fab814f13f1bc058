import type { ResultEvent } from "../lib/events.ts";
import { describeUsage } from "../lib/metrics.ts";
import { describeError, exitCodes, statusOf } from "../lib/support/errors.ts";
import { stripControlCharacters } from "../lib/support/text.ts";
import type { Dispatcher } from "./dispatcher.ts";
import { enqueue } from "./requests.ts";
import { Screen } from "./screen/screen.ts";
import { createRenderer, handleSuspension } from "./screen/terminal.ts";
import { openShell, type ShellOptions } from "./shell.ts";
import { note, type Request, type Shell } from "./state.ts";

export interface ShellEnding {
  exitCode: number;
  /** To print once the terminal is restored. */
  farewell: string;
}

interface TerminalShellOptions extends ShellOptions {
  unicode: boolean;
  opensWith?: "setup" | "sessions";
}

const [saveTitle, restoreTitle] = ["\x1b[22;0t", "\x1b[23;0t"];

function runSetup(shell: Shell): Promise<ResultEvent> {
  return new Promise((resolve) => {
    const run: Request["run"] = (dispatcher, signal) => dispatcher.submit("/auth", { signal }).then(resolve);
    enqueue(shell, { label: "/auth", isSetup: true, run });
  });
}

async function setUpIfNeeded(shell: Shell, dispatcher: Dispatcher): Promise<void> {
  if (!(await dispatcher.needsSetup()) || shell.running) return;
  const { status } = await runSetup(shell);
  if (status !== "done") note(shell, "info", "No provider is set up yet. /auth starts again.");
}

function farewell({ dispatcher, facts }: Shell): string[] {
  const { usage, session } = dispatcher?.status() ?? {};
  return [
    usage?.requests ? describeUsage(usage, facts.onPlan) : "",
    session ? `To continue this session: cadet --resume ${session}` : "",
  ];
}

/** Runs the shell on the process's terminal, and restores the terminal however it ends. */
export async function runShell(options: TerminalShellOptions): Promise<ShellEnding> {
  process.stdout.write(saveTitle);
  const renderer = createRenderer();
  const crashed = Promise.withResolvers<never>();
  renderer.setupTerminal().then(() => handleSuspension(renderer), crashed.reject);
  const { shell, ended, close } = openShell(new Screen(renderer, options.unicode), options);
  const stop = () => shell.quit(exitCodes.stopped);
  // The first signal closes in order. A second one does not wait.
  const onSignal = () => (shell.closing ? process.exit(exitCodes.stopped) : stop());
  process.on("SIGTERM", onSignal);
  for (const signal of ["SIGINT", "SIGQUIT"]) process.on(signal, () => shell.screen.isLent || onSignal());
  process.on("uncaughtException", crashed.reject).on("unhandledRejection", crashed.reject);
  // The terminal is gone.
  process.on("SIGHUP", stop);
  process.stdin.on("end", stop).on("error", stop);
  process.stdout.on("error", stop);
  renderer.on("destroy", stop);

  const said: string[] = [];
  void shell.opened.then(async (dispatcher) => {
    if (options.opensWith === "sessions") enqueue(shell, shell.requestFor("/resume"));
    if (options.opensWith !== "setup") return setUpIfNeeded(shell, dispatcher);
    const { text, error = "", note = "", exitCode } = await runSetup(shell);
    said.push(text, note, error);
    shell.quit(exitCode);
  });

  const exitCode = await Promise.race([ended, crashed.promise]).catch((error) => {
    said.push(describeError(error));
    return exitCodes[statusOf(error)];
  });
  const parting = farewell(shell);
  const closed = close((notice) => said.push(notice));
  renderer.destroy();
  // A terminal that has hung up cannot be restored, and the rest must still be stopped.
  await Promise.allSettled([renderer.closed.then(() => process.stdout.write(restoreTitle)), closed]);
  return { exitCode, farewell: stripControlCharacters([...said, ...parting].filter(Boolean).join("\n")) };
}
