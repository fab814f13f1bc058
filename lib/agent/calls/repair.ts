import type { ToolCall, ToolSpec } from "../../providers/model.ts";
import { type Fields, isRecord, parseJson } from "../../support/json.ts";
import { type Dialect, dialects } from "./dialects.ts";
import { decodeArguments, fitToSchema, isText, unwrapped } from "./values.ts";

/** `filePath`, `file_path` and `FilePath` are one name. */
const folded = (name: string) => name.toLowerCase().replace(/(?<=\w)[_-]/g, "");

/** A name without the namespace or the tokens that some models and servers leave on it. */
const bareName = (name: string) => name.trim().replace(/^(functions|tools?|default_api|cadet)[.:]|(:\d+|<\|.*)$/g, "");

function findTool(written: string, tools: readonly ToolSpec[]): { name: string; dialect?: Dialect } | undefined {
  const wanted = folded(bareName(written));
  const offered = tools.find(({ name }) => name === written) ?? tools.find(({ name }) => folded(name) === wanted);
  if (offered)
    return { name: offered.name, dialect: Object.hasOwn(dialects, offered.name) ? dialects[offered.name] : undefined };
  const [name, dialect] =
    Object.entries(dialects).find(([own, { names }]) => [own, ...names].some((known) => folded(known) === wanted)) ??
    [];
  return name ? { name, dialect } : undefined;
}

/** These name tools of other agents, but in a reply's text they are more likely the tags of an XML document. */
const ordinaryWords = /^(task|agent|skill|question|monitor|help|delegate)$/i;

export const isKnownTool = (name: string, tools: readonly ToolSpec[]): boolean =>
  !ordinaryWords.test(name) && findTool(name, tools) !== undefined;

/** What the table knows of a tool that is not offered. */
export const dialectOf = (name: string): Dialect | undefined => findTool(name, [])?.dialect;

const isEmpty = (value: unknown) => value === null || value === "" || (Array.isArray(value) && value.length === 0);

/** The input under cadet's field names. A field that was given twice with two values keeps both, and is rejected. */
function renamed(input: Fields, { fields, ignored = [], mayBeEmpty = [] }: Dialect): Fields {
  const out: Fields = {};
  const isOwn = (field: string) => Number(field in fields);
  for (const [field, value] of Object.entries(input).sort(([a], [b]) => isOwn(b) - isOwn(a))) {
    const isSame = (name: string) => folded(name) === folded(field);
    const own = Object.keys(fields).find((name) => isSame(name) || fields[name]?.some(isSame));
    if (isEmpty(value) && !(value !== null && own && mayBeEmpty.includes(own))) continue;
    if (!own && (value === false || ignored.some(isSame))) continue;
    out[own && (!(own in out) || out[own] === value) ? own : field] = value;
  }
  return out;
}

/** A call in the form that its tool takes, as far as its meaning is certain. A call that needs nothing is returned as it is. */
export function repairCall(call: ToolCall, tools: readonly ToolSpec[], cwd: string): ToolCall {
  const found = findTool(call.name, tools);
  if (!found) return call;
  const { name, dialect } = found;
  const isCommand = dialect?.usage !== undefined || dialect?.note !== undefined;
  const decoded = decodeArguments(call.arguments) ?? dialect?.fromText?.(call.arguments);
  if (!decoded) return name === call.name || isCommand ? call : { ...call, name };
  const { command, ...rest } = decoded;
  const meant = dialect?.toolByCommand?.[String(command)];
  if (isText(meant)) return repairCall({ ...call, name: meant, arguments: JSON.stringify(rest) }, tools, cwd);

  const schema = tools.find((tool) => tool.name === name)?.parameters ?? {};
  const given = unwrapped(decoded, schema);
  const fitted = fitToSchema(dialect ? renamed(given, dialect) : given, schema);
  const input = isRecord(fitted) ? fitted : given;
  const translation = dialect?.translate?.(input, cwd);
  if (!translation && isCommand) return call;
  const { tool = name, input: repaired = input } = translation ?? {};
  if (tool === call.name && Bun.deepEquals(repaired, parseJson(call.arguments))) return call;
  return { ...call, name: tool, arguments: JSON.stringify(repaired) };
}
