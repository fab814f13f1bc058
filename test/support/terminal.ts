import { Terminal } from "@xterm/headless";
import { cadetCommand, until } from "./project.ts";

/** Runs cadet on a real pty, with a terminal emulator that keeps the screen. `wrap` builds a shell line around it. */
export function openTerminal(
  project,
  args,
  { provider = undefined, cols = 100, rows = 30, env = {}, wrap = undefined } = {},
) {
  const emulator = new Terminal({ cols, rows, allowProposedApi: true, scrollback: 5000 });
  const argv = [...cadetCommand, ...(provider?.flags ?? []), ...args];
  const chunks = [];
  // xterm's own decoder drops a character that arrives split after a 0x80 byte, as `›` can.
  const decoder = new TextDecoder();
  const child = Bun.spawn(wrap ? ["bash", "-c", wrap('"$@"'), "bash", ...argv] : argv, {
    cwd: project.root,
    env: { ...project.env, TERM: "xterm-256color", COLORTERM: "truecolor", ...env },
    terminal: {
      cols,
      rows,
      data(_terminal, bytes) {
        chunks.push(Buffer.from(bytes));
        emulator.write(decoder.decode(bytes, { stream: true }));
      },
    },
  });
  emulator.onData((reply) => child.terminal.closed || child.terminal.write(reply));

  function screen() {
    const { active } = emulator.buffer;
    const lines = Array.from({ length: active.length }, (_, row) => active.getLine(row).translateToString(true));
    return lines.join("\n").trimEnd();
  }

  return {
    child,
    emulator,
    screen,
    raw: () => Buffer.concat(chunks).toString(),
    type: (text) => child.terminal.write(text),
    waitFor: (wanted) =>
      until(
        () => (wanted instanceof RegExp ? wanted.test(screen()) : screen().includes(wanted)),
        () => `${wanted} on this screen:\n${screen()}`,
      ),
    resize(newCols, newRows) {
      emulator.resize(newCols, newRows);
      child.terminal.resize(newCols, newRows);
    },
    async [Symbol.asyncDispose]() {
      child.kill("SIGKILL");
      await child.exited;
      child.terminal.close();
    },
  };
}
