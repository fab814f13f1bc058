// What lives as long as a run (`Runtime`), a task (`Context`) or an action (`ActionContext`). `Command` is here too:
// a command is handed a context, and through it reaches the list of commands.

import type { Asker, ContextFill, Denial, Emit, Mode, ModelSwitch, Usage } from "../events.ts";
import type { Image, ToolCall } from "../providers/model.ts";
import type { Access } from "../security/access.ts";
import type { Question } from "../security/policy.ts";
import type { Secrets } from "../security/secrets.ts";
import type { SessionState } from "../session/log.ts";
import type { Session } from "../session/session.ts";
import type { SettingsFiles } from "../settings/files.ts";
import type { Settings } from "../settings/schema.ts";
import type { Awaitable } from "../support/types.ts";
import type { Recording } from "../undo/recorder.ts";
import type { PlannedChange } from "../workspace/changes.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { CommandResult } from "./result.ts";
import type { OpenServices } from "./services.ts";

/** The global options that are not settings. */
export interface RuntimeOptions {
  check?: string;
  /** Path of the JSON Schema that the final answer must satisfy. */
  schema?: string;
  endpoint?: string;
  providerKey?: string;
  trustProject?: boolean;
  /** `--mcp-config`: each is a file's path, or JSON. */
  mcpConfigs?: string[];
  executePlan?: boolean;
  /** Stands for the built-in principles and the `chat` template. */
  systemPrompt?: string;
  /** Ends the system prompt. */
  appendSystemPrompt?: string;
  /** `--full-access`: the machine is disposable. It is no setting, so that no file or variable can turn it on. */
  fullAccess?: boolean;
  /** When `--max-time` ends the whole process, on the clock of `performance.now`. */
  deadline?: number;
}

/** What a front (the command line, the shell, an editor, the SDK) gives the runtime. */
export interface Front {
  kind: "cli" | "shell" | "host";
  emit: Emit;
  /** Who can be asked, if anyone. */
  asker(): Asker | undefined;
  /** All of standard input. `required` waits however long it takes; otherwise silence may give `undefined`. */
  readStdin?(required: boolean): Promise<Uint8Array | undefined>;
  /** Lets another attempt read the same input. */
  rewindStdin?(): void;
}

/** All that lives as long as one process, shell or editor session. Features keep their state in `services`. */
export interface Runtime {
  front: Front;
  /** Changed in place for choices that last only for the session. */
  settings: Settings;
  settingsFiles: SettingsFiles;
  options: RuntimeOptions;
  /** Where cadet was started. An agent may work elsewhere, so commands use their context's workspace. */
  workspace: Workspace;
  groups: CommandGroup[];
  secrets: Secrets;
  /** Changed by `switchMode`. */
  readonly mode: Mode;
  /** `-y`, or the shell's toggle. Changed by `setAutoApprove`. */
  readonly autoApprove: boolean;
  mainActor: Actor;
  /** A script is running, whose commands share a session of their own. */
  scripted?: boolean;
  /** Absent until a task needs one. */
  session?: Session;
  /** The session's total. */
  usage: Usage;
  /** Run around every approved action, in the order of `interceptorOrder`. */
  interceptors: Partial<Record<InterceptorName, Interceptor>>;
  /** Sees each action before approval is asked, as a guard hook does. */
  reviewer?: Reviewer;
  /** Variables that the user's setup adds for the programs that cadet starts, and for a model's shell alone. */
  environment: { everywhere: Record<string, string>; inShell: Record<string, string> };
  services: OpenServices;
  /** Opens a runtime of its own with this one's global options, as an editor needs for each of its sessions. */
  openAnother(request: { front: Front; cwd: string; resume?: string }): Promise<Runtime>;
}

/** One agent: the main one, which lasts as long as the runtime, or a worker. */
export interface Actor {
  /** A worker's number. A delegated sub-agent is 0. */
  worker?: number;
  readOnly?: boolean;
  /** The most characters of one result that its model has room for. */
  resultChars?: number;
  /** A hash of each file as this agent last saw it, to refuse a write over what it has not seen. */
  seen: Map<string, number | bigint>;
}

/** What the user sent during a task, until the loop's next step gives it to the model. */
export interface WaitingMessage {
  text: string;
  images?: Image[];
  /** How the `steering` event shows it, when not as its text. */
  label?: string;
}

/** The shell command that decides whether a task is done. Only lib/agent/verdict changes this. */
export interface TaskCheck {
  command: string;
  /** The scripts that the command names, which nothing that the model starts may change, each with its hash. */
  scripts: Map<string, string>;
  /** The existing tests, and the files that define the command, which the task has changed. */
  changedFiles: string[];
  /** For a script file: the same, of the tasks that its lines were. */
  changedByLines: Set<string>;
  /** The files that only the check itself has changed, such as a coverage report, each with its hash. */
  outputs: Task["changedFiles"];
  last?: CheckRun;
  /** Is told of each run. */
  onRun?(run: CheckRun): void;
}

export interface CheckRun {
  passed: boolean;
  output: string;
  /** The task's revision when it began. */
  revision: number;
  /** The task's changed files when it ended. */
  files: Task["changedFiles"];
  /** Set when a running program's writes would go unseen: the result then holds only until the next request. */
  untilRequest?: number;
  /** The servers that it used while the task had programs running. */
  servers: string[];
}

/** One request from a person, and all the work until its answer. */
export interface Task {
  id: string;
  /** What the person typed or piped. */
  request: string;
  /** Its first line, with no secrets. */
  readonly title: string;
  startedAt: number;
  /** The files that differ from how the task found them, by absolute path. Each value stands for the present content. */
  changedFiles: Map<string, string | undefined>;
  /** Goes up whenever the task may have changed something. A check holds only for the revision that it saw. */
  revision: number;
  /** All that was written since the check last ended, ignored or not. The project's root stands for unknown files. */
  writtenSinceCheck: Set<string>;
  check?: TaskCheck;
  denied: Denial[];
  /** The saved plan that it carries out, which another attempt will need again. */
  plan?: SessionState["proposal"];
  /** Set when earlier attempts at the same request have failed: what to tell the model of them, and which model. */
  retry?: { account: string; model?: string };
  usage: Usage;
  steps: number;
  /** Rules that hold until the task ends, from the skills that it uses. */
  rules?: { allow: string[]; deny: string[] };
  /** After the main agent's latest request. */
  contextFill?: ContextFill;
  /** The model that last answered the main agent, as `provider/model`. */
  model?: string;
  fallbacks?: ModelSwitch[];
  /** Pasted into the shell with the request. */
  images: Image[];
  /** Shared with the front, which adds to it. */
  inbox: WaitingMessage[];
  /** What an interrupted run saved of its progress, when `resume` is carrying it on. */
  resumed?: Record<string, unknown>;
}

/** What one agent, or a person, works with during a task. Derive another with `deriveContext`. */
export interface Context {
  runtime: Runtime;
  settings: Settings;
  workspace: Workspace;
  caller: "person" | "model";
  actor: Actor;
  task: Task;
  signal: AbortSignal;
  /** When a time budget will abort the signal, on the clock of `performance.now`. */
  deadline?: number;
  emit: Emit;
}

/** A task's context, and what the dispatch path has settled about the action that is about to run. */
export interface ActionContext extends Context {
  /** The id of the model's step, when the action is one. */
  step?: string;
  /** No person looked at this action, so the kernel must confine the programs that it starts. */
  confined: boolean;
  /** It is proved to change nothing. */
  readOnly?: boolean;
  /** It counts as read-only only if it runs in the reader sandbox. */
  needsReaderSandbox?: boolean;
  /** Where its changes are recorded for undo. Absent when it changes nothing, or checkpoints are off. */
  recording?: Recording;
  /** What the command's `plan` returned, and approval was given for. */
  planned?: PlannedChange[];
}

/** How one field of the input is written on a command line. Its long option is its name in kebab case. */
export interface ArgSpec {
  help: string;
  /** A letter, and any other long names. */
  alias?: string | string[];
  /**
   * Positional fields are filled in the order declared. `rest` takes all remaining words: one each for an
   * array, else joined as text. `shell` takes them as a shell command, with their quoting kept. `task` takes them as
   * a sentence for a model, which may well mention an option.
   */
  positional?: true | "rest" | "shell" | "task";
  /** The option approves something, so it is never taken from the words of a task. */
  grants?: boolean;
  /** A second value is refused. Otherwise the last one counts. */
  once?: boolean;
  /** Left out of the tool's schema, to keep the fixed prompt small. */
  commandLineOnly?: boolean;
}

/**
 * The one declaration behind a command's argv, `/name`, help, completion and tool.
 * Its name and summary are in its group's list, so that listing commands loads none of them.
 */
export interface Command<Input = unknown> {
  /** An arktype type: it validates the input, and its JSON Schema gives each field's kind. */
  input: { (data: unknown): unknown; toJsonSchema(): unknown };
  args: Record<string, ArgSpec>;
  /** What a verb does, or more about a whole command, for `help`. */
  about?: string;
  /** Completes the input before access is decided: resolves a partial path, reads stdin. It changes nothing. */
  prepare?(input: Input, context: Context): Awaitable<Input>;
  /** Everything that running would touch. The dispatch path decides and asks; `run` never does. */
  access(input: Input, context: Context): Awaitable<Access[]>;
  /** The exact file changes, worked out after access is screened and shown when approval is asked. */
  plan?(input: Input, context: Context): Awaitable<PlannedChange[]>;
  run(input: Input, context: ActionContext): Awaitable<CommandResult>;
}

/** A command whose first word picks what it does, such as `job start`. */
export interface Verbs {
  verbs: Record<string, Command>;
  /** The verb that gets the words when the first is no verb, or there are none. */
  otherwise?: string;
}

export interface CommandEntry {
  name: string;
  /** One line, with no full stop. */
  summary: string;
  /**
   * How a model reaches it: as a `tool` of its own, or through the `cadet` tool, whose catalog shows `usage`.
   * With `"unlisted"` it works but is found only through `help`. When absent, a model is refused.
   */
  model?:
    | { tool: string; description: string; parameters?: Record<string, unknown> }
    | { usage: string | ((settings: Settings) => string) }
    | "unlisted";
  /** It has no use but to change things, so Plan mode does not offer it. */
  changes?: boolean;
  /** The setting that must be on for a model to be offered it. */
  needs?: "security.shell" | "agent.subagents" | "git.enabled";
  /** A model is offered it only where someone can answer its questions. */
  asksUser?: boolean;
  /** It has an effect only in the full-screen shell. */
  shellOnly?: boolean;
  load(): Promise<{ default: Command | Verbs }>;
}

export interface CommandGroup {
  title: string;
  commands: CommandEntry[];
  /** Further commands that depend on the project, such as workflows. */
  discover?(runtime: Runtime): Promise<CommandEntry[]>;
}

export interface Invocation {
  /** The command's name. */
  name: string;
  verb?: string;
  /** The name that a model knows it by, when it is a tool of its own. */
  tool?: string;
  command: Command;
  input: unknown;
  /** The id of the model's step, and the call that it runs. */
  step?: string;
  call?: ToolCall;
}

/** An invocation whose input is valid and whose access has been screened. */
export interface Action extends Invocation {
  access: Access[];
  /** What must be answered before it runs. */
  questions: Question[];
  /** It is proved to change nothing. */
  readOnly: boolean;
  /** Neither undo nor confinement can take it back: a commit, a push, a publish. */
  irreversible: boolean;
}

export function hasAccess({ access }: Action, ...kinds: Access["kind"][]): boolean {
  return access.some(({ kind }) => kinds.includes(kind));
}

/** Outermost first: an editor shows the action, then a folder's instructions may hold it back, then hooks see it. */
export const interceptorOrder = ["editor", "instructions", "hooks"] as const;

type InterceptorName = (typeof interceptorOrder)[number];

/** Wraps the running of an action, and may answer in its place. */
export type Interceptor<Given extends Context = ActionContext> = (
  action: Action,
  context: Given,
  next: () => Promise<CommandResult>,
) => Promise<CommandResult>;

/** Answers in an action's place, or gives the questions that must be answered before it runs. */
export type Reviewer = (
  action: Action,
  context: Context & Pick<ActionContext, "step" | "planned">,
) => Promise<{ result: CommandResult } | { questions: Question[] }>;

/** An interceptor that stands between screening and approval, as a supervisor's does. */
export type Gate = Interceptor<Context>;

/** A task's context with some fields replaced. Given an action's context, it leaves the action's own fields behind. */
export function deriveContext(parent: Context, changes: Partial<Context> = {}): Context {
  const { runtime, settings, workspace, caller, actor, task, signal, deadline, emit } = parent;
  return { runtime, settings, workspace, caller, actor, task, signal, deadline, emit, ...changes };
}

export function notify(
  { emit }: Pick<Context, "emit">,
  level: "info" | "success" | "warning" | "debug",
  text: string,
): void {
  emit({ type: "notice", level, text });
}

/** Who can answer a question here. Nobody watches a worker. */
export function askerOf({ runtime, actor, settings }: Context): Asker | undefined {
  return actor.worker === undefined && settings["ui.interactivePrompts"] ? runtime.front.asker() : undefined;
}
