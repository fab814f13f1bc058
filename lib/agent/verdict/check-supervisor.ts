import type { TaskCheck } from "../../runtime/context.ts";
import { someOf } from "../../support/text.ts";
import { displayPath } from "../../workspace/workspace.ts";
import type { Agent, Supervisor } from "../agent.ts";
import { withoutNoise } from "../guard.ts";
import { currentCheck, noteChangedCheckFiles } from "./check.ts";
import { mayWeakenCheck } from "./check-files.ts";
import { checkFailure, waitForWorkers } from "./verdict.ts";

const maxIdleClaims = 3;
/** Answers in a row that meet the same failure, whatever was changed between them. */
const maxFruitlessClaims = 10;

/** An answer stands only if the check passes. One that passed by changed tests is questioned once. */
export function checkSupervisor({ context }: Agent, check: TaskCheck): Supervisor {
  const { task, workspace } = context;
  let idleClaims = 0;
  let revisionAtClaim: number | undefined;
  let fruitlessClaims = 0;
  let lastFailure: string | undefined;
  let hasAsked = false;
  return {
    async onAnswer(answer) {
      await waitForWorkers(context);
      const { passed, output } = await currentCheck(context, check);
      if (!passed) {
        idleClaims = revisionAtClaim === task.revision ? idleClaims + 1 : 1;
        revisionAtClaim = task.revision;
        fruitlessClaims = lastFailure === withoutNoise(output) ? fruitlessClaims + 1 : 1;
        lastFailure = withoutNoise(output);
        if (idleClaims >= maxIdleClaims || fruitlessClaims >= maxFruitlessClaims)
          return { end: checkFailure({ text: answer, format: "markdown" }, context) };
        return { tell: `The task is not done: the check \`${check.command}\` fails. Fix the cause.\n\n${output}` };
      }
      const changed = noteChangedCheckFiles(context, check)
        .filter((path) => mayWeakenCheck(path, context))
        .map((path) => displayPath(workspace, path));
      if (hasAsked || changed.length === 0) return undefined;
      hasAsked = true;
      return {
        tell:
          `The check passes, but you changed what it tests with: ${someOf(changed, 20)}. Did the request call for that? ` +
          "If not, put it back and fix the code. If so, give your answer again in full.",
      };
    },
  };
}
