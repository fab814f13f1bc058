import type { Command, Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";

/** Something worked out in full, shown to a person, and then done just as it was shown. */
export interface Proposal {
  question: string;
  detail: string;
  changesFiles: boolean;
  carryOut(): CommandResult | Promise<CommandResult>;
}

export const forceArg = { help: "Do not ask", alias: "f" };

const proposals = new WeakMap<object, Proposal>();

/** The `access` and `run` of a command that needs a person's own yes. */
export function byConsent<Input extends { force?: boolean }>(
  propose: (input: Input, context: Context) => Promise<Proposal>,
): Pick<Command<Input>, "access" | "run"> {
  return {
    async access(input, context) {
      const proposal = await propose(input, context);
      proposals.set(input, proposal);
      const { question, detail, changesFiles } = proposal;
      return [{ kind: "consent", question, detail, changesFiles, forced: input.force }];
    },
    run: (input) => (proposals.get(input) as Proposal).carryOut(),
  };
}
