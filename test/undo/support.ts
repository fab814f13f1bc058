import { lstatSync, readdirSync, readFileSync, readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import { defaultSettings } from "../../lib/settings/schema.ts";
import { timestampedId } from "../../lib/support/files.ts";
import { findJournal, ownChanges } from "../../lib/undo/history.ts";
import { createRecorder } from "../../lib/undo/recorder.ts";
import { applyRestore, planRestore } from "../../lib/undo/restore.ts";
import { policyOf } from "../../lib/undo/version.ts";
import { applyChanges } from "../../lib/workspace/changes.ts";
import { openWorkspace } from "../../lib/workspace/workspace.ts";
import { tempProject } from "../support/project.ts";

/** Every name, mode, link target and byte under a folder, git's own aside. */
export function tree(root, folder = "") {
  const found = {};
  for (const name of readdirSync(join(root, folder)).filter((name) => name !== ".git")) {
    const [key, path] = [join(folder, name), join(root, folder, name)];
    const stats = lstatSync(path);
    const content = stats.isFile() ? readFileSync(path, "latin1") : stats.isSymbolicLink() ? readlinkSync(path) : "";
    found[key] = `${stats.mode.toString(8)} ${content}`;
    if (stats.isDirectory()) Object.assign(found, tree(root, key));
  }
  return found;
}

/** Large enough that its files are read from git and not copied. */
export const ballast = { "ballast.bin": Buffer.alloc(17 * 1024 * 1024) };

/** A project with a recorder in this process, and one task to act in. */
export function recorded(files = {}, { git = true, settings: chosen = {} } = {}) {
  const project = tempProject(files, { git });
  const workspace = { ...openWorkspace(project.root, project.cadetHome), root: project.root };
  const settings = { ...defaultSettings(), ...chosen };
  const isCredential = (path) => basename(path) === ".env";
  const policy = policyOf(settings, isCredential);
  const notices = [];
  const recorder = createRecorder(workspace, settings, ({ text }) => notices.push(text), isCredential);
  const names = (paths) => paths.map((path) => path.slice(project.root.length + 1)).sort();
  const sh = (command) => void Bun.spawnSync(["bash", "-c", command], { cwd: project.root, env: project.env });

  const self = {
    ...project,
    workspace,
    settings,
    recorder,
    notices,
    names,
    /** Someone else's command. */
    sh,
    task: { id: timestampedId(), title: "A task" },
    async act(action, work) {
      let changed = [];
      await recorder.record(
        { task: self.task, label: "action", ...action },
        async () => work(),
        (paths) => {
          changed = paths;
        },
      );
      return names(changed);
    },
    shell: (command, action = {}) => self.act({ label: command, ...action }, () => sh(command)),
    edit(name, content) {
      const path = project.path(name);
      return self.act({ paths: [path] }, () => {
        const before = project.exists(name) ? project.bytes(name) : undefined;
        applyChanges(workspace, [{ path, before, after: content === undefined ? undefined : Buffer.from(content) }]);
      });
    },
    plan: (id = self.task.id) => planRestore(workspace, policy, ownChanges(findJournal(workspace, id))),
    async undo(id = self.task.id) {
      const plan = await self.plan(id);
      return { ...plan, ...applyRestore(workspace, policy, plan.steps, { title: "undo", kind: "undo", reverses: id }) };
    },
    async [Symbol.asyncDispose]() {
      await recorder.close();
      project[Symbol.dispose]();
    },
  };
  return self;
}
