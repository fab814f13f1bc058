// lib/security decides what a caller may do, and what text may leave. It asks nobody and runs no command of a model's.

import type { Access } from "./access.ts";
import { withAskRules } from "./ask-rules.ts";
import { decideRead, decideWrite } from "./file-access.ts";
import { type AccessPolicy, allowRules, approval, type Decision, denial } from "./policy.ts";
import { unlessFullAccess } from "./restrictions.ts";

/** An action that a person may simply take, and that a model needs approval for. */
function decideGated(policy: AccessPolicy, title: string, subject: string, detail = subject): Decision {
  const refusal = denial(policy, [], [subject]);
  if (refusal || policy.caller === "person" || allowRules(policy, [], [subject]).length > 0) return { refusal };
  return { question: approval(title, detail, policy.tools[0] ?? "*") };
}

/** The one place where access is decided. It asks nobody and changes nothing. */
export function decide(access: Access, policy: AccessPolicy): Promise<Decision> {
  if (access.kind === "check") return decideByKind(access, policy);
  const subject =
    "path" in access ? access.path : "command" in access ? access.command : "url" in access ? access.url : "";
  return withAskRules(policy, subject, (rules) => decideByKind(access, rules));
}

async function decideByKind(access: Access, policy: AccessPolicy): Promise<Decision> {
  const { caller, settings, readOnlyReason } = policy;
  switch (access.kind) {
    case "read":
      return decideRead(policy, access.path, access.recursive);
    case "write":
      return decideWrite(policy, access.path, access.confirm);
    case "shell": {
      if (!settings["security.shell"])
        return { refusal: "Shell commands are turned off (--no-shell, security.shell)." };
      return (await import("./shell-access.ts")).decideShell(policy, access.command, access.forced, access.typedInto);
    }
    case "check":
      return { changes: !readOnlyReason, exposes: "anything" };
    case "push": {
      const { decideShell, forcePushQuestion } = await import("./shell-access.ts");
      const decision = decideShell(policy, access.command, true);
      return access.force && !decision.refusal
        ? { ...decision, question: forcePushQuestion(access.command) }
        : decision;
    }
    case "fetch":
      // A development server on this machine may print its settings.
      return { ...decideGated(policy, "Fetch this address?", access.url), exposes: "anything" };
    case "subagent":
      if (!settings["agent.subagents"])
        return { refusal: "Sub-agents are turned off (--no-subagents, agent.subagents)." };
      return decideGated(policy, "Start a sub-agent?", access.detail);
    case "effect":
      if (readOnlyReason) return { refusal: readOnlyReason };
      return {
        ...decideGated(policy, access.title, access.subject, access.detail),
        changes: true,
        irreversible: access.irreversible,
        exposes: "anything",
      };
    case "setup":
      if (caller === "person") return {};
      return { refusal: unlessFullAccess(policy, "Only the user may change cadet's setup or session.") };
    case "consent": {
      if (caller === "model") return { refusal: "Only the user may run this command." };
      if (access.changesFiles && readOnlyReason) return { refusal: readOnlyReason };
      const { question: title, detail = "" } = access;
      return access.forced ? {} : { question: { needs: "consent", title, detail, remedy: "Pass -f." } };
    }
  }
}
