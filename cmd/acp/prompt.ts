import { fileURLToPath } from "node:url";
import type { ContentBlock, McpServer } from "@agentclientprotocol/sdk";
import type { Image } from "../../lib/providers/model.ts";
import type { Runtime } from "../../lib/runtime/context.ts";
import { modelReadRefusal } from "../../lib/security/paths.ts";
import { fitImage } from "../../lib/workspace/image.ts";
import { displayPath, realPath } from "../../lib/workspace/workspace.ts";

const pathOf = (uri: string): string | undefined =>
  uri.startsWith("file:") ? realPath(fileURLToPath(uri)) : undefined;

/** A link to a file becomes a mention. A file's text from the editor, which may be unsaved, obeys the rules of `read`. */
function blockText(block: ContentBlock, { workspace, settings }: Runtime): string {
  if (block.type === "text") return block.text;
  if (block.type !== "resource_link" && block.type !== "resource") return "";
  const { uri } = block.type === "resource" ? block.resource : block;
  const path = pathOf(uri);
  if (block.type === "resource_link" || !("text" in block.resource)) {
    return path ? ` @"${displayPath(workspace, path)}" ` : ` ${uri} `;
  }
  const refusal = path && modelReadRefusal({ workspace, settings }, path);
  return `\n<context from="${uri}">\n${refusal ?? block.resource.text}\n</context>\n`;
}

/** An editor's prompt as a line for `submit`. */
export async function readPrompt(blocks: ContentBlock[], runtime: Runtime): Promise<{ line: string; images: Image[] }> {
  const text = blocks
    .map((block) => blockText(block, runtime))
    .join("")
    .trim();
  const pasted = blocks.flatMap((block) =>
    block.type === "image" ? fitImage(Buffer.from(block.data, "base64"), "The image") : [],
  );
  const images = (await Promise.all(pasted)).map(({ image }) => image);
  // A request may begin with a path, which is no command.
  return { line: /^\/[^\s/]*\//.test(text) ? `/${text}` : text, images };
}

/** The editor's MCP servers, in the form of `.mcp.json`. */
export function serverDefinitions(servers: McpServer[]): Record<string, unknown> {
  const table = (pairs: { name: string; value: string }[]) =>
    Object.fromEntries(pairs.map(({ name, value }) => [name, value]));
  return Object.fromEntries(
    servers.map((server) => [
      server.name,
      "url" in server ? { ...server, headers: table(server.headers) } : { ...server, env: table(server.env) },
    ]),
  );
}
