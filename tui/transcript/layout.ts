import type { FileChange, NoticeLevel } from "../../lib/events.ts";
import { lastChars } from "../../lib/support/cut.ts";
import { countLines, plural, someOf, stripControlCharacters } from "../../lib/support/text.ts";
import { formatDuration } from "../../lib/support/time.ts";
import { diffs, formattedRows } from "../text/formats.ts";
import {
  blank,
  bold,
  fit,
  hang,
  indent,
  muted,
  oneLine,
  type Row,
  row,
  type Span,
  span,
  type Tone,
  widthOf,
  wrap,
  wrapExact,
} from "../text/rows.ts";
import type { Aside, Entry, Step, Text } from "./entries.ts";
import { todoRows } from "./todos.ts";
import { welcomeRows } from "./welcome.ts";

interface Layout {
  width: number;
  open: boolean;
  focused: boolean;
}

/** A step that changes no more lines than this shows them unopened. */
const smallEditLines = 12;

function isSmallEdit({ outcome }: Step): boolean {
  const changes = outcome?.changes ?? [];
  const lines = changes.reduce((sum, { added, removed }) => sum + added + removed, 0);
  return lines > 0 && lines <= smallEditLines && changes.length <= 3;
}

const isCompact = (entry: Entry): boolean =>
  (entry.kind === "step" && !isSmallEdit(entry)) ||
  entry.kind === "notice" ||
  (entry.kind === "aside" && !entry.closing);

/** A blank row parts two entries, unless both are compact or the first is a request, which has its own padding. */
export const needsGap = (previous: Entry | undefined, entry: Entry): boolean =>
  previous !== undefined && previous.kind !== "request" && !(isCompact(previous) && isCompact(entry));

export const isOpenable = (entry: Entry): boolean =>
  entry.kind === "step" || (entry.kind === "aside" && entry.detail !== "");

export const isFocusable = (entry: Entry): boolean =>
  entry.kind === "step" || (entry.kind === "text" && entry.result === true);

const markers: Record<NoticeLevel, [marker: Span, text?: Tone]> = {
  info: [span("  "), "muted"],
  debug: [span("  "), "muted"],
  success: [span("✓ ", "success")],
  warning: [span("⚠ ", "warning")],
  error: [span("✗ ", "error")],
};

const failureRows = 4;
const liveRows = 5;

export function counts(changes: Pick<FileChange, "added" | "removed">[]): Span[] {
  const total = (side: "added" | "removed") => changes.reduce((sum, change) => sum + change[side], 0);
  // The lines of a binary or very large file are not counted, and "+0 -0" would say that it is unchanged.
  if (total("added") + total("removed") === 0) return [];
  return [span(`  +${total("added")}`, "success"), span(` -${total("removed")}`, "error")];
}

/** A file tool's output only repeats its diff. A command's is worth showing beside the changes that it made. */
const isCommand = (label: string): boolean => !/^(edit|write|patch|multiedit|notebookedit|replace)\b/.test(label);

function changeRows({ label, outcome }: Step, width: number, context?: number): Row[] {
  const changes = outcome?.changes ?? [];
  return changes.flatMap((change) => [
    ...(changes.length > 1 || !label.endsWith(change.path)
      ? [row(...fit([span(oneLine(change.path)), ...counts([change])], width))]
      : []),
    ...(change.diff
      ? diffs().diffRows(stripControlCharacters(change.diff).replace(/\n$/, ""), width, { path: change.path, context })
      : []),
  ]);
}

/** What a closed step shows of its changes: a few lines, or else the files that its label does not name. */
function changePreview(step: Step, width: number): Row[] {
  const changes = step.outcome?.changes ?? [];
  const rows = isSmallEdit(step) ? changeRows(step, width, 1) : undefined;
  if (rows && rows.length <= 2 * smallEditLines) return rows;
  const paths = changes.map(({ path }) => oneLine(path));
  return paths.length === 1 && step.label.endsWith(paths[0] as string)
    ? []
    : [row(...fit([muted(someOf(paths, 4))], width))];
}

const lastRows = (text: string, count: number, width: number): Row[] =>
  formattedRows(lastChars(text, 2000), "plain", width, "muted").slice(-count);

function stepHeader({ label, outcome, output, decision }: Step, { width, open, focused }: Layout): Row {
  const [, name = "", subject = ""] = /^(\S*)(.*)$/.exec(oneLine(label)) ?? [];
  const changes = outcome?.changes ?? [];
  const edits = counts(changes);
  const lines = countLines(output);
  const record = [
    outcome?.ok && (edits.length === 0 || isCommand(label)) && lines > 1 && plural(lines, "line"),
    edits.length === 0 && changes.length > 0 && `${plural(changes.length, "file")} changed`,
    outcome?.held && "held",
    outcome && outcome.durationMs > 1000 && formatDuration(outcome.durationMs),
    decision,
  ].filter(Boolean);
  const facts = fit([...edits, muted(record.length > 0 ? `  ${record.join(" · ")}` : "")], Math.floor(width / 2));
  const failed = outcome?.ok === false && !outcome.held;
  const marker = failed ? span("✗ ", "error") : span(open ? "▾ " : "▸ ", outcome ? "muted" : "accent");
  const title = fit([bold(name, failed ? "error" : undefined), span(subject)], width - 2 - widthOf(facts));
  return { gutter: [marker], spans: [...title, ...facts], shade: focused ? "raised" : undefined };
}

function stepDetail(step: Step, width: number): Row[] {
  const { label, output, outcome } = step;
  const cutShort = label.includes("\n") || Bun.stringWidth(label) > width - 20;
  const repeatsDiff = outcome?.ok && outcome.changes.length > 0 && !isCommand(label);
  return [
    ...(cutShort ? wrapExact([muted(stripControlCharacters(label))], width) : []),
    ...(repeatsDiff ? [] : formattedRows(output, "plain", width)),
    ...changeRows(step, width),
  ];
}

function stepRows(step: Step, layout: Layout): Row[] {
  const width = layout.width - 4;
  const reason = step.reason
    ? indent(2, [row(...fit([span(oneLine(step.reason), "muted", { italic: true })], width))])
    : [];
  const top = [stepHeader(step, layout), ...reason];
  if (layout.open) return [...top, ...indent(4, stepDetail(step, width)), blank];
  const { outcome, output } = step;
  if (!outcome) return [...top, ...indent(4, lastRows(output, liveRows, width))];
  // A command's verdict is at the end of its output, and the user's answer to a question is part of the conversation.
  const ending = outcome.ok && !step.label.startsWith("askuser ") ? [] : lastRows(output, failureRows, width);
  const preview = outcome.changes.length > 0 ? changePreview(step, width) : [];
  return [...top, ...indent(4, [...ending, ...preview])];
}

function asideRows({ label, detail, closing, live }: Aside, { width, open }: Layout): Row[] {
  const marker = muted(closing || !detail ? "  " : open ? "▾ " : "▸ ");
  const shown = stripControlCharacters(open ? detail : live ? lastChars(detail, 1000) : "").trim();
  const rows = shown ? wrap([muted(shown)], width - 4) : [];
  const details = indent(closing ? 2 : 4, open ? rows : rows.slice(-liveRows));
  return [{ gutter: [marker], spans: fit([muted(label)], width - 2) }, ...details];
}

function textRows({ text, format }: Text, { width, focused }: Layout): Row[] {
  return hang([span(focused ? "▸ " : "  ", "accent")], formattedRows(text, format, width - 2));
}

export function entryRows(entry: Entry, layout: Layout): Row[] {
  const width = layout.width - 2;
  switch (entry.kind) {
    case "welcome":
      return indent(2, welcomeRows(entry, width));
    case "request": {
      const rows = hang([bold("› ", "accent")], wrap([bold(stripControlCharacters(entry.text))], width));
      const shaded = rows.map((line): Row => ({ ...line, shade: "raised" }));
      return [{ ...blank, half: "lower" }, ...shaded, { ...blank, half: "upper" }];
    }
    case "notice": {
      const [marker, tone] = markers[entry.level];
      return hang([marker], wrap([span(stripControlCharacters(entry.text).trimEnd(), tone)], width));
    }
    case "todos":
      return todoRows(entry.todos, width);
    case "text":
      return textRows(entry, layout);
    case "step":
      return stepRows(entry, layout);
    case "aside":
      return asideRows(entry, layout);
  }
}
