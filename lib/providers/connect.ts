import type { Asker, Emit } from "../events.ts";
import type { Settings } from "../settings/schema.ts";
import { type Model, ProviderError } from "./model.ts";

export interface ConnectOptions {
  settings: Settings;
  /** cadet's own folder, for the catalog's cache and account tokens. */
  home: string;
  /** `provider/model` or `model`, in place of the one in the settings. */
  model?: string;
  /** `--ai-endpoint` and `--provider-key`. They apply to the provider in the settings only. */
  endpoint?: string;
  key?: string;
  emit: Emit;
  asker(): Asker | undefined;
  signal: AbortSignal;
  /** Told of every credential in use, so that it can be redacted. */
  onSecret(value: string): void;
}

/** Works out which model answers and how to reach it. */
export async function connectModel(_options: ConnectOptions): Promise<Model> {
  throw new ProviderError("No provider is set up. Run `cadet auth`.", "refused");
}
