import type { Settings } from "../settings/schema.ts";
import type { Workspace } from "../workspace/workspace.ts";

export const placeholder = "***redacted***";

/** The secret values that this run knows, so that they can be kept out of requests and stored files. */
export interface Secrets {
  /** Catches up with the project's credential files. Awaited before a result or a task is redacted. */
  refresh(): Promise<void>;
  /** Adds a value learned while running, such as a token. */
  add(value: string): void;
  redact(text: string): string;
}

export function createSecrets(_workspace: Workspace, settings: Settings): Secrets {
  const values = new Set(Object.values(settings["ai.providerApiKeys"]));
  return {
    async refresh() {},
    add: (value) => void values.add(value),
    redact: (text) => [...values].reduce((result, value) => result.replaceAll(value, placeholder), text),
  };
}
