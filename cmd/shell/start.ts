import { suffix } from "bun:ffi";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { killAllGroups, stopAllGroups } from "../../lib/process/groups.ts";
import type { Front, Runtime } from "../../lib/runtime/context.ts";
import { defaultSettings } from "../../lib/settings/schema.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { writeAtomic } from "../../lib/support/files.ts";
import { devDependencies } from "../../package.json";
import { openStream } from "../output/streams.ts";
import { hasUnicode, styleFor } from "../output/style.ts";

export interface ShellLaunch {
  open(front: Front): Promise<Runtime>;
  /** cadet's own folder. */
  home: string;
  /** `setup` is `cadet auth`, after which the shell exits. `sessions` is `--resume` with no id. */
  opensWith?: "setup" | "sessions";
  color: boolean;
}

/**
 * Left alone, Bun copies OpenTUI's embedded library to the temporary folder, which may forbid running it.
 */
async function unpackedLibrary(home: string): Promise<string | undefined> {
  // Containers on glibc and musl may share one home. The build fixes the variable's value.
  const build = `${devDependencies["@opentui/core"]}-${process.arch}-${process.env.OPENTUI_LIBC}`;
  const path = join(home, "bin", `${build}-libopentui.${suffix}`);
  // Listing the embedded files takes a millisecond, which only the first launch need pay.
  if (existsSync(path)) return path;
  const embedded = (Bun.embeddedFiles as File[]).find(({ name }) => /opentui.*\.(so|dylib|dll)$/.test(name));
  if (!embedded) return undefined;
  writeAtomic(path, await embedded.bytes(), 0o700);
  return path;
}

export async function startShell({ open, home, opensWith, color }: ShellLaunch): Promise<number> {
  if (process.env.TERM === "dumb") {
    throw new CadetError('TERM is dumb, so the shell cannot draw here. Give a task: cadet "fix the failing test".');
  }
  const library = await unpackedLibrary(home);
  if (library) process.env.OPENTUI_LIB_PATH = library;
  const { runShell } = await import("../../tui/run.ts");
  // A command run from the shell may use another version of OpenTUI.
  if (library) delete process.env.OPENTUI_LIB_PATH;
  const settings = defaultSettings();
  process.on("exit", killAllGroups);
  const { exitCode, farewell } = await runShell({
    unicode: hasUnicode(process.env),
    home,
    color,
    settings,
    opensWith,
    open: async (listener) => (await import("./dispatcher.ts")).openDispatcher(open, listener),
  });
  await stopAllGroups();
  const style = styleFor(settings, true);
  if (farewell) openStream(2, () => {}).write(`${style.plain(farewell)}\n`);
  return exitCode;
}
