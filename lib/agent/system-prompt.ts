import { loadGuidance } from "../extensions/lifecycle.ts";
import type { TemplateName } from "../prompts/templates.ts";
import { type Context, notify } from "../runtime/context.ts";
import { promptFor } from "../runtime/prompt.ts";
import { filesForModel, priorityPaths } from "./context-files.ts";
import { isUber } from "./uber.ts";

const systemNames: Record<string, string> = { linux: "Linux", darwin: "macOS", win32: "Windows" };

/** It holds nothing that changes by itself, such as the time, so that every request can begin with the same bytes. */
export async function systemPrompt(context: Context, template: TemplateName, maxChars: number): Promise<string> {
  const { runtime, workspace, actor } = context;
  const names = [template];
  if (runtime.mode === "plan" && !actor.readOnly) names.push("plan");
  if (isUber(context, template)) names.push("ubermode");

  const { cwd, root, isRepository } = workspace;
  const inside = cwd === root ? "" : `, inside the project ${root}`;
  const place = `You are in ${cwd}${inside}${isRepository ? " (a git repository)" : ""}, on ${systemNames[process.platform] ?? process.platform}.`;
  const priority = filesForModel(context, priorityPaths(context), maxChars, (reason) =>
    notify(context, "warning", `context.priorityFiles: ${reason}`),
  );
  return promptFor(context, names, place, await loadGuidance(context), priority);
}
