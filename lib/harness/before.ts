import type { Context } from "../runtime/context.ts";
import { modelReadRefusal } from "../security/paths.ts";
import { describeError } from "../support/errors.ts";
import { decodeText } from "../support/files.ts";
import { scoped } from "../support/scoped.ts";
import { openTimeline, type Timeline } from "../undo/timeline.ts";
import { loadFile } from "../workspace/text-file.ts";
import { resolvePath, type Workspace } from "../workspace/workspace.ts";
import type { EntryOf } from "./record/entries.ts";
import { type Before, ModelFault } from "./world-model/rules.ts";

/** Where a run's actions happen. Its workspace starts in the folder where the run began. */
export type ProjectView = Pick<Context, "runtime" | "settings" | "workspace"> & {
  /** What a rule reads of this task's past is saved, so that the run can be replayed after the files have changed. */
  runningTask: string;
};

const timelines = scoped((_workspace: Workspace) => new Map<string, Timeline>());

export function timelineOf({ workspace }: ProjectView, task: string): Timeline {
  const timeline = timelines(workspace).get(task) ?? openTimeline(workspace, task);
  timelines(workspace).set(task, timeline);
  return timeline;
}

/** A rule may see only what the agent could read itself. */
function readable({ settings, workspace }: ProjectView, written: string): string {
  const path = resolvePath(workspace, written);
  const refusal = modelReadRefusal({ settings, workspace }, path);
  if (refusal) throw new ModelFault(refusal);
  return path;
}

const textOf = ({ runtime }: ProjectView, bytes?: Uint8Array) => ({
  text: bytes && runtime.secrets.redact(decodeText(bytes)),
});

/** The workspace before an action that has yet to run. */
export function presentFiles(place: ProjectView): Before {
  return (written) => {
    try {
      return textOf(place, loadFile(place, readable(place, written)));
    } catch (error) {
      throw new ModelFault(`A rule cannot read a file: ${describeError(error)}`);
    }
  };
}

/** The workspace before a recorded action. */
export function pastFiles(place: ProjectView, checkpoint: EntryOf<"outcome">["checkpoint"]): Before {
  return (written) => {
    const path = readable(place, written);
    const file =
      checkpoint &&
      timelineOf(place, checkpoint.task).readBefore(checkpoint.id, path, checkpoint.task === place.runningTask);
    if (!file || file.state === "gone") return { unavailable: "its checkpoint is gone" };
    if (file.state === "unrecorded") return { unavailable: `${written} was not kept: ${file.reason}` };
    return textOf(place, file.state === "present" ? file.bytes : undefined);
  };
}
