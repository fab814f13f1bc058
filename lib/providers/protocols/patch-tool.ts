// OpenAI's models are trained to edit through `apply_patch`, whose input is plain text and not JSON. On Responses the
// `patch` tool is offered in that form. The rest of cadet sees an ordinary call of `patch`.
import type { ToolCall } from "../model.ts";
import { inputOf } from "./draft.ts";
import type { RequestPlan } from "./protocol.ts";

const grammar = String.raw`start: "*** Begin Patch\n" change+ "*** End Patch" "\n"?
change: creation | deletion | update
creation: "*** Add File: " TEXT "\n" ("+" TEXT? "\n")+
deletion: "*** Delete File: " TEXT "\n"
update: "*** Update File: " TEXT "\n" ("*** Move to: " TEXT "\n")? (heading | line)* "*** End of File\n"?
heading: "@@" TEXT? "\n"
line: ("+" | "-" | " ") TEXT? "\n"
TEXT: /[^\n]+/
`;

export const applyPatch = {
  type: "custom",
  name: "apply_patch",
  description: "Edit, create, move or delete files, all or none. The input is the patch itself, not JSON.",
  format: { type: "grammar", syntax: "lark", definition: grammar },
};

export function isPatchTool(name: string, { quirks, refused, tools }: RequestPlan): boolean {
  return (
    name === "patch" &&
    Boolean(quirks.patchTool) &&
    !refused.has("patchTool") &&
    tools.some((tool) => tool.name === name)
  );
}

export const patchOf = (call: ToolCall): string => String(inputOf(call)?.diff ?? "");

export const patchArguments = (diff: string): string => JSON.stringify({ diff });
