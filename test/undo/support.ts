import { expect } from "bun:test";
import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { whyNoInterception } from "../../lib/process/intercept/support.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { tempProject, until } from "../support/project.ts";
import { callTool, say, scriptedProvider } from "../support/provider.ts";

/** Every name, mode, link target and byte under a folder, git's own aside. */
export function tree(root, folder = "") {
  const found = {};
  const at = (name) => Buffer.concat([Buffer.from(`${root}/`), Buffer.from(name, "latin1")]);
  for (const name of readdirSync(at(folder), "latin1").filter((name) => name !== ".git")) {
    const [key, path] = [join(folder, name), at(join(folder, name))];
    const stats = lstatSync(path);
    const content = stats.isFile() ? readFileSync(path, "latin1") : stats.isSymbolicLink() ? readlinkSync(path) : "";
    found[key] = `${stats.mode.toString(8)} ${content}`;
    if (stats.isDirectory()) Object.assign(found, tree(root, key));
  }
  return found;
}

/** Large enough that a scan reads its files from git and does not copy them. */
export const ballast = { "ballast.bin": Buffer.alloc(17 * 1024 * 1024) };

export const canIntercept = whyNoInterception() === undefined;

/** The ways of recording that this machine has. */
export const methods = canIntercept ? ["interception", "a scan"] : ["a scan"];

export const write = (path, content) => callTool("write", { path, content });
export const bash = (command) => callTool("bash", { command });

/** Waits until a file counts as older than a task that starts then. */
export const untilOld = (path) => until(() => lstatSync(path).birthtimeMs < Date.now() - 100);

export const warnings = ({ events }) => events.filter(({ level }) => level === "warning").map(({ text }) => text);

/** A project in which tasks are run and undone with the binary. */
export function undoProject(files = {}, { method = "interception", git = true, settings = {} } = {}) {
  const project = tempProject(files, { git });
  project.configure({ checkpoints: { intercept: method === "interception", ...settings } });
  const self = {
    ...project,
    workspace: () => openWorkspace(project.root, project.cadetHome),
    /** Someone else's command. */
    sh: (command) => Bun.spawnSync(["bash", "-c", command], { cwd: project.root, env: project.env }).stdout.toString(),
    /** Runs a task whose steps are shell lines or replies. */
    async task(steps, { flags = [], title = "the task", ...options } = {}) {
      const replies = [steps].flat().map((step) => (typeof step === "string" ? bash(step) : step));
      await using provider = scriptedProvider([...replies, say("Finished.")]);
      const outcome = await project.runJson(["-y", ...flags, title], { provider, ...options });
      expect(outcome.result.error ?? outcome.result.text).toBe("Finished.");
      const id = outcome.events.find(({ type }) => type === "task_start").task;
      return { ...outcome, id, changed: outcome.result.changedFiles, told: provider.toolResults() };
    },
    /** A step before which someone else runs a command. */
    after: (theirs, step) => () => {
      self.sh(theirs);
      return typeof step === "string" ? bash(step) : step;
    },
    undo: (...args) => project.run(["undo", "-f", ...args]),
    redo: () => project.run(["redo", "-f"]),
  };
  return self;
}
