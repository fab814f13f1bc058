import { optional, setting } from "../setting.ts";

export const searchSettings = {
  "indexing.enabled": setting("boolean", true, "Keep the search index up to date."),
  "indexing.excludePatterns": optional("string[]", "Names of folders that no search enters, as regular expressions."),
};
