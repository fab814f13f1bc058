import { type } from "arktype";
import { defineCommand } from "../../lib/commands/command.ts";
import config from "../configuration/config.ts";

export default defineCommand({
  input: type({ "name?": "string" }),
  args: { name: { help: "A setting such as ai.model, or a section such as ai", positional: true } },
  about: "It changes nothing. `config` and `preferences` save settings.",
  access: () => [],
  run: ({ name }, context) => config.run({ name }, context),
});
