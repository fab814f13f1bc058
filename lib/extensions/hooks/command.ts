// Runs a hook that is a program. Every such hook is started here.

import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { shellLaunch } from "../../actions/shell.ts";
import { quote } from "../../commands/words.ts";
import { captureEnds } from "../../process/capture.ts";
import { runProcess } from "../../process/run.ts";
import type { Context } from "../../runtime/context.ts";
import type { Fields } from "../../support/json.ts";
import { keptSecret } from "../claude-setup.ts";
import { fillVariables, locationVariables } from "../setup-files.ts";
import type { Hook } from "./config.ts";
import type { HookOutput } from "./reply.ts";

/** A reply in JSON must be read whole. What is then passed on is shorter. */
const maxOutputChars = 1_000_000;

/** With `args`, each word reaches the program as it is, and only the variables that locate files are filled in. */
function lineOf({ target, fields }: Hook, variables: Record<string, string>): string {
  if (!Array.isArray(fields.args) && fields.shell !== "powershell") return target;
  const words = Array.isArray(fields.args) ? [target, ...fields.args] : ["pwsh", "-NoProfile", "-Command", target];
  return `exec ${words.map((word) => quote(fillVariables(String(word), variables))).join(" ")}`;
}

/** The variables that a start hook exported in the file that it was given, as the shell reads them. */
async function exportedBy(file: string, start: (line: string) => Promise<HookOutput>): Promise<Record<string, string>> {
  if (!existsSync(file)) return {};
  const { stdout } = await start(`env -0; printf '\\0'; . ${quote(file)} >/dev/null; env -0`);
  const [before = [], after = []] = stdout.split("\0\0").map((listing) => listing.split("\0"));
  const added = after.filter((entry) => !before.includes(entry)).map((entry) => /^([A-Za-z]\w*)=(.*)$/s.exec(entry));
  return Object.fromEntries(added.flatMap((match) => (match ? [match.slice(1)] : [])));
}

/** Runs the hook with the event as JSON on its standard input, until it ends or the context's signal stops it. */
export async function runCommandHook(hook: Hook, input: Fields, context: Context): Promise<HookOutput> {
  const { runtime, workspace, signal } = context;
  const { file, event } = hook;
  const { everywhere, inShell } = runtime.environment;
  const folder = mkdtempSync(join(tmpdir(), "cadet-hook-"));
  const [errorFile, envFile] = [join(folder, "stderr"), join(folder, "env.sh")];
  // An agent in a worktree has its own copy of the hook's folder.
  const cwd = join(workspace.root, relative(runtime.workspace.root, file.folder));
  const variables = {
    ...locationVariables(workspace, file),
    CLAUDE_CODE_SESSION_ID: runtime.session?.id ?? "",
    ...(event === "SessionStart" && { CLAUDE_ENV_FILE: envFile }),
  };

  async function start(line: string): Promise<HookOutput> {
    // A project's hook runs the project's scripts, which a model can edit. It must not be a way out of confinement.
    const confined = file.scope === "project";
    // A process's two outputs arrive as one, and a hook's mean different things.
    const launch = await shellLaunch(`exec 2>${quote(errorFile)}\n${line}`, { ...context, caller: "model", confined });
    const env: Record<string, string> = { ...launch.env, ...variables };
    // For the same reason, what a project's hook exported must not steer the user's own hooks.
    for (const name of confined ? [] : Object.keys(inShell)) {
      const original = everywhere[name] ?? process.env[name];
      if (original === undefined) delete env[name];
      else if (name in env) env[name] = original;
    }
    const stdout = captureEnds(maxOutputChars);
    const options = { ...launch, cwd, env, stdin: `${JSON.stringify(input)}\n`, onOutput: stdout.add };
    const { exitCode } = await runProcess(options, Number.POSITIVE_INFINITY, signal);
    signal.throwIfAborted();
    const stderr = existsSync(errorFile) ? await Bun.file(errorFile).slice(0, maxOutputChars).text() : "";
    return { exitCode, stdout: stdout.text().trim(), stderr: stderr.trim() };
  }

  try {
    const output = await start(lineOf(hook, variables));
    for (const [name, value] of Object.entries(await exportedBy(envFile, start)))
      inShell[name] = keptSecret(runtime, name, value);
    return output;
  } finally {
    rmSync(folder, { recursive: true, force: true });
  }
}
