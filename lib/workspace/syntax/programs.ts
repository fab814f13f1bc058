/* The parsers that the machine may have: Python's own, and gofmt. They get a file's bytes, and never see the project. */

import { basename, delimiter, dirname, isAbsolute, join, parse } from "node:path";
import { once } from "../../support/scoped.ts";
import { within } from "../../support/time.ts";
import { realPath } from "../workspace.ts";
import type { Parser } from "./parsers.ts";

/** A parser that takes longer gives no verdict. */
const maxWaitMs = 3000;

/**
 * The installed programs of a name, in the PATH's order, and never one that a model could have written. A virtual
 * environment's link counts as the interpreter that it leads to, which is the version that the project is written for.
 */
export function findInstalled(name: string, mayBeWritten: (path: string) => boolean): string[] {
  const folders = (process.env.PATH ?? "").split(delimiter).filter(isAbsolute);
  return folders.flatMap((folder) => {
    const found = Bun.which(name, { PATH: folder });
    if (!found || mayBeWritten(realPath(found))) return [];
    if (!mayBeWritten(realPath(folder))) return join(realPath(folder), basename(found));
    return basename(realPath(found)).startsWith(name.replace(/\d+$/, "")) ? realPath(found) : [];
  });
}

/** Away from the project, where a version manager would read its settings. */
const neutralFolder = parse(process.cwd()).root;

/** Answers each length and source with a line. `compile` runs nothing, and also finds a `return` outside its function. */
const pythonLoop = `
import sys
for length in sys.stdin.buffer:
    source, answer = sys.stdin.buffer.read(int(length)), ""
    try:
        compile(source, "", "exec", dont_inherit=True)
    except SyntaxError as error:
        answer = "%d %s" % (error.lineno or 0, " ".join(error.msg.split()))
    except Exception:
        pass
    sys.stdout.buffer.write(answer.encode("utf-8", "replace") + b"\\n")
    sys.stdout.flush()
`;

/** Python takes tens of milliseconds to start, so one process checks every file of a run. */
function startPython(program: string, signal: AbortSignal): Parser {
  // -I and -S keep out PYTHONPATH, the working folder and site-packages, whose .pth files are code.
  const child = Bun.spawn([program, "-I", "-S", "-W", "ignore", "-c", pythonLoop], {
    cwd: neutralFolder,
    stdio: ["pipe", "pipe", "ignore"],
    signal,
    killSignal: "SIGKILL",
    windowsHide: true,
  });
  const answers = child.stdout.pipeThrough(new TextDecoderStream()).getReader();
  let isWorking = true;

  async function exchange(content: Uint8Array): Promise<string | undefined> {
    await child.stdin.write(Buffer.concat([Buffer.from(`${content.length}\n`), content]));
    await child.stdin.flush();
    let answer = "";
    while (!answer.endsWith("\n")) {
      const { value } = await answers.read();
      if (value === undefined) return undefined;
      answer += value;
    }
    return answer;
  }

  async function ask(content: Uint8Array): ReturnType<Parser> {
    const answer = isWorking ? await within(maxWaitMs, exchange(content)).catch(() => undefined) : undefined;
    // A late answer would be taken for the next file's.
    isWorking = answer !== undefined;
    const [, line, message] = /^(\d+) (.*)/.exec(answer ?? "") ?? [];
    return message ? { message, line: Number(line) || undefined } : undefined;
  }

  let turn: ReturnType<Parser> = Promise.resolve(undefined);
  return (content) => {
    turn = turn.then(() => ask(content));
    return turn;
  };
}

/**
 * The user's Python, which runs until the signal aborts. A version manager's shim takes a tenth of a second to start,
 * so a plain interpreter further along the PATH looks first, and the shim only confirms an error.
 */
export function python(programs: string[], signal: AbortSignal): Parser | undefined {
  const [chosen] = programs;
  if (!chosen) return undefined;
  const plain = programs.find((program) => basename(dirname(program)) !== "shims") ?? chosen;
  const first = startPython(plain, signal);
  if (plain === chosen) return first;
  const confirming = once(() => startPython(chosen, signal));
  return async (content) => (await first(content)) && confirming()(content);
}

export function gofmt(program: string): Parser {
  return async (content) => {
    const child = Bun.spawn([program], {
      cwd: neutralFolder,
      stdio: [content, "ignore", "pipe"],
      timeout: maxWaitMs,
      windowsHide: true,
    });
    const [, line, message] = /^<standard input>:(\d+):\d+: (.*)/.exec(await child.stderr.text()) ?? [];
    return message ? { message, line: Number(line) } : undefined;
  };
}
