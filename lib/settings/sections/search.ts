import { optional } from "../setting.ts";

export const searchSettings = {
  "indexing.excludePatterns": optional(
    "string[]",
    "Folder names that no search enters, as regular expressions. Unset, build folders are skipped outside git.",
  ),
};
