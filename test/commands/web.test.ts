import { expect, test } from "bun:test";
import { isPublicAddress } from "../../lib/web/download.ts";
import { pageText } from "../../lib/web/page.ts";
import { tempProject } from "../support/project.ts";
import { callCadet, say, scriptedProvider } from "../support/provider.ts";

function site(respond) {
  const hits = [];
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    fetch: (request) => hits.push(request.url) && respond(request),
  });
  const host = `127.0.0.1:${server.port}`;
  return { hits, host, port: server.port, url: `http://${host}`, [Symbol.asyncDispose]: () => server.stop(true) };
}

const html = (body, type = "text/html") => new Response(body, { headers: { "content-type": type } });

test("a page comes back as Markdown, in its own encoding, without its scripts", async () => {
  using project = tempProject();
  const page =
    '<head><meta charset="iso-8859-1"></head><script>evil()</script><h1>Caf\xe9</h1><a href="/b">next</a><pre><code>x = 1</code></pre><table><tr><th>k<th>v<tr><td>a<td>1</table>';
  await using server = site((request) =>
    html(Buffer.from(page + (request.headers.get("cache-control") ?? ""), "latin1")),
  );
  const { stdout } = await project.run(["webfetch", `${server.url}/a`, "-f"]);
  expect(stdout).toBe(
    `# Café\n\n[next](${server.url}/b)\n\n\`\`\`\nx = 1\n\`\`\`\n\n| k | v |\n| --- | --- |\n| a | 1 |\n\nno-cache\n`,
  );
});

test("very deep markup is converted", async () => {
  const bytes = Buffer.from(`${"<div>".repeat(20_000)}deep${"</div>".repeat(20_000)}`);
  expect((await pageText({ url: "https://example.com", contentType: "text/html", bytes })).text).toBe("deep");
});

test.each([
  ["over the limit of 5.0 MB", () => html("x".repeat(6_000_000))],
  ["did not finish answering", () => new Promise(() => {})],
  ["redirects more than 5 times", (request) => Response.redirect(request.url)],
  ["is not a web address", () => new Response("", { status: 302, headers: { location: "file:///nothing" } })],
  ["HTTP 404", () => new Response("", { status: 404 })],
  ["application/zip, not text", () => html("PK", "application/zip")],
])("a fetch fails with: %s", async (message, respond) => {
  using project = tempProject();
  await using server = site(respond);
  const { code, stderr } = await project.run(["webfetch", server.url, "-t", message.includes("finish") ? "0.3" : "50"]);
  expect([code, stderr]).toEqual([1, expect.stringContaining(message)]);
});

test("a model's fetch needs approval, and never reaches a private address, also by a redirect or a name", async () => {
  using project = tempProject();
  await using inner = site(() => html("private"));
  await using open = site((request) =>
    request.url.endsWith("/go") ? Response.redirect(inner.url) : html("<p>public</p>"),
  );
  const addresses = [inner.url, `http://localhost:${inner.port}`, `${open.url}/go`, open.url];
  await using provider = scriptedProvider([
    callCadet(`webfetch ${open.url}`),
    say("no"),
    ...addresses.map((url) => callCadet(`webfetch ${url}`)),
    say("ok"),
  ]);
  project.configure({ web: { allowedHosts: [open.host] } });

  expect([(await project.run(["fetch it"], { provider })).code, open.hits]).toEqual([77, []]);
  await project.run(["-y", "fetch them"], { provider });
  expect(provider.toolResults().map((result) => result.split(":")[0])).toEqual([
    "Refused",
    "Refused",
    "Refused",
    "public",
  ]);
  expect(inner.hits).toEqual([]);
});

test("only public addresses are public", () => {
  const closed = [
    "10.0.0.1",
    "172.16.0.1",
    "192.168.1.1",
    "169.254.1.1",
    "100.64.0.1",
    "0.0.0.0",
    "::1",
    "fe80::1",
    "fd00::1",
    "::ffff:10.0.0.1",
    "64:ff9b::a00:1",
  ];
  expect([...closed, "93.184.215.14", "2606:2800::1"].filter(isPublicAddress)).toEqual([
    "93.184.215.14",
    "2606:2800::1",
  ]);
});

test("with a question, the model answers from the page and has no tools", async () => {
  using project = tempProject();
  await using server = site(() => html("<p>It is 42.</p>"));
  await using provider = scriptedProvider([say("42")]);
  expect((await project.run(["webfetch", server.url, "what", "is", "it"], { provider })).stdout).toBe("42\n");
  expect([provider.requests[0].tools, provider.lastMessage()]).toEqual([
    undefined,
    expect.stringContaining("It is 42."),
  ]);
});

test("websearch speaks to SearXNG and to Exa, and filters by domain", async () => {
  using project = tempProject();
  const found = ["https://docs.a.example/1", "https://b.example/2", "https://nota.example/3"];
  await using server = site(async (request) => {
    if (request.method === "GET")
      return Response.json({
        results: found.map((url) => ({ url, title: new URL(request.url).searchParams.get("q"), content: "text" })),
      });
    const { query } = (await request.json()).params.arguments;
    const text = found
      .map((url) => `Title: ${query}\nURL: ${url}\nPublished: N/A\nHighlights:\ntext`)
      .join("\n\n---\n\n");
    return html(
      `event: message\ndata: ${JSON.stringify({ result: { content: [{ type: "text", text }] } })}\n\n`,
      "text/event-stream",
    );
  });
  for (const path of ["search", "mcp"]) {
    const search = async (...args) =>
      (await project.runJson([`-Dweb.searchUrl=${server.url}/${path}`, "websearch", "a&b=c", ...args])).result.data;
    expect(await search("-a", "a.example")).toEqual([{ title: "a&b=c", url: found[0], snippet: "text" }]);
    expect(await search("-b", "a.example", "-n", "1")).toMatchObject([{ url: found[1] }]);
  }
  await using provider = scriptedProvider([say("an answer")]);
  expect(
    (await project.run([`-Dweb.searchUrl=${server.url}/mcp`, "websearch", "x", "--answer"], { provider })).stdout,
  ).toBe("an answer\n");
});

const markdownOf = async (page, contentType = "text/html") =>
  (await pageText({ url: "https://example.com", contentType, bytes: Buffer.from(page) })).text;

test.each([
  ["<!doctype html><html><head><title>T</title><body><p>hello", "hello"],
  ["<ul><li hidden>a<li>b</ul>", "-   b"],
  ["<pre>a *b*\n  <span>c_d</span></pre>", "```\na *b*\n  c_d\n```"],
])("%j becomes %j", async (page, expected) => {
  expect(await markdownOf(page)).toBe(expected);
});

test("a table of 30,000 rows is converted, with one header", async () => {
  const text = await markdownOf(`<table><thead><tr><th>k<tbody>${"<tr><td>v".repeat(30_000)}</table>`);
  expect(text).toBe(`| k |\n| --- |${"\n| v |".repeat(30_000)}`);
});

test("an office document is not taken for XML", async () => {
  const type = "application/vnd.openxmlformats-officedocument.wordprocessingml.document";
  await expect(markdownOf("PK", type)).rejects.toThrow("not text");
});
