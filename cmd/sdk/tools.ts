import { type } from "arktype";
import type { FileChange } from "../../lib/events.ts";
import type { Command, CommandEntry } from "../../lib/runtime/context.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { uniqueId } from "../../lib/support/files.ts";
import { resolvePath } from "../../lib/workspace/workspace.ts";

export interface ToolResult {
  /** What the model is told. */
  text: string;
  isError?: boolean;
  /** The files that the tool changed, for display. Reporting a change grants no access. */
  changes?: FileChange[];
}

export interface Tool<Input = Record<string, unknown>> {
  name: string;
  description: string;
  /** The JSON Schema of an object. `run` gets only input that is valid against it. */
  parameters: Record<string, unknown>;
  /** It changes nothing, so it needs no approval and works in Plan mode. */
  readOnly?: boolean;
  run(input: Input, context: { cwd: string; signal: AbortSignal }): string | ToolResult | Promise<string | ToolResult>;
}

async function commandFor(tool: Tool<never>): Promise<Command> {
  const { Validator } = await import("@cfworker/json-schema");
  const validator = new Validator(structuredClone(tool.parameters), "2020-12");
  return {
    input: type({}),
    args: {},
    access(input) {
      const { errors } = validator.validate(input);
      if (errors.length > 0) throw new CadetError(`${tool.name}: ${errors.map(({ error }) => error).join(" ")}`);
      const detail = JSON.stringify(input, null, 2);
      return tool.readOnly
        ? []
        : [{ kind: "effect", title: `Call ${tool.name}?`, subject: JSON.stringify(input), detail }];
    },
    async run(input, { workspace, task, signal, recording }) {
      // The tool runs in cadet's own process, where writes are not intercepted.
      await recording?.scan();
      const returned = await tool.run(input as never, { cwd: workspace.cwd, signal });
      const { text, isError, changes = [] }: ToolResult = typeof returned === "string" ? { text: returned } : returned;
      for (const { path } of changes) task.changedFiles.getOrInsert(resolvePath(workspace, path), uniqueId());
      return { text, changes, status: isError ? "failed" : "done" };
    },
  };
}

/** A host's tools as commands, so that they take the same path as cadet's own: approval, checkpoint, redaction. */
export function toolEntries(tools: Tool<never>[], builtIn: CommandEntry[]): CommandEntry[] {
  const taken = new Set(["cadet", ...builtIn.map(({ name }) => name)]);
  return tools.map((tool) => {
    const { name, description, parameters, readOnly } = tool;
    if (!/^[\w-]{1,64}$/.test(name))
      throw new CadetError(`"${name}" cannot name a tool. Use up to 64 letters, digits, _ and -.`);
    if (taken.has(name)) throw new CadetError(`There is already a command or tool named ${name}. Choose another name.`);
    taken.add(name);
    return {
      name,
      summary: description,
      model: { tool: name, description, parameters },
      changes: !readOnly,
      load: async () => ({ default: await commandFor(tool) }),
    };
  });
}
