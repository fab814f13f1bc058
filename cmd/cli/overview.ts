import { describeOptions } from "../../lib/commands/options.ts";
import { listCommands } from "../../lib/commands/usage.ts";
import { groups } from "../registry.ts";
import { globalOptions } from "./global-options.ts";

const introduction = `cadet is a coding agent for terminals and scripts.

  cadet                              open the full-screen shell
  cadet [options] "<task>"           do a task; standard input is attached to it
  echo "<task>" | cadet [options]    do the task that is piped in
  cadet [options] <command> [args]   run a command; \`cadet help <command>\` explains it

Exit codes: 0 done, 1 failed, 69 model unreachable, 77 needs approval, 130 stopped.`;

export async function overview(): Promise<string> {
  return [introduction, listCommands(groups), "OPTIONS", await describeOptions(globalOptions)].join("\n\n");
}
