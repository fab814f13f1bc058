import { constants } from "node:os";

export interface Launch {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
  /** All of its input. Without it the program reads end-of-file at once. */
  stdin?: string;
  /** It gets a terminal of this size, in place of all three standard streams. */
  terminal?: { cols: number; rows: number };
}

/** cadet's end of a program's terminal. */
export interface TerminalEnd {
  /** It never blocks. What a program does not read waits in memory. */
  write(text: string): void;
  /** Hangs up, as closing a terminal's window does. */
  close(): void;
}

/** A program's standard streams. Threads share descriptors, so one can start a program that another reads. */
export interface Descriptors {
  /** When absent, the program reads the launch's `stdin`. */
  stdin?: number;
  stdout: number | "pipe";
  stderr: number | "pipe";
}

/** A way to start a program, such as inside a sandbox. */
export type Spawn = (launch: Launch, descriptors: Descriptors) => Child | Promise<Child>;

export interface Child {
  pid: number;
  /** The exit code, as a shell reports it. */
  exited: Promise<number>;
  /** Its two outputs, unless they go to a descriptor. */
  streams: ReadableStream<Uint8Array>[];
  /** Frees what the streams read from, once they have ended. */
  release?(): void;
  terminal?: TerminalEnd;
}

function exitCodeOf(child: Bun.Subprocess): Promise<number> {
  const signalled = () => 128 + (constants.signals[child.signalCode as NodeJS.Signals] ?? Number(child.signalCode));
  return child.exited.then(() => child.exitCode ?? signalled());
}

/** A stream that is fed from outside. Once it has ended, it takes no more. */
export function pushStream(): { stream: ReadableStream<Uint8Array>; push(bytes: Uint8Array): void; end(): void } {
  let controller: ReadableStreamDefaultController<Uint8Array> | undefined;
  return {
    stream: new ReadableStream({
      start(given) {
        controller = given;
      },
    }),
    push: (bytes) => controller?.enqueue(bytes),
    end() {
      controller?.close();
      controller = undefined;
    },
  };
}

/** The program leads a session whose controlling terminal is the new one, so Ctrl+C and `/dev/tty` work. */
function spawnOnTerminal({ argv, cwd, env, terminal: size }: Launch): Child {
  const output = pushStream();
  const child = Bun.spawn(argv, {
    cwd,
    env,
    terminal: { ...size, data: (_terminal, bytes) => output.push(bytes), exit: output.end },
  });
  const terminal = child.terminal as Bun.Terminal;
  return {
    pid: child.pid,
    exited: exitCodeOf(child),
    streams: [output.stream],
    terminal: {
      write: (text) => void (terminal.closed || terminal.write(text)),
      close() {
        terminal.close();
        output.end();
      },
    },
  };
}

/** Starts a program in a session of its own: it cannot prompt on the user's terminal, and its group can be stopped whole. */
export function spawnGroup(launch: Launch, descriptors: Descriptors): Child {
  if (launch.terminal) return spawnOnTerminal(launch);
  const { argv, cwd, env, stdin } = launch;
  const input = descriptors.stdin ?? (stdin === undefined ? "ignore" : Buffer.from(stdin));
  const child = Bun.spawn(argv, {
    cwd,
    env,
    stdio: [input, descriptors.stdout, descriptors.stderr],
    detached: process.platform !== "win32",
    windowsHide: true,
  });
  return {
    pid: child.pid,
    exited: exitCodeOf(child),
    streams: [child.stdout, child.stderr].filter((stream) => stream instanceof ReadableStream),
  };
}
