import { indexingOptions } from "../actions/indexing.ts";
import { hasOutput } from "../events.ts";
import type { TemplateName } from "../prompts/templates.ts";
import type { Context } from "../runtime/context.ts";
import { currentSession } from "../runtime/sessions.ts";
import { scratchConversation } from "../session/conversation.ts";
import { firstChars } from "../support/cut.ts";
import { type Agent, append, type Outcome, type Supervisor, taskMessage } from "./agent.ts";
import { fileForModel, filesForModel, priorityPaths } from "./context-files.ts";
import type { UserRequest } from "./input.ts";
import { asTask, runAssignment } from "./task.ts";

const readingTools = ["read", "grep", "glob"];

/** Leaves the request and answer of work that had conversations of its own in the session, for the next task to build on. */
export function noteInSession(context: Context, request: string, outcome: Outcome): Outcome {
  const target = { context, conversation: currentSession(context.runtime) };
  if (outcome.text && hasOutput(outcome)) {
    append(target, taskMessage(request, []));
    append(target, { role: "assistant", text: outcome.text, calls: [] });
  }
  return outcome;
}

async function relevantFiles(context: Context, words: string): Promise<string[]> {
  const { settings } = context;
  const priority = priorityPaths(context);
  const limit = settings["context.maxFiles"] - priority.length;
  if (limit <= 0 || !/[\p{L}\p{N}]/u.test(words)) return [];
  const { searchIndex } = await import("../workspace/index/search.ts");
  const options = indexingOptions({ ...context, caller: "model" });
  const hits = await searchIndex(context, firstChars(words, 500), { ...options, limit });
  return hits.map(({ path }) => path).filter((path) => !priority.includes(path));
}

export interface OneShot {
  template: TemplateName;
  request: UserRequest;
  /** The file that it is about. Without one, the index picks files that fit the request. */
  path?: string;
  /** It turns the answer into changes. Without one, the task is read-only. */
  applier?(agent: Agent): Supervisor;
}

/** An AI command about given files: the one loop, with only the reading tools. */
export function runOneShot(person: Context, { template, request, path, applier }: OneShot): Promise<Outcome> {
  // A file that cannot be sent should fail before a model is looked for.
  if (path) fileForModel(person, path, 0);
  return asTask(person, async (outer) => {
    const context = { ...outer, actor: { seen: new Map(), readOnly: !applier } };
    const outcome = await runAssignment(context, {
      request,
      template,
      conversation: scratchConversation(),
      commands: (offered) => offered.filter(({ name }) => readingTools.includes(name)),
      supervisors: (agent) => (applier ? [applier(agent)] : []),
      material: async (room) =>
        filesForModel(context, path ? [path] : await relevantFiles(context, request.text), room),
    });
    return noteInSession(context, request.text, outcome);
  });
}
