import type { Asker, Emit, Mode, Usage } from "../events.ts";
import type { Image, ToolCall } from "../providers/model.ts";
import type { Access } from "../security/access.ts";
import type { Question } from "../security/policy.ts";
import type { Secrets } from "../security/secrets.ts";
import type { Session } from "../session/session.ts";
import type { SettingsFiles } from "../settings/files.ts";
import type { Settings } from "../settings/schema.ts";
import type { PlannedChange } from "../workspace/changes.ts";
import type { Workspace } from "../workspace/workspace.ts";
import type { Command, CommandGroup, CommandResult } from "./command.ts";

/** The global options that are not settings. */
export interface RunOptions {
  check?: string;
  /** Path of the JSON Schema that the final answer must satisfy. */
  schema?: string;
  endpoint?: string;
  providerKey?: string;
  trustProject?: boolean;
  executePlan?: boolean;
}

/** What a front (the command line, the shell, an editor, the SDK) gives the runtime. */
export interface Front {
  kind: "cli" | "shell" | "host";
  emit: Emit;
  /** Who can be asked, if anyone. */
  asker(): Asker | undefined;
  /** All of standard input. `required` waits however long it takes; otherwise silence may give `undefined`. */
  readStdin?(required: boolean): Promise<Uint8Array | undefined>;
}

/** All that lives as long as one process, shell or editor session. Features add their own state with `scoped`. */
export interface Runtime {
  front: Front;
  /** Changed in place for choices that last only for the session. */
  settings: Settings;
  settingsFiles: SettingsFiles;
  options: RunOptions;
  workspace: Workspace;
  groups: CommandGroup[];
  secrets: Secrets;
  mode: Mode;
  /** `-y`, or the shell's toggle. */
  autoApprove: boolean;
  /** Tools approved "for the session". */
  approvedTools: Set<string>;
  mainActor: Actor;
  /** A script is running, whose commands share a session of their own. */
  scripted?: boolean;
  /** Absent until a task needs one. */
  session?: Session;
  /** The session's total. */
  usage: Usage;
  interceptors: Interceptor[];
  /** Waits for work that a one-shot run must not cut off by exiting, such as workers. */
  backgroundWork: (() => Promise<CommandResult | undefined>)[];
  /** Run in reverse order when the runtime closes. */
  cleanups: (() => void | Promise<void>)[];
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

/** One request from a person, and all the work until its answer. */
export interface Task {
  id: string;
  /** What the person typed or piped. */
  request: string;
  /** Its first line, with no secrets. */
  readonly title: string;
  /** Absolute paths. */
  changedFiles: Set<string>;
  usage: Usage;
  steps: number;
  /** Pasted into the shell with the request. */
  images: Image[];
  /** `--check` has passed since the last change. */
  checked?: boolean;
}

export interface Context {
  runtime: Runtime;
  settings: Settings;
  workspace: Workspace;
  caller: "person" | "model";
  actor: Actor;
  task: Task;
  signal: AbortSignal;
  emit: Emit;
  /** The id of the model's step that is running. */
  step?: string;
  /** The call that the step runs. */
  call?: ToolCall;
  /** What an interrupted run saved of its progress, when `resume` is carrying it on. */
  resumed?: Record<string, unknown>;
  /** Set by the dispatch path: no person looked at this command, so the kernel must confine it. */
  unwatched?: boolean;
  /** Set by the dispatch path: what `plan` returned, and approval was given for. */
  planned?: PlannedChange[];
}

export interface Invocation {
  /** The command's name. */
  name: string;
  verb?: string;
  /** The name that a model knows it by, when it is a tool of its own. */
  tool?: string;
  command: Command;
  input: unknown;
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

/** Wraps the running of every approved action. Hooks, conditional rules and auto-commit attach here. */
export type Interceptor = (
  action: Action,
  context: Context,
  next: () => Promise<CommandResult>,
) => Promise<CommandResult>;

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
