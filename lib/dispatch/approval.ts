import type { ApprovalRequest } from "../events.ts";
import { type Action, askerOf, type Context } from "../runtime/context.ts";
import { addGrant } from "../runtime/grants.ts";
import { approvesAll } from "../runtime/mode.ts";
import type { CommandResult } from "../runtime/result.ts";
import type { Question } from "../security/policy.ts";
import { CadetError } from "../support/errors.ts";
import { headline } from "../support/text.ts";
import { describeChange, type PlannedChange } from "../workspace/changes.ts";

type ApprovalOutcome = { seenByPerson: boolean } | { declined: CommandResult };

const stopped: ApprovalOutcome = {
  declined: { text: "Declined, so nothing was done.", status: "stopped", endsRun: true },
};

async function shownInFull(
  questions: Question[],
  planned: PlannedChange[] | undefined,
  { workspace }: Context,
): Promise<Pick<ApprovalRequest, "detail" | "format">> {
  if (!planned?.length) return { detail: questions.map(({ detail }) => detail).join("\n"), format: "plain" };
  const diffs = planned.map(async (change) => {
    const { path, diff } = await describeChange(workspace, change, Number.POSITIVE_INFINITY);
    const mode = change.mode === undefined ? "" : `, mode ${change.mode.toString(8)}`;
    const kind = change.isLink ? ", symbolic link" : "";
    return `${path} (${change.before ? (change.after ? "changed" : "deleted") : "new"}${kind}${mode})\n${diff}`;
  });
  return { detail: (await Promise.all(diffs)).join("\n"), format: "diff" };
}

/** Gets every question that an action raises answered, by whoever may answer it. Throws `blocked` when nobody can. */
export async function obtainApproval(
  action: Action,
  planned: PlannedChange[] | undefined,
  context: Context,
): Promise<ApprovalOutcome> {
  const { runtime, settings, caller, signal, emit } = context;
  const { questions } = action;
  const question = questions.find(({ needs }) => needs !== "approval") ?? questions[0];
  if (!question) return { seenByPerson: false };
  const { needs, title, reason, remedy } = question;
  const tool = action.tool ?? action.name;

  if (needs === "approval") {
    if (approvesAll(context)) return { seenByPerson: false };
    if (caller === "model" && settings["security.commandApproval"] === "auto") {
      await (await import("./automatic-approval.ts")).approveByModel(action, question, context);
      return { seenByPerson: false };
    }
  }

  const asker = askerOf(context);
  if (!asker) {
    const subject = headline(needs === "consent" ? title : `${tool} ${question.detail}`, 200);
    throw new CadetError(`Nobody can be asked to approve: ${subject}\n${remedy}`, "blocked");
  }
  const shown = await shownInFull(questions, planned, context);
  if (caller === "person")
    return (await asker.confirm(title, { detail: shown.detail }, signal)) ? { seenByPerson: true } : stopped;

  const scopes = needs === "approval" ? (await import("./approval-scope.ts")).scopesOf(action, context) : [];
  const scope = scopes.map(({ description }) => description).join(" and ") || undefined;
  const answer = await asker.approve(
    {
      ...shown,
      title,
      reason,
      tool: needs === "approval" ? tool : undefined,
      scope,
      step: action.step,
      files: planned,
    },
    signal,
  );
  if (answer.choice === "session" || answer.choice === "project")
    for (const { rule, label } of scopes) await addGrant(runtime, { rule, label, lasts: answer.choice });
  emit({ type: "approval", title, subject: headline(question.detail), choice: answer.choice });
  if (answer.choice !== "no") return { seenByPerson: true };
  if (!answer.instruction) return stopped;
  return {
    declined: { text: `The user declined this, and said: ${answer.instruction}`, status: "failed", skipsRest: true },
  };
}
