import { expect, test } from "bun:test";
import { join } from "node:path";
import { guardedFetch } from "../../lib/providers/http.ts";
import { finished, sourceRoot, tempProject } from "../support/project.ts";
import { loopbackCertificate } from "./certificate.ts";

const keyed = { headers: { "x-api-key": "secret" } };

function serve(answer = (_) => new Response("hello"), tls = undefined) {
  const seen = [];
  const fetch = (request) => {
    seen.push(request.url);
    return answer(request);
  };
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch, tls });
  // 0.0.0.0 reaches this same server, by a name that does not count as loopback.
  const remote = `http://0.0.0.0:${server.port}/`;
  return { seen, remote, url: server.url.href, [Symbol.asyncDispose]: () => server.stop(true) };
}

/** Bun reads some variables once, so these need a process of their own. */
async function inProcess(code, env) {
  const source = `import { guardedFetch } from ${JSON.stringify(join(sourceRoot, "lib/providers/http.ts"))};
    const get = (url) => guardedFetch(url, { timeoutMs: Infinity }).then((r) => r.text(), (error) => error.message);
    ${code}`;
  return (await finished(Bun.spawn([process.execPath, "-e", source], { env, stderr: "pipe" }))).stdout.trim();
}

test.each([
  ["a header", (url) => guardedFetch(url, keyed)],
  ["a gateway's header", (url) => guardedFetch(url, { headers: { "cf-aig-authorization": "secret" } })],
  ["a form", (url) => guardedFetch(url, { method: "POST", body: new URLSearchParams({ code: "secret" }) })],
  ["the query", (url) => guardedFetch(`${url}?key=secret`)],
  ["the address", (url) => guardedFetch(url.replace("//", "//me:secret@"))],
])("a credential in %s goes over plain HTTP to loopback only", async (_, send) => {
  await using server = serve();
  await expect(send(server.remote)).rejects.toThrow(/^cadet does not send a key to [\d.:]+ over plain HTTP/);
  expect(server.seen).toEqual([]);
  expect((await send(server.url)).ok).toBe(true);
});

test("a redirect within the origin keeps the key and the body", async () => {
  await using server = serve(async (request) =>
    request.url.endsWith("/new")
      ? new Response(`${request.headers.get("x-api-key")} ${await request.text()}`)
      : Response.redirect("/new", 308),
  );
  expect(await (await guardedFetch(server.url, { ...keyed, method: "POST", body: "task" })).text()).toBe("secret task");
});

test("a redirect elsewhere is followed only with no key and no body", async () => {
  await using other = serve();
  await using server = serve(() => Response.redirect(other.url, 307));
  for (const init of [keyed, { method: "POST", body: "task" }]) {
    await expect(guardedFetch(server.url, init)).rejects.toThrow("another host");
  }
  expect(other.seen).toEqual([]);
  expect(await (await guardedFetch(server.url)).text()).toBe("hello");
});

test("endless redirects, silence and other schemes end with a message", async () => {
  await using looping = serve((request) => Response.redirect(request.url));
  await using silent = serve(() => new Promise(() => {}));
  await expect(guardedFetch(looping.url)).rejects.toThrow("redirects more than 5 times");
  await expect(guardedFetch(silent.url, { timeoutMs: 20 })).rejects.toThrow("did not answer in 20ms");
  await expect(guardedFetch(looping.url.replace("http", "https"))).rejects.toThrow("did not answer in TLS");
  await expect(guardedFetch(Bun.pathToFileURL(import.meta.path))).rejects.toThrow("https://");
});

test("the proxy variables apply, except to loopback", async () => {
  await using proxy = serve(() => new Response("proxied"));
  await using server = serve();
  const code = `console.log(await get("${server.remote}"), await get("${server.url}"))`;
  expect(await inProcess(code, { HTTP_PROXY: proxy.url })).toBe("proxied hello");
  expect(await inProcess(code, { HTTP_PROXY: proxy.url, NO_PROXY: "0.0.0.0" })).toBe("hello hello");
});

test("a private authority is trusted once NODE_EXTRA_CA_CERTS names it", async () => {
  const tls = loopbackCertificate();
  using project = tempProject({ "ca.pem": tls.cert });
  await using server = serve(undefined, tls);
  const code = `console.log(await get("${server.url}"))`;
  expect(await inProcess(code, {})).toContain("NODE_EXTRA_CA_CERTS");
  expect(await inProcess(code, { NODE_EXTRA_CA_CERTS: project.path("ca.pem") })).toBe("hello");
});

test("a slow server is waited for after Bun's own fetch has given up", async () => {
  const { promise: gaveUp, resolve } = Promise.withResolvers();
  await using server = serve((request) => {
    if (request.url.endsWith("gave-up")) resolve();
    return gaveUp.then(() => new Response("at last"));
  });
  const code = `const patient = get("${server.url}");
    await fetch("${server.url}").catch(() => fetch("${server.url}gave-up"));
    console.log(await patient);`;
  expect(await inProcess(code, { BUN_CONFIG_HTTP_IDLE_TIMEOUT: "1" })).toBe("at last");
});
