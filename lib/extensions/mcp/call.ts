import type { RequestOptions } from "@modelcontextprotocol/client";
import type { Image } from "../../providers/model.ts";
import type { ActionContext } from "../../runtime/context.ts";
import type { CommandResult } from "../../runtime/result.ts";
import { CadetError, describeError } from "../../support/errors.ts";
import { isLoopback } from "../../support/http.ts";
import { type Fields, fieldsOf, parseJson } from "../../support/json.ts";
import { untilAborted } from "../../support/time.ts";
import { fitImage } from "../../workspace/image.ts";
import { anyResult, listTools, withConnection } from "./connection.ts";
import type { Server } from "./definition.ts";
import { allowsTool, callTimeoutMs } from "./definition.ts";
import { targetOf } from "./servers.ts";

const maxImages = 8;

async function imageText(data: string, images: Image[]): Promise<string> {
  if (images.length >= maxImages) return "[image not shown]";
  try {
    const { image, width, height } = await fitImage(Buffer.from(data, "base64"), "An image");
    images.push(image);
    return `[image of ${width}x${height} pixels]`;
  } catch (error) {
    return `[${describeError(error)}]`;
  }
}

/** A block that the protocol does not define is shown as its JSON. */
async function blockText(block: unknown, images: Image[]): Promise<string> {
  if (typeof block === "string") return block;
  const { type, resource } = fieldsOf(block);
  const { text, data, blob = data, mimeType, name, uri } = fieldsOf(resource ?? block);
  if (typeof text === "string") return text;
  if (type === "resource_link") return `[${name}](${uri})`;
  if (typeof blob !== "string") return JSON.stringify(text ?? block);
  const isImage = type === "image" || String(mimeType).startsWith("image/");
  return isImage ? imageText(blob, images) : `[${uri ?? mimeType ?? type} is binary and not shown]`;
}

async function resultOf({ content, structuredContent, toolResult, isError }: Fields): Promise<CommandResult> {
  const images: Image[] = [];
  const parts: string[] = [];
  for (const block of [content ?? []].flat()) parts.push(await blockText(block, images));
  const data = structuredContent ?? toolResult;
  // Servers are asked to repeat the data as text, and many send only a sentence about it.
  const [only, ...others] = Object.values(fieldsOf(data));
  const forms = [data, ...(others.length === 0 ? [only] : [])];
  const isRepeated = parts.some((part) =>
    forms.some((form) => form !== undefined && (part === form || Bun.deepEquals(parseJson(part), form))),
  );
  if (data != null && !isRepeated) parts.push(JSON.stringify(data));
  return { text: parts.join("\n").toWellFormed(), images, data, status: isError ? "failed" : "done" };
}

function isOnThisMachine(server: Server): boolean {
  const url = URL.parse(targetOf(server.definition));
  // An address that is made from a variable could be anywhere.
  return !url || isLoopback(url);
}

export async function callTool(
  server: Server,
  name: string,
  input: Fields,
  context: ActionContext,
): Promise<CommandResult> {
  const { runtime, signal, emit, step } = context;
  if (!allowsTool(server, name)) throw new CadetError(`${name} is turned off in ${server.file?.path ?? "the editor"}.`);
  const call = withConnection(runtime, server, async (connection): Promise<Fields> => {
    const { client } = connection;
    connection.caller = context;
    // A server that is reached over HTTP can change the project only if it runs on this machine.
    if (connection.local) await connection.local.recordFor(context.recording);
    else if (isOnThisMachine(server)) await context.recording?.scan();
    // While the server is up anyway, bring its stored tool list up to date.
    if (!connection.hasRefreshedTools) listTools(runtime, server).catch(() => {});
    connection.hasRefreshedTools = true;
    const params = { name, arguments: input };
    const options: RequestOptions = {
      signal,
      timeout: callTimeoutMs(runtime, server),
      resetTimeoutOnProgress: true,
      onprogress: ({ message }) => message && emit({ type: "output", id: step, text: `${message}\n` }),
    };
    // The 2026 protocol has more to a call than one request, such as headers made from the input.
    if (client.getProtocolEra() === "modern") return client.callTool(params, options);
    return client.request({ method: "tools/call", params }, anyResult, options);
  });
  // An interrupt must not wait for a server that is still starting.
  return resultOf(await untilAborted(call, signal));
}
