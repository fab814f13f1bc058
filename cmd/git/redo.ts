import { defineCommand } from "../../lib/commands/command.ts";
import { byConsent } from "./proposal.ts";
import { proposeReversal, type RestoreInput, restoreArgs, restoreInput } from "./take-back.ts";

export default defineCommand({
  input: restoreInput,
  args: restoreArgs,
  ...byConsent<RestoreInput>((input, context) => proposeReversal("redo", input, context)),
});
