import { lookup } from "node:dns/promises";
import ipaddr from "ipaddr.js";
import { CadetError, describeError } from "../support/errors.ts";
import { readUpTo } from "../support/files.ts";
import { httpFetch } from "../support/http.ts";
import { formatBytes } from "../support/text.ts";
import { formatDuration } from "../support/time.ts";

const maxBytes = 5 * 1024 * 1024;
const maxRedirects = 5;

export interface DownloadOptions {
  timeoutMs: number;
  signal: AbortSignal;
  headers?: Record<string, string>;
  /** Makes it a POST. */
  body?: string;
  /** Asked about every address, redirects too. It may throw to refuse one. True confines it to the public internet. */
  mustBePublic?(url: URL): boolean | Promise<boolean>;
}

export interface Download {
  url: string;
  contentType: string;
  bytes: Uint8Array;
}

export function parseWebAddress(written: string, base?: URL): URL {
  const url = URL.parse(base || /^[a-z][a-z+.-]*:(?!\d)/i.test(written) ? written : `https://${written}`, base?.href);
  if (url?.protocol === "http:" || url?.protocol === "https:") return url;
  throw new CadetError(`${written} is not a web address. Give one that starts with http:// or https://.`);
}

export function isPublicAddress(address: string): boolean {
  return ipaddr.process(address).range() === "unicast";
}

/** Connects to the very address that was checked, so that a second lookup cannot give another. */
async function fetchPublic(url: URL, init: BunFetchRequestInit): Promise<Response> {
  const host = url.hostname.replace(/^\[|\]$/g, "");
  const scheme = url.protocol.slice(0, -1);
  const proxied = Boolean(process.env[`${scheme}_proxy`] || process.env[`${scheme.toUpperCase()}_PROXY`]);
  // Behind a proxy, names are often known only to the proxy.
  const found = await lookup(host, { all: true }).catch((error) => (proxied ? [] : Promise.reject(error)));
  const closed = found.find(({ address }) => !isPublicAddress(address));
  if (closed)
    throw new CadetError(
      `Refused: ${url.host} is a private or local address. The user can list it in web.allowedHosts.`,
    );
  const chosen = found.find(({ family }) => family === 4) ?? found[0];
  if (proxied || !chosen) return httpFetch(url, init);
  const pinned = new URL(url);
  pinned.hostname = chosen.family === 6 ? `[${chosen.address}]` : chosen.address;
  return httpFetch(pinned, {
    ...init,
    headers: { ...init.headers, host: url.host },
    tls: { serverName: host },
    proxy: false,
  });
}

async function readBounded(response: Response, url: URL): Promise<Uint8Array> {
  const bytes = await readUpTo(response.body, maxBytes);
  if (bytes) return bytes;
  throw new CadetError(`${url} is over the limit of ${formatBytes(maxBytes)}. Download it with curl instead.`);
}

async function follow(start: URL, options: DownloadOptions, signal: AbortSignal): Promise<Download> {
  const { body, mustBePublic } = options;
  const headers = { "user-agent": "cadet", ...options.headers };
  const init = { method: body === undefined ? "GET" : "POST", body, headers, signal, redirect: "manual" as const };
  let url = start;
  for (let hops = 0; hops <= maxRedirects; hops++) {
    const response = await ((await mustBePublic?.(url)) ? fetchPublic(url, init) : httpFetch(url, init));
    if (response.ok)
      return {
        url: url.href,
        contentType: response.headers.get("content-type") ?? "",
        bytes: await readBounded(response, url),
      };
    await response.body?.cancel();
    const location = response.status < 400 ? response.headers.get("location") : null;
    if (!location)
      throw new CadetError(
        `${url.origin}${url.pathname} answered with HTTP ${response.status}. Check the address, or try later.`,
      );
    url = parseWebAddress(location, url);
  }
  throw new CadetError(`${start} redirects more than ${maxRedirects} times. Give the final address.`);
}

/** Fetches one address, bounded in size, time and redirects. */
export async function download(url: URL, options: DownloadOptions): Promise<Download> {
  const timeout = AbortSignal.timeout(options.timeoutMs);
  try {
    return await follow(url, options, AbortSignal.any([options.signal, timeout]));
  } catch (error) {
    if (error instanceof CadetError) throw error;
    if (timeout.aborted)
      throw new CadetError(
        `${url.host} did not finish answering in ${formatDuration(options.timeoutMs)}. Try later, or give webfetch more time with -t.`,
      );
    throw new CadetError(`${url.host} could not be reached: ${describeError(error)}`);
  }
}
