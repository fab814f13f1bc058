import { formatTodos } from "../../lib/agent/todos.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import { impliedState } from "../../lib/runtime/sessions.ts";

export default defineCommand({
  access: () => [],
  run(_input, { runtime }) {
    const { todos = [] } = impliedState(runtime);
    return { text: formatTodos(todos), note: todos.length === 0 ? "The todo list is empty." : undefined, data: todos };
  },
});
