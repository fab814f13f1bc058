import type { Todo } from "../events.ts";

const boxes = { pending: "[ ]", in_progress: "[~]", completed: "[x]" };

export function formatTodos(todos: Todo[]): string {
  return todos
    .map(
      ({ id, status, priority, text }) =>
        `${id}. ${boxes[status]} ${text}${priority === "medium" ? "" : ` (${priority})`}`,
    )
    .join("\n");
}
