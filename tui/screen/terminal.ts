import { CliRenderer } from "@opentui/core";

/** It reads keys from the moment it exists, so listen before awaiting anything, its `setupTerminal` included. */
export function createRenderer(): CliRenderer {
  const { stdin, stdout } = process;
  return new CliRenderer(stdin, stdout, stdout.columns || 80, stdout.rows || 24, {
    // A key is drawn at once. The shell paces everything else itself.
    maxFps: 1000,
    // The shell handles these itself, to stop the run and its jobs first.
    exitOnCtrlC: false,
    exitSignals: [],
    consoleMode: "disabled",
    openConsoleOnError: false,
    enableMouseMovement: false,
    autoFocus: false,
  });
}

/** Gives the terminal back and stops, as Ctrl+Z does to a program that is not in raw mode. */
export async function suspend(renderer: CliRenderer): Promise<void> {
  if (process.platform === "win32") return;
  await withTerminal(renderer, () => {
    // The whole group stops, so that a wrapper such as `npm run` does too. The call returns when it is continued.
    process.kill(0, "SIGTSTP");
  });
}

const lent = new WeakSet<CliRenderer>();

/** Lends the terminal, in its ordinary state, for as long as some work takes. */
export async function withTerminal(renderer: CliRenderer, work: () => unknown): Promise<void> {
  if (lent.has(renderer)) return;
  lent.add(renderer);
  await renderer.suspend();
  try {
    await work();
  } finally {
    if (!renderer.isDestroyed) await renderer.resume();
    lent.delete(renderer);
  }
}
