// Decides what becomes of a shell line: it runs, someone is asked, or it is refused.

import { kernelConfinesReaders } from "../process/intercept/support.ts";
import { kernelScopesSignals } from "../process/landlock.ts";
import { headline } from "../support/text.ts";
import { displayPath } from "../workspace/workspace.ts";
import type { RunningProgram } from "./access.ts";
import { isFileWithSecret } from "./closed-files.ts";
import { closedFilesUnder } from "./closed-paths.ts";
import { allowsPath } from "./path-rules.ts";
import { isFreeToRead } from "./paths.ts";
import { type AccessPolicy, allowRules, approval, type Decision, type Question, readsAreFree } from "./policy.ts";
import { repository } from "./redaction/lazy-repository.ts";
import { pathsUsed, type ScreenedCommand, type Screening, screenShell } from "./shell/screen.ts";
import { hasReadRule, lineRefusal, textRefusal } from "./shell-refusals.ts";

const title = "Run this command?";

export function forcePushQuestion(line: string): Question {
  const remedy = "A force push needs a person's yes each time. Run it from a terminal.";
  return { needs: "person", title, detail: line, reason: "It can discard commits on the remote.", remedy };
}

const hidesSecrets = (what: string): string =>
  `It could print ${what} in a form that hides its secrets from redaction.`;

/** Why a line that only reads must be approved all the same. The reader sandbox opens no credential file. */
function doubtAboutReading(policy: AccessPolicy, screening: Screening, isSandboxed: boolean): string | undefined {
  const mayRead = (path: string) => isFreeToRead(policy, path) || allowsPath({ ...policy, tools: [] }, "read", path);
  if (!pathsUsed(screening, "name", "read", "search").every(mayRead)) return "It reads outside the project.";
  if (!screening.reshapes || policy.approvesAll) return undefined;

  const { workspace } = policy;
  const heldSecrets = (folder: string) => repository().secretsInHistory(workspace, folder).length > 0;
  if (screening.histories.some(heldSecrets)) return hidesSecrets("a credential file from git's history");
  // A committed test key, or a file that a rule opens, is open only because its secrets are redacted.
  const opened = pathsUsed(screening, "read", "search").find(isFileWithSecret);
  if (opened) return hidesSecrets(displayPath(workspace, opened));
  if (isSandboxed) return undefined;
  const searched = [...pathsUsed(screening, "search"), ...(screening.histories.length > 0 ? [workspace.root] : [])];
  const [file] = closedFilesUnder(policy, searched);
  return file && hidesSecrets(displayPath(workspace, file));
}

function isUncovered({ settings }: AccessPolicy, { effect }: ScreenedCommand): boolean {
  if (effect === "signal") return !(settings["security.isolation"] && kernelScopesSignals());
  return effect === "uncovered" || effect === "remote";
}

const startsUncovered = (policy: AccessPolicy, start: string): boolean =>
  screenShell(start, policy.workspace).commands.some((command) => isUncovered(policy, command));

/** A rule names a command when its literal start is already such a command: `git push*` does, `git *` does not. */
function isNamedByRule(policy: AccessPolicy, { text }: ScreenedCommand): boolean {
  return allowRules(policy, ["bash"], [text]).some(({ pattern = "" }) =>
    startsUncovered(policy, pattern.split("*")[0] ?? ""),
  );
}

function uncoveredQuestion(policy: AccessPolicy, line: string, { text }: ScreenedCommand): Question {
  const words = text.split(" ");
  const starts = [2, 3, 4, 5].map((count) => words.slice(0, count).join(" "));
  const start = starts.find((each) => startsUncovered(policy, each)) ?? text;
  const remedy = `-y does not cover it. Pass --allow 'bash(${start.replaceAll("'", "*")}*)', or --full-access on a disposable machine.`;
  return { needs: "person", title, detail: line, reason: "Neither undo nor confinement covers it.", remedy };
}

/** The question that `-y` would answer, if there is one. */
function approvalQuestion(
  policy: AccessPolicy,
  line: string,
  screening: Screening,
  isSandboxed: boolean,
): Question | undefined {
  const { commands, unreadable } = screening;
  const coversLine = allowRules(policy, ["bash"], [line]).some(
    ({ pattern = "*" }) => pattern === "*" || pattern === line,
  );
  if (coversLine) return undefined;

  const doubt = doubtAboutReading(policy, screening, isSandboxed);
  const isAllowed = ({ effect, text, redirectsTo = [] }: ScreenedCommand) =>
    ((effect === "read" || isSandboxed) && !doubt && readsAreFree(policy)) ||
    allowRules(policy, ["bash"], [text]).length > 0 ||
    (redirectsTo.length > 0 && redirectsTo.every((path) => allowsPath({ ...policy, tools: [] }, "write", path)));
  const open = commands.filter((command) => !isAllowed(command));
  // A bare redirection, as in `$(<file)`, reads with no command.
  if (open.length === 0 && !unreadable && !(doubt && commands.length === 0)) return undefined;

  const [only] = open.length === 1 && !unreadable ? open : [];
  const rule = only ? `bash(${only.text.split(" ").slice(0, 2).join(" ")}*)` : "bash";
  const question = approval(title, line, rule, unreadable ?? doubt);
  if (policy.caller === "person") return { ...question, remedy: "Pass -f." };
  return { ...question, commands: unreadable ? undefined : open.map(({ text }) => text) };
}

function questionFor(policy: AccessPolicy, line: string, screening: Screening, forced: boolean): Question | undefined {
  const { commands } = screening;
  if (commands.some(({ effect }) => effect === "force-push")) return forcePushQuestion(line);
  if (policy.fullAccess || (forced && policy.caller === "person")) return undefined;
  const unnamed =
    policy.caller === "model" &&
    commands.find((command) => isUncovered(policy, command) && !isNamedByRule(policy, command));
  return unnamed ? uncoveredQuestion(policy, line, unnamed) : approvalQuestion(policy, line, screening, false);
}

const onlyLooks = ({ effect }: ScreenedCommand): boolean => effect === "read" || effect === "look";

/** The kernel knows nothing of rules on reads, so with one of those a line must prove its paths. */
function fitsReaderSandbox({ caller, settings }: AccessPolicy, { commands, unreadable }: Screening): boolean {
  if (caller !== "model" || unreadable || !commands.every(onlyLooks) || !settings["security.isolation"]) return false;
  return !hasReadRule([...settings["security.deny"], ...settings["security.ask"]]) && kernelConfinesReaders();
}

/** A lone diff of the work tree names each file that it shows, which is enough for redaction. */
function historiesShown({ commands, histories }: Screening): string[] {
  const [first, ...others] = commands.filter(({ program }) => program !== "cd");
  return others.length === 0 && /^git diff( |$)/.test(first?.gist ?? "") ? [] : histories;
}

function exposureOf({ workspace }: AccessPolicy, screening: Screening): Decision["exposes"] {
  const trees = [...pathsUsed(screening, "search"), ...(screening.histories.length > 0 ? [workspace.root] : [])];
  return { trees, paths: pathsUsed(screening, "name", "read", "search") };
}

/** A line that no person looks at is confined, which it cannot be inside a program that was started without that. */
function unconfinedQuestion(
  policy: AccessPolicy,
  line: string,
  { command, confined }: RunningProgram,
): Question | undefined {
  if (confined || policy.caller === "person" || policy.fullAccess || !policy.settings["security.isolation"])
    return undefined;
  const reason = `It is typed into \`${headline(command)}\`, which is not confined.`;
  return {
    needs: "person",
    title,
    detail: line,
    reason,
    remedy: "-y does not cover it. Start the program in a new job.",
  };
}

/** A line whose text is unknown may be any line, so it gets the treatment of the worst that it could be. */
function decideUnknownLine(policy: AccessPolicy, line: string, editedWith?: string): Decision {
  if (!editedWith || policy.caller === "person") return {};
  const reason = `After ${editedWith}, cadet cannot tell what the line says.`;
  const advice = "Press Ctrl+C, and send the whole line as plain text.";
  if (policy.settings["security.deny"].length > 0)
    return { refusal: `${reason} It may be one that a rule in security.deny forbids. ${advice}` };
  if (policy.fullAccess) return {};
  const remedy = `${reason} -y does not cover it. ${advice}`;
  return { question: { needs: "person", title, detail: line, reason, remedy } };
}

export function decideShell(policy: AccessPolicy, line: string, forced = false, typedInto?: RunningProgram): Decision {
  const unusable = textRefusal(line);
  if (unusable) return { refusal: unusable };
  const screening = screenShell(line, policy.workspace);
  if (typedInto)
    screening.unreadable = `It is typed into \`${headline(typedInto.command)}\`, which decides what it does.`;
  const unknown = decideUnknownLine(policy, line, typedInto?.editedWith);
  const refusal = lineRefusal(policy, line, screening) ?? unknown.refusal;
  if (refusal) return { refusal };

  const { commands, unreadable } = screening;
  const unproved = commands.find(({ effect }) => effect !== "read");
  const changes = Boolean(unreadable ?? unproved);
  const isFrozen = changes && policy.readOnlyReason !== undefined;
  const asked = unknown.question ?? questionFor(policy, line, screening, forced);
  const question =
    asked?.needs === "person" ? asked : ((typedInto && unconfinedQuestion(policy, line, typedInto)) ?? asked);
  const decision: Decision = {
    exposes: changes ? "anything" : exposureOf(policy, screening),
    shows: { files: pathsUsed(screening, "read", "search", "load", "mention"), histories: historiesShown(screening) },
  };

  // The sandbox is stricter than confinement, so it is used only where it saves a refusal or a question.
  if ((isFrozen || (question && !policy.approvesAll)) && fitsReaderSandbox(policy, screening)) {
    const remaining = policy.linesThatNeedMore?.has(line) ? question : approvalQuestion(policy, line, screening, true);
    if (isFrozen || !remaining) return { ...decision, changes: false, needsReaderSandbox: true, question: remaining };
  }
  if (isFrozen) {
    const changing = commands.find((command) => !onlyLooks(command)) ?? unproved;
    return {
      refusal: `${policy.readOnlyReason} ${changing ? `\`${changing.text}\` is not proved read-only.` : unreadable}`,
    };
  }
  const irreversible = commands.some(
    (each) => ["commit", "force-push"].includes(each.effect) || isUncovered(policy, each),
  );
  return { ...decision, changes, irreversible, question };
}
