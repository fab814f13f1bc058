import { mayReach, pathSubjects } from "./paths.ts";
import { allowRules, approval, type Decision, denial, type Policy, type Question, readsAreFree } from "./policy.ts";
import { type ScreenedCommand, type Screening, screenShell } from "./shell/screen.ts";

const sandboxPrograms = "echo pwd cd ls dir cat type grep find git mvn npm yarn python java javac node".split(" ");
const title = "Run this command?";

export function forcePushQuestion(line: string): Question {
  const remedy = "A force push needs a person's yes each time. Run it from a terminal.";
  return { needs: "person", title, detail: line, reason: "It can discard commits on the remote.", remedy };
}

function settingsRefusal(policy: Policy, { commands, reads, writes, unreadable }: Screening): string | undefined {
  const { settings } = policy;
  if (settings["security.sandboxMode"]) {
    const listed = settings["security.allowedCommands"];
    const allowed = listed.length > 0 ? listed : sandboxPrograms;
    const other = commands.find(({ program }) => !allowed.includes(program))?.program ?? unreadable;
    if (other) return `Sandbox mode does not allow ${other}. security.allowedCommands allows: ${allowed.join(" ")}.`;
  }
  const remote = commands.find(({ effect }) => effect === "remote");
  if (remote && !settings["security.allowRemoteExecution"]) {
    return `${remote.program} acts on another machine, and security.allowRemoteExecution is off.`;
  }
  const byPath = { ...policy, tools: [] };
  return (
    denial(
      policy,
      ["bash"],
      commands.map(({ text }) => text),
    ) ??
    reads.map((path) => denial(byPath, ["read"], pathSubjects(policy, path))).find(Boolean) ??
    writes.map((path) => denial(byPath, ["write", "edit"], pathSubjects(policy, path))).find(Boolean)
  );
}

const isUncovered = ({ effect }: ScreenedCommand): boolean => effect === "uncovered" || effect === "remote";

/** A rule names a command when its literal start is already such a command: `git push*` does, `git *` does not. */
function isNamedByRule(policy: Policy, command: ScreenedCommand): boolean {
  return allowRules(policy, ["bash"], [command.text]).some(({ pattern = "" }) =>
    screenShell(pattern.split("*")[0] ?? "", policy.workspace).commands.some(isUncovered),
  );
}

function questionFor(policy: Policy, line: string, screening: Screening): Question | undefined {
  const { commands, reads, writes, unreadable } = screening;
  const unnamed =
    policy.caller === "model" && commands.find((command) => isUncovered(command) && !isNamedByRule(policy, command));
  if (unnamed) {
    const rule = `bash(${unnamed.text.split(" ").slice(0, 3).join(" ").replaceAll("'", "*")}*)`;
    const reason = "Neither undo nor confinement covers it.";
    return { needs: "person", title, detail: line, reason, remedy: `-y does not cover it. Pass --allow '${rule}'.` };
  }
  if (allowRules(policy, ["bash"], []).length > 0) return undefined;

  const readsInside = reads.every((path) => mayReach(policy, "read", path));
  const isAllowed = (command: ScreenedCommand) =>
    (command.effect === "read" && readsInside && readsAreFree(policy)) ||
    allowRules(policy, ["bash"], [command.text]).length > 0;
  const open = commands.find((command) => !isAllowed(command));
  const mayWrite = (path: string) =>
    allowRules({ ...policy, tools: [] }, ["write", "edit"], pathSubjects(policy, path)).length > 0;
  if (!open && !unreadable && writes.every(mayWrite)) return undefined;
  if (allowRules(policy, ["bash"], [line]).some(({ pattern }) => pattern === line || pattern === "*")) return undefined;

  const reason = unreadable
    ? `Part of it cannot be checked: ${unreadable}`
    : readsInside
      ? undefined
      : "It reads outside the project.";
  const question = approval(
    title,
    line,
    open && !unreadable ? `bash(${open.text.split(" ").slice(0, 2).join(" ")}*)` : "bash",
    reason,
  );
  return policy.caller === "person" ? { ...question, remedy: "Pass -f." } : question;
}

export function decideShell(policy: Policy, line: string, forced = false): Decision {
  const screening = screenShell(line, policy.workspace);
  const { commands, writes, unreadable } = screening;
  const changes = Boolean(unreadable) || writes.length > 0 || commands.some(({ effect }) => effect !== "read");
  const irreversible = commands.some(({ effect }) => effect !== "read" && effect !== "change");
  const frozen = changes && policy.frozen ? `${policy.frozen} This command is not provably read-only.` : undefined;
  const refusal = screening.refusal ?? frozen ?? settingsRefusal(policy, screening);
  if (refusal) return { refusal };
  if (commands.some(({ effect }) => effect === "force-push"))
    return { changes, irreversible, question: forcePushQuestion(line) };
  return {
    changes,
    irreversible,
    question: forced && policy.caller === "person" ? undefined : questionFor(policy, line, screening),
  };
}
