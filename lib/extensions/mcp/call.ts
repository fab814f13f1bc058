import type { ContentBlock } from "@modelcontextprotocol/client";
import type { Image } from "../../providers/model.ts";
import type { ActionContext } from "../../runtime/context.ts";
import type { CommandResult } from "../../runtime/result.ts";
import { describeError } from "../../support/errors.ts";
import { scoped } from "../../support/scoped.ts";
import { untilAborted } from "../../support/time.ts";
import { fitImage } from "../../workspace/image.ts";
import type { Fields } from "../setup-files.ts";
import { type Connection, listTools, timeoutOf, withConnection } from "./connection.ts";
import type { Server } from "./servers.ts";

const maxImages = 8;

const refreshed = scoped((_: Connection) => ({ done: false }));

async function blockText(block: ContentBlock, images: Image[]): Promise<string> {
  if (block.type === "text") return block.text;
  if (block.type === "resource_link") return `[${block.name}](${block.uri})`;
  if (block.type === "resource") {
    return "text" in block.resource ? block.resource.text : `[${block.resource.uri} is binary and not shown]`;
  }
  if (block.type !== "image" || images.length >= maxImages) return `[${block.mimeType} not shown]`;
  try {
    const { image, width, height } = await fitImage(Buffer.from(block.data, "base64"), "An image");
    images.push(image);
    return `[image of ${width}x${height} pixels]`;
  } catch (error) {
    return `[${describeError(error)}]`;
  }
}

export async function callTool(
  server: Server,
  name: string,
  input: Fields,
  context: ActionContext,
): Promise<CommandResult> {
  const { runtime, signal, emit, step } = context;
  const call = withConnection(runtime, server, (connection) => {
    connection.caller = context;
    // While the server is up anyway, bring its stored tool list up to date.
    if (!refreshed(connection).done) listTools(runtime, server).catch(() => {});
    refreshed(connection).done = true;
    return connection.client.callTool(
      { name, arguments: input },
      {
        signal,
        timeout: timeoutOf(runtime),
        resetTimeoutOnProgress: true,
        onprogress: ({ message }) => message && emit({ type: "output", id: step, text: `${message}\n` }),
      },
    );
  });
  // An interrupt must not wait for a server that is still starting.
  const { content = [], structuredContent, isError } = await untilAborted(call, signal);
  const images: Image[] = [];
  const parts: string[] = [];
  for (const block of content) parts.push(await blockText(block, images));
  const text = parts.join("\n") || (structuredContent === undefined ? "" : JSON.stringify(structuredContent));
  return { text, images, data: structuredContent, status: isError ? "failed" : "done" };
}
