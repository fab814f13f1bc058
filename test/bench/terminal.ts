import { readFileSync } from "node:fs";

const echoFlag = 0o10;

// Programs wait for these answers at launch. An emulator in this process would add its own delay to every figure.
const answers = {
  "\x1b[6n": "\x1b[1;1R",
  "\x1b]10;?": "\x1b]10;rgb:ffff/ffff/ffff\x1b\\",
  "\x1b]11;?": "\x1b]11;rgb:0000/0000/0000\x1b\\",
  "\x1b[c": "\x1b[?62;22c",
};

/** Starts a program on a pty, and watches the bytes that it draws. */
export function onTerminal(argv, where) {
  let tail = "";
  let watch = (_drawn) => {};
  const startedAt = performance.now();
  const child = Bun.spawn(argv, {
    ...where,
    terminal: {
      cols: 120,
      rows: 40,
      data(terminal, bytes) {
        const text = Buffer.from(bytes).toString();
        for (const [query, reply] of Object.entries(answers)) if (text.includes(query)) terminal.write(reply);
        watch(tail.slice(-100) + text);
        tail = (tail + text).slice(-4000);
      },
    },
  });
  // Otherwise the kernel would show a key before the program does.
  child.terminal.localFlags &= ~echoFlag;

  /** When this text is next drawn. It is an error if `failure` is drawn first. */
  function drawn(text, failure = undefined) {
    const { promise, resolve, reject } = Promise.withResolvers();
    const timer = setTimeout(() => reject(new Error(`"${text}" never showed: ${Bun.stripANSI(tail)}`)), 60_000);
    tail = "";
    watch = (seen) => {
      if (failure && seen.includes(failure)) reject(new Error(Bun.stripANSI(seen).replace(/\s+/g, " ")));
      else if (seen.includes(text)) resolve(performance.now());
    };
    return promise.finally(() => clearTimeout(timer));
  }

  return {
    child,
    startedAt,
    drawn,
    type: (text) => child.terminal.write(text),
    /** The time from launch until a key shows. It is pressed again and again, as a program may drop early input. */
    async typingShows() {
      const shown = drawn("Ā");
      for (;;) {
        child.terminal.write("Ā");
        const at = await Promise.race([shown, Bun.sleep(2 + (performance.now() - startedAt) / 30)]);
        if (at) return at - startedAt;
      }
    },
    cpuMs() {
      const [user, system] = readFileSync(`/proc/${child.pid}/stat`, "utf8").split(") ")[1].split(" ").slice(11);
      return (Number(user) + Number(system)) * 10;
    },
    async [Symbol.asyncDispose]() {
      // A shell that is killed outright may count that as a crash, and start differently the next time.
      child.kill("SIGTERM");
      await Promise.race([child.exited, Bun.sleep(1000)]);
      child.kill("SIGKILL");
      await child.exited;
      child.terminal.close();
    },
  };
}
