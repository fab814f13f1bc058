import { type } from "arktype";
import { restoreBackground } from "../../lib/agent/resumable.ts";
import { lostEarlierLines, rewindPoint } from "../../lib/agent/taken-back.ts";
import { adoptCheck } from "../../lib/agent/verdict/verdict.ts";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { entriesOf, requireEntry, resolveCommand } from "../../lib/commands/lookup.ts";
import { fromArgv } from "../../lib/commands/words.ts";
import { dispatch } from "../../lib/dispatch/dispatch.ts";
import { askerOf, type Context, notify } from "../../lib/runtime/context.ts";
import { impliedSession, impliedState } from "../../lib/runtime/sessions.ts";
import { recentTasks } from "../../lib/session/history.ts";
import type { ResumePoint, SessionState } from "../../lib/session/log.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { formatAge } from "../../lib/support/time.ts";

function requirePoint({ resume }: SessionState): ResumePoint {
  if (resume) return resume;
  throw new CadetError(
    "No run was interrupted in this session. To go on with its conversation, give a task with --continue.",
  );
}

const redoNote = "Work that this run had done was taken back, so it will be done again.";
const scriptNote = "This run was a line of a script whose earlier lines were taken back. Run the script again.";

/** The session's resume point, without the progress whose work has been taken back. */
function pointToResume(context: Context): ResumePoint {
  const session = impliedSession(context.runtime);
  const point = requirePoint(session.state);
  const [{ worktree } = {}] = recentTasks(context.workspace, 1, (task) => task.session === session.id);
  if (worktree && worktree !== context.workspace.worktree?.name)
    throw new CadetError(`That run's work is in a worktree. Write: cadet --worktree=${worktree} resume`);
  if (lostEarlierLines(context.workspace, point)) throw new CadetError(scriptNote);
  if (point.earlierLines) notify(context, "warning", "This run was one line of a script. No later line will run.");
  const rewound = rewindPoint(context.workspace, point);
  if (!rewound) return point;
  notify(context, "warning", redoNote);
  session.update({ resume: rewound });
  return rewound;
}

const run = defineCommand({
  input: type({ "force?": "boolean" }),
  args: { force: { help: "Do not ask, even if other requests have come since", alias: "f" } },
  about: "Carry on the interrupted run",
  access({ force }, context) {
    const { title, superseded } = requirePoint(impliedState(context.runtime));
    // The run may have been interrupted because it was not wanted, and forgotten since.
    const question = "Other requests have come since this one was interrupted. Carry it on?";
    return superseded && askerOf(context) ? [{ kind: "consent", question, detail: title, forced: force }] : [];
  },
  async run(_input, context) {
    const { runtime, task } = context;
    requirePoint(impliedState(runtime));
    const point = pointToResume(context);
    const entries = entriesOf(runtime.groups);
    const { command, verb } = await resolveCommand(
      entries,
      requireEntry(entries, point.command),
      fromArgv(point.verb ? [point.verb] : []),
    );
    task.request = point.title;
    // `agent` keeps its check in its own input, and joins it with the run's.
    if (point.command !== "agent") await adoptCheck(context, runtime.options.check ?? point.check);
    restoreBackground(context, point);
    task.resumed = point.progress;
    return dispatch({ name: point.command, verb, command, input: point.input }, context);
  },
});

const show = defineCommand({
  about: "Say what would be carried on",
  access: () => [],
  run(_input, { runtime, workspace }) {
    const point = requirePoint(impliedState(runtime));
    const loss = lostEarlierLines(workspace, point) ? scriptNote : rewindPoint(workspace, point) && redoNote;
    return {
      text: [`${point.command}, interrupted ${formatAge(point.time)}: ${point.title}`, point.background, loss]
        .filter(Boolean)
        .join("\n"),
      data: point,
    };
  },
});

const discard = defineCommand({
  about: "Forget the interrupted run",
  access: () => [],
  run(_input, { runtime }) {
    const { title } = requirePoint(impliedState(runtime));
    impliedSession(runtime).update({ resume: null });
    return { text: "", note: `Discarded the interrupted run: ${title}` };
  },
});

export default defineVerbs({ run, show, discard }, "run");
