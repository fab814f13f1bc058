const textOf = (content) =>
  Array.isArray(content) ? content.map((part) => part.text ?? `[${part.type}]`).join("\n") : (content ?? "");

function showMessage({ role, content, tool_calls = [], tool_call_id }, messages) {
  const answered = messages.flatMap((message) => message.tool_calls ?? []).find(({ id }) => id === tool_call_id);
  return [
    `--- ${answered ? `result of ${answered.function.name}` : role} ---`,
    textOf(content),
    ...tool_calls.map((call) => `call ${call.function.name} ${call.function.arguments}`),
  ]
    .filter(Boolean)
    .join("\n");
}

const showTool = ({ function: { name, description, parameters } }) =>
  `${name}: ${description}\n  input: ${JSON.stringify(parameters)}`;

/** A request as a player reads it: only what the request before it, and the player's reply to that, did not hold. */
export function showRequest(number, { messages, tools = [] }, previous = undefined) {
  const seen = previous?.messages ?? [];
  const changedAt = seen.findIndex((message, index) => !Bun.deepEquals(message, messages[index]));
  const afterReply = seen.length + Number(messages[seen.length]?.role === "assistant");
  const parts = [`===== Request ${number} =====`];
  if (changedAt !== -1) parts.push(`The prefix changed at message ${changedAt + 1}. The rest is shown from there.`);
  if (!Bun.deepEquals(tools, previous?.tools ?? [])) {
    if (previous) parts.push("The prefix changed: the tools are different.");
    parts.push(`--- tools ---\n${tools.map(showTool).join("\n") || "(none)"}`);
  }
  const unseen = messages.slice(changedAt === -1 ? afterReply : changedAt);
  return [...parts, ...unseen.map((message) => showMessage(message, messages))].join("\n\n");
}
