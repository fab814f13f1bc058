import { existsSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { instructionsIn } from "../prompts/instructions.ts";
import { ruleCovers } from "../prompts/rules.ts";
import { type Document, foldersDownTo } from "../prompts/source.ts";
import type { Action, Actor, Context, Interceptor, Runtime } from "../runtime/context.ts";
import { hasAccess } from "../runtime/context.ts";
import { withNote } from "../runtime/result.ts";
import { isWithin } from "../support/files.ts";
import { scoped } from "../support/scoped.ts";
import { type Guidance, renderDocuments } from "./guidance.ts";
import { sourcesOf } from "./sources.ts";

/** What one agent has been given. */
interface GivenInstructions {
  /** The history that holds it. A compaction or a new session replaces that, and it must be given again. */
  history?: object;
  /** For each instruction file, the reply whose tool results carried it. */
  replies: Map<string, string>;
}

/**
 * Gives a model the instructions of a subfolder, and the rules for a file, when it first touches a file that they
 * cover. A read gets them with its result. A write is held back, because it was made without them.
 */
export function folderInstructions(runtime: Runtime, { documents, waiting }: Guidance): Interceptor {
  const inPrompt = documents.map(({ path }) => path);
  const byFolder = new Map<string, Document[]>();
  const givenTo = scoped((_: Actor): GivenInstructions => ({ replies: new Map() }));

  function instructionsOf(folder: string): Document[] {
    return byFolder.getOrInsertComputed(folder, () =>
      existsSync(folder + sep) ? instructionsIn(sourcesOf(runtime).project, folder, new Set(inPrompt)) : [],
    );
  }
  function covering({ access }: Action, { workspace }: Context): Document[] {
    // A worker in a worktree of its own is given the instructions of the folder that cadet was started in.
    const inProject = (path: string) =>
      isWithin(workspace.root, path) ? join(runtime.workspace.root, relative(workspace.root, path)) : path;
    const paths = access.flatMap((each) => ("path" in each ? inProject(each.path) : []));
    const found = paths.flatMap((path) => [
      // A path may be a folder itself. The root's instructions are in the prompt.
      ...foldersDownTo(runtime.workspace.root, path).slice(1).flatMap(instructionsOf),
      ...waiting.filter((rule) => ruleCovers(rule, path)),
    ]);
    return [...new Map(found.map((document) => [document.path, document])).values()];
  }
  function repliesOf({ actor }: Context): GivenInstructions["replies"] {
    const given = givenTo(actor);
    const history = actor === runtime.mainActor ? runtime.session?.messages : undefined;
    if (given.history !== history) Object.assign(given, { history, replies: new Map() });
    return given.replies;
  }

  return async (action, context, next) => {
    const relevant = context.caller === "model" ? covering(action, context) : [];
    if (relevant.length === 0) return next();
    const replies = repliesOf(context);
    const reply = `${context.task.id} ${context.task.usage.requests}`;
    function give(): string {
      const fresh = relevant.filter(({ path }) => !replies.has(path));
      for (const { path } of fresh) replies.set(path, reply);
      return renderDocuments(runtime, fresh);
    }
    const writes = hasAccess(action, "write");
    if (writes && relevant.some(({ path }) => (replies.get(path) ?? reply) === reply)) {
      const text =
        "Not applied: this file has instructions that you had not seen. Follow them, and send the change again.";
      return { text, note: give(), status: "failed", waited: true };
    }
    return withNote(await next(), give());
  };
}
