// `security.ask`: what a model may do only when a person says yes, whatever else would approve it.
import type { AccessPolicy, Decision } from "./policy.ts";

/** An ask rule covers exactly what it would forbid as a deny rule, so the access is decided again with it as one. */
export async function withAskRules(
  policy: AccessPolicy,
  subject: string,
  decideUnder: (policy: AccessPolicy) => Promise<Decision>,
): Promise<Decision> {
  const decision = await decideUnder(policy);
  const rules = policy.settings["security.ask"];
  if (rules.length === 0 || policy.caller === "person" || decision.refusal) return decision;
  const { refusal } = await decideUnder({ ...policy, settings: { ...policy.settings, "security.deny": rules } });
  if (!refusal) return decision;
  const reason = refusal
    .replace("security.deny", "security.ask")
    .replace(/forbids this.*/s, "asks for a person's yes.");
  const { title = "Allow this?", detail = subject } = decision.question ?? {};
  return {
    ...decision,
    question: { needs: "person", title, detail, reason, remedy: `${reason} -y does not cover it.` },
  };
}
