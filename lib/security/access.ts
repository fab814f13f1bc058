/** A job on a terminal. What is typed at it is screened as a shell line, though it may read it as anything. */
export interface RunningProgram {
  command: string;
  /** It was started with nobody looking, and so is held by confinement wherever that is on. */
  confined: boolean;
  /** The key or text that edited the line in a way that cannot be followed, so that the screen has not seen it. */
  editedWith?: string;
}

/** What a command is about to do. Paths are real and absolute, as `resolvePath` gives them. */
export type Access =
  /** A `recursive` read shows what the files under a folder hold, as a search does, and not only their names. */
  | { kind: "read"; path: string; recursive?: boolean }
  /** `confirm` is the question for a person's own command, which otherwise writes without asking. */
  | { kind: "write"; path: string; confirm?: string }
  /** `forced` is a person's `-f`. A `background` command outlives its step. */
  | { kind: "shell"; command: string; forced?: boolean; background?: boolean; typedInto?: RunningProgram }
  /** The user's `--check`. It needs nobody's approval, and is confined, since it runs code that a model may have written. */
  | { kind: "check"; command: string }
  | { kind: "fetch"; url: string }
  | { kind: "subagent"; detail: string }
  /** Any other effect that a model needs approval for, such as a commit or an MCP tool. Rules match `subject`. */
  | { kind: "effect"; title: string; subject: string; detail?: string; irreversible?: boolean }
  /** `git push` by cadet's own command. It is judged as the shell line in `command` would be. */
  | { kind: "push"; command: string; force: boolean }
  /** It changes cadet's setup or session, which a model never may. */
  | { kind: "setup" }
  /** A person's own explicit yes, which `-y` does not give. `forced` is their `-f`. A model is refused. */
  | { kind: "consent"; question: string; detail?: string; forced?: boolean; changesFiles?: boolean };
