import type { Context } from "../runtime/context.ts";
import { describeError } from "../support/errors.ts";
import { failed, type Supervisor } from "./agent.ts";
import { loadSchema } from "./schema-file.ts";

const maxRepairs = 3;

/** `--schema`: what to tell the model, and the supervisor that sends an invalid answer back for repair. */
export async function schemaContract(
  { workspace, runtime }: Context,
  given: string,
): Promise<{ instruction: string; supervisor: Supervisor; schema?: Record<string, unknown> }> {
  const schema = await loadSchema(given, workspace.cwd);
  const instruction = `Your final answer must be one JSON value and nothing else, valid against this JSON Schema:\n${schema.text}`;
  let repairs = 0;

  function judge(text: string): { data?: unknown; problems: string[] } {
    let data: unknown;
    try {
      data = JSON.parse(text);
    } catch (error) {
      return { problems: [describeError(error)] };
    }
    return { data, problems: schema.problemsWith(data).slice(0, 20) };
  }

  const supervisor: Supervisor = {
    onAnswer(answer) {
      // What is judged must be what is printed.
      const text = runtime.secrets.redact(/^\s*```\w*\n([\s\S]*)```\s*$/.exec(answer)?.[1] ?? answer).trim();
      const { data, problems } = judge(text);
      if (problems.length === 0) return { end: { text, data } };
      if (repairs++ === maxRepairs)
        return failed(`The answer does not satisfy ${schema.name}:\n${problems.join("\n")}`, "schema");
      return {
        tell: `That answer is not valid against the schema:\n${problems.join("\n")}\nReply with the corrected JSON alone.`,
      };
    },
  };
  return { instruction, supervisor, schema: schema.expanded };
}
