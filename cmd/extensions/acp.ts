import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import { CadetError } from "../../lib/support/errors.ts";

export default defineCommand({
  about: "An editor starts this. Global options, such as --model or --allow, apply to each of its sessions.",
  input: type({}),
  args: {},
  access: () => [{ kind: "setup" }],
  async run(_, context) {
    if (context.runtime.front.kind !== "cli") {
      throw new CadetError("acp needs standard input and output to itself. Have your editor run `cadet acp`.");
    }
    await (await import("../acp/server.ts")).serve(context);
    return { text: "" };
  },
});
