import { type } from "arktype";
import type { Command } from "../../runtime/context.ts";
import { CadetError, describeError } from "../../support/errors.ts";
import { type Fields, isRecord } from "../../support/json.ts";
import type { Server } from "./definition.ts";

export function parseToolInput(json = "{}"): Fields {
  try {
    const input = JSON.parse(json);
    if (isRecord(input)) return input;
    throw new Error("it is not an object");
  } catch (error) {
    throw new CadetError(
      `The input must be one JSON object in single quotes, such as '{"a":1}' (${describeError(error)}).`,
    );
  }
}

/** A server's tool as a command. It gets its input as a tool call's arguments when `listed`, else as one word of JSON. */
export function toolCommand(server: Server, tool: string, name: string, listed: boolean): Command<Fields> {
  return {
    // The server checks the input against its own schema.
    input: type({ "input?": "string" }),
    args: listed ? {} : { input: { help: "The tool's input, as a JSON object", positional: true } },
    prepare: (given) => (listed ? given : parseToolInput(given.input as string | undefined)),
    access: (input) => [
      {
        kind: "effect",
        title: `Call ${name}?`,
        subject: JSON.stringify(input),
        detail: JSON.stringify(input, null, 2),
      },
    ],
    run: async (input, context) => (await import("./call.ts")).callTool(server, tool, input, context),
  };
}
