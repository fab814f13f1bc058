import { captureEnds } from "../process/capture.ts";
import { runProcess } from "../process/run.ts";
import type { ActionContext, Context } from "../runtime/context.ts";
import { CadetError } from "../support/errors.ts";
import { gitProgram, hookVariables, tryGit } from "../workspace/git/git.ts";
import { maxShellTimeoutMs, shellLaunch } from "./shell.ts";

const maxOutputChars = 20_000;

async function runAtTerminal({ workspace, signal }: Context, args: string[], stdin?: string) {
  const { exitCode, stdout, stderr } = await tryGit(workspace, args, { stdin, signal });
  return { exitCode, output: `${stderr}${stdout}`.trim(), hint: undefined };
}

async function runUnattended(context: ActionContext, args: string[], stdin?: string) {
  const launch = await shellLaunch("", context);
  const env = Object.fromEntries(Object.entries(launch.env).filter(([name]) => !hookVariables.includes(name)));
  const capture = captureEnds(maxOutputChars);
  const options = {
    ...launch,
    argv: [gitProgram(), ...args],
    cwd: context.workspace.root,
    env,
    stdin,
    onOutput: capture.add,
  };
  const { exitCode, stopped } = await runProcess(options, maxShellTimeoutMs, context.signal);
  const output = capture.text().trim();
  const hint = stopped === "timeout" ? "It ran out of time." : await launch.explain(output, exitCode !== 0);
  return { exitCode, output, hint };
}

/**
 * Runs a git command that may start the repository's hooks and filters, and gives what it printed. A person's own
 * command can prompt for a passphrase. Any other runs as a shell command would: no terminal, confined if confined.
 */
export async function actWithGit(context: ActionContext, args: string[], stdin?: string): Promise<string> {
  const attended = context.caller === "person" && context.runtime.front.kind === "cli" && !context.confined;
  const { exitCode, output, hint } = await (attended ? runAtTerminal : runUnattended)(context, args, stdin);
  if (exitCode === 0) return output;
  const reason = output || `Exit code ${exitCode} and no message, which usually means that a hook refused.`;
  throw new CadetError(
    [`git ${args.find((word) => /^[a-z][a-z-]*$/.test(word))} failed:`, reason, hint].filter(Boolean).join("\n"),
  );
}

/** Arguments that make git read `pathspecs` from its input, where no number of them is too many. */
export const pathspecsOnStdin = ["--pathspec-from-file=-", "--pathspec-file-nul"];

export function pathspecs(names: string[], magic = "literal"): string {
  return names.map((name) => `:(${magic})${name}\0`).join("");
}
