import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { accessPolicyOf } from "../../lib/runtime/access-policy.ts";
import { type Context, deriveContext } from "../../lib/runtime/context.ts";
import { verdictOn } from "../../lib/security/verdict.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { decodeText } from "../../lib/support/files.ts";
import { showControlCharacters } from "../../lib/support/text.ts";
import { pipedInput } from "../files/piped.ts";

const input = type({ "line?": "string", "null?": "boolean" });

async function linesToJudge({ line, null: separated }: typeof input.infer, context: Context): Promise<string[]> {
  if (line !== undefined && !separated) return [line];
  if (line !== undefined || !separated) {
    throw new CadetError("Give one line, as in `cadet policy 'npm test'`, or -z and the lines on standard input.");
  }
  const lines = decodeText((await pipedInput(context, true)) ?? new Uint8Array()).split("\0");
  return lines.at(-1) === "" ? lines.slice(0, -1) : lines;
}

export default defineCommand({
  input,
  args: {
    line: { help: "The shell line, in quotes", positional: "shell" },
    null: { help: "Judge the NUL-separated lines on standard input", alias: "z" },
  },
  about:
    "For each line it prints runs, asks or refused, a tab, and the reason. Nothing is run. " +
    "The global options count, as in `cadet -y --deny 'bash(rm *)' policy 'rm x'`.",
  access: () => [],
  async run(given, context) {
    const policy = accessPolicyOf(deriveContext(context, { caller: "model" }), ["bash"]);
    const data = [];
    for (const line of await linesToJudge(given, context)) data.push({ line, ...(await verdictOn(line, policy)) });
    const rows = data.map(({ verdict, reason }) => `${verdict}\t${showControlCharacters(reason.replace(/\s+/g, " "))}`);
    return { text: rows.join("\n"), data };
  },
});
