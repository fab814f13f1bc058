import { fstatSync } from "node:fs";
import type { Emit } from "../../lib/events.ts";
import { type Front, notify } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { formatBytes } from "../../lib/support/text.ts";
import { untilAborted, within } from "../../lib/support/time.ts";

const noticeAfterMs = 2000;
const silentSocketMs = 1000;
const maxBytes = 256 * 1024 * 1024;

async function readAll(required: boolean, emit: Emit, signal: AbortSignal): Promise<Uint8Array | undefined> {
  const stats = fstatSync(0);
  if (stats.isCharacterDevice() && !required) return undefined;
  const reader = Bun.stdin.stream().getReader();
  const forever = Number.POSITIVE_INFINITY;
  const chunks: Uint8Array[] = [];
  let total = 0;
  let announced = false;

  for (;;) {
    const reading = reader.read();
    // Node and Bun hand a child a socket whether or not they mean to write to it.
    const maySkip = stats.isSocket() && !required && total === 0;
    let next = await within(maySkip ? silentSocketMs : announced ? forever : noticeAfterMs, reading, signal);
    if (!next && maySkip)
      return void notify({ emit }, "info", "Standard input is silent, so it is skipped. Pass --stdin to wait for it.");
    if (!next) {
      announced = true;
      notify({ emit }, "info", "Waiting for standard input to end. Pass --no-stdin if there is none.");
      next = await untilAborted(reading, signal);
    }
    if (!next?.value) return Buffer.concat(chunks, total);
    total += next.value.length;
    if (total > maxBytes)
      throw new CadetError(
        `Standard input is over ${formatBytes(maxBytes)}. Save it as a file and name that in the task.`,
      );
    chunks.push(next.value);
  }
}

/** Standard input for the first command that wants it, and again after a `rewind`. With `--stdin` it is always waited for, and must not be empty. */
export function stdinReader(
  hasStdinFlag: boolean,
  emit: Emit,
  signal: AbortSignal,
): Pick<Front, "readStdin" | "rewindStdin"> {
  let taken = false;
  let reading: Promise<Uint8Array | undefined> | undefined;
  return {
    async readStdin(required) {
      if (taken) return undefined;
      taken = true;
      reading ??= readAll(required || hasStdinFlag, emit, signal);
      const bytes = await reading;
      if (hasStdinFlag && !bytes?.length) throw new CadetError("--stdin was given, but standard input is empty.");
      return bytes;
    },
    rewindStdin() {
      taken = false;
    },
  };
}
