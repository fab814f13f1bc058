import type { Todo } from "../events.ts";

const boxes = { pending: "[ ]", in_progress: "[~]", completed: "[x]" };

/** An item as the list shows it, without its number. */
export function formatTodo({ text, status, priority }: Omit<Todo, "id">): string {
  return `${boxes[status]} ${text}${priority === "medium" ? "" : ` (${priority})`}`;
}

export function formatTodos(todos: Todo[]): string {
  return todos.map((todo) => `${todo.id}. ${formatTodo(todo)}`).join("\n");
}

/** Reads what `formatTodo` writes. An item with no box is pending. */
export function parseTodo(line: string): Omit<Todo, "id"> {
  const [, box, text = line, priority = "medium"] = /^(?:(\[[ ~x]\]) )?(.+?)(?: \((high|low)\))?$/s.exec(line) ?? [];
  const status = Object.entries(boxes).find(([, each]) => each === box)?.[0] ?? "pending";
  return { text, status, priority } as Omit<Todo, "id">;
}
