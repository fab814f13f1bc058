import { type } from "arktype";
import { createParser } from "eventsource-parser";
import { firstChars } from "../support/cut.ts";
import { CadetError } from "../support/errors.ts";
import { decodeText } from "../support/files.ts";
import { parseJson } from "../support/json.ts";
import { download, parseWebAddress } from "./download.ts";

const timeoutMs = 30_000;
const snippetChars = 600;

export interface WebResult {
  title: string;
  url: string;
  snippet: string;
}

const SearxReply = type({
  results: type({ url: "string", title: "string = ''", content: "string | null = ''" }).array(),
});
const ToolReply = type({
  "result?": { content: type({ "text?": "string" }).array(), "isError?": "boolean" },
  "error?": { message: "string" },
});

function parsed<T>(schema: (data: unknown) => T | type.errors, text: string, service: URL): T {
  const reply = schema(parseJson(text));
  if (!(reply instanceof type.errors)) return reply;
  throw new CadetError(`${service.host} did not answer as a search service does. Check web.searchUrl.`);
}

async function askSearxng(service: URL, query: string, signal: AbortSignal): Promise<WebResult[]> {
  const url = new URL(service);
  url.searchParams.set("q", query);
  url.searchParams.set("format", "json");
  const { bytes } = await download(url, { timeoutMs, signal });
  return parsed(SearxReply, decodeText(bytes), service).results.map(({ title, url, content }) => ({
    title,
    url,
    snippet: content ?? "",
  }));
}

/** Exa's keyless MCP endpoint takes a single call with no handshake, and answers in labelled lines. */
async function askExa(service: URL, query: string, count: number, signal: AbortSignal): Promise<WebResult[]> {
  const params = { name: "web_search_exa", arguments: { query, numResults: count } };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const headers = { "content-type": "application/json", accept: "application/json, text/event-stream" };
  const { bytes, contentType } = await download(service, { timeoutMs, signal, headers, body });
  let json = decodeText(bytes);
  if (contentType.includes("event-stream")) createParser({ onEvent: ({ data }) => (json = data) }).feed(`${json}\n\n`);

  const { result, error } = parsed(ToolReply, json, service);
  const text = result?.content.map((part) => part.text ?? "").join("\n") ?? "";
  if (!result || result.isError) throw new CadetError(`${service.host} refused the search: ${error?.message ?? text}`);
  return text.split(/^(?=Title: )/m).flatMap((block) => {
    const field = (label: string) => new RegExp(`^${label}: (.*)`, "m").exec(block)?.[1]?.trim();
    const snippet = block.replace(/^(Title|URL|Published( Date)?|Author): .*|^(Highlights|Text):|^---$/gm, "");
    const url = field("URL");
    return url ? { title: field("Title") ?? "", url, snippet } : [];
  });
}

function isInDomains(domains: string[], address: string): boolean {
  const host = URL.parse(address)?.hostname ?? "";
  return domains
    .flatMap((list) => list.split(","))
    .some((domain) => `.${host}`.endsWith(`.${parseWebAddress(domain.trim()).hostname}`));
}

export async function searchWeb(
  address: string,
  query: string,
  options: { count: number; allow: string[]; block: string[]; signal: AbortSignal },
): Promise<WebResult[]> {
  const { count, allow, block, signal } = options;
  const service = parseWebAddress(address);
  // Filtering is done here, so more are asked for than will be kept.
  const wanted = allow.length + block.length > 0 ? Math.min(100, count * 4) : count;
  const found = await (service.pathname.endsWith("/mcp")
    ? askExa(service, query, wanted, signal)
    : askSearxng(service, query, signal));
  return found
    .filter(({ url }) => (allow.length === 0 || isInDomains(allow, url)) && !isInDomains(block, url))
    .slice(0, count)
    .map((result) => ({
      ...result,
      snippet: firstChars(result.snippet.replace(/\s+/g, " ").trim(), snippetChars),
    }));
}
