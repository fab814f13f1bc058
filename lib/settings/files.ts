import type { SettingName } from "./schema.ts";

/** Where settings come from and go. */
export interface SettingsFiles {
  user: string;
  project: string;
  /** Where each chosen value came from. */
  origins: Partial<Record<SettingName, string>>;
}

/** Saves several values in one atomic write. `undefined` removes one. A name may go on into a record. */
export declare function saveSettings(file: string, values: Record<string, unknown>): Promise<void>;
