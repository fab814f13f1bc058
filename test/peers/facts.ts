// A request as a set of lines `place = value`, less what is each agent's own: its prompts, its tools, its ids.
import { isRecord } from "../../lib/support/json.ts";

const transport = /^(host|connection|content-length|accept-encoding|accept-language|sec-fetch-mode)$/;
const ownText = /^(text|content|output|instructions|system|description|data|bytes|definition)$/;
const ownSchema = /^(parameters|input_schema|parametersJsonSchema|inputSchema)$/;
const sessionId = /^([\da-f]{8}-[\da-f-]{27}|\d{8}-\d{6}-[\da-f]+)$/;
/** What the server said, which both must send back. */
const fromServer = /^(I should read both\.|Reading\.)$/;

function shown(key, value) {
  if (typeof value !== "string" || value === "" || fromServer.test(value)) return JSON.stringify(value);
  if (sessionId.test(value)) return "<session>";
  if (value.startsWith("data:image/")) return "<image>";
  return ownText.test(key) ? "<text>" : JSON.stringify(value);
}

/** A list's items are told apart by role and type, and not by position. */
function labelOf(item) {
  return isRecord(item) ? (item.role ?? item.type ?? "") : "";
}

function factsIn(value, place, key) {
  const isTool = /\btools\[/.test(place);
  if (isTool && (key === "name" || ownSchema.test(key))) return [`${place} = <own>`];
  if (Array.isArray(value) && value.length > 0)
    return value.flatMap((item) => factsIn(item, `${place}[${labelOf(item)}]`, key));
  if (!isRecord(value) || Object.keys(value).length === 0) return [`${place} = ${shown(key, value)}`];
  return Object.entries(value)
    .filter(([field, inner]) => inner !== labelOf(value) || !place.endsWith("]") || !/^(role|type)$/.test(field))
    .flatMap(([field, inner]) => factsIn(inner, place ? `${place}.${field}` : field, field));
}

export function factsOf({ address, headers, body }) {
  const sent = Object.entries(headers).filter(([name]) => !transport.test(name));
  const [path, query] = address.split("?");
  const history = body.messages ?? body.input ?? body.contents;
  const turns = history.map(labelOf);
  return new Set([
    `address = ${path}`,
    ...(query ? [`query = ${query}`] : []),
    ...turns.map((turn, index) => `turn ${turn} follows ${turns[index - 1] ?? "nothing"}`),
    ...sent.map(([name, value]) => `header ${name} = ${shown("", value)}`),
    ...factsIn(body, "", ""),
  ]);
}
