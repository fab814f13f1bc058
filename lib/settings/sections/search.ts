import { optional, setting } from "../setting.ts";

export const searchSettings = {
  "indexing.enabled": setting("boolean", true, "Keep the search index up to date. False searches it as it stands."),
  "indexing.indexLocation": optional(
    "string",
    "Folder for the index, from the top of the project. Unset, cadet's own.",
  ),
  "indexing.excludePatterns": optional(
    "string[]",
    "Folder names that no search enters, as regular expressions. Unset, build folders are skipped outside git.",
  ),
  "indexing.refreshIntervalMinutes": setting(
    "0 <= number <= 10080",
    60,
    "How often the shell updates an existing index in the background. 0 never does.",
  ),
};
