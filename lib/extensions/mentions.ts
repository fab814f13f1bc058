import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { entriesOf, requireEntry } from "../commands/lookup.ts";
import { dispatch } from "../dispatch/dispatch.ts";
import { findMentions } from "../prompts/mentions.ts";
import type { Image } from "../providers/model.ts";
import type { Command } from "../runtime/context.ts";
import { type Context, notify } from "../runtime/context.ts";
import { expandHome } from "../support/files.ts";

const maxMentions = 50;

/**
 * Attaches each `@path` that exists, by running the model's own `read` or `ls` on it. So a mention opens nothing
 * that is closed to the model, whoever wrote the text that it is in.
 */
export async function attachMentions(request: string, context: Context): Promise<{ text: string; images: Image[] }> {
  const absolute = (path: string) => resolve(context.workspace.cwd, expandHome(path));
  const found = findMentions(request).flatMap(
    (spellings) => spellings.find((path) => existsSync(absolute(path))) ?? [],
  );
  const paths = [...new Set(found)];
  if (paths.length > maxMentions) notify(context, "warning", `Only the first ${maxMentions} mentions are attached.`);

  const parts: string[] = [];
  const images: Image[] = [];
  for (const path of paths.slice(0, maxMentions)) {
    const name = statSync(absolute(path)).isDirectory() ? "ls" : "read";
    const { default: command } = await requireEntry(entriesOf(context.runtime.groups), name).load();
    const result = await dispatch({ name, command: command as Command, input: { path } }, context);
    context.signal.throwIfAborted();
    if (result.status) notify(context, "warning", `@${path} is not attached. ${result.text}`);
    parts.push(`<mention path="${path}">\n${result.text}\n</mention>`, result.note ?? "");
    images.push(...(result.images ?? []));
  }
  return { text: parts.filter(Boolean).join("\n"), images };
}
