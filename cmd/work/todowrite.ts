import { type } from "arktype";
import { formatTodos, parseTodo } from "../../lib/agent/todos.ts";
import { defineCommand, defineVerbs } from "../../lib/commands/command.ts";
import type { Todo } from "../../lib/events.ts";
import type { Context } from "../../lib/runtime/context.ts";
import type { CommandResult } from "../../lib/runtime/result.ts";
import { impliedSession } from "../../lib/runtime/sessions.ts";
import { CadetError } from "../../lib/support/errors.ts";

const maxTodos = 200;
const fields = {
  "priority?": "'high' | 'medium' | 'low'",
  "status?": "'pending' | 'in_progress' | 'completed'",
} as const;
const fieldArgs = {
  priority: { help: "How much it matters", alias: "p" },
  status: { help: "How it stands", alias: "s" },
};
const idArg = { help: "The item's number", alias: "i", positional: true } as const;

function change({ runtime, actor, emit }: Context, edit: (todos: Todo[]) => Todo[]): CommandResult {
  if (actor.worker !== undefined)
    throw new CadetError("The todo list belongs to the main agent. Keep yours in your replies.");
  const session = impliedSession(runtime);
  const todos = edit(session.state.todos ?? []);
  if (todos.length > maxTodos) throw new CadetError(`The list holds ${maxTodos} items at most. Remove some first.`);
  session.update({ todos });
  emit({ type: "todos", todos: session.state.todos ?? [] });
  return { text: formatTodos(todos), data: todos };
}

function including(todos: Todo[], id: number): Todo[] {
  if (todos.some((todo) => todo.id === id)) return todos;
  throw new CadetError(`There is no item ${id}. \`todoread\` shows the list.`);
}

const add = defineCommand({
  input: type({ text: "string > 0", ...fields }),
  args: { text: { help: "What is to be done", positional: "rest" }, ...fieldArgs },
  access: () => [],
  run: ({ text, priority = "medium", status = "pending" }, context) =>
    change(context, (todos) => [...todos, { id: (todos.at(-1)?.id ?? 0) + 1, text, priority, status }]),
});

const update = defineCommand({
  input: type({ id: "number.integer", "text?": "string > 0", ...fields }),
  args: { id: idArg, text: { help: "Its new text", positional: "rest" }, ...fieldArgs },
  access: () => [],
  run: (given, context) =>
    change(context, (todos) =>
      including(todos, given.id).map((todo) => (todo.id === given.id ? { ...todo, ...given } : todo)),
    ),
});

const remove = defineCommand({
  input: type({ id: "number.integer" }),
  args: { id: idArg },
  access: () => [],
  run: ({ id }, context) => change(context, (todos) => including(todos, id).filter((todo) => todo.id !== id)),
});

const clear = defineCommand({
  access: () => [],
  run: (_input, context) => change(context, () => []),
});

const setAll = defineCommand({
  input: type({ items: "(string > 0)[] >= 1" }),
  args: {
    items: { help: 'Each in quotes. "[x] " in front marks it completed, and "[~] " in progress', positional: "rest" },
  },
  about: "Replace the whole list",
  access: () => [],
  run: ({ items }, context) =>
    change(context, () => items.map((item, index) => ({ id: index + 1, ...parseTodo(item) }))),
});

export default defineVerbs({ add, update, remove, clear, "set-all": setAll }, "add");
