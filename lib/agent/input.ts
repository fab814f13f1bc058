import { join } from "node:path";
import type { Image } from "../providers/model.ts";
import { type Context, notify } from "../runtime/context.ts";
import { modelOf } from "../runtime/model.ts";
import { currentSession } from "../runtime/sessions.ts";
import { CadetError } from "../support/errors.ts";
import { decodeText, uniqueId, writeAtomic } from "../support/files.ts";
import { charsPerToken, countLines, formatBytes, keepEnds, plural, toLf } from "../support/text.ts";
import { looksBinary } from "../workspace/text-file.ts";

/** What a person asks: their words, and what they piped along with them. */
export interface UserRequest {
  text: string;
  piped?: string;
}

/** With no words, standard input is the task. With words, it is attached to them. */
export async function readRequest(words: string | undefined, context: Context): Promise<UserRequest> {
  const { runtime, task, caller } = context;
  const isTyped = caller === "person" && !task.resumed;
  const given = words?.trim() ?? "";
  const bytes = isTyped ? await runtime.front.readStdin?.(given === "") : undefined;
  if (given && bytes?.length)
    notify(
      context,
      "info",
      `Attached ${formatBytes(bytes.length)} from standard input. Pass --no-stdin to leave it out.`,
    );
  if (given && bytes?.length === 0)
    notify(context, "info", "Standard input is empty, so nothing is attached to the task.");
  if (bytes && looksBinary(bytes)) task.images.push(await pipedImage(bytes));
  const piped = bytes && !looksBinary(bytes) ? decodeText(bytes) : "";

  const text = given || toLf(piped).trim();
  if (!text) throw new CadetError('There is no task. Give one as in `cadet "fix the failing test"`, or pipe it in.');
  if (isTyped) task.request = text;
  return { text, piped: given && piped.trim() ? piped : undefined };
}

async function pipedImage(bytes: Uint8Array): Promise<Image> {
  const { fitImage } = await import("../workspace/image.ts");
  try {
    return (await fitImage(bytes, "standard input")).image;
  } catch {
    throw new CadetError("Standard input is neither text nor an image. Pipe text, or pass --no-stdin.");
  }
}

/** How many characters of a text fit in `maxBytes`. Bytes estimate tokens better than characters do outside English. */
export function charsWithin(text: string, maxBytes: number): number {
  const bytes = Buffer.byteLength(text);
  return bytes <= maxBytes ? text.length : Math.floor((text.length * maxBytes) / bytes);
}

/** Text as it is if it fits, else its two ends and the name of a file that the model can page through. */
export function inlineOrFile(text: string, maxBytes: number, context: Context): string {
  const maxChars = charsWithin(text, maxBytes);
  if (text.length <= maxChars) return text;
  const redacted = context.runtime.secrets.redact(text);
  // With the session's id in its name, the file is removed when the session is.
  const path = join(context.workspace.artifactsDir, `input-${currentSession(context.runtime).id}-${uniqueId()}.txt`);
  writeAtomic(path, redacted);
  notify(
    context,
    "info",
    `${formatBytes(Buffer.byteLength(text))} of text is too much for the model's window, so it gets a file to search and page through.`,
  );
  const note = () =>
    `Too long to show whole. All ${plural(countLines(redacted), "line")} are in ${path}: use grep and read on it.`;
  return keepEnds(redacted, Math.min(4000, maxChars / 2), note);
}

export const stdinBlock = (piped: string): string => `<stdin>\n${piped}\n</stdin>`;

/** What was piped, for work that repeats it in many conversations and in its resume point. A long text is saved to one file. */
export async function sharedInput({ piped }: UserRequest, context: Context): Promise<string | undefined> {
  if (!piped) return undefined;
  const { window } = await modelOf(context);
  return inlineOrFile(piped, (window * charsPerToken) / 4, context);
}
