import { type } from "arktype";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import { certificateDetails, certificateHeadline } from "../../lib/harness/certificate.ts";
import { entryRow } from "../../lib/harness/describe.ts";
import { findRun, listRuns, readRun, readSummary } from "../../lib/harness/record/store.ts";
import { reportMarkdown, reportOf } from "../../lib/harness/report.ts";
import { verify } from "../../lib/harness/verify.ts";
import { columns, headline, plural, stripControlCharacters } from "../../lib/support/text.ts";
import { formatAge } from "../../lib/support/time.ts";

const shownByDefault = 20;
const name = { help: "The run, or the start or end of its name. The latest by default", positional: true } as const;
const count = { help: `How many: ${shownByDefault} by default`, alias: "n" };
const access = () => [];

const list = defineCommand({
  about: "List the runs, newest first.",
  input: type({ "count?": "number.integer > 0" }),
  args: { count },
  access,
  run({ count = shownByDefault }, { workspace }) {
    const all = listRuns(workspace);
    const runs = all.slice(0, count).map((run) => ({ ...readSummary(run), ...run }));
    const rows = runs.map(({ name, status = "damaged", startedAt, worker, task = "" }) => [
      name,
      String(status),
      startedAt ? formatAge(Date.parse(startedAt)) : "",
      `${worker === undefined ? "" : `worker ${worker}: `}${headline(String(task), 70)}`,
    ]);
    const older =
      all.length > count ? `${plural(all.length - count, "older run")} not shown. Pass -n ${all.length}.` : undefined;
    return {
      text: stripControlCharacters(columns(rows)),
      data: runs,
      note: all.length === 0 ? 'No runs yet. `cadet agent "<task>"` makes one.' : older,
    };
  },
});

const show = defineCommand({
  about: "Print a run's report, as Markdown.",
  input: type({ "name?": "string" }),
  args: { name },
  access,
  run({ name }, { workspace }) {
    const report = reportOf(readRun(findRun(workspace, name)));
    const damaged = report.problem && { status: "failed" as const, error: report.problem };
    return { text: stripControlCharacters(reportMarkdown(report)), format: "markdown", data: report, ...damaged };
  },
});

const ledger = defineCommand({
  about: "Print a run's last entries.",
  input: type({ "name?": "string", "count?": "number.integer > 0" }),
  args: { name, count: { ...count, positional: true } },
  access,
  run({ name, count }, { workspace }) {
    const isCount = count === undefined && /^[1-9]\d{0,5}$/.test(name ?? "");
    const { entries, problem } = readRun(findRun(workspace, isCount ? undefined : name));
    const shown = entries.slice(-(isCount ? Number(name) : (count ?? shownByDefault)));
    const damaged = problem && { status: "failed" as const, error: problem };
    return { text: stripControlCharacters(columns(shown.map(entryRow))), data: shown, ...damaged };
  },
});

const verifyRun = defineCommand({
  about: "Check a run's hash chain and replay its final world model. It fails if the record was edited or cut short.",
  input: type({ "name?": "string" }),
  args: { name },
  access,
  async run({ name }, context) {
    const run = readRun(findRun(context.workspace, name));
    const { problem, certificate } = await verify(context, run);
    const last = run.entries.at(-1);
    const data = {
      name: run.name,
      verified: !problem,
      problem,
      entries: run.entries.length,
      head: last?.hash,
      certificate,
    };
    if (problem || !certificate) return { text: `${run.name} does not verify. ${problem}`, status: "failed", data };
    const lines = [
      `${run.name} verifies: ${plural(data.entries, "entry", "entries")}, ending in ${data.head}`,
      ...(last?.type === "end" ? [] : ["The run has not ended: it is still going, or was killed."]),
      certificateHeadline(certificate),
      ...certificateDetails(certificate),
    ];
    return { text: stripControlCharacters(lines.join("\n")), data };
  },
});

export default defineVerbs({ list, show, ledger, verify: verifyRun }, "list");
