import { closeSync, constants, openSync, readSync, writeSync } from "node:fs";
import type { Approval, Asker } from "../../lib/events.ts";
import { errorCode } from "../../lib/support/errors.ts";
import { columns, showControlCharacters } from "../../lib/support/text.ts";
import type { OutputStyle } from "../output/style.ts";

const [inputDevice, outputDevice] =
  process.platform === "win32" ? ["\\\\.\\CONIN$", "\\\\.\\CONOUT$"] : ["/dev/tty", "/dev/tty"];

/** Reads one line from the controlling terminal, which is there even when all three streams are piped. */
async function readLine(
  output: number,
  prompt: string,
  signal: AbortSignal,
  masked = false,
): Promise<string | undefined> {
  const [{ createInterface }, { PassThrough, Writable }, { ReadStream }] = await Promise.all([
    import("node:readline"),
    import("node:stream"),
    import("node:tty"),
  ]);
  signal.throwIfAborted();
  // A stream's read of this device cannot be called off, and would swallow the next answer. So it is polled.
  // Windows changes a console's modes only through a handle that can write.
  const device = openSync(inputDevice, constants.O_RDWR | constants.O_NONBLOCK);
  const input = new PassThrough();
  const polling = setInterval(() => {
    const bytes = Buffer.alloc(4096);
    try {
      const size = readSync(device, bytes);
      if (size > 0) input.write(bytes.subarray(0, size));
      else input.end();
    } catch (error) {
      if (errorCode(error) !== "EAGAIN") input.end();
    }
  }, 25);
  const modes = new ReadStream(device);
  if (masked) modes.setRawMode(true);
  // The terminal echoes and edits a plain line itself. For a masked one readline takes over, and its echo goes nowhere.
  const nowhere = new Writable({ write: (_chunk, _encoding, done) => done() });
  const lines = createInterface({ input, output: nowhere, terminal: masked, signal });
  writeSync(output, prompt);
  const line = await new Promise<string | undefined>((resolve) => {
    lines.once("line", resolve).once("close", () => resolve(undefined));
    lines.once("SIGINT", () => process.kill(process.pid, "SIGINT"));
  });
  lines.close();
  clearInterval(polling);
  if (masked) modes.setRawMode(false);
  modes.destroy();
  if (masked || line === undefined) writeSync(output, "\n");
  signal.throwIfAborted();
  return line?.trim();
}

/** Asks on the controlling terminal. `undefined` when the process has none. */
export function terminalAsker(style: () => OutputStyle): Asker | undefined {
  let output: number;
  try {
    closeSync(openSync(inputDevice, "r"));
    output = openSync(outputDevice, "w");
  } catch {
    return undefined;
  }
  const show = (text?: string) => text && writeSync(output, `${text}\n`);
  const indented = (text: string) => text.replace(/^/gm, "  ");

  return {
    async approve({ title, detail, format, reason, scope }, signal): Promise<Approval> {
      const { paint, paintDiff } = style();
      show(paint("warning", title));
      show(indented(format === "diff" ? paintDiff(showControlCharacters(detail)) : showControlCharacters(detail)));
      show(reason && indented(paint("muted", showControlCharacters(reason))));
      const choices = `1 yes${scope ? `, 2 yes to ${showControlCharacters(scope)} for this run` : ""}, 3 no`;
      for (;;) {
        const answer = (await readLine(output, `${choices}: `, signal))?.toLowerCase();
        if (answer === undefined) return { choice: "no" };
        if (/^(1|y|yes)$/.test(answer)) return { choice: "once" };
        if (scope && /^(2|a|always)$/.test(answer)) return { choice: "session" };
        if (/^(3|n|no)$/.test(answer))
          return {
            choice: "no",
            instruction: await readLine(output, "What should cadet do instead? (Enter stops) ", signal),
          };
      }
    },
    async confirm(question, { detail, byDefault = false }, signal) {
      show(detail && indented(showControlCharacters(detail)));
      const answer = await readLine(
        output,
        `${showControlCharacters(question)} ${byDefault ? "[Y/n]" : "[y/N]"} `,
        signal,
      );
      return answer === "" ? byDefault : /^(y|yes|retry)$/i.test(answer ?? "");
    },
    async choose(question, choices, signal) {
      show(
        showControlCharacters(
          `${question}\n${columns(choices.map(({ label, hint = "" }, index) => [`  ${index + 1}`, label, hint]))}`,
        ),
      );
      for (;;) {
        const answer = await readLine(output, "Number or name (Enter cancels): ", signal);
        if (!answer) return undefined;
        const chosen =
          choices[Number(answer) - 1] ??
          choices.find(({ value, label }) =>
            [value, label].some((name) => name.toLowerCase() === answer.toLowerCase()),
          );
        if (chosen) return chosen.value;
      }
    },
    async text(question, { masked, initial }, signal) {
      const answer = await readLine(
        output,
        `${showControlCharacters(question)}${initial && !masked ? ` [${initial}]` : ""} `,
        signal,
        masked,
      );
      return answer === "" ? (initial ?? "") : answer;
    },
  };
}
