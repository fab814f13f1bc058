import type { CommandEntry, Runtime } from "../../runtime/context.ts";
import { defineService } from "../../runtime/services.ts";
import { describeError } from "../../support/errors.ts";
import { sha256 } from "../../support/files.ts";
import { charsPerToken, headline, plural } from "../../support/text.ts";
import { within } from "../../support/time.ts";
import { warnOnce } from "../sources.ts";
import { configuredServers, type Server, serverName } from "./servers.ts";
import { cachedListing, type Listing, type ServerTool, saveListing } from "./tool-cache.ts";

/** OpenAI takes 128 tools, cadet's own among them. */
const maxOfferedTools = 100;
const maxToolNameLength = 64;
const refreshAfterMs = 24 * 3_600_000;

/** `mcp__<server>__<tool>`. A name that had to be altered ends in a hash of the real one, so that no two collide. */
export function toolName(server: string, tool: string): string {
  const exact = `mcp__${server}__${tool}`;
  if (exact === serverName(exact) && exact.length <= maxToolNameLength) return exact;
  return `${serverName(exact).slice(0, maxToolNameLength - 7)}_${sha256(exact).slice(0, 6)}`;
}

/** A tool that is not `listed` takes no room in requests. The model calls it through the `cadet` tool. */
function toolEntry(server: Server, tool: ServerTool, listed: boolean): CommandEntry {
  const name = toolName(server.name, tool.name);
  return {
    name,
    summary: headline(tool.description),
    model: listed ? { tool: name, description: tool.description, parameters: tool.parameters } : "unlisted",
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
async function listingOf(runtime: Runtime, server: Server, signal: AbortSignal): Promise<Listing | undefined> {
  function ask(): Promise<Listing> {
    return clientOf(runtime).then(({ listTools }) => listTools(runtime, server));
  }
  const cached = cachedListing(runtime, server);
  if (cached?.tools && Date.now() - cached.askedAt < refreshAfterMs) return cached;
  if (!cached) {
    const listing = await within(runtime.settings["mcp.startupSeconds"] * 1000, ask(), signal);
    if (listing) return listing;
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

/** The tools for the model, and the prompt's part about the servers. */
export async function offerTools(
  runtime: Runtime,
  signal: AbortSignal,
): Promise<{ entries: CommandEntry[]; guidance: string }> {
  const found = await Promise.all(
    configuredServers(runtime)
      .filter(({ enabled }) => enabled)
      .map(async (server) => {
        try {
          const listing = await listingOf(runtime, server, signal);
          return { server, ...listing, size: JSON.stringify([listing?.tools, listing?.instructions]).length };
        } catch (error) {
          signal.throwIfAborted();
          warnOnce(runtime, `Going on without the MCP server ${server.name}. ${describeError(error)}`);
          return [];
        }
      }),
  );
  const servers = found.flat();

  // The smallest first, so that one huge server does not crowd out the others.
  let [room, slots] = [runtime.settings["mcp.maxPromptTokens"] * charsPerToken, maxOfferedTools];
  const fitting = new Set<Server>();
  for (const { server, tools, size } of servers.toSorted((a, b) => a.size - b.size)) {
    if (!tools || size > room || tools.length > slots) continue;
    fitting.add(server);
    room -= size;
    slots -= tools.length;
  }

  const offered = servers.filter(({ server }) => fitting.has(server));
  const others = servers.flatMap(({ server, tools = [] }) => {
    if (fitting.has(server) || tools.length === 0) return [];
    return headline(
      `- ${server.name}, ${plural(tools.length, "tool")}: ${tools.map(({ name }) => name).join(", ")}`,
      300,
    );
  });
  const lookUp =
    "These MCP servers have more tools. With the cadet tool, `mcp tools <server> [tool]` describes them and " +
    "`mcp__<server>__<tool> '<JSON input>'` calls one.";
  return {
    entries: servers.flatMap(({ server, tools = [] }) =>
      tools.map((tool) => toolEntry(server, tool, fitting.has(server))),
    ),
    guidance: [
      ...offered.flatMap(({ server, instructions }) =>
        instructions ? `<mcp-server name="${server.name}">\n${instructions}\n</mcp-server>` : [],
      ),
      ...(others.length > 0 ? [[lookUp, ...others].join("\n")] : []),
    ].join("\n\n"),
  };
}
