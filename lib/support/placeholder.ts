/** What a model sees in place of a secret. */
export const placeholder = "***redacted***";

/** For a model that tried to match or to write the placeholder. */
export const aboutPlaceholder =
  `${placeholder} is not in the file: cadet shows it in place of a secret value. ` +
  "Leave it out: match only the text before or after it, and the secret stays as it is.";

/** Puts the placeholder in place of each known secret. */
export type Redact = (text: string) => string;
