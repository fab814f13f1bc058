import type { Workspace } from "../workspace/workspace.ts";

export interface Document {
  /** Real and absolute. */
  path: string;
  /** With LF line endings and no byte-order mark. */
  text: string;
}

/** Where guidance is read from. What may be read is decided above this layer. */
export interface Source {
  workspace: Workspace;
  /** `undefined` for a file that is missing, or that may not be shown to a model. */
  read(path: string): Document | undefined;
  warn(text: string): void;
}

/** The user's own files may link anywhere. A project's may not leave it. */
export interface Sources {
  user: Source;
  project: Source;
}
