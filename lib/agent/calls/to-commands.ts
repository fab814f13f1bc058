// Other agents' calls as lines for the `cadet` tool. Each function gives `undefined` when the meaning is not certain.

import { quote } from "../../commands/words.ts";
import type { Todo } from "../../events.ts";
import { plainAgentType } from "../../extensions/actors.ts";
import { type Fields, isRecord } from "../../support/json.ts";
import { formatTodo } from "../todos.ts";
import { isText, isTrue, listIn } from "./values.ts";

export interface Translation {
  /** Set when the call belongs to another tool. */
  tool?: string;
  input: Fields;
}

const isWord = (value: unknown) => isText(value) || typeof value === "number";

/** A list, also one that was written as a string, or one item in its place. */
const listOf = (value: unknown): unknown[] => (isText(value) && listIn(value)) || [value ?? []].flat();

/** There is no line if a word is missing or a field is left over. An option that has no value is left out. */
export function asCommand(
  command: string,
  words: unknown[],
  leftOver: Fields = {},
  options: Fields = {},
): Translation | undefined {
  const given = Object.entries(options).flatMap(([name, values]) =>
    listOf(values).map((value) => [`--${name}`, value]),
  );
  if (Object.keys(leftOver).length > 0 || ![...given.flat(), ...words].every(isWord)) return undefined;
  const endOfOptions = words.some((word) => String(word).startsWith("-")) ? ["--"] : [];
  const line = [...given.flat(), ...endOfOptions, ...words].map((word) => quote(String(word)));
  return { tool: "cadet", input: { command: [command, ...line].join(" ") } };
}

const isTodo = (todo: Fields): todo is Fields & Omit<Todo, "id"> =>
  isText(todo.text) && /^(pending|in_progress|completed) (high|medium|low)$/.test(`${todo.status} ${todo.priority}`);

/** The peers send the whole list each time. cadet keeps no cancelled items. */
export function translateTodos({ todos, ...rest }: Fields): Translation | undefined {
  if (todos === undefined) return undefined;
  const items = listOf(todos).flatMap((item) => {
    const { content, step, description, status = "pending", priority = "medium" } = isRecord(item) ? item : {};
    const todo = { text: content ?? step ?? description, status, priority };
    return status === "cancelled" ? [] : [isTodo(todo) && formatTodo(todo)];
  });
  return asCommand(items.length > 0 ? "todowrite set-all" : "todowrite clear", items, rest);
}

export function translateNewTodo({ subject, description, ...rest }: Fields): Translation | undefined {
  const parts = [subject, description ?? []].flat();
  return parts.every(isText) ? asCommand("todowrite add", [parts.join(": ")], rest) : undefined;
}

export function translateTodoUpdate({ id, subject = [], status, ...rest }: Fields): Translation | undefined {
  if (status === "deleted") return asCommand("todowrite remove", [id], rest);
  return asCommand("todowrite update", [id, subject].flat(), rest, { status });
}

/** Where no agent is named, the peers start one that may change files. opencode calls it `general`. */
export function translateDelegation({ question, ...input }: Fields): Translation | undefined {
  const { prompt, agent = "general", ...rest } = input;
  // A question is the argument of cadet's own command, whose sub-agent only reads.
  if (question !== undefined) return asCommand("delegate", [question], input);
  return asCommand("delegate", [prompt], rest, { agent: agent === "general" ? plainAgentType : agent });
}

/** Codex also reads a program's output this way, by sending nothing. */
export function translateKeystrokes({ id, text, ...rest }: Fields): Translation | undefined {
  if (text === undefined) return asCommand("job output", [id], rest);
  const code = isText(text) && text.length === 1 ? text.charCodeAt(0) : 0;
  const isControlKey = code >= 1 && code <= 26 && !/\s/.test(String(text));
  if (isControlKey) return asCommand("job send", [id, `Ctrl+${String.fromCharCode(64 + code)}`], rest);
  const line = /^(.*?)\r?\n$/s.exec(String(text))?.[1];
  return line === undefined
    ? asCommand("job send --literal --no-enter", [id, text], rest)
    : asCommand("job send --literal", [id, line], rest);
}

export function translateQuestion({ questions, ...rest }: Fields): Translation | undefined {
  const [only, another] = listOf(questions);
  if (!isRecord(only) || another !== undefined || isTrue(only.multiSelect ?? only.multiple)) return undefined;
  const choices = listOf(only.options).map((option) =>
    isRecord(option) ? [option.label, option.description].filter(isText).join(": ") : option,
  );
  return asCommand("askuser", [only.question, ...choices], rest);
}

/** Claude Code inserts after the cell that is named, and cadet before it. With none named, both can mean the start. */
export function translateCellEdit({ path, cell, source, mode, type, ...rest }: Fields): Translation | undefined {
  if (mode === "delete") return asCommand("notebookedit", [path, cell], rest, { mode });
  if (mode === "insert" && cell !== undefined) return undefined;
  return asCommand("notebookedit", [path, mode === "insert" ? 0 : cell, source], rest, { mode, type });
}
