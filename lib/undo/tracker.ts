import type { Emit } from "../events.ts";
import type { Settings } from "../settings/schema.ts";
import { describeError } from "../support/errors.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { type RecordedAction, type RecordedTask, type Report, unrecorded } from "./action.ts";
import { changedFiles } from "./history.ts";
import { putObject } from "./store.ts";
import { sweepIfDue } from "./sweep.ts";
import { TaskLog } from "./task-log.ts";
import { type Change, capture, isFolder, type Policy, policyOf, sameVersion, withFolders } from "./version.ts";
import type { Watcher } from "./watcher.ts";

/** Records actions. A file tool names its files, so it needs neither git nor a look at the project. */
export class Tracker {
  private readonly logs = new Map<string, TaskLog>();
  private readonly policy: Policy;
  private readonly warned = new Set<string>();
  /** Every path that a file tool has written, and how many are writing it now. */
  private readonly written = new Map<string, number>();
  private readonly closing = new AbortController();
  private watching?: Promise<Watcher>;

  constructor(
    private readonly workspace: Workspace,
    private readonly settings: Settings,
    private readonly emit: Emit,
    isCredential: Policy["isCredential"],
  ) {
    this.policy = policyOf(settings, isCredential);
  }

  async warm(): Promise<void> {
    (await this.watcher()).warm();
  }

  async observe(task: RecordedTask): Promise<boolean> {
    return (await this.attempt(async () => (await this.watcher()).observe(this.logOf(task)))) ?? false;
  }

  async record<T>(action: RecordedAction, work: () => Promise<T>, changed: Report): Promise<T> {
    const started = await this.attempt(() => (action.paths ? this.startWrite(action) : this.startCommand(action)));
    if (!started) return unrecorded(action, work, changed);
    const { open, finish } = started;
    try {
      return await work();
    } finally {
      await this.attempt(async () => {
        await finish();
        open.log.end(open);
        const bytes = open.changes.reduce((sum, { before }) => sum + (before?.size ?? 0), 0);
        sweepIfDue(this.workspace, this.settings, bytes);
      });
      changed(changedFiles(open.changes), open.id);
    }
  }

  close(): void {
    this.closing.abort();
  }

  private async startCommand(action: RecordedAction) {
    const watcher = await this.watcher();
    const log = this.logOf(action.task);
    const open = await watcher.start(() => log.begin(action));
    return { open, finish: () => watcher.finish(open) };
  }

  private async startWrite(action: RecordedAction) {
    const log = this.logOf(action.task);
    const watcher = await this.watching;
    await watcher?.catchUp(action.paths ?? []);
    const targets = withFolders(action.paths ?? []).map((path) => ({ path, before: this.save(path) }));
    const claimed = targets.flatMap(({ path, before }) => (isFolder(before) ? [] : path));
    const claim = (step: number) => {
      for (const path of claimed) this.written.set(path, (this.written.get(path) ?? 0) + step);
    };
    const open = log.begin(action);
    claim(1);
    const finish = async () => {
      try {
        const look = (path: string) => (watcher?.observes(log) ? this.save(path) : capture(path, this.policy)?.version);
        const changes = targets
          .map(({ path, before }) => ({ path, before, after: look(path) }))
          .filter(({ before, after }) => !sameVersion(before, after));
        log.add(changes, open);
        (await this.watching)?.accept(changes.map(({ path }) => path).sort());
      } finally {
        claim(-1);
      }
    };
    return { open, finish };
  }

  private save(path: string): Change["before"] {
    const { version, bytes } = capture(path, this.policy) ?? {};
    if (bytes) putObject(this.workspace, bytes, version?.hash);
    return version;
  }

  private logOf(task: RecordedTask): TaskLog {
    const log = this.logs.get(task.id) ?? new TaskLog(this.workspace, task);
    this.logs.set(task.id, log);
    return log;
  }

  private watcher(): Promise<Watcher> {
    const { workspace, policy, written, closing } = this;
    const warn = (text: string) => this.warnOnce(text);
    this.watching ??= import("./watcher.ts").then(
      ({ Watcher }) => new Watcher({ workspace, policy, written, signal: closing.signal, warn }),
    );
    return this.watching;
  }

  /** A checkpoint that fails does not stop the work, but the user hears of it. */
  private async attempt<T>(step: () => Promise<T>): Promise<T | undefined> {
    try {
      return await step();
    } catch (error) {
      this.warnOnce(`A checkpoint failed, so undo will be incomplete: ${describeError(error)}`);
      return undefined;
    }
  }

  private warnOnce(text: string): void {
    if (this.warned.has(text) || this.closing.signal.aborted) return;
    this.warned.add(text);
    this.emit({ type: "notice", level: "warning", text });
  }
}
