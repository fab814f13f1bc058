// Gives the full-screen shell its dispatcher, on top of a runtime. What the first frame does not need loads on use.

import { join } from "node:path";
import type { Emit } from "../../lib/events.ts";
import { currentModelName } from "../../lib/providers/selection.ts";
import type { Front, Runtime } from "../../lib/runtime/context.ts";
import { grantsOf } from "../../lib/runtime/grants.ts";
import { approvesAll, setAutoApprove, switchMode } from "../../lib/runtime/mode.ts";
import { closeRuntime } from "../../lib/runtime/runtime.ts";
import { schema, settingNames } from "../../lib/settings/schema.ts";
import { readTextIfPresent } from "../../lib/support/files.ts";
import { gitFolderOf, type Workspace } from "../../lib/workspace/workspace.ts";
import type { Dispatcher, ShellFront, ShellStatus } from "../../tui/dispatcher.ts";
import { shorthands } from "./shorthands.ts";

/** The index's refresh is minutes away, so its code need not load with the shell's. */
const indexAfterMs = 30_000;

/** Reads HEAD itself, since starting git for one word would cost more than the shell's whole launch. */
function branchOf({ root, isRepository }: Workspace): string | undefined {
  try {
    const head = (isRepository && readTextIfPresent(join(gitFolderOf(root), "HEAD"))?.trim()) || "";
    return /^ref: refs\/heads\/([^.].*)/.exec(head)?.[1] ?? /^[\da-f]{7}/.exec(head)?.[0];
  } catch {
    // A repository that cannot be read has no branch to show.
    return undefined;
  }
}

/** A command that sets a credential loses its value, which is not yet known as a secret. */
function withoutSecrets({ secrets }: Runtime, typed: string): string {
  const names = [...settingNames.filter((name) => schema[name].secret), "--provider-key"];
  const at = Math.min(...names.map((name) => typed.toLowerCase().indexOf(name.toLowerCase())).filter((at) => at >= 0));
  const isSetting = /^[/:]/.test(typed) && Number.isFinite(at);
  secrets.markStale();
  return secrets.redact(isSetting ? typed.slice(0, at) + typed.slice(at).replace(/[\s=]+\S.*/s, " …") : typed);
}

function statusOf(runtime: Runtime): Omit<ShellStatus, "branch" | "grants"> {
  const { settings, mode, session, usage } = runtime;
  const asks = !approvesAll({ runtime, settings });
  const { proposal, resume, contextFill } = session?.state ?? {};
  return {
    cwd: runtime.workspace.cwd,
    model: currentModelName(settings, mode),
    effort: settings["ai.effort"],
    mode,
    approver: asks ? (settings["security.commandApproval"] === "auto" ? "model" : "user") : "nobody",
    uberMode: settings["ai.uberMode"],
    restrictions: [
      ...(settings["security.readOnlyMode"] ? ["read-only mode"] : []),
      ...(settings["security.sandboxMode"] ? ["sandbox mode"] : []),
    ],
    usage,
    contextFill,
    session: session?.id,
    hasPlan: Boolean(proposal),
    interrupted: resume && !resume.superseded ? resume.title : undefined,
  };
}

export async function openDispatcher(
  openRuntime: (front: Front) => Promise<Runtime>,
  listener: ShellFront,
): Promise<Dispatcher> {
  /** Read from disk, so it is kept between frames, until something happens that may have changed it. */
  let fromDisk: Pick<ShellStatus, "branch" | "grants"> | undefined;
  const emit: Emit = (event) => {
    if (event.type === "result" || event.type === "approval" || event.type === "step_end") fromDisk = undefined;
    listener.emit(event);
  };
  const runtime = await openRuntime({ kind: "shell", emit, asker: () => listener.asker });
  const { settings, workspace } = runtime;
  const lines = () => import("./lines.ts");
  const models = () => import("./models.ts");
  const conversations = () => import("./conversations.ts");
  const refreshIndex = async () => (await import("../../lib/actions/index-refresh.ts")).startIndexRefresh(runtime);
  setTimeout(refreshIndex, indexAfterMs).unref();

  return {
    settings,
    status() {
      fromDisk ??= { branch: branchOf(workspace), grants: grantsOf(runtime) };
      return { ...statusOf(runtime), ...fromDisk };
    },
    submit: async (line, submission) => (await lines()).submitLine(runtime, line, submission),
    async query(words, signal = new AbortController().signal) {
      const result = await (await lines()).query(runtime, words, signal);
      fromDisk = undefined;
      return result;
    },
    setMode: (mode) => switchMode(runtime, mode),
    toggleAutoApprove: () => setAutoApprove(runtime, !runtime.autoApprove),
    efforts: async () => (await models()).effortsOf(runtime),
    setEffort: (effort) => void Object.assign(settings, { "ai.effort": effort }),
    needsSetup: async () => !settings["ai.provider"] && !(await (await models()).findsProvider(runtime)),

    commands: () => [...runtime.groups, { title: "Shorthands", commands: shorthands }],
    userCommands: async () => (await import("../../lib/dispatch/submit.ts")).userCommands(runtime),
    async files() {
      const { filesIn, openScope } = await import("../../lib/workspace/search/scope.ts");
      return filesIn(openScope(runtime, workspace.cwd));
    },
    loadImage: async (path) => (await (await import("../../lib/workspace/image.ts")).loadImage(workspace, path)).image,
    withoutSecrets: (typed) => withoutSecrets(runtime, typed),
    settingsEditor: async () => (await import("./settings-editor.ts")).settingsEditor(runtime),
    openUsagePage: async () => (await models()).openUsagePage(),

    sessions: async () => (await import("../../lib/session/history.ts")).namedSessions(workspace),
    pastConversation: async () => (await conversations()).pastConversation(runtime),
    rewindConversation: async (task) => (await conversations()).rewindConversation(runtime, task),
    undoneFiles: async (task) => (await import("./undone-files.ts")).undoneFiles(workspace, task),
    close: () => closeRuntime(runtime),
  };
}
