import { CadetError, describeError, errorCode } from "../support/errors.ts";
import { httpFetch, isLoopback } from "../support/http.ts";
import { once } from "../support/scoped.ts";
import { formatDuration } from "../support/time.ts";

export interface GuardedInit extends Pick<RequestInit, "method" | "headers" | "body" | "signal"> {
  /** Bounds the whole exchange, the body included. `Infinity` leaves that to `signal`. */
  timeoutMs?: number;
  /** The body holds a credential. One in a header, a form or the address is noticed without this. */
  secret?: boolean;
}

/** No answer came. Unless the cause is `lasting`, another try may get one. */
export class NetworkError extends CadetError {
  constructor(
    message: string,
    readonly lasting = false,
    readonly code?: string,
  ) {
    super(message, "unreachable");
  }
}

const maxRedirects = 5;

export const isCredentialName = (name: string): boolean => /auth|key$|token$|secret|cookie/i.test(name);

// Load balancers drop an idle connection after 60 s, and Bun may keep one 8 s longer than it is told to.
const session = once(() => new Bun.FetchSession({ keepAlive: { idleTimeout: 50 } }));

/**
 * `fetch` for everything that is asked of a provider. It cannot wait for ever, and a credential travels only
 * over TLS or loopback, to the origin that was named. Rejects with a `NetworkError` or the signal's reason.
 */
export async function guardedFetch(address: string | URL, init: GuardedInit = {}): Promise<Response> {
  const { timeoutMs = 15_000, method = "GET", body } = init;
  const headers = new Headers(init.headers);
  if (!headers.has("user-agent")) headers.set("user-agent", "cadet");
  let url = new URL(address);
  const names = [...headers.keys(), ...url.searchParams.keys()];
  const secret = init.secret || url.password !== "" || body instanceof URLSearchParams || names.some(isCredentialName);
  const timeout = Number.isFinite(timeoutMs) ? AbortSignal.timeout(timeoutMs) : undefined;
  const signal = timeout && init.signal ? AbortSignal.any([timeout, init.signal]) : (timeout ?? init.signal);

  for (let hops = 0; hops <= maxRedirects; hops++) {
    checkAddress(url, secret);
    const options = { method, headers, body, signal, session: session(), redirect: "manual", timeout: false } as const;
    const response = await httpFetch(url, options).catch((error) => {
      init.signal?.throwIfAborted();
      if (timeout?.aborted) throw new NetworkError(`${url.host} did not answer in ${formatDuration(timeoutMs)}.`);
      throw networkError(url, error);
    });
    const location = response.status >= 300 && response.status < 400 && response.headers.get("location");
    if (!location) return response;
    await response.body?.cancel();
    const next = URL.parse(location, url.href);
    if (!next || (next.origin !== url.origin && (secret || body))) {
      const advice = "cadet does not carry a key or a request to another host. If you trust it, use that address.";
      throw new NetworkError(`${url.origin} redirects to ${next?.origin ?? "an invalid address"}. ${advice}`, true);
    }
    url = next;
  }
  throw new NetworkError(`${url.origin} redirects more than ${maxRedirects} times. Check the address.`, true);
}

function checkAddress(url: URL, secret: boolean): void {
  if (url.protocol === "https:") return;
  if (url.protocol !== "http:") throw new NetworkError("A provider's address starts with https:// or http://.", true);
  if (secret && !isLoopback(url)) {
    const advice = "Use an https address or a tunnel to localhost, or leave the key out.";
    throw new NetworkError(`cadet does not send a key to ${url.host} over plain HTTP. ${advice}`, true);
  }
}

export function networkError(url: URL, error: unknown): NetworkError {
  const code = errorCode(error) ?? "";
  if (/CERT|SELF_SIGNED|UNABLE_TO_(GET|VERIFY)/.test(code)) {
    const advice = "For a private authority, set NODE_EXTRA_CA_CERTS to its certificate file.";
    return new NetworkError(`The certificate of ${url.host} is not trusted (${code}). ${advice}`, true, code);
  }
  if (code === "ERR_PROXY_TUNNEL") {
    const { status } = error as { status: number };
    const message = `The proxy answered HTTP ${status} for ${url.host}. Check HTTPS_PROXY and NO_PROXY.`;
    return new NetworkError(message, status < 500, code);
  }
  if (code === "EPROTO") {
    return new NetworkError(
      `${url.host} did not answer in TLS. Its address may start with http://.`,
      isLoopback(url),
      code,
    );
  }
  if (/REFUSED/i.test(code)) return new NetworkError(`Nothing is listening at ${url.host}.`, false, "ECONNREFUSED");
  if (/ENOTFOUND|EAI_AGAIN/.test(code)) return new NetworkError(`${url.hostname} could not be found.`, false, code);
  if (/RESET|CLOSED|EPIPE/i.test(code))
    return new NetworkError(`${url.host} closed the connection.`, false, "ECONNRESET");
  return new NetworkError(`The connection to ${url.host} failed (${code || describeError(error)}).`, false, code);
}
