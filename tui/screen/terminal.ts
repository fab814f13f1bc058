import { type CliRenderer, createCliRenderer } from "@opentui/core";

export function openRenderer(): Promise<CliRenderer> {
  return createCliRenderer({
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
