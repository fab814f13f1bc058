// All that the shell can ask of the agent. `cmd/shell` implements it, so that this folder needs none of the library.

import type { Asker, ContextFill, Emit, FileChange, Mode, ResultEvent, Todo, Usage } from "../lib/events.ts";
import type { AccentName, ThemeName } from "../lib/settings/themes.ts";

/** The settings that change what is drawn. A preview changes them in place. */
export interface ShellSettings {
  "ui.colorEnabled": boolean;
  "ui.colorTheme": ThemeName;
  "ui.accent": AccentName;
  "ui.notify": boolean;
  "ui.showCommandOutput": boolean;
  "ui.showMetrics": boolean;
  "ui.verbosityLevel": number;
}

export interface ShownGrant {
  rule: string;
  label: string;
  lasts: "session" | "project";
}

/** What the bars report. It is read for every frame. */
export interface ShellStatus {
  cwd: string;
  branch?: string;
  model?: string;
  effort?: string;
  mode: Mode;
  /** Who answers for what needs approval. */
  approver: "user" | "nobody" | "model";
  grants: ShownGrant[];
  uberMode: boolean;
  /** Such as `read-only mode`. */
  restrictions: string[];
  usage: Usage;
  /** As the last task or compaction left it. */
  contextFill?: ContextFill;
  session?: string;
  hasPlan: boolean;
  /** The title of the run that the latest request left unfinished. */
  interrupted?: string;
}

export interface CommandSummary {
  name: string;
  summary: string;
}

export interface PastedImage {
  mediaType: string;
  data: string;
}

/** A message for a running task. It is the shell's to take back for as long as it is in the inbox. */
export interface SteeringMessage {
  text: string;
  images: PastedImage[];
  /** As it was typed. */
  label: string;
}

export interface SubmitOptions {
  signal: AbortSignal;
  images?: PastedImage[];
  inbox?: SteeringMessage[];
}

interface PastTask {
  id: string;
  time: number;
  /** Absent when the task was killed. */
  changedFiles?: string[];
  /** Those that were dropped into its request. */
  images: PastedImage[];
}

/** One thing that happened earlier in the conversation. */
export type PastTurn =
  /** One that began a task can be rewound to. */
  | { kind: "request"; text: string; task?: PastTask }
  | { kind: "reply"; text: string }
  | { kind: "step"; label: string; output: string; ok: boolean; changes?: FileChange[] };

export interface PastConversation {
  turns: PastTurn[];
  todos: Todo[];
  contextFill?: ContextFill;
}

export interface SessionSummary {
  id: string;
  name: string;
  time: number;
  /** The title of each request. */
  requests: string[];
}

export interface SettingField {
  help: string;
  secret: boolean;
  /** The value as text to edit. Empty for a secret. */
  text: string;
  /** The values, when there are only a few. */
  choices?: string[];
  /** The present keys of a table, which is edited one entry at a time. */
  entries?: string[];
}

export interface SettingsEditor {
  /** Where a save goes. */
  file: string;
  list(): { name: string; shown: string }[];
  field(name: string): SettingField;
  /** Why the text is no value for this setting, if it is not. */
  problemWith(name: string, text: string): Promise<string | undefined>;
  /** Empty text restores the default. */
  save(name: string, text: string, signal: AbortSignal): Promise<ResultEvent>;
}

export interface Dispatcher {
  settings: ShellSettings;
  status(): ShellStatus;
  /** Runs a message, a `/command` or a `!shell line`. It never throws, and ends by emitting its result. */
  submit(line: string, submission: SubmitOptions): Promise<ResultEvent>;
  /** Runs a command for its data, and emits no result. Throws when the command fails. */
  query(words: string[], signal?: AbortSignal): Promise<ResultEvent>;
  setMode(mode: Mode): void;
  toggleAutoApprove(): void;
  /** The levels of reasoning effort that the current model takes. */
  efforts(): Promise<string[]>;
  /** For this session. `undefined` leaves it to the model. */
  setEffort(effort: string | undefined): void;
  needsSetup(): Promise<boolean>;

  commands(): { title: string; commands: CommandSummary[] }[];
  /** The user's skills and workflows. */
  userCommands(): Promise<CommandSummary[]>;
  /** The project's files, in no order. */
  files(): Promise<string[]>;
  loadImage(path: string): Promise<PastedImage>;
  /** A typed line as it may be shown and kept. */
  withoutSecrets(typed: string): string;
  settingsEditor(): Promise<SettingsEditor>;
  /** Opens the page that shows the usage of the account's plan, and gives its address. */
  openUsagePage(): Promise<string>;

  /** The project's sessions, the latest first. */
  sessions(): Promise<SessionSummary[]>;
  pastConversation(): Promise<PastConversation>;
  /** Goes on from just before a task, in a new branch of the conversation. */
  rewindConversation(task: string): Promise<void>;
  /** The files whose change by a task has been taken back. Without a task, by the project's latest. */
  undoneFiles(task?: string): Promise<string[]>;
  /** Stops all that the agent started. */
  close(): Promise<void>;
}

/** How the agent reaches the shell. */
export interface ShellFront {
  emit: Emit;
  asker: Asker;
}
