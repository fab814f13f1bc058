import { composePrompt, type TemplateName } from "../prompts/templates.ts";
import type { Context } from "./context.ts";

/** A system prompt of these templates and further parts, under `--system-prompt` and `--append-system-prompt`. */
export async function promptFor(
  { runtime, workspace }: Context,
  names: TemplateName[],
  ...more: string[]
): Promise<string> {
  const { systemPrompt, appendSystemPrompt } = runtime.options;
  return [await composePrompt(workspace, names, systemPrompt), ...more, appendSystemPrompt]
    .filter(Boolean)
    .join("\n\n");
}
