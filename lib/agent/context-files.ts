import { markSeen } from "../actions/files.ts";
import type { Context } from "../runtime/context.ts";
import { deriveContext } from "../runtime/context.ts";
import { modelReadRefusal } from "../security/paths.ts";
import { CadetError, describeError } from "../support/errors.ts";
import { decodeText } from "../support/files.ts";
import { countLines, plural, toLf } from "../support/text.ts";
import { loadExistingFile, looksBinary } from "../workspace/text-file.ts";
import { displayPath, resolvePath } from "../workspace/workspace.ts";
import { charsWithin } from "./input.ts";

/** A file as it is put in front of a model, under the rules for a model's own reading, and cut at a line. */
export function fileForModel(person: Context, path: string, maxBytes: number): string {
  const context = deriveContext(person, { caller: "model" });
  const shown = displayPath(context.workspace, path);
  const refusal = modelReadRefusal(context, path);
  if (refusal) throw new CadetError(`It cannot be sent to the model: ${refusal}`);
  const bytes = loadExistingFile(context, path);
  if (looksBinary(bytes)) throw new CadetError(`${shown} is a binary file. Name a text file.`);
  markSeen(context, path, bytes);

  const text = context.runtime.secrets.redact(toLf(decodeText(bytes)));
  const maxChars = charsWithin(text, maxBytes);
  const fitting = text.length > maxChars ? text.slice(0, text.lastIndexOf("\n", maxChars) + 1) : text;
  const kept = fitting.split("\n", context.settings["context.maxLinesPerFile"]).join("\n").replace(/\n$/, "");
  const more = countLines(text) - countLines(kept);
  return `<file path="${shown}">\n${kept}\n</file>${more > 0 ? `\n(${shown} has ${plural(more, "more line")}, which read can show.)` : ""}`;
}

export function priorityPaths({ settings, workspace }: Context): string[] {
  const written = settings["context.priorityFiles"].slice(0, settings["context.maxFiles"]);
  return written.map((path) => resolvePath({ cwd: workspace.root }, path));
}

/** Several files that share some room. One that cannot be sent is left out, and `onSkipped` is told why. */
export function filesForModel(
  context: Context,
  paths: string[],
  maxBytes: number,
  onSkipped = (_reason: string) => {},
): string {
  let room = maxBytes;
  const blocks = paths.flatMap((path) => {
    try {
      const block = room > 200 ? fileForModel(context, path, room) : "";
      room -= Buffer.byteLength(block);
      return block || [];
    } catch (error) {
      onSkipped(describeError(error));
      return [];
    }
  });
  return blocks.join("\n\n");
}
