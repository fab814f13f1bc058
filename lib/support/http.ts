export function isLoopback({ hostname }: URL): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127(\.\d+){3}$/.test(hostname);
}

/**
 * `fetch` for every HTTP client in cadet. Loopback is reached directly whatever `HTTP_PROXY` says: a proxy cannot
 * reach this machine's loopback, and would read the request's credentials on the way.
 */
export function httpFetch(address: string | URL, init: BunFetchRequestInit = {}): Promise<Response> {
  return Bun.fetch(address, isLoopback(new URL(address)) ? { ...init, proxy: false } : init);
}
