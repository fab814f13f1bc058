import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { fromArgv } from "../../lib/commands/words.ts";
import { runWords } from "../../lib/dispatch/submit.ts";
import { CadetError } from "../../lib/support/errors.ts";

export default defineCommand({
  about: "An editor starts this. Global options, such as --model or --allow, apply to each of its sessions.",
  input: type({ "login?": "boolean" }),
  args: { login: { help: "Set up a provider at the terminal and exit, which is how an editor signs you in" } },
  access: () => [{ kind: "setup" }],
  async run({ login }, context) {
    if (login) return runWords(fromArgv(["auth"]), context);
    if (context.runtime.front.kind !== "cli") {
      throw new CadetError("acp needs standard input and output to itself. Have your editor run `cadet acp`.");
    }
    await (await import("../acp/server.ts")).serve(context);
    return { text: "" };
  },
});
