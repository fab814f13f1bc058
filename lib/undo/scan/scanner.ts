// lib/undo/scan is the fallback for programs whose writes cannot be intercepted. It compares the project before and
// after each one, so it costs time for every file, and cannot tell who wrote.

import { homedir } from "node:os";
import { CadetError } from "../../support/errors.ts";
import { isWithin } from "../../support/files.ts";
import { realPath, type Workspace } from "../../workspace/workspace.ts";
import { type Change, isFolder, megabyte, movedHere } from "../version.ts";
import type { WriteLog } from "../write-log.ts";
import { readAllBorrowed } from "./borrowed.ts";
import { noRoom, Snapshot } from "./snapshot.ts";

/** An action that is being scanned for. */
export interface Scanned {
  log: WriteLog;
  onChanges(changes: Change[]): void;
  /** Is told why the project could not be looked at. */
  onFailure(error: unknown): void;
}

/** Beyond this much in one action, as in a switch of branch, the old content stays in git alone. */
const maxTakenOverBytes = 8 * megabyte;

export class Scanner {
  private building?: Promise<Snapshot>;
  private snapshot?: Snapshot;
  private queue: Promise<unknown> = Promise.resolve();
  private readonly running: Scanned[] = [];
  private readonly closing = new AbortController();

  constructor(
    private readonly workspace: Workspace,
    private readonly roots: string[],
    private readonly maxFileBytes: number,
  ) {}

  warm(): void {
    // A failure is reported by the first command that it affects.
    this.ready().catch(() => {});
  }

  start(action: Scanned): Promise<void> {
    return this.inTurn(async () => {
      if (this.snapshot?.needsRebuild && this.running.length === 0) this.discard();
      // A snapshot that is made now has just seen everything.
      await (this.building ? this.look() : this.ready()).catch(action.onFailure);
      this.running.push(action);
    });
  }

  finish(action: Scanned): Promise<void> {
    return this.inTurn(async () => {
      await this.look(action).catch(action.onFailure);
      this.running.splice(this.running.indexOf(action), 1);
    });
  }

  /** Runs a write that is recorded by its own means, so that no scan finds it too. */
  around<T>(paths: string[], write: () => Promise<T>): Promise<T> {
    return this.inTurn(async () => {
      const owner = this.running.at(-1);
      if (owner) await this.look().catch(owner.onFailure);
      return write().finally(() => this.snapshot?.accept(paths));
    });
  }

  close(): void {
    this.closing.abort();
    this.discard();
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
    const { workspace } = this;
    const isTooWide = (root: string) => isWithin(root, realPath(homedir()));
    if (isTooWide(workspace.root)) throw new CadetError(`${workspace.root} holds your whole home folder`);
    const roots = this.roots.filter((root) => !isTooWide(root));
    const snapshot = new Snapshot(workspace, roots, this.maxFileBytes, this.closing.signal);
    try {
      await snapshot.build();
    } catch (error) {
      snapshot.close();
      throw error;
    }
    this.snapshot = snapshot;
    return snapshot;
  }

  private discard(): void {
    this.snapshot?.close();
    this.snapshot = this.building = undefined;
  }

  /** Gives all that changed since the last look to its owner. What changed while no action ran is not recorded. */
  private async look(owner = this.running.at(-1)): Promise<void> {
    const snapshot = await this.ready();
    const findings = await snapshot.scan().catch((error) => {
      // A scan that stopped half way has lost changes.
      this.discard();
      for (const action of this.running) action.onFailure(error);
      throw error;
    });
    if (!owner) return;
    const { log } = owner;
    for (const path of findings.regenerable) log.mention({ type: "regenerable", path });
    const changes = findings.changes.filter(({ path }) => !log.has(path));
    const savedHashes = log.savedHashes();
    for (const change of changes) {
      if (change.before?.unsaved === movedHere && savedHashes.has(change.after?.hash)) change.before = undefined;
    }
    const borrowed = changes.flatMap(({ before }) => (before?.repository ? before : []));
    const isFew = borrowed.reduce((sum, { size }) => sum + size, 0) <= maxTakenOverBytes;
    const fromGit = await readAllBorrowed(this.workspace, isFew ? borrowed : []);
    const saved = log.addFound(changes, (version) => {
      if (isFolder(version)) return undefined;
      if (version.repository) return fromGit.get(version);
      return snapshot.scratch.read(version) ?? noRoom;
    });
    owner.onChanges(saved);
  }
}
