import { basename } from "node:path";

/** Whether a real, absolute path holds credentials, which are closed to a model. */
export function isCredentialFile(path: string): boolean {
  return basename(path) === ".env";
}

/** The same files as gitignore-style globs, for ripgrep and git to leave out. */
export const credentialGlobs: string[] = [".env"];
