// lib/runtime owns what lives as long as a run, a task or an action: its types, its services and the way to the model.
// This file opens a runtime from its settings, and closes it.

import { existsSync } from "node:fs";
import { join } from "node:path";
import { type CadetEvent, type Mode, noUsage } from "../events.ts";
import { stopAllGroups } from "../process/groups.ts";
import { applyClaudePermissions, readClaudeSettings } from "../security/claude-settings.ts";
import { parseRule } from "../security/rules.ts";
import { createSecrets } from "../security/secrets.ts";
import { trustedText, untrustedFiles } from "../security/trust.ts";
import { createEventLog } from "../session/event-log.ts";
import { configFolder, type SettingsFiles, settingsFileIn } from "../settings/files.ts";
import { environmentOverrides, fromFile, fromOverrides, type Override, resolveSettings } from "../settings/load.ts";
import type { Settings } from "../settings/schema.ts";
import { settingNames } from "../settings/schema.ts";
import { describeError } from "../support/errors.ts";
import { absolutePath, readTextIfPresent } from "../support/files.ts";
import { didYouMean } from "../support/suggest.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { mainCheckout, openWorkspace, resolvePath } from "../workspace/workspace.ts";
import type { CommandGroup } from "./context.ts";
import { type Front, notify, type Runtime, type RuntimeOptions } from "./context.ts";
import { switchMode } from "./mode.ts";
import { redactEvent } from "./redaction.ts";
import { closeServices, defineService, workingServices } from "./services.ts";
import { resumeSession } from "./sessions.ts";

export interface RuntimeRequest {
  front: Front;
  groups: CommandGroup[];
  cwd: string;
  /** `--config-dir`, in place of `CADET_HOME` or `~/.cadet`. */
  configDir?: string;
  /** `--config`, in place of the settings file in that folder. */
  configFile?: string;
  overrides?: Override[];
  options?: RuntimeOptions;
  mode?: Mode;
  autoApprove?: boolean;
  /** A session to go on with: its id, or `true` for the project's latest. */
  resume?: string | true;
  /** The one command that will run. `trust` and `config` get no warning about what they are there to fix. */
  command?: string;
  /** Gives the workspace to work in, in place of the one whose settings were loaded. */
  relocate?(workspace: Workspace, settings: Settings): Promise<Workspace>;
}

async function loadSettings({ cwd, configDir, configFile, overrides = [], options }: RuntimeRequest) {
  const absolute = (path: string) => absolutePath(cwd, path);
  const folder = configFolder(cwd, configDir);
  const user = configFile ? absolute(configFile) : settingsFileIn(folder);
  const unknown: SettingsFiles["unknown"] = [];
  const saved = await fromFile(user, readTextIfPresent(user), unknown);
  const forThisRun = await fromOverrides([...environmentOverrides(process.env), ...overrides]);

  // Trust is recorded in cadet's folder, so a project's settings have no say in where that is.
  const baseDir = [...saved, ...forThisRun].findLast(({ name }) => name === "baseDir")?.value as string | undefined;
  const workspace = openWorkspace(cwd, baseDir ? absolute(baseDir) : folder);
  const project = settingsFileIn(join(mainCheckout(workspace).root, ".cadet"));
  const projectText = project === user ? undefined : trustedText(workspace, project, options?.trustProject ?? false);
  const { settings, origins } = resolveSettings([saved, await fromFile(project, projectText, unknown), forThisRun]);
  return { workspace, settings, settingsFiles: { user, project, origins, unknown } };
}

function announceIgnored(
  { front, workspace, options, settings, settingsFiles }: Runtime,
  { command, configFile }: RuntimeRequest,
): void {
  const untrusted = options.trustProject || command === "trust" ? [] : untrustedFiles(workspace);
  if (untrusted.length > 0) notify(front, "warning", `Ignoring ${untrusted.join(", ")} until you run \`cadet trust\`.`);
  if (configFile && command !== "config" && !existsSync(settingsFiles.user))
    notify(front, "warning", `${configFile} does not exist yet, so it sets nothing.`);
  const absent = settings["security.addDirs"].filter((folder) => !existsSync(resolvePath(workspace, folder)));
  if (absent.length > 0)
    notify(front, "warning", `${absent.join(", ")} does not exist, so commands cannot write there. Create it first.`);
  for (const { key, file } of settingsFiles.unknown) {
    const suggestion = didYouMean(key, settingNames);
    if (suggestion) notify(front, "warning", `${key} in ${file} is not a setting.${suggestion}`);
  }
}

const eventLogOf = defineService(
  "eventLog",
  ({ workspace, settings, secrets }: Runtime) => createEventLog(workspace.home, settings, secrets.redact),
  (log) => log.flush(),
);

export async function openRuntime(request: RuntimeRequest): Promise<Runtime> {
  const loaded = await loadSettings(request);
  const { settings } = loaded;
  for (const kind of ["autoApprove", "ask", "deny"] as const) settings[`security.${kind}`].forEach(parseRule);
  if (request.command !== "config" && !settings["security.network"]) {
    (await import("../process/intercept/support.ts")).requireNetworkLimit();
  }
  applyClaudePermissions(
    settings,
    readClaudeSettings(mainCheckout(loaded.workspace), settings, request.options?.trustProject),
  );
  const workspace = (await request.relocate?.(loaded.workspace, settings)) ?? loaded.workspace;
  const secrets = createSecrets(workspace, settings);
  function emit(given: CadetEvent): void {
    const event = redactEvent(given, secrets.redact);
    eventLogOf(runtime).add(event);
    request.front.emit(event);
  }
  const runtime: Runtime = {
    ...loaded,
    workspace,
    front: { ...request.front, emit },
    groups: [...request.groups],
    options: request.options ?? {},
    secrets,
    mode: "agent",
    autoApprove: request.autoApprove ?? false,
    mainActor: { seen: new Map() },
    usage: noUsage(),
    interceptors: {},
    environment: { everywhere: {}, inShell: {} },
    services: new Map(),
    openAnother: ({ front, cwd, resume }) => {
      const configDir = configFolder(request.cwd, request.configDir);
      return openRuntime({
        ...request,
        configDir,
        configFile: request.configFile && loaded.settingsFiles.user,
        front,
        cwd,
        resume,
      });
    },
  };
  if (runtime.options.providerKey) runtime.secrets.add(runtime.options.providerKey);
  announceIgnored(runtime, request);
  if (request.resume) resumeSession(runtime, request.resume === true ? undefined : request.resume);
  if (request.mode) switchMode(runtime, request.mode);
  return runtime;
}

/** Stops the workers, jobs, hooks, servers and other programs of a process's only runtime. They can start again. */
export async function stopPrograms(runtime: Runtime): Promise<void> {
  await closeServices(
    runtime.services,
    (error) => notify(runtime.front, "warning", describeError(error)),
    workingServices,
  );
  for (const name of workingServices) runtime.services.delete(name);
  await stopAllGroups();
}

/** Stops all that the runtime started. */
export async function closeRuntime(runtime: Runtime): Promise<void> {
  await closeServices(runtime.services, (error) => notify(runtime.front, "warning", describeError(error)));
  runtime.session?.close();
  runtime.session = undefined;
}
