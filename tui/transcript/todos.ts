import type { Todo } from "../../lib/events.ts";
import { bold, fit, muted, oneLine, type Row, row, span } from "../text/rows.ts";

export const isUnfinished = ({ status }: Todo): boolean => status !== "completed";

function itemRow({ text, status }: Todo, width: number): Row {
  const label = oneLine(text);
  const parts = {
    completed: [span("✓ ", "success"), muted(label)],
    in_progress: [span("● ", "accent"), bold(label)],
    pending: [muted("○ "), span(label)],
  };
  return row(...fit([span("    "), ...parts[status]], width));
}

/** The checklist in at most so many rows. A longer one shows the part where the work is. */
export function todoRows(todos: Todo[], width: number, most = Number.POSITIVE_INFINITY): Row[] {
  const done = todos.filter((todo) => !isUnfinished(todo)).length;
  const heading = muted(`  Todo · ${done} of ${todos.length} done`);
  const current = todos.find(({ status }) => status === "in_progress") ?? todos.find(isUnfinished);
  if (most < 2) return [row(...fit([heading, muted(current ? ` · next: ${oneLine(current.text)}` : "")], width))];
  const first = Math.max(0, Math.min((current ? todos.indexOf(current) : 0) - 1, todos.length - (most - 1)));
  return [row(heading), ...todos.slice(first, first + most - 1).map((todo) => itemRow(todo, width))];
}
