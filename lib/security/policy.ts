import type { Settings } from "../settings/schema.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { displayPath } from "../workspace/workspace.ts";
import type { Exposure } from "./redaction/search.ts";
import { matchingRules } from "./rules.ts";

/** All that an access decision depends on. */
export interface AccessPolicy {
  caller: "person" | "model";
  /** The names that rules may call the command by. */
  tools: string[];
  settings: Settings;
  workspace: Workspace;
  /** Why nothing may be changed, when that is so. */
  readOnlyReason?: string;
  /** `--full-access`. */
  fullAccess?: boolean;
  /** Every question that needs only `approval` gets a yes, as under `-y`. */
  approvesAll?: boolean;
  /** The scripts of the task's check. */
  checkScripts?: string[];
  /** Allow rules from "don't ask again". */
  grants?: string[];
  /** When the run's actions were changing files, in milliseconds since 1970. One that is not over ends at infinity. */
  changePeriods?: { start: number; end: number }[];
  /** The lines that the reader sandbox has stopped in this run. */
  linesThatNeedMore?: ReadonlySet<string>;
}

/** The part of a policy that says which paths are closed. */
export type PathPolicy = Pick<AccessPolicy, "workspace" | "settings" | "fullAccess" | "changePeriods">;

export interface Question {
  /**
   * The least that answers it.
   * - `approval`: `-y`, an allow rule, the judging model or a person.
   * - `person`: someone who sees it, this time.
   * - `consent`: a person's yes to their own command.
   */
  needs: "approval" | "person" | "consent";
  title: string;
  detail: string;
  reason?: string;
  /** The simple commands of a shell line that no rule allows, when allowing them would settle it. */
  commands?: string[];
  /** What to tell a caller who cannot be asked. */
  remedy: string;
}

/** What one access comes to. With neither a refusal nor a question it is allowed. */
export interface Decision {
  refusal?: string;
  question?: Question;
  /** It may change something. */
  changes?: boolean;
  irreversible?: boolean;
  /** What its output may show. */
  exposes?: Exposure;
  /** The files that it names, and the folders whose git history it prints. Their secrets are learned before it runs. */
  shows?: { files: string[]; histories: string[] };
  /**
   * The line only looks, as `xargs grep` and `pip list` do, but its text does not prove it. It may run only because the
   * kernel will let it write nothing, reach no network and open no credential file.
   */
  needsReaderSandbox?: boolean;
}

const readOnlyRule = "read-only";

export function denial(
  { settings, tools }: Pick<AccessPolicy, "settings" | "tools">,
  alsoNamed: string[],
  subjects: string[],
): string | undefined {
  const [rule] = matchingRules(settings["security.deny"], [...tools, ...alsoNamed], subjects);
  return rule && `The rule "${rule.source}" in ${rule.origin ?? "security.deny"} forbids this.`;
}

export function checkScriptRefusal(
  { caller, checkScripts, workspace }: AccessPolicy,
  path: string,
): string | undefined {
  if (caller === "person" || !checkScripts?.includes(path)) return undefined;
  const shown = displayPath(workspace, path);
  return `The check runs ${shown}, so it cannot be changed in this run. If the task needs that, the user can pass --allow 'edit(${shown})'.`;
}

export function allowRules({ settings, tools, grants = [] }: AccessPolicy, alsoNamed: string[], subjects: string[]) {
  return matchingRules([...settings["security.autoApprove"], ...grants], [...tools, ...alsoNamed], subjects);
}

export function readsAreFree({ settings, caller }: AccessPolicy): boolean {
  return caller === "person" || settings["security.autoApprove"].includes(readOnlyRule);
}

export function approval(title: string, detail: string, rule: string, reason?: string): Question {
  return { needs: "approval", title, detail, reason, remedy: `Pass -y, or --allow '${rule.replaceAll("'", "*")}'.` };
}
