import { homedir } from "node:os";
import { basename } from "node:path";
import { CadetError, describeError } from "../support/errors.ts";
import { isWithin } from "../support/files.ts";
import { someOf } from "../support/text.ts";
import { hasGit } from "../workspace/git/git.ts";
import { displayPath, realPath, type Workspace } from "../workspace/workspace.ts";
import { takeOver } from "./borrowed.ts";
import { noRoom, Snapshot } from "./snapshot.ts";
import { putObject } from "./store.ts";
import type { OpenAction, TaskLog } from "./task-log.ts";
import { type Baseline, type Change, isFolder, megabyte, type Policy, type Version } from "./version.ts";

interface Surroundings {
  workspace: Workspace;
  policy: Policy;
  /** Every path that a file tool has written, and how many are writing it now. */
  written: ReadonlyMap<string, number>;
  signal: AbortSignal;
  warn(text: string): void;
}

/** Beyond this much in one action, as in a switch of branch, the old content stays in git alone. */
const maxTakenOverBytes = 8 * megabyte;

function grew({ before, after }: Change): boolean {
  return after !== undefined && !isFolder(after) && after.size > (before?.size ?? 0);
}

/** Finds what commands change, by a look at the project before and after each, and decides whose change it was. */
export class Watcher {
  private building?: Promise<Snapshot>;
  private snapshot?: Snapshot;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly running: OpenAction[] = [];
  private observed?: TaskLog;
  private jobStarted = false;
  /** Files that grew between the last two actions, after a job was started: its logs. */
  private growing = new Set<string>();

  constructor(private readonly around: Surroundings) {
    around.signal.addEventListener("abort", () => this.snapshot?.scratch.close());
  }

  warm(): void {
    // A failure is reported by the first command that it affects.
    this.ready().catch(() => {});
  }

  observes(log: TaskLog): boolean {
    return this.observed === log;
  }

  observe(log: TaskLog): Promise<boolean> {
    return this.inTurn(async () => {
      if (!this.observes(log)) this.observed = undefined;
      if (await this.look(this.running.at(-1))) return false;
      if (!this.observed) log.journal.append({ type: "baseline", hash: this.saveBaseline(await this.ready()) });
      this.observed = log;
      return true;
    });
  }

  start(begin: () => OpenAction): Promise<OpenAction> {
    return this.inTurn(async () => {
      if (this.snapshot?.worn && this.running.length === 0 && !this.observed) this.discard();
      const uncovered = await this.look(this.running.at(-1));
      const open = Object.assign(begin(), { uncovered });
      this.running.push(open);
      return open;
    });
  }

  finish(open: OpenAction): Promise<void> {
    return this.inTurn(async () => {
      this.running.splice(this.running.indexOf(open), 1);
      open.uncovered ??= await this.look(open);
      this.jobStarted ||= open.action.background === true;
    });
  }

  /** Before a file tool writes: what a running command, or someone else, did to its files is not the tool's doing. */
  async catchUp(paths: string[]): Promise<void> {
    if (!this.observed && this.running.length === 0) return;
    await this.inTurn(async () => {
      const owner = this.running.at(-1);
      const { snapshot } = this;
      if (this.observed || paths.some((path) => !snapshot?.has(path))) await this.look(owner);
      else if (snapshot) {
        const changes = paths.flatMap((path) => snapshot.refresh(path));
        await this.attribute(snapshot, changes, owner);
      }
    });
  }

  /** After a file tool wrote. Its files are followed from now on, ignored or not. */
  accept(paths: Iterable<string>): void {
    for (const path of paths) if (isWithin(this.around.workspace.root, path)) this.snapshot?.refresh(path);
  }

  private inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.queue.then(work);
    this.queue = result.catch(() => {});
    return result;
  }

  private ready(): Promise<Snapshot> {
    this.building ??= this.build();
    return this.building;
  }

  private async build(): Promise<Snapshot> {
    const { workspace, policy, signal, written } = this.around;
    if (isWithin(workspace.root, realPath(homedir()))) {
      throw new CadetError(`${workspace.root} holds your whole home folder`);
    }
    if (!hasGit()) throw new CadetError("git is not installed");
    const snapshot = new Snapshot(workspace, policy, signal);
    try {
      await snapshot.build();
    } catch (error) {
      snapshot.scratch.close();
      throw error;
    }
    this.snapshot = snapshot;
    this.accept(written.keys());
    return snapshot;
  }

  private discard(): void {
    this.snapshot?.scratch.close();
    this.snapshot = this.building = undefined;
  }

  /** Gives all that changed since the last look to its owner. When it cannot look, it gives the reason. */
  private async look(owner: OpenAction | undefined): Promise<string | undefined> {
    const { written, warn } = this.around;
    try {
      const snapshot = await this.ready();
      await this.attribute(snapshot, await snapshot.scan((path) => Boolean(written.get(path))), owner);
      if (snapshot.unnameable.size > 0) this.warnOfLoss([...snapshot.unnameable], "its name is not valid UTF-8");
      return undefined;
    } catch (error) {
      const reason = describeError(error).replace(/\.$/, "");
      warn(`What shell commands change cannot be undone: ${reason}. What the file tools change still can.`);
      for (const open of this.running) open.uncovered ??= reason;
      // A scan that stopped half way has lost changes. A snapshot that could not be built is not tried again.
      if (this.snapshot) this.discard();
      return reason;
    }
  }

  private async attribute(snapshot: Snapshot, changes: Change[], owner: OpenAction | undefined): Promise<void> {
    if (!owner && this.jobStarted) this.growing = new Set(changes.filter(grew).map(({ path }) => path));
    const isJobOutput = (change: Change) =>
      this.growing.has(change.path) && grew(change) && !owner?.action.label.includes(basename(change.path));
    const { own = [], others = [] } = Object.groupBy(changes, (change) =>
      owner && !isJobOutput(change) ? "own" : "others",
    );
    if (this.observed) for (const { after } of changes) this.save(snapshot, after);
    this.observed?.add(others);
    if (!owner) return;

    for (const { before } of own) this.save(snapshot, before);
    const borrowed = own.flatMap(({ before }) => (before?.repository ? before : []));
    if (borrowed.reduce((sum, { size }) => sum + size, 0) <= maxTakenOverBytes) {
      await takeOver(this.around.workspace, borrowed);
    }
    owner.log.add(own, owner);
    if (owner.log !== this.observed) this.observed?.add(own);
    const lost = own.filter(({ before }) => before?.unsaved);
    for (const [reason, group] of Map.groupBy(lost, ({ before }) => before?.unsaved)) {
      this.warnOfLoss(
        group.map(({ path }) => path),
        `${reason}`,
      );
    }
  }

  private warnOfLoss(paths: string[], reason: string): void {
    const { warn, workspace } = this.around;
    warn(`Undo cannot restore ${someOf(paths.map((path) => displayPath(workspace, path)))}: ${reason}.`);
  }

  private save(snapshot: Snapshot, version: Version | undefined): void {
    if (!version || isFolder(version) || version.unsaved || version.repository) return;
    const bytes = snapshot.scratch.read(version);
    if (bytes) putObject(this.around.workspace, bytes, version.hash);
    else version.unsaved = noRoom;
  }

  private saveBaseline(snapshot: Snapshot): string {
    const { workspace } = this.around;
    const baseline: Baseline = { files: {}, ignored: [...snapshot.ignored] };
    for (const [path, version] of snapshot.versions()) {
      this.save(snapshot, version);
      if (!isFolder(version)) baseline.files[path] = version;
    }
    return putObject(workspace, Buffer.from(JSON.stringify(baseline)));
  }
}
