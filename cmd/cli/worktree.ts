// `--worktree`: a whole run, headless or in the shell, whose runtime has its workspace in a worktree.

import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { commitWork, enterWorktree, finishWorktree, leaveWorktree, type Work } from "../../lib/actions/worktree.ts";
import { asPerson, resultEvent } from "../../lib/dispatch/submit.ts";
import type { CadetEvent, ResultEvent } from "../../lib/events.ts";
import type { Runtime } from "../../lib/runtime/context.ts";
import { withNote } from "../../lib/runtime/result.ts";
import type { RuntimeRequest } from "../../lib/runtime/runtime.ts";
import { closeRuntime, openRuntime } from "../../lib/runtime/runtime.ts";
import type { Settings } from "../../lib/settings/schema.ts";
import { CadetError, exitCodes } from "../../lib/support/errors.ts";
import { absolutePath, uniqueId } from "../../lib/support/files.ts";
import { headline } from "../../lib/support/text.ts";
import { startJournal, storeFolder } from "../../lib/undo/store/journal.ts";
import type { Worktree } from "../../lib/workspace/git/worktree.ts";
import { nameFor } from "../../lib/workspace/git/worktree.ts";
import type { Workspace } from "../../lib/workspace/workspace.ts";
import { mainCheckout, resolvePath } from "../../lib/workspace/workspace.ts";

interface Visit {
  worktree: Worktree;
  /** The first task's title, and how the last one ended. */
  work: Work & { changedFiles: Set<string> };
}

const visits = new WeakMap<Runtime, Visit>();

/** Makes a task the checkout's last one too, so that `|| cadet undo -f` there does not take back the one before. */
function noteInCheckout(workspace: Workspace, id: string, title: string): void {
  const main = mainCheckout(workspace);
  if (existsSync(storeFolder(main))) startJournal(main, { id, title, kind: "task" });
}

/** Opens a runtime in the named worktree, or in a new one that is named after the command's `words`. */
export async function openInWorktree(request: RuntimeRequest, name: string, words: string): Promise<Runtime> {
  let entered: Awaited<ReturnType<typeof enterWorktree>> | undefined;
  const work: Visit["work"] = { title: "", status: "done", changedFiles: new Set() };
  function emit(event: CadetEvent): void {
    if (event.type === "task_start" && entered) {
      work.title ||= event.text;
      noteInCheckout(entered.workspace, event.task, headline(event.text));
    }
    if (event.type === "result" && entered) noteResult(work, event, entered.workspace);
    request.front.emit(event);
  }
  async function relocate(workspace: Workspace, settings: Settings): Promise<Workspace> {
    // The record has no title until secrets can be redacted from it.
    entered = await enterWorktree({ workspace, settings, emit }, "", name || nameFor(words));
    settings["security.addDirs"] = settings["security.addDirs"].map((folder) => resolvePath(workspace, folder));
    return entered.workspace;
  }
  // Files that options name are where the user stands, and may be in no commit.
  const fromHere = (path: string) => (/^\s*\{/.test(path) ? path : absolutePath(request.cwd, path));
  const { schema, mcpConfigs } = request.options ?? {};
  const options = { ...request.options, schema: schema && fromHere(schema), mcpConfigs: mcpConfigs?.map(fromHere) };
  try {
    const runtime = await openRuntime({ ...request, options, relocate, front: { ...request.front, emit } });
    if (entered) visits.set(runtime, { worktree: entered.worktree, work });
    return runtime;
  } catch (error) {
    if (entered) await leaveWorktree(mainCheckout(entered.workspace), entered.worktree);
    throw error;
  }
}

function noteResult(work: Visit["work"], { status, changedFiles }: ResultEvent, { cwd }: Workspace): void {
  work.status = status;
  for (const path of changedFiles) work.changedFiles.add(resolve(cwd, path));
}

/** Commits the work of a runtime that has been closed, and gives its result with where that work is. */
export async function closeWorktree(runtime: Runtime, request: string, result?: ResultEvent): Promise<ResultEvent> {
  const { worktree, work } = visits.get(runtime) as Visit;
  if (result) noteResult(work, result, runtime.workspace);
  if (!work.title && work.status !== "done") noteInCheckout(runtime.workspace, uniqueId(), "A run in a worktree");
  async function commit(): Promise<void> {
    // Jobs and hooks have ended, so nothing changes any more. The commit needs a few services again.
    runtime.services.clear();
    const { status, text } = await asPerson(runtime, request, { signal: new AbortController().signal }, (context) =>
      commitWork(context, worktree, { ...work, title: work.title || request }).then(() => ({ text: "" })),
    );
    await closeRuntime(runtime);
    if (status !== "done") throw new CadetError(text);
  }
  const { error, note, worktree: place } = await finishWorktree(mainCheckout(runtime.workspace), worktree, commit);
  const ended = result ?? resultEvent({ text: "" });
  if (error && ended.status === "done")
    return { ...ended, status: "failed", exitCode: exitCodes.failed, error, worktree: place };
  return { ...withNote(ended, error ?? note), worktree: place };
}
