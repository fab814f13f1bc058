import type { Context } from "../../lib/runtime/context.ts";
import { askOnce, modelOf } from "../../lib/runtime/model.ts";
import { promptFor } from "../../lib/runtime/prompt.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { charsPerToken, keepEnds, plural } from "../../lib/support/text.ts";

/** The model's answer to a question about something from the web. It has no tools, so the content can make it do nothing. */
export async function answerFrom(
  context: Context,
  template: "webfetch" | "websearch",
  content: string,
  question: string,
): Promise<CommandResult> {
  const { window } = await modelOf(context);
  const fitted = keepEnds(
    content,
    (window * charsPerToken) / 2,
    (dropped) => `${plural(dropped, "character")} left out`,
  );
  const system = await promptFor(context, [template]);
  return {
    text: await askOnce(context, system, `<content>\n${fitted}\n</content>\n\n${question}`),
    format: "markdown",
  };
}
