import { noUsage } from "../../lib/events.ts";
import { cadetCommand } from "../support/project.ts";
import { inThrowawayRoot, runIn } from "./tasks.ts";

/** Has cadet do a task under `chat` or `agent`. The verdict is the hidden check's, whatever cadet claims. */
export async function runCadet(command, task, project, { flags, steps, ...limits }) {
  const options = [...flags, "--json", task.system ? "--full-access" : "--yes", "--no-stdin", `--max-steps=${steps}`];
  const cadet = [...cadetCommand, ...options, command, task.request];
  const run = await runIn(project, task.system ? inThrowawayRoot(project, cadet) : cadet, limits);
  const result = Bun.JSONL.parse(run.stdout).findLast(({ type }) => type === "result");
  return {
    ending: run.stopped ? "out of time" : (result?.status ?? `exit ${run.code}`),
    usage: result?.usage ?? noUsage(),
    log: run.log,
  };
}
