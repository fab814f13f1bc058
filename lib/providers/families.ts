// What a model's id says about its family. Gateways add prefixes and suffixes, so these match anywhere in the id.

/** Such as 4.5 for `claude-sonnet-4-5-20250929`, and 0 for another family. A Claude without a number is the newest. */
export function claudeVersion(model: string): number {
  const [, major, minor = "0"] = /claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?/i.exec(model) ?? [];
  return major ? Number(`${major}.${minor}`) : /claude/i.test(model) ? Infinity : 0;
}

/** Before Gemini 3, calls had no ids and needed no signatures, and thinking was a budget. */
export const isEarlyGemini = (model: string): boolean => /gemini-[12]\D/.test(model);

export const isCurrentGemini = (model: string): boolean => model.includes("gemini-") && !isEarlyGemini(model);

/** The models that OpenAI serves itself, which leaves out the open-weight gpt-oss. */
export const isOpenAiModel = (model: string): boolean => /\b(gpt-\d|o[1-9]\b|codex)/i.test(model);

/** Every model of these families that sees images also reads PDFs, though catalogs often leave that out. */
export const familyReadsPdfs = (model: string): boolean =>
  claudeVersion(model) >= 3.5 || isOpenAiModel(model) || model.includes("gemini-");
