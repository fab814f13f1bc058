import { existsSync } from "node:fs";
import { basename, join } from "node:path";
import type { Front, Runtime } from "../../lib/runtime/context.ts";
import { defaultSettings } from "../../lib/settings/schema.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { writeAtomic } from "../../lib/support/files.ts";
import { dependencies } from "../../package.json";
import { openStream } from "../output/streams.ts";
import { hasUnicode, styleFor } from "../output/style.ts";

export interface Launch {
  open(front: Front): Promise<Runtime>;
  /** cadet's own folder. */
  home: string;
  /** A line to run in place of a conversation, after which the shell exits. */
  firstLine?: string;
  color: boolean;
}

/**
 * Left alone, Bun copies OpenTUI's embedded library to the temporary folder, which may forbid running it.
 */
async function unpackedLibrary(home: string): Promise<string | undefined> {
  const embedded = (Bun.embeddedFiles as File[]).find(({ name }) => /opentui.*\.(so|dylib|dll)$/.test(name));
  if (!embedded) return undefined;
  // Containers on glibc and musl may share one home. The build fixes the variable's value.
  const build = `${dependencies["@opentui/core"]}-${process.arch}-${process.env.OPENTUI_LIBC}`;
  const path = join(home, "bin", `${build}-${basename(embedded.name)}`);
  if (!existsSync(path)) writeAtomic(path, await embedded.bytes(), 0o700);
  return path;
}

export async function startShell({ open, home, firstLine, color }: Launch): Promise<number> {
  if (process.env.TERM === "dumb") {
    throw new CadetError('TERM is dumb, so the shell cannot draw here. Give a task: cadet "fix the failing test".');
  }
  const library = await unpackedLibrary(home);
  if (library) process.env.OPENTUI_LIB_PATH = library;
  const { runShell } = await import("../../tui/run.ts");
  // A command run from the shell may use another version of OpenTUI.
  if (library) delete process.env.OPENTUI_LIB_PATH;
  const style = styleFor(defaultSettings(), true);
  const { exitCode, farewell } = await runShell({
    unicode: hasUnicode(process.env),
    home,
    color,
    firstLine,
    dispatcher: {
      open,
      submit: async (...call) => (await import("../../lib/dispatch/submit.ts")).submit(...call),
      close: async (runtime) => (await import("../../lib/runtime/runtime.ts")).closeRuntime(runtime),
    },
  });
  if (farewell) openStream(2, () => {}).write(`${style.plain(farewell)}\n`);
  return exitCode;
}
