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

export function reportMarkdown(report: Report): string {
  const { name, problem, status, certificate, usage, external, worker } = report;
  const result = (ok: boolean) => (ok ? "passed" : "failed");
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
    "Changed meanwhile, outside the run's actions": literal(somePaths(external)),
    Checks:
      bullets(
        report.checks.map(
          ({ entry, command, ok }, index) =>
            `${code(command)} ${result(ok)}${index === 0 ? " at the start" : ""} (entry ${entry})`,
        ),
      ) || "None was given.",
    "Commands that could change something": bullets([
      ...report.commands.map(
        ({ entry, label, ok, irreversible }) =>
          `${code(label)} ${ok ? "succeeded" : "failed"} (entry ${entry}${irreversible ? ", irreversible" : ""})`,
      ),
      ...report.unfinished.map(({ entry, label }) => `${code(label)} has no recorded outcome (entry ${entry})`),
    ]),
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
