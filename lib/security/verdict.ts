// Says in words what would become of a model's shell line, for `cadet policy`.

import { decide } from "./decide.ts";
import type { AccessPolicy, Decision, Question } from "./policy.ts";

export interface LineVerdict {
  verdict: "runs" | "asks" | "refused";
  reason: string;
}

function whyItRuns({ changes, needsReaderSandbox, question }: Decision, policy: AccessPolicy): string {
  if (needsReaderSandbox) return "It only reads, and the kernel holds it to that.";
  if (!changes && !question) return "It only reads.";
  if (policy.fullAccess) return "--full-access allows it.";
  const allowance = question ? "Approval is automatic." : "An allow rule covers it.";
  return `${allowance} It is ${policy.settings["security.isolation"] ? "" : "not "}confined.`;
}

function whyItAsks({ needs, reason, remedy }: Question, { settings }: AccessPolicy): string {
  const isJudged = needs === "approval" && settings["security.commandApproval"] === "auto";
  return `${reason ?? "It is not proved read-only."} ${isJudged ? "The judging model decides." : remedy}`;
}

export async function verdictOn(line: string, policy: AccessPolicy): Promise<LineVerdict> {
  const actions = policy.settings["security.allowedActions"].map((name) => name.toLowerCase());
  if (actions.length > 0 && !actions.includes("bash"))
    return { verdict: "refused", reason: "bash is not in security.allowedActions." };
  const decision = await decide({ kind: "shell", command: line }, policy);
  const { refusal, question } = decision;
  if (refusal) return { verdict: "refused", reason: refusal };
  if (question && !(question.needs === "approval" && policy.approvesAll))
    return { verdict: "asks", reason: whyItAsks(question, policy) };
  return { verdict: "runs", reason: whyItRuns(decision, policy) };
}
