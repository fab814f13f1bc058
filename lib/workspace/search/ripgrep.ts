import { existsSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import { CadetError } from "../../support/errors.ts";
import { writeAtomic } from "../../support/files.ts";
import { rgPath } from "./ripgrep-binary.ts";

/** An embedded file cannot be executed in place. Its name holds a hash of its content, so versions never clash. */
function executable(home: string): string {
  if (!Bun.isStandaloneExecutable) return rgPath;
  const unpacked = join(home, "bin", basename(rgPath));
  if (!existsSync(unpacked)) writeAtomic(unpacked, readFileSync(rgPath), 0o700);
  return unpacked;
}

export interface RipgrepRun {
  /** cadet's own folder. */
  home: string;
  folder: string;
  args: string[];
  signal?: AbortSignal;
}

/** ripgrep's output as it comes. Leaving the loop early stops the search. Unreadable files are passed over. */
export async function* ripgrep({ home, folder, args, signal }: RipgrepRun): AsyncGenerator<string> {
  if (args.some((arg) => arg.includes("\0"))) throw new CadetError("A pattern cannot contain a NUL character.");
  await using child = Bun.spawn([executable(home), "--no-config", "--no-messages", "--path-separator=/", ...args], {
    cwd: folder,
    stdin: "ignore",
    stdout: "pipe",
    stderr: "pipe",
    signal,
  });
  const complaint = child.stderr.text();
  const decoder = new TextDecoder();
  for await (const chunk of child.stdout) yield decoder.decode(chunk, { stream: true });
  await child.exited;
  signal?.throwIfAborted();
  if (child.signalCode) throw new CadetError(`The search was stopped by ${child.signalCode}. Try a narrower one.`);
  const reason = (await complaint).replace(/^rg: /, "").trim();
  if (child.exitCode === 2 && reason) throw new CadetError(reason);
  // One that could not start, or crashed on Windows, must not pass for one that found nothing.
  if (Number(child.exitCode) > 2) throw new CadetError(`ripgrep failed with exit code ${child.exitCode}. ${reason}`);
}
