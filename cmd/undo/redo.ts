import { defineCommand } from "../../lib/commands/command.ts";
import { reversalOfLastUndo } from "../../lib/undo/restore/take-back.ts";
import { byConsent } from "./proposal.ts";
import { nothingTo, proposeRestore, type RestoreInput, restoreArgs, restoreInput } from "./take-back.ts";

export default defineCommand({
  input: restoreInput,
  args: restoreArgs,
  ...byConsent<RestoreInput>(async (input, context) => {
    const reversal = reversalOfLastUndo(context.workspace);
    if (!reversal) throw nothingTo("redo", context);
    // An undo's title names what it took back.
    const { title } = reversal.header;
    return proposeRestore(
      { question: `Bring back ${title}?`, outcome: `Brought back ${title}`, reversal },
      input,
      context,
    );
  }),
});
