import type { FileChange, NoticeLevel } from "../../lib/events.ts";
import { lastChars } from "../../lib/support/cut.ts";
import { countLines, plural, stripControlCharacters } from "../../lib/support/text.ts";
import { formatDuration } from "../../lib/support/time.ts";
import { formattedRows, markdown } from "../text/formats.ts";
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
import { welcomeRows } from "./welcome.ts";

interface Layout {
  width: number;
  open: boolean;
  focused: boolean;
  /** The finished pieces of the answer that is streaming. */
  streamed: Map<string, Row[]>;
}

const isCompact = (entry: Entry): boolean =>
  entry.kind === "step" || entry.kind === "notice" || (entry.kind === "aside" && !entry.closing);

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
const liveRows = 12;

function counts(changes: FileChange[]): Span[] {
  const total = (side: "added" | "removed") => changes.reduce((sum, change) => sum + change[side], 0);
  return [span(`  +${total("added")}`, "success"), span(` -${total("removed")}`, "error")];
}

function stepHeader({ label, outcome, output, decision }: Step, { width, open, focused }: Layout): Row {
  const [, name = "", subject = ""] = /^(\S*)(.*)$/.exec(oneLine(label)) ?? [];
  const edits = outcome?.changes.length ? counts(outcome.changes) : [];
  const lines = countLines(output);
  const record = [
    outcome?.ok && edits.length === 0 && lines > 1 && plural(lines, "line"),
    outcome && outcome.durationMs > 1000 && formatDuration(outcome.durationMs),
    decision,
  ].filter(Boolean);
  const facts = fit([...edits, muted(record.length > 0 ? `  ${record.join(" · ")}` : "")], Math.floor(width / 2));
  const failed = outcome?.ok === false;
  const marker = failed ? span("✗ ", "error") : span(open ? "▾ " : "▸ ", outcome ? "muted" : "accent");
  const title = fit([bold(name, failed ? "error" : undefined), span(subject)], width - 2 - widthOf(facts));
  return { gutter: [marker], spans: [...title, ...facts], shade: focused ? "raised" : undefined };
}

function stepDetail({ label, request, output, outcome }: Step, width: number, focused: boolean): Row[] {
  const cutShort = label.includes("\n") || Bun.stringWidth(label) > width - 20;
  const changes = outcome?.changes ?? [];
  const printed = changes.length > 0 && outcome?.ok ? [] : formattedRows(output, "plain", width);
  const record = [outcome && `step ${outcome.index} ${outcome.ok ? "ok" : "failed"}`, request].filter(Boolean);
  return [
    ...(cutShort ? wrapExact([muted(stripControlCharacters(label))], width) : []),
    ...(outcome || focused ? printed : printed.slice(-liveRows)),
    ...changes.flatMap((change) => [
      ...(changes.length > 1 ? [row(bold(oneLine(change.path)), ...counts([change]))] : []),
      ...formattedRows(change.diff, "diff", width),
    ]),
    ...(record.length > 0 ? wrap([muted(record.join(" · "))], width) : []),
  ];
}

function stepRows(step: Step, layout: Layout): Row[] {
  const width = layout.width - 4;
  const reason = step.reason
    ? indent(2, [row(...fit([span(oneLine(step.reason), "muted", { italic: true })], width))])
    : [];
  const top = [stepHeader(step, layout), ...reason];
  if (layout.open) return [...top, ...indent(4, stepDetail(step, width, layout.focused)), blank];
  if (step.outcome?.ok !== false) return top;
  // A command's verdict is at the end of its output.
  return [
    ...top,
    ...indent(4, formattedRows(lastChars(step.output, 2000), "plain", width, "muted").slice(-failureRows)),
  ];
}

function asideRows({ label, detail, closing }: Aside, { width, open }: Layout): Row[] {
  const marker = muted(closing ? "  " : open ? "▾ " : "▸ ");
  const details = open ? indent(closing ? 2 : 4, wrap([muted(detail)], width - 4)) : [];
  return [{ gutter: [marker], spans: fit([muted(label)], width - 2) }, ...details];
}

function textRows({ text, format, streaming }: Text, { width, focused, streamed }: Layout): Row[] {
  const growing = streaming && format === "markdown" ? markdown().streamedRows(text, width - 2, streamed) : undefined;
  return hang([span(focused ? "▸ " : "  ", "accent")], growing ?? formattedRows(text, format, width - 2));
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
    case "text":
      return textRows(entry, layout);
    case "step":
      return stepRows(entry, layout);
    case "aside":
      return asideRows(entry, layout);
  }
}
