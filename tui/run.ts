import type { ResultEvent } from "../lib/events.ts";
import { describeUsage } from "../lib/metrics.ts";
import { killAllGroups, stopAllGroups } from "../lib/process/groups.ts";
import type { Runtime } from "../lib/runtime/context.ts";
import { describeError, exitCodes, statusOf } from "../lib/support/errors.ts";
import { stripControlCharacters } from "../lib/support/text.ts";
import { enqueue } from "./requests.ts";
import { Screen } from "./screen/screen.ts";
import { createRenderer, handleSuspension } from "./screen/terminal.ts";
import { openShell, type ShellOptions } from "./shell.ts";
import { note, type Shell } from "./state.ts";

export interface Ending {
  exitCode: number;
  /** To print once the terminal is restored. */
  farewell: string;
}

/** Runs a line that the person did not type. Ctrl+C during it exits. */
function runSetup(shell: Shell, line: string): Promise<ResultEvent> {
  return new Promise((resolve) => {
    const run = (runtime: Runtime, signal: AbortSignal) =>
      shell.dispatcher.submit(runtime, line, { signal, images: [] }).then(resolve);
    enqueue(shell, { label: line, isSetup: true, run });
  });
}

async function setUpIfNeeded(shell: Shell, { settings, workspace, options }: Runtime): Promise<void> {
  if (settings["ai.provider"]) return;
  const { hasProvider } = await import("../lib/providers/discovery.ts");
  const setup = { settings, home: workspace.home, endpoint: options.endpoint, key: options.providerKey };
  if ((await hasProvider(setup, new AbortController().signal)) || shell.running) return;
  const { status } = await runSetup(shell, "/auth");
  if (status !== "done") note(shell, "info", "No provider is set up yet. /auth starts again.");
}

async function keepIndexUpToDate(runtime: Runtime): Promise<void> {
  (await import("../lib/actions/index-refresh.ts")).startIndexRefresh(runtime);
}

/** The index's refresh is minutes away, so its code need not load with the shell's. */
const indexAfterMs = 30_000;

function farewell({ runtime, facts }: Shell): string[] {
  return [
    runtime?.usage.requests ? describeUsage(runtime.usage, facts.onPlan) : "",
    runtime?.session ? `To continue this session: cadet --resume ${runtime.session.id}` : "",
  ];
}

/** Runs the shell on the process's terminal, and restores the terminal however it ends. */
export async function runShell(options: ShellOptions & { unicode: boolean; firstLine?: string }): Promise<Ending> {
  const renderer = createRenderer();
  const crashed = Promise.withResolvers<never>();
  renderer.setupTerminal().then(() => handleSuspension(renderer), crashed.reject);
  const { shell, ended, close } = openShell(new Screen(renderer, options.unicode), options);
  const stop = () => shell.quit(exitCodes.stopped);
  // The first signal closes in order. A second one does not wait.
  const onSignal = () => (shell.closing ? process.exit(exitCodes.stopped) : stop());
  for (const signal of ["SIGINT", "SIGTERM", "SIGQUIT"]) process.on(signal, onSignal);
  process.on("uncaughtException", crashed.reject).on("unhandledRejection", crashed.reject).on("exit", killAllGroups);
  // The terminal is gone.
  process.on("SIGHUP", stop);
  process.stdin.on("end", stop).on("error", stop);
  renderer.on("destroy", stop);

  const said: string[] = [];
  void shell.opened.then(async (runtime) => {
    setTimeout(keepIndexUpToDate, indexAfterMs, runtime).unref();
    if (!options.firstLine) return setUpIfNeeded(shell, runtime);
    const { text, error = "", note = "", exitCode } = await runSetup(shell, options.firstLine);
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
  await Promise.allSettled([renderer.closed, closed]);
  await stopAllGroups();
  return { exitCode, farewell: stripControlCharacters([...said, ...parting].filter(Boolean).join("\n")) };
}
