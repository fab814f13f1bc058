import { existsSync, statSync } from "node:fs";
import { loadCommand } from "../commands/lookup.ts";
import { dispatch } from "../dispatch/dispatch.ts";
import { findMentions } from "../prompts/mentions.ts";
import type { Image, Pdf } from "../providers/model.ts";
import { type Context, notify } from "../runtime/context.ts";
import { absolutePath } from "../support/files.ts";
import { someOf } from "../support/text.ts";

const maxMentions = 50;

const lineRange = /^(.+?)(?::L?|#L?)(\d+)(?:-L?(\d+)|:\d+)?$/;

interface Mention {
  /** As the user wrote it, with its range. */
  written: string;
  input: { path: string; offset?: number; limit?: number };
}

export interface Attachments {
  text: string;
  images: Image[];
  pdfs?: Pdf[];
}

/** What one spelling may mean: a path, or a path and its lines, as in `a.go:10-12` and `a.go#L10-L12`. */
function readingsOf(written: string): Mention[] {
  const whole = { written, input: { path: written } };
  const [, path, from, to = from] = lineRange.exec(written) ?? [];
  if (!path) return [whole];
  const [first, last] = [Math.max(1, Math.min(Number(from), Number(to))), Math.max(1, Number(from), Number(to))];
  return [whole, { written, input: { path, offset: first, limit: last - first + 1 } }];
}

/** `@alice`, `@Override` and `@types/node` are no mistake, so only what is plainly a path is warned about. */
const looksLikePath = (path: string): boolean => /^[.~]*\/|\/$|\.[a-z]\w{0,7}$/i.test(path);

/**
 * Attaches each `@path` that exists, by running the model's own `read` or `ls` on it. So a mention opens nothing
 * that is closed to the model, whoever wrote the text that it is in.
 */
export async function attachMentions(request: string, context: Context): Promise<Attachments> {
  const absolute = (path: string) => absolutePath(context.workspace.cwd, path);
  const found = new Map<string, Mention>();
  const missing: string[] = [];
  for (const spellings of findMentions(request)) {
    const readings = spellings.flatMap(readingsOf);
    const mention = readings.find(({ input }) => existsSync(absolute(input.path)));
    const { path = "" } = readings.at(-1)?.input ?? {};
    if (mention) found.set(mention.written, mention);
    else if (looksLikePath(path)) missing.push(`@${path}`);
  }
  if (missing.length > 0) notify(context, "warning", `${someOf(missing)} is not attached: there is no such file.`);
  if (found.size > maxMentions) notify(context, "warning", `Only the first ${maxMentions} mentions are attached.`);

  const parts: string[] = [];
  const images: Image[] = [];
  const pdfs: Pdf[] = [];
  for (const { written: path, input } of found.values().take(maxMentions)) {
    const name = statSync(absolute(input.path)).isDirectory() ? "ls" : "read";
    const command = await loadCommand(context.runtime.groups, name);
    const result = await dispatch({ name, command, input }, context);
    context.signal.throwIfAborted();
    if (result.status) notify(context, "warning", `@${path} is not attached. ${result.text}`);
    parts.push(`<mention path="${path}">\n${result.text}\n</mention>`, result.note ?? "");
    images.push(...(result.images ?? []));
    pdfs.push(...(result.pdfs ?? []));
  }
  return { text: parts.filter(Boolean).join("\n"), images, pdfs: pdfs.length > 0 ? pdfs : undefined };
}
