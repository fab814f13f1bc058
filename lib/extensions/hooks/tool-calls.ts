import type { Action, ActionContext } from "../../runtime/context.ts";
import { decodeText } from "../../support/files.ts";
import { isRecord } from "../../support/json.ts";
import type { Fields } from "../setup-files.ts";

/** An action as hooks written for Claude Code expect it. A matcher may use `name` or any of `aliases`. */
export interface HookedCall {
  name: string;
  aliases: string[];
  input: Fields;
}

const claudeNames: Record<string, string> = {
  read: "Read",
  multiread: "Read",
  write: "Write",
  grep: "Grep",
  glob: "Glob",
  ls: "LS",
  webfetch: "WebFetch",
  websearch: "WebSearch",
  todowrite: "TodoWrite",
};

/**
 * An action is told by what it touches, not by which command it is. So a guard on `Edit|Write` sees each file of a
 * patch, and a guard on `Bash` sees a background job and a push.
 */
export function hookedCalls(action: Action, { planned }: ActionContext): HookedCall[] {
  const given = isRecord(action.input) ? action.input : {};
  const input = Object.fromEntries(Object.entries(given).filter(([, value]) => !(value instanceof Uint8Array)));
  const own = claudeNames[action.name];
  const aliases = [action.name, action.tool ?? action.name];
  const calls = action.access.flatMap((access): HookedCall | [] => {
    if (access.kind === "shell" || access.kind === "push") {
      return { name: "Bash", aliases, input: { ...input, command: access.command } };
    }
    if (access.kind === "write") {
      const change = planned?.find(({ path }) => path === access.path);
      const name = own ?? (change && !change.before ? "Write" : "Edit");
      const text = (bytes?: Uint8Array) => (bytes ? decodeText(bytes) : "");
      const content =
        name === "Write"
          ? { content: text(change?.after) }
          : { old_string: text(change?.before), new_string: text(change?.after) };
      return { name, aliases, input: { ...content, ...input, file_path: access.path } };
    }
    if (access.kind === "read" && own === "Read")
      return { name: own, aliases, input: { ...input, file_path: access.path } };
    if (access.kind === "subagent")
      return { name: "Task", aliases: [...aliases, "Agent"], input: { prompt: access.detail } };
    return [];
  });
  return calls.length > 0 ? calls : [{ name: own ?? action.name, aliases, input }];
}
