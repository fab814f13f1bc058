import { existsSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseDocument } from "../settings/files.ts";
import { CadetError } from "../support/errors.ts";
import { makePrivateDir, readTextIfPresent } from "../support/files.ts";
import { toLf } from "../support/text.ts";
import type { Workspace } from "../workspace/workspace.ts";
import agent from "./templates/agent.txt" with { type: "text" };
import analyze from "./templates/analyze.txt" with { type: "text" };
import chat from "./templates/chat.txt" with { type: "text" };
import edit from "./templates/edit.txt" with { type: "text" };
import explain from "./templates/explain.txt" with { type: "text" };
import plan from "./templates/plan.txt" with { type: "text" };
import refactor from "./templates/refactor.txt" with { type: "text" };
import suggest from "./templates/suggest.txt" with { type: "text" };
import system from "./templates/system.txt" with { type: "text" };
import ubermode from "./templates/ubermode.txt" with { type: "text" };
import webfetch from "./templates/webfetch.txt" with { type: "text" };
import websearch from "./templates/websearch.txt" with { type: "text" };

export const builtInTemplates = {
  system,
  chat,
  agent,
  plan,
  edit,
  refactor,
  explain,
  analyze,
  suggest,
  webfetch,
  websearch,
  ubermode,
};

export type TemplateName = keyof typeof builtInTemplates;

export const overrideFile = ({ home }: Workspace, name: TemplateName): string => join(home, "prompts", `${name}.json`);

/** A template's text: the user's override when there is one, which may be empty. */
export async function loadTemplate(workspace: Workspace, name: TemplateName): Promise<string> {
  const file = overrideFile(workspace, name);
  const text = readTextIfPresent(file);
  if (text === undefined) return builtInTemplates[name].trim();
  const content = Object.entries(await parseDocument(text, file)).find(([key]) => key.toLowerCase() === "content")?.[1];
  if (typeof content === "string") return toLf(content).trim();
  throw new CadetError(`${file} needs a "content" string. Add one, or run \`cadet prompt reset ${name}\`.`);
}

export const overrideText = (name: TemplateName, content: string): string =>
  `${JSON.stringify({ name, version: "1.0", content }, null, 2)}\n`;

/** Writes each built-in template as `<name>.json.example`, for the user to copy and edit. */
export function writeExamples(workspace: Workspace): void {
  try {
    makePrivateDir(dirname(overrideFile(workspace, "system")));
    for (const [name, content] of Object.entries(builtInTemplates) as [TemplateName, string][])
      writeFileSync(`${overrideFile(workspace, name)}.example`, overrideText(name, content.trim()), { mode: 0o600 });
  } catch {
    // They are only a convenience, and `prompt show` has the same text.
  }
}

/**
 * The principles, which lead every request, and then a command's own templates. A `replacement` stands for the
 * principles and for `chat`. The other templates stay, since they describe what their commands need of the model.
 */
export async function composePrompt(
  workspace: Workspace,
  names: TemplateName[],
  replacement?: string,
): Promise<string> {
  if (!existsSync(dirname(overrideFile(workspace, "system")))) writeExamples(workspace);
  const kept = replacement === undefined ? ["system" as const, ...names] : names.filter((name) => name !== "chat");
  const parts = await Promise.all(kept.map((name) => loadTemplate(workspace, name)));
  return [replacement, ...parts].filter(Boolean).join("\n\n");
}
