import { describeUsage } from "../metrics.ts";
import { headline, plural } from "../support/text.ts";
import { formatDuration } from "../support/time.ts";
import type { FileSummary } from "../undo/diff.ts";
import { certificateDetails, certificateHeadline, describeListed } from "./certificate.ts";
import { describeNote, unrefutedNotes } from "./describe.ts";
import { type LedgerEntry, ofType, transitionsOf } from "./record/entries.ts";
import { type StoredRun, startOf } from "./record/store.ts";
import { summaryOf } from "./record/views.ts";
import { somePaths } from "./world-model/judge.ts";

/** Each part of a resumed run counts its own lines. Of a part that was killed, only the names are known. */
function filesOf(entries: readonly LedgerEntry[]): FileSummary[] {
  const files = new Map<string, FileSummary>();
  let named: FileSummary[] = [];
  function add(part: FileSummary[]): void {
    for (const file of part) {
      const earlier = files.get(file.path);
      const [a, b] = [earlier?.lines, file.lines];
      const lines = a && b && { added: a.added + b.added, removed: a.removed + b.removed };
      files.set(
        file.path,
        earlier ? { ...file, kind: file.kind === "deleted" ? file.kind : earlier.kind, lines } : file,
      );
    }
    named = [];
  }
  for (const entry of entries) {
    if (entry.type === "outcome") for (const path of entry.changed ?? []) named.push({ path, kind: "changed" });
    else if (entry.type === "end" || entry.type === "resume") add(entry.type === "end" ? entry.files : named);
  }
  add(named);
  return [...files.values()];
}

/** All that a reviewer needs of a run, from its ledger alone. */
export function reportOf(run: StoredRun) {
  const { name, path, entries, problem } = run;
  const { task, model, worker, policy, time: startedAt } = startOf(run);
  const { status, text, usage, head, escalations } = summaryOf(entries);
  const transitions = transitionsOf(entries);
  const last = entries.at(-1);
  const answered = new Set(ofType(entries, "outcome").map(({ of }) => of));
  return {
    ...{ name, path, problem, task, status, text, model, worker, policy, startedAt, usage, escalations, head },
    durationMs: Date.parse(last?.time ?? startedAt) - Date.parse(startedAt),
    entries: entries.length,
    handedTo: ofType(entries, "plateau").flatMap(({ handedTo }) => handedTo ?? []),
    files: filesOf(entries),
    external: [...new Set(ofType(entries, "external").flatMap(({ changed }) => changed))],
    checks: ofType(entries, "check").map(({ index, command, ok, output }) => ({ entry: index, command, ok, output })),
    commands: transitions
      .filter(({ action }) => action.action.paths.length === 0)
      .map(({ action, outcome }) => ({
        entry: action.index,
        label: action.label,
        ok: outcome.ok,
        irreversible: action.action.irreversible,
      })),
    surprises: transitions.flatMap(({ action, outcome: { finding } }) =>
      finding?.verdict === "mismatch" ? { entry: action.index, label: action.label, ...finding } : [],
    ),
    unfinished: ofType(entries, "action").flatMap(({ index, label }) =>
      answered.has(index) ? [] : { entry: index, label },
    ),
    diff: ofType(entries, "end")
      .map(({ diff = "" }) => diff)
      .join(""),
    denied: ofType(entries, "end").flatMap(({ denied = [] }) => denied),
    // A rule for a file tool only repeats cadet's own dry run.
    predictions: transitions.flatMap(({ action, outcome }) =>
      outcome.finding?.verdict === "held"
        ? {
            entry: action.index,
            label: action.label,
            prediction: action.prediction,
            isRoutine: action.action.paths.length > 0,
          }
        : [],
    ),
    certificate: last?.type === "end" ? last.certificate : undefined,
    notes: unrefutedNotes(entries).map((note) => ({ entry: note.index, text: describeNote(note) })),
  };
}

export type Report = ReturnType<typeof reportOf>;

/** A code span that no backtick in the text can close. */
function code(text: string): string {
  const longest = Math.max(0, ...(text.match(/`+/g) ?? []).map(({ length }) => length));
  const [fence, pad] = ["`".repeat(longest + 1), longest > 0 ? " " : ""];
  return fence + pad + headline(text, 200) + pad + fence;
}

/** Text that stays one line of text in Markdown. */
const literal = (text: string): string => text.replace(/\s*\n\s*/g, " ").replace(/[\\`*<[]|(?<!\w)_/g, "\\$&");

const quote = (text: string): string => text.trim().replace(/^/gm, "> ").replace(/ +$/gm, "");

const bullets = (items: string[]): string => items.map((item) => `- ${item}`).join("\n");

function fileLine({ path, kind, lines }: FileSummary): string {
  const counts = lines ? ` +${lines.added} -${lines.removed}` : "";
  return `${code(path)}${counts}${kind === "changed" ? "" : ` (${kind})`}`;
}

/** A block that no line of the text can close. */
function block(text: string, language = ""): string {
  const fence = "`".repeat(Math.max(2, ...(text.match(/`+/g) ?? []).map(({ length }) => length)) + 1);
  return `${fence}${language}\n${text.trimEnd()}\n${fence}`;
}

function checkSection({ checks }: Report): string {
  const [first, last] = [checks[0], checks.at(-1)];
  if (!first || !last) return "None was given.";
  const shown = (when: string, { ok, entry, output }: typeof first) =>
    `${when}, it ${ok ? "passed" : "failed"} (entry ${entry}):\n\n${block(output)}`;
  const runs = `${code(first.command)} ran ${plural(checks.length, "time")}.`;
  return [runs, shown("At the start", first), last !== first && shown("At the end", last)].filter(Boolean).join("\n\n");
}

function predictionSection({ predictions }: Report): string {
  const { routine = [], telling = [] } = Object.groupBy(predictions, ({ isRoutine }) =>
    isRoutine ? "routine" : "telling",
  );
  const lines = telling.map(({ entry, label, prediction }) => {
    const changed = Array.isArray(prediction?.changed) ? somePaths(prediction.changed) : "";
    return `${code(label)} would ${prediction?.ok ? "succeed" : "fail"} and change ${changed ? `at most ${literal(changed)}` : "nothing"} (entry ${entry})`;
  });
  return [
    telling.length > 0
      ? `The agent said, before each ran, that:\n\n${bullets(lines)}`
      : "The agent predicted no command's result.",
    routine.length > 0 && `${plural(routine.length, "other prediction")} said only whether an edit would apply.`,
  ]
    .filter(Boolean)
    .join("\n\n");
}

export function reportMarkdown(report: Report): string {
  const { name, problem, status, certificate, usage, external, worker } = report;
  const facts = [
    `Outcome: **${status}**${status === "unfinished" ? " (still running, or killed)" : ""}`,
    `Started: ${report.startedAt.slice(0, 19).replace("T", " ")} UTC, and took ${formatDuration(report.durationMs)}`,
    `Run by: ${literal([report.model, ...report.handedTo].join(", then after a plateau "))}${worker === undefined ? "" : `, as worker ${worker}`}`,
    usage.requests > 0 && `Cost: ${describeUsage(usage)}`,
    `Ledger: ${plural(report.entries, "entry", "entries")}, ending in ${code(report.head)}`,
  ];
  const sections = {
    Task: quote(report.task),
    Result: report.text && quote(report.text),
    "Files changed": bullets(report.files.map(fileLine)) || "None.",
    Diff: report.diff && block(report.diff, "diff"),
    "Changed meanwhile, outside the run's actions": literal(somePaths(external)),
    Check: checkSection(report),
    "Not allowed": bullets(
      report.denied.map(({ action, status, reason }) => `${code(action)} was ${status}: ${literal(reason)}`),
    ),
    "Commands that could change something": bullets([
      ...report.commands.map(
        ({ entry, label, ok, irreversible }) =>
          `${code(label)} ${ok ? "succeeded" : "failed"} (entry ${entry}${irreversible ? ", irreversible" : ""})`,
      ),
      ...report.unfinished.map(({ entry, label }) => `${code(label)} has no recorded outcome (entry ${entry})`),
    ]),
    "Predictions that held": predictionSection(report),
    Surprises: bullets(report.surprises.map((each) => literal(describeListed(each)))) || "None.",
    Certificate:
      certificate &&
      `${certificateHeadline(certificate)}\n\n${bullets(certificateDetails(certificate).map(literal))}`.trim(),
    "Beliefs and notes": bullets(report.notes.map(({ entry, text }) => `entry ${entry}: ${literal(text)}`)),
  };
  return [
    `# Run ${name}`,
    problem && `**This record does not verify.** ${literal(problem)} What follows is from the entries that do.`,
    bullets(facts.filter((fact) => fact !== false)),
    ...Object.entries(sections).map(([title, body]) => body && `## ${title}\n\n${body}`),
  ]
    .filter(Boolean)
    .join("\n\n");
}
