// lib/harness is `cadet agent`: a supervisor of the one loop that gates each change by a world model, and keeps a ledger.

import { relative } from "node:path";
import type { Agent, Outcome, Supervisor } from "../agent/agent.ts";
import { type Assignment, runAssignment } from "../agent/task.ts";
import { runCheck } from "../agent/verdict/check.ts";
import { adoptCheck } from "../agent/verdict/verdict.ts";
import { addUsage, type CadetEvent, noUsage, type Usage } from "../events.ts";
import type { Context } from "../runtime/context.ts";
import { modelOf } from "../runtime/model.ts";
import { failure } from "../runtime/result.ts";
import { describeError } from "../support/errors.ts";
import { sha256 } from "../support/files.ts";
import { keepEnds, plural } from "../support/text.ts";
import type { FileSummary } from "../undo/diff.ts";
import { diffChanges } from "../undo/diff.ts";
import { findJournal, ownChanges } from "../undo/history.ts";
import { displayPath } from "../workspace/workspace.ts";
import { briefing } from "./briefing.ts";
import { openReplayEnvironment, replayRecord } from "./certificate.ts";
import { excerpt } from "./commit.ts";
import { recordExternal } from "./observe.ts";
import { plateauSupervisor } from "./plateau.ts";
import { type GatePolicy, ofType, recordVersion } from "./record/entries.ts";
import { startOf } from "./record/store.ts";
import { type Ledger, newLedger, reopenLedger } from "./record/writer.ts";
import { certify, type HarnessRun } from "./state.ts";
import { planSupervisor } from "./supervisor.ts";
import { withHarnessTools } from "./tools.ts";
import { noModel } from "./world-model/rules.ts";

export interface RecordedAssignment
  extends Pick<Assignment, "request" | "conversation" | "maxSteps" | "material" | "continuation" | "progress"> {
  /** A shell command that decides when the task is done. */
  check?: string;
  verbose?: boolean;
  /** The record of the interrupted run that this one carries on. */
  resumes?: string;
  /** Is told the record's name as soon as there is one. */
  onRecord?(name: string): void;
}

async function beginLedger(
  context: Context,
  { request, check, maxSteps, resumes }: RecordedAssignment,
): Promise<Ledger> {
  const { workspace, settings, actor, runtime } = context;
  const { provider, id } = await modelOf(context);
  const model = `${provider}/${id}`;
  const ledger = resumes ? reopenLedger(context, resumes) : newLedger(context);
  const policy: GatePolicy = {
    blindActions: 3,
    plateauRequests: 4,
    check,
    maxSteps: maxSteps ?? settings["agent.maxSteps"],
  };
  const policyHash = sha256(runtime.secrets.redact(JSON.stringify(policy)));
  const folder = relative(workspace.root, workspace.cwd);
  ledger.append(
    resumes
      ? { type: "resume", model }
      : {
          type: "start",
          version: recordVersion,
          task: request.text,
          folder,
          model,
          worker: actor.worker,
          policy,
          policyHash,
        },
  );
  return ledger;
}

const maxDiffChars = 500_000;

/** A worker shares its task with others, so it counts only the files that its own actions changed. */
function changesOf({ context, environment, ledger }: HarnessRun): { files: FileSummary[]; diff?: string } {
  const { task, actor } = context;
  const { workspace } = environment;
  if (task.changedFiles.size === 0) return { files: [] };
  const own = new Set(ofType(ledger.entries, "outcome").flatMap(({ changed = [] }) => changed));
  const isOwn = ({ path }: { path: string }) => actor.worker === undefined || own.has(displayPath(workspace, path));
  const journal = findJournal(workspace, task.id);
  const diffs = journal && diffChanges(workspace, ownChanges(journal), maxDiffChars).filter(isOwn).toArray();
  const files =
    diffs ?? [...task.changedFiles.keys()].map((path): FileSummary => ({ path, kind: "changed" })).filter(isOwn);
  const patch = diffs?.map((file) => (file.lines ? file.patch() : "")).join("");
  return {
    files: files.map(({ path, kind, lines }) => ({ path: displayPath(workspace, path), kind, lines })),
    diff:
      patch &&
      keepEnds(
        context.runtime.secrets.redact(patch),
        maxDiffChars,
        (cut) => `${plural(cut, "character")} cut. \`cadet task diff ${task.id}\` has all.`,
      ),
  };
}

function close(run: HarnessRun, outcome: Outcome, usage: Usage): Outcome {
  const { status = "done", text, error } = outcome;
  try {
    recordExternal(run);
    const { task, actor } = run.context;
    // The record ends here, though the check may yet run again.
    if (task.check && actor.worker === undefined) task.check.onRun = undefined;
    run.ledger.append({
      type: "end",
      status,
      text: [error, text].filter(Boolean).join("\n\n"),
      certificate: certify(run),
      ...changesOf(run),
      denied: task.denied.filter(({ worker }) => actor.worker === undefined || worker === actor.worker),
      usage,
    });
    return outcome;
  } catch (problem) {
    return status === "done" ? { ...outcome, status: "failed", error: describeError(problem) } : outcome;
  }
}

async function work(run: HarnessRun, assignment: RecordedAssignment, reminder: Supervisor): Promise<Outcome> {
  const { context, ledger, policy } = run;
  const { request, conversation, maxSteps, progress, resumes } = assignment;
  const check = policy.check === undefined ? undefined : await adoptCheck(context, policy.check);
  if (check)
    check.onRun = ({ passed, output }) =>
      ledger.append({ type: "check", command: check.command, ok: passed, output: excerpt(output) });
  if (resumes) run.evaluation = await replayRecord(run.environment, ledger.entries);
  // A run that was interrupted in its first check never got as far as telling the model the task.
  const hadBegun = ledger.entries.some(({ type }) => !["start", "resume", "external", "end"].includes(type));
  const continuation = hadBegun ? assignment.continuation : undefined;
  let agent: Agent;
  return runAssignment(context, {
    request: resumes ? { text: startOf(ledger).task } : request,
    conversation,
    maxSteps,
    progress,
    template: "agent",
    continuation: continuation && `${continuation} No step is held any longer.\n\n${briefing(run)}`,
    commands: (offered) => withHarnessTools(offered, run, () => agent),
    supervisors(created) {
      agent = created;
      return [planSupervisor(run, agent), plateauSupervisor(run, agent), reminder];
    },
    async material(maxChars) {
      const given = await assignment.material?.(maxChars);
      if (!check) return given ?? "";
      const { passed, output } = await runCheck(
        { ...context, actor: { ...context.actor, resultChars: maxChars } },
        check,
      );
      const meaning = passed
        ? "It passes now, and must still pass when you finish"
        : "It must pass when you finish. It fails now";
      return [given, `The check \`${check.command}\` runs by itself after each of your plans. ${meaning}:\n${output}`]
        .filter(Boolean)
        .join("\n\n");
    },
  });
}

/** Runs a request under the harness, for the main agent or a worker, and leaves a complete record however it ends. */
export async function runRecorded(caller: Context, assignment: RecordedAssignment): Promise<Outcome> {
  const { actor, task } = caller;
  let [usage, compacted] = [noUsage(), false];
  function emit(event: CadetEvent): void {
    if (event.type === "request_end") usage = addUsage(usage, event.usage);
    compacted ||=
      event.type === "compaction" && event.tier !== "trim" && (event.worker ?? actor.worker) === actor.worker;
    caller.emit(event);
  }
  const context = { ...caller, emit };
  const ledger = await beginLedger(context, assignment);
  assignment.onRecord?.(ledger.name);
  const { policy, folder } = startOf(ledger);
  const run: HarnessRun = {
    context,
    ledger,
    // The ledger's copy of the check has its secrets removed.
    policy: { ...policy, check: assignment.check },
    environment: openReplayEnvironment(context, folder),
    evaluation: { model: noModel, findings: [] },
    plan: { waiting: [], held: [] },
    verbose: assignment.verbose ?? false,
  };
  const reminder: Supervisor = {
    beforeRequest() {
      if (!compacted) return undefined;
      compacted = false;
      return { tell: `Where the run stands:\n${briefing(run)}` };
    },
  };
  const outcome = await work(run, assignment, reminder).catch((error) => failure(error, context));
  run.environment.sandbox.close();
  return close(run, outcome, actor.worker === undefined ? task.usage : usage);
}
