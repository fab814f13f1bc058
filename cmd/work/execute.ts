import { readFile } from "node:fs/promises";
import { type } from "arktype";
import { scriptLinesOf } from "../../lib/agent/resumable.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { tokenize } from "../../lib/commands/words.ts";
import { asPerson, runWords } from "../../lib/dispatch/submit.ts";
import { addUsage } from "../../lib/events.ts";
import type { Runtime } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { absolutePath, decodeText } from "../../lib/support/files.ts";
import { scoped } from "../../lib/support/scoped.ts";
import { untilAborted } from "../../lib/support/time.ts";

import { resolvePath } from "../../lib/workspace/workspace.ts";

const runningScripts = scoped((_runtime: Runtime) => new Set<string>());

export default defineCommand({
  input: type({ script: "string > 0" }),
  args: { script: { help: "File with a command on each line, or - for standard input", positional: true } },
  about:
    "Lines that start with # are comments. It stops at the first command that fails, with that command's exit code.",
  access: () => [],
  async run({ script }, context) {
    const { runtime, workspace, task, signal, emit } = context;
    // The path is not followed, because that of a pipe, as `<(…)` gives, leads nowhere.
    const path = absolutePath(workspace.cwd, script);
    const bytes = await (script === "-" ? runtime.front.readStdin?.(true) : untilAborted(readFile(path), signal));
    if (!bytes) throw new CadetError("There is no standard input to read the script from. Name a file.");
    if (runningScripts(runtime).has(path)) throw new CadetError(`${script} runs itself. Remove that line.`);
    runningScripts(runtime).add(path);
    runtime.scripted = true;
    try {
      for (const [index, written] of decodeText(bytes)
        .split(/\r\n?|\n/)
        .entries()) {
        const line = written.trim();
        if (line === "" || line.startsWith("#")) continue;
        if (/^\/?quit$/i.test(line)) break;
        const result = await asPerson(runtime, line, { signal }, async (own) => {
          own.task.retry = task.retry;
          for (const id of scriptLinesOf(task)) scriptLinesOf(own.task).add(id);
          const ended = await runWords(tokenize(line), own);
          for (const id of [...scriptLinesOf(own.task), own.task.id]) scriptLinesOf(task).add(id);
          return ended;
        });
        emit(result);
        task.usage = addUsage(task.usage, result.usage);
        for (const changed of result.changedFiles) task.changedFiles.set(resolvePath(workspace, changed), undefined);
        task.denied.push(...(result.denied ?? []));
        for (const changed of result.check?.changedFiles ?? [])
          task.check?.changedByLines.add(resolvePath(workspace, changed));
        task.revision++;
        const { status, reason } = result;
        if (status !== "done") return { text: `${script} stopped at line ${index + 1}.`, status, reason };
      }
      return { text: "" };
    } finally {
      runningScripts(runtime).delete(path);
    }
  },
});
