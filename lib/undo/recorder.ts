// lib/undo owns the record of what cadet's actions changed, and all that reads it: diffs, restores, the harness's
// timeline. This file is the one way to record. An action opens a `Recording`, and says how each of its changes will
// be seen: it names the files, or has its program's writes intercepted, or has the project scanned.

import type { Settings } from "../settings/schema.ts";
import { describeError } from "../support/errors.ts";
import { isUnder } from "../support/files.ts";
import type { Workspace } from "../workspace/workspace.ts";
import { reachedDirectly } from "../workspace/workspace.ts";
import { runningListener } from "./intercept/listener.ts";
import { beforeTree } from "./program-writes.ts";
import type { Scanned, Scanner } from "./scan/scanner.ts";
import { appendRecord, type ConversationMark, type JournalFile } from "./store/journal.ts";
import { noStore } from "./store/no-store.ts";
import { keyOf } from "./store/seal.ts";
import { sweepIfDue } from "./store/sweep.ts";
import { type Change, megabyte, statEntry, withFolders } from "./version.ts";
import { type LogTarget, WriteLog } from "./write-log.ts";

export interface RecordedAction {
  /** It is stored, so it must hold no secret. */
  label: string;
  /** Where the conversation stood before the action, for a restore of the task. */
  mark?: ConversationMark;
  /** The id of the model's step. */
  step?: string;
  /**
   * Is told of changes as they become known. A job's keep coming after its action has ended. `changedMore` says that
   * something changed which is not saved, such as a build cache.
   */
  onChanges(changes: Change[], changedMore?: boolean): void;
  /** Is told why some changes cannot be recorded. */
  onGap(reason: string): void;
}

export interface Recording {
  /** Where the listener is to record an intercepted program's writes. */
  readonly target: LogTarget;
  readonly onChanges: RecordedAction["onChanges"];
  /** Runs a write to known files. */
  writing<T>(paths: string[], write: () => Promise<T>): Promise<T>;
  /** Has the project scanned from now until the end. The paths that a command line names are saved, ignored or not. */
  scan(named?: string[]): Promise<void>;
  /** Adds something to wait for at the end, such as a program's last report. */
  beforeEnd(settle: () => Promise<void>): void;
  end(): Promise<void>;
}

function saving<T>(save: () => T): T {
  try {
    return save();
  } catch (error) {
    throw noStore(error);
  }
}

export class Recorder {
  private readonly actionCounts = new Map<string, number>();
  private scanner?: Promise<Scanner>;
  private isClosed = false;

  constructor(
    private readonly workspace: Workspace,
    private readonly settings: Settings,
    /** The folders in which programs' writes are recorded. */
    private readonly roots: string[],
  ) {}

  /** Begins the snapshot that a first scan would have to wait for. */
  async warmScanner(): Promise<void> {
    if (!this.isClosed) (await this.openScanner()).warm();
  }

  /** It throws if nothing can be saved, and the action must not run then. */
  begin(journalOf: () => JournalFile, taskStartedAt: number, action: RecordedAction): Recording {
    const { workspace, settings, roots } = this;
    const { label, step, mark, onChanges, onGap } = action;
    const journal = saving(journalOf);
    const id = (this.actionCounts.get(journal.id) ?? 0) + 1;
    this.actionCounts.set(journal.id, id);
    saving(
      () => keyOf(workspace) && appendRecord(journal, { type: "begin", action: id, at: Date.now(), label, step, mark }),
    );
    const place = { home: workspace.home, stateDir: workspace.stateDir };
    const target = { place, journal, action: id, roots, taskStartedAt, maxFileBytes: this.maxFileBytes };
    const endings: (() => Promise<void>)[] = [];
    let scanned: Scanned | undefined;
    let savedBytes = 0;

    function report(changes: Change[], changedMore?: boolean): void {
      for (const { before } of changes) savedBytes += before?.size ?? 0;
      onChanges(changes, changedMore);
    }

    const writing = async <T>(paths: string[], write: () => Promise<T>): Promise<T> => {
      const all = withFolders(paths);
      const log = new WriteLog(target, "named");
      async function run(): Promise<T> {
        // The folders above the project are there already, and stay.
        const changing = all.filter((path) => !isUnder(path, workspace.root));
        // A patch may replace a link with a folder. Until then, what lies behind the link is not this path.
        saving(() =>
          changing.map((path) =>
            reachedDirectly(path) ? log.beforeChange(path, "overwrite") : log.beforeCreation(path),
          ),
        );
        try {
          const written = await write();
          report(log.settle());
          return written;
        } catch (error) {
          // A write that fails leaves nothing behind, so any difference now is another writer's.
          log.abandon();
          throw error;
        }
      }
      return this.scanner ? (await this.scanner).around(all, run) : run();
    };

    const scan = async (named: string[] = []): Promise<void> => {
      if (!scanned) {
        const log = new WriteLog(target, "program");
        function onFailure(error: unknown): void {
          const reason = describeError(error).replace(/\.$/, "");
          onGap(reason);
          log.mention({ type: "gap", reason });
        }
        const [own, scanner] = [{ log, onChanges: report, onFailure }, await this.openScanner()];
        scanned = own;
        saving(() => appendRecord(journal, { type: "scan", action: id }));
        await scanner.start(own);
        endings.push(() => scanner.finish(own).then(() => report(log.settle(), log.takeMentioned())));
      }
      const { log } = scanned;
      // The scan finds a new file by itself, unless git ignores it.
      const wanted = named.filter((path) => statEntry(path) || log.coverage.isIgnored(path, false));
      saving(() => wanted.map((path) => beforeTree(log, path)));
    };

    async function end(): Promise<void> {
      try {
        for (const ending of endings) await ending();
        appendRecord(journal, { type: "end", action: id });
        sweepIfDue(workspace, settings, savedBytes);
      } catch (error) {
        onGap(describeError(error).replace(/\.$/, ""));
      }
    }
    return { target, onChanges: report, writing, scan, beforeEnd: (settle) => void endings.push(settle), end };
  }

  /** Has all that running programs have done so far recorded and reported. */
  async settle(): Promise<void> {
    await runningListener()?.settle();
  }

  async close(): Promise<void> {
    this.isClosed = true;
    await this.settle();
    (await this.scanner)?.close();
  }

  private get maxFileBytes(): number {
    return this.settings["checkpoints.maxFileMb"] * megabyte;
  }

  private openScanner(): Promise<Scanner> {
    this.scanner ??= import("./scan/scanner.ts").then(
      ({ Scanner }) => new Scanner(this.workspace, this.roots, this.maxFileBytes),
    );
    return this.scanner;
  }
}
