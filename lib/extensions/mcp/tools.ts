import type { CommandEntry, Runtime } from "../../runtime/context.ts";
import { defineService } from "../../runtime/services.ts";
import { matchingRules } from "../../security/rules.ts";
import { CadetError, describeError } from "../../support/errors.ts";
import { sha256 } from "../../support/files.ts";
import { charsPerToken, headline, plural } from "../../support/text.ts";
import { within } from "../../support/time.ts";
import { pluginNamesOf } from "../setup-files.ts";
import { warnOnce } from "../sources.ts";
import { alwaysAsks, type Server, serverName, startupWaitMs } from "./definition.ts";
import { configuredServers } from "./servers.ts";
import { cachedListing, type ServerTool, saveListing, type ToolListing } from "./tool-cache.ts";

/** OpenAI takes 128 tools, cadet's own among them. */
const maxOfferedTools = 100;
const maxToolNameLength = 64;
const refreshAfterMs = 24 * 3_600_000;

interface NamedTool extends ServerTool {
  command: string;
}

interface Offer {
  server: Server;
  tools: NamedTool[];
  /** The model is not told of these, and a call to one is refused with the rule. */
  denied: NamedTool[];
  instructions?: string;
}

/** `mcp__<server>__<tool>`. A name that had to be altered ends in a hash of the real one, so that no two collide. */
export function toolName(server: string, tool: string): string {
  const exact = `mcp__${server}__${tool}`;
  if (exact === serverName(exact) && exact.length <= maxToolNameLength) return exact;
  return `${serverName(exact).slice(0, maxToolNameLength - 7)}_${sha256(exact).slice(0, 6)}`;
}

/** The name that other agents' rules and hooks know a tool by, which has no hash. Two tools never share one. */
export function plainToolName(server: string, tool: string, siblings: ServerTool[]): string {
  const plain = serverName(tool);
  const isShared = plain !== tool && siblings.some(({ name }) => name !== tool && serverName(name) === plain);
  return isShared ? toolName(server, tool) : `mcp__${server}__${plain}`;
}

/** A tool that is not `listed` takes no room in requests. The model calls it through the `cadet` tool. */
function toolEntry(server: Server, tool: NamedTool, listed: boolean): CommandEntry {
  const name = tool.command;
  return {
    name,
    summary: headline(tool.description),
    model: listed
      ? { tool: toolName(server.name, tool.name), description: tool.description, parameters: tool.parameters }
      : "unlisted",
    changes: true,
    load: async () => ({ default: (await import("./command.ts")).toolCommand(server, tool.name, name, listed) }),
  };
}

/** A short run may end before the client has loaded. Closing waits for that, so that the servers it starts are stopped. */
const clientOf = defineService(
  "mcpStartup",
  (_runtime: Runtime) => import("./connection.ts"),
  (loading) => loading,
);

/** A server's tools. Only a server never seen before is waited for, and only briefly. */
async function listingOf(runtime: Runtime, server: Server, signal: AbortSignal): Promise<ToolListing | undefined> {
  function ask(): Promise<ToolListing> {
    return clientOf(runtime).then(({ listTools }) => listTools(runtime, server));
  }
  const cached = cachedListing(runtime, server);
  const isRequired = server.definition.required === true;
  if (!isRequired && cached?.tools && Date.now() - cached.askedAt < refreshAfterMs) return cached;
  if (!cached || isRequired || (server.forThisRun && !cached.tools)) {
    const listing = await within(startupWaitMs(runtime, server), ask(), signal);
    if (listing) return listing;
    if (isRequired) throw new CadetError("It did not start in time.");
  }
  saveListing(runtime, server, { ...cached });
  // For the next session. A failure is reported if the server is called.
  if (cached) ask().catch(() => {});
  if (!cached?.tools) {
    warnOnce(
      runtime,
      `The MCP server ${server.name} is slow to start, so this session goes without it. \`mcp list\` waits for it.`,
    );
  }
  return cached ?? { askedAt: Date.now() };
}

/** A server that fails offers nothing, and fails the task if it is required. */
async function offerOf(runtime: Runtime, server: Server, signal: AbortSignal): Promise<Offer | undefined> {
  try {
    const { tools = [], instructions } = (await listingOf(runtime, server, signal)) ?? {};
    const named = tools.map((tool) => ({ ...tool, command: plainToolName(server.name, tool.name, tools) }));
    const asking = named.filter(({ name }) => alwaysAsks(server, name)).map(({ command }) => command);
    runtime.settings["security.ask"] = [...new Set([...runtime.settings["security.ask"], ...asking])];
    const closing = runtime.settings["security.deny"].filter((rule) => /^(mcp|\*)/i.test(rule));
    const isDenied = ({ command }: NamedTool) => matchingRules(closing, [command], []).length > 0;
    return { server, instructions, tools: named.filter((tool) => !isDenied(tool)), denied: named.filter(isDenied) };
  } catch (error) {
    signal.throwIfAborted();
    if (server.definition.required === true)
      throw new CadetError(`The MCP server ${server.name} is required. ${describeError(error)}`);
    warnOnce(runtime, `Going on without the MCP server ${server.name}. ${describeError(error)}`);
    return undefined;
  }
}

/** The offers that fit a request. The smallest go first, so that one huge server does not crowd out the others. */
function fittingOffers(offers: Offer[], maxChars: number): Set<Offer> {
  let [room, slots] = [maxChars, maxOfferedTools];
  const sized = offers
    .filter(({ server }) => server.definition.alwaysLoad !== false)
    .map((offer) => {
      const tools = offer.tools.filter(({ isOdd }) => !isOdd);
      const size = JSON.stringify([tools.map(({ command: _, ...tool }) => tool), offer.instructions]).length;
      return { offer, count: tools.length, size: offer.server.definition.alwaysLoad === true ? 0 : size };
    });
  const fitting = new Set<Offer>();
  for (const { offer, count, size } of sized.sort((a, b) => a.size - b.size)) {
    if (size > room || count > slots) continue;
    fitting.add(offer);
    room -= size;
    slots -= count;
  }
  return fitting;
}

/** The tools for the model, and the prompt's part about the servers. */
export async function offerTools(
  runtime: Runtime,
  signal: AbortSignal,
): Promise<{ entries: CommandEntry[]; guidance: string }> {
  const servers = configuredServers(runtime).filter(({ enabled }) => enabled);
  const offers = (await Promise.all(servers.map((server) => offerOf(runtime, server, signal)))).flatMap(
    (offer) => offer ?? [],
  );
  const fitting = fittingOffers(offers, runtime.settings["mcp.maxPromptTokens"] * charsPerToken);
  const entries: CommandEntry[] = [];
  const instructed: string[] = [];
  const unlisted: string[] = [];
  for (const offer of offers) {
    const { server, tools, instructions } = offer;
    const isListed = ({ isOdd }: ServerTool) => fitting.has(offer) && !isOdd;
    entries.push(...tools.map((tool) => toolEntry(server, tool, isListed(tool))));
    entries.push(...offer.denied.map((tool) => toolEntry(server, tool, false)));
    if (instructions && fitting.has(offer))
      instructed.push(`<mcp-server name="${server.name}">\n${instructions}\n</mcp-server>`);
    const others = tools.filter((tool) => !isListed(tool)).map(({ name }) => serverName(name));
    if (others.length > 0)
      unlisted.push(headline(`- ${server.name}, ${plural(others.length, "tool")}: ${others.join(", ")}`, 300));
    const plugin = server.file?.plugin?.name;
    if (!plugin || server.name.startsWith("plugin_")) continue;
    for (const { command } of tools)
      pluginNamesOf(runtime).set(command, command.replace("mcp__", `mcp__plugin_${plugin}_`));
  }
  const lookUp =
    "These MCP servers have more tools. With the cadet tool, `mcp tools <server> [tool]` describes them and " +
    "`mcp__<server>__<tool> '<JSON input>'` calls one.";
  return {
    entries,
    guidance: [...instructed, ...(unlisted.length > 0 ? [[lookUp, ...unlisted].join("\n")] : [])].join("\n\n"),
  };
}
