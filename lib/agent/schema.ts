import { resolve } from "node:path";
import { dereference, type Schema, Validator } from "@cfworker/json-schema";
import type { Context } from "../runtime/context.ts";
import { parseDocument } from "../settings/files.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { expandHome, readTextIfPresent } from "../support/files.ts";

import { failed, type Supervisor } from "./agent.ts";

const maxRepairs = 3;

function draftOf({ $schema = "" }: Schema) {
  return $schema.includes("draft-04")
    ? "4"
    : /draft-0[67]/.test($schema)
      ? "7"
      : $schema.includes("2019")
        ? "2019-09"
        : "2020-12";
}

const typeNames = ["object", "array", "string", "number", "integer", "boolean", "null"];

function checkPart(part: Schema, parts: Record<string, unknown>): void {
  if (typeof part.$ref === "string" && parts[part.__absolute_ref__ ?? part.$ref] === undefined)
    throw new Error(`its $ref ${part.$ref} names nothing in the file`);
  if (typeof part.pattern === "string") RegExp(part.pattern, "u");
  const unknownType = [part.type].flat().find((name) => typeof name === "string" && !typeNames.includes(name));
  if (unknownType !== undefined) throw new Error(`"${unknownType}" is not a type. They are ${typeNames.join(", ")}`);
  for (const [key, value] of Object.entries(part)) {
    if (/^(min|max)(imum|Length|Items|Properties)$/.test(key) && typeof value === "string" && !/^-?[\d.]+$/.test(value))
      throw new Error(`${key} must be a number`);
  }
}

/** The validator would pass over these faults, or find them only after all the work was done. */
function validatorFor(schema: Schema, file: string): Validator {
  try {
    const parts = dereference(structuredClone(schema));
    for (const [place, part] of Object.entries(parts)) {
      const isAnnotation = /\/(example|x-[^/]*)(\/|$)/.test(place);
      if (typeof part !== "boolean" && !isAnnotation) checkPart(part, parts);
    }
    return new Validator(schema, draftOf(schema), false);
  } catch (error) {
    throw new CadetError(`The schema ${file} cannot be used: ${describeError(error)}. Correct it.`);
  }
}

/** `--schema`: what to tell the model, and the supervisor that sends an invalid answer back for repair. */
export async function schemaContract(
  { workspace, runtime }: Context,
  file: string,
): Promise<{ instruction: string; supervisor: Supervisor }> {
  const source = readTextIfPresent(resolve(workspace.cwd, expandHome(file)));
  if (!source?.trim()) {
    const problem = source === undefined ? "does not exist" : "is empty";
    throw new CadetError(`The schema ${file} ${problem}. Give --schema the path of a JSON Schema file.`);
  }
  const schema = (await parseDocument(source, file)) as Schema;
  const instruction = `Your final answer must be one JSON value and nothing else, valid against this JSON Schema:\n${JSON.stringify(schema)}`;
  const validator = validatorFor(schema, file);
  let repairs = 0;

  function judge(text: string): { data?: unknown; problems: string[] } {
    let data: unknown;
    try {
      data = JSON.parse(text);
    } catch (error) {
      return { problems: [describeError(error)] };
    }
    const { errors } = validator.validate(data);
    return {
      data,
      problems: errors.slice(0, 20).map(({ instanceLocation, error }) => `${instanceLocation}: ${error}`),
    };
  }

  const supervisor: Supervisor = {
    onAnswer(answer) {
      // What is judged must be what is printed.
      const text = runtime.secrets.redact(/^\s*```\w*\n([\s\S]*)```\s*$/.exec(answer)?.[1] ?? answer).trim();
      const { data, problems } = judge(text);
      if (problems.length === 0) return { end: { text, data } };
      if (repairs++ === maxRepairs) return failed(`The answer does not satisfy ${file}:\n${problems.join("\n")}`);
      return {
        tell: `That answer is not valid against the schema:\n${problems.join("\n")}\nReply with the corrected JSON alone.`,
      };
    },
  };
  return { instruction, supervisor };
}
