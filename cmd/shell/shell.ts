import { defineCommand } from "../../lib/commands/command.ts";
import { CadetError } from "../../lib/support/errors.ts";

/** `cadet shell` opens the shell before any command is looked up, so this runs only where that cannot be done. */
export default defineCommand({
  about: "The same as cadet -i.",
  access: () => [],
  run(_input, { runtime }) {
    if (runtime.front.kind === "shell") return { text: "", note: "The shell is already open." };
    throw new CadetError("The shell cannot open from here. Run `cadet shell` by itself in a terminal.");
  },
});
