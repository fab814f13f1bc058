import { CliRenderer, NativeSession } from "@opentui/core";

/**
 * OpenTUI clears a table for 65,536 objects by default, which is 2 MB and a twentieth of the launch. The shell has one
 * canvas and a few editors. The limit on cells is the default.
 */
const nativeLimits = { objectCapacity: 1024, renderCellsMax: 1_000_000 };

/** It reads keys from the moment it exists, so listen before awaiting anything, its `setupTerminal` included. */
export function createRenderer(): CliRenderer {
  const { stdin, stdout } = process;
  return new CliRenderer(stdin, stdout, stdout.columns || 80, stdout.rows || 24, {
    nativeSession: new NativeSession(stdout, { context: nativeLimits }),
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

/** Makes SIGTSTP, from Ctrl+Z or from outside, give the terminal back before cadet stops. */
export function handleSuspension(renderer: CliRenderer): void {
  let suspending = false;
  async function suspend(): Promise<void> {
    if (suspending) return;
    suspending = true;
    await renderer.suspend();
    process.off("SIGTSTP", suspend);
    // The whole group stops, so that a wrapper such as `npm run` does too. The call returns when it is continued.
    process.kill(0, "SIGTSTP");
    process.on("SIGTSTP", suspend);
    if (!renderer.isDestroyed) await renderer.resume();
    suspending = false;
  }
  process.on("SIGTSTP", suspend);
}
