import { defineCommand } from "../../lib/commands/command.ts";
import { setUpConnection } from "../../lib/providers/setup/flow.ts";
import { forgetModels } from "../../lib/runtime/model.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { changesSetup, interviewOf, switchProvider, warnIfOverridden } from "./setup.ts";

export default defineCommand({
  about: "Asks for the provider, its address, a key or a sign-in, and the model. Nothing is saved until you confirm.",
  access: changesSetup,
  async run(_input, context) {
    const instead = "In a script, use `cadet login <provider> --key-stdin` and `cadet models use <provider> <model>`.";
    const change = await switchProvider(context, () => setUpConnection(interviewOf(context, instead)));
    // Even a discarded setup may have signed an account out.
    forgetModels(context.runtime);
    if (!change) throw new CadetError("Setup was discarded. No setting changed.", "stopped");
    warnIfOverridden(context);
    const { connector, model } = change;
    return { text: `Saved. cadet now uses ${connector.id}/${model}.`, data: { provider: connector.id, model } };
  },
});
