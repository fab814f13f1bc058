import { type } from "arktype";
import type { Outcome } from "../../lib/agent/agent.ts";
import { carryOn, converse } from "../../lib/agent/chat.ts";
import { readRequest, type UserRequest } from "../../lib/agent/input.ts";
import { resumable } from "../../lib/agent/resumable.ts";
import { asTask } from "../../lib/agent/task.ts";
import { joinChecks } from "../../lib/agent/verdict/join-checks.ts";
import { adoptCheck } from "../../lib/agent/verdict/verdict.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { shellCommandOf } from "../../lib/harness/check.ts";
import { runRecorded } from "../../lib/harness/run.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { deriveContext } from "../../lib/runtime/context.ts";
import { withNote } from "../../lib/runtime/result.ts";
import { CadetError } from "../../lib/support/errors.ts";

const input = type({
  "task?": "string",
  "check?": "string",
  "maxSteps?": "number.integer >= 0",
  "timeout?": "number >= 0",
  "yes?": "boolean",
  "verbose?": "boolean",
  "classic?": "boolean",
});

type Options = typeof input.infer;

async function underHarness(person: Context, request: UserRequest, options: Options): Promise<Outcome> {
  const { runtime, task } = person;
  if (runtime.options.executePlan)
    throw new CadetError("agent makes no plan to execute. Leave --execute-plan out, or run the task without agent.");
  let record: string | undefined;
  // The conversation and the record hold the request, so the resume point needs only a name for it.
  const point = { command: "agent", input: { ...options, task: task.title } };
  const outcome = await asTask(person, (context) =>
    resumable(context, point, {} as { record?: string; uberAsked?: number }, ({ state, save, isResumed }) =>
      runRecorded(context, {
        request,
        check: options.check,
        verbose: options.verbose,
        progress: state,
        resumes: state.record,
        continuation: isResumed && state.record ? carryOn : undefined,
        onRecord(name) {
          record = state.record = name;
          save();
        },
      }),
    ),
  );
  return withNote(outcome, record && `To read this run's record: cadet runs show ${record}`);
}

export default defineCommand({
  input,
  args: {
    task: { help: "What to do. Without it, standard input is the task", positional: "task" },
    check: { help: "A shell command that decides when the task is done", alias: "c", once: true },
    maxSteps: { help: "Most model requests. 0 is no limit", alias: "m" },
    timeout: { help: "Most seconds for the whole run. 0 is no limit", alias: "t" },
    yes: { help: "Approve changes and commands without asking", alias: "y", grants: true },
    verbose: { help: "Show each prediction and what came of it", alias: "v" },
    classic: { help: "Use chat's loop, with no gate, ledger or record" },
  },
  about: "Each change is predicted, passes a commit gate, and goes in a hash-chained ledger under .cadet/runs.",
  access: () => [],
  async run(given, context) {
    const { runtime, settings, workspace } = context;
    const request = await readRequest(given.task, context);
    if (given.check?.trim() === "") throw new CadetError('-c needs a shell command, as in -c "npm test".');
    const check = joinChecks([given.check && shellCommandOf(given.check, workspace), runtime.options.check]);
    const maxSteps = given.maxSteps ?? settings["agent.maxSteps"];
    const timeout = given.timeout ?? settings["agent.maxSeconds"];
    const budgeted = deriveContext(context, {
      settings: {
        ...settings,
        "agent.maxSteps": maxSteps,
        "agent.maxSeconds": timeout,
        "security.requireConfirmation": settings["security.requireConfirmation"] && !given.yes,
      },
    });

    if (runtime.mode === "agent") await adoptCheck(budgeted, check);
    return given.classic
      ? converse(budgeted, request)
      : underHarness(budgeted, request, { ...given, check, maxSteps, timeout });
  },
});
