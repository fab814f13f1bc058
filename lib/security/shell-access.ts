import { statSync } from "node:fs";
import { relative } from "node:path";
import { once } from "../support/scoped.ts";
import { filesUnder } from "../workspace/tree.ts";
import { displayPath } from "../workspace/workspace.ts";
import { allowsPath, deniesPath } from "./path-rules.ts";
import { mayReach } from "./paths.ts";
import {
  type AccessPolicy,
  allowRules,
  approval,
  type Decision,
  denial,
  type Question,
  readsAreFree,
} from "./policy.ts";
import { createScanner } from "./redaction/scan.ts";
import { parseRule } from "./rules.ts";
import { type ScreenedCommand, type Screening, screenShell } from "./shell/screen.ts";

const sandboxPrograms = "echo pwd cd ls dir cat type grep find git mvn npm yarn python java javac node".split(" ");
const title = "Run this command?";

export function forcePushQuestion(line: string): Question {
  const remedy = "A force push needs a person's yes each time. Run it from a terminal.";
  return { needs: "person", title, detail: line, reason: "It can discard commits on the remote.", remedy };
}

function programRefusal({ settings }: AccessPolicy, { commands, unreadable }: Screening): string | undefined {
  const remote = commands.find(({ effect }) => effect === "remote");
  if (remote && !settings["security.allowRemoteExecution"]) {
    return `${remote.text} acts on another machine, and security.allowRemoteExecution is off.`;
  }
  if (!settings["security.sandboxMode"]) return undefined;
  const listed = settings["security.allowedCommands"];
  const allowed = listed.length > 0 ? listed : sandboxPrograms;
  const other = commands.find(({ program, redirectsTo }) => !redirectsTo && !allowed.includes(program))?.program;
  const problem = other ? `Sandbox mode does not allow ${other}.` : unreadable;
  return problem && `${problem} security.allowedCommands allows: ${allowed.join(" ")}.`;
}

/** A search through a folder would print the files in it that a rule closes. */
function searchRefusal(policy: AccessPolicy, folder: string): string | undefined {
  const closesFiles = policy.settings["security.deny"].some((rule) => parseRule(rule).tool === "read");
  if (!closesFiles || !statSync(folder, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  for (const file of filesUnder(folder)) {
    const refusal = deniesPath(policy, "read", file);
    if (refusal)
      return `${refusal} Search a folder that does not hold ${relative(folder, file)}, or use the grep tool.`;
  }
  return undefined;
}

function ruleRefusal(policy: AccessPolicy, line: string, screening: Screening): string | undefined {
  if (policy.settings["security.deny"].length === 0) return undefined;
  const { commands, reads, mentions, writes, searches } = screening;
  return [
    denial(policy, ["bash"], [line.trim(), ...commands.flatMap(({ text, gist }) => [text, gist])]),
    ...[...reads, ...mentions].map((path) => deniesPath(policy, "read", path)),
    ...writes.map((path) => deniesPath(policy, "write", path)),
    ...searches.map((folder) => searchRefusal(policy, folder)),
  ].find(Boolean);
}

const searchedPaths = ({ workspace }: AccessPolicy, { searches, showsHistory }: Screening): string[] =>
  showsHistory ? [...searches, workspace.root] : searches;

const nameScanner = once(() => createScanner(() => {}));

/** Why a line that only reads must be approved all the same. */
function doubtAboutReading(policy: AccessPolicy, screening: Screening): string | undefined {
  if (!screening.reads.every((path) => mayReach(policy, "read", path))) return "It reads outside the project.";
  for (const folder of screening.reshapes ? searchedPaths(policy, screening) : []) {
    for (const { credentialFiles } of nameScanner().tree(folder)) {
      const [file] = credentialFiles;
      if (file)
        return `It could print ${displayPath(policy.workspace, file)} in a form that hides its secrets from redaction.`;
    }
  }
  return undefined;
}

const isUncovered = ({ effect }: ScreenedCommand): boolean => effect === "uncovered" || effect === "remote";

const startsUncovered = (start: string, { workspace }: AccessPolicy): boolean =>
  screenShell(start, workspace).commands.some(isUncovered);

/** A rule names a command when its literal start is already such a command: `git push*` does, `git *` does not. */
function isNamedByRule(policy: AccessPolicy, { text }: ScreenedCommand): boolean {
  return allowRules(policy, ["bash"], [text]).some(({ pattern = "" }) =>
    startsUncovered(pattern.split("*")[0] ?? "", policy),
  );
}

function uncoveredQuestion(policy: AccessPolicy, line: string, { text }: ScreenedCommand): Question {
  const words = text.split(" ");
  const starts = [2, 3, 4, 5].map((count) => words.slice(0, count).join(" "));
  const start = starts.find((each) => startsUncovered(each, policy)) ?? text;
  const remedy = `-y does not cover it. Pass --allow 'bash(${start.replaceAll("'", "*")}*)'.`;
  return { needs: "person", title, detail: line, reason: "Neither undo nor confinement covers it.", remedy };
}

function questionFor(policy: AccessPolicy, line: string, screening: Screening): Question | undefined {
  const { commands, unreadable } = screening;
  const unnamed =
    policy.caller === "model" && commands.find((command) => isUncovered(command) && !isNamedByRule(policy, command));
  if (unnamed) return uncoveredQuestion(policy, line, unnamed);
  const coversLine = allowRules(policy, ["bash"], [line]).some(
    ({ pattern = "*" }) => pattern === "*" || pattern === line,
  );
  if (coversLine) return undefined;

  const doubt = doubtAboutReading(policy, screening);
  const isAllowed = ({ effect, text, redirectsTo }: ScreenedCommand) =>
    (effect === "read" && !doubt && readsAreFree(policy)) ||
    allowRules(policy, ["bash"], [text]).length > 0 ||
    (redirectsTo !== undefined &&
      redirectsTo.length > 0 &&
      redirectsTo.every((path) => allowsPath({ ...policy, tools: [] }, "write", path)));
  const open = commands.filter((command) => !isAllowed(command));
  // A bare redirection, as in `$(<file)`, reads with no command.
  if (open.length === 0 && !unreadable && !(doubt && commands.length === 0)) return undefined;

  const [only] = open.length === 1 && !unreadable ? open : [];
  const rule = only ? `bash(${only.text.split(" ").slice(0, 2).join(" ")}*)` : "bash";
  const question = approval(title, line, rule, unreadable ?? doubt);
  if (policy.caller === "person") return { ...question, remedy: "Pass -f." };
  return { ...question, commands: unreadable ? undefined : open.map(({ text }) => text) };
}

export function decideShell(policy: AccessPolicy, line: string, forced = false): Decision {
  const screening = screenShell(line, policy.workspace);
  const { commands, reads, unreadable } = screening;
  const changing = commands.find(({ effect }) => effect !== "read");
  const changes = Boolean(unreadable ?? changing);
  const why = changing ? `\`${changing.text}\` is not proved read-only.` : unreadable;
  const frozen = changes && policy.readOnlyReason ? `${policy.readOnlyReason} ${why}` : undefined;
  const refusal =
    screening.refusal ?? frozen ?? programRefusal(policy, screening) ?? ruleRefusal(policy, line, screening);
  if (refusal) return { refusal };

  const decision: Decision = {
    changes,
    irreversible: commands.some(({ effect }) => effect !== "read" && effect !== "change"),
    exposes: changes ? "anything" : { trees: searchedPaths(policy, screening), paths: reads },
  };
  if (commands.some(({ effect }) => effect === "force-push")) return { ...decision, question: forcePushQuestion(line) };
  return forced && policy.caller === "person"
    ? decision
    : { ...decision, question: questionFor(policy, line, screening) };
}
