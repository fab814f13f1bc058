import { expect, test } from "bun:test";
import { readdirSync, statSync } from "node:fs";
import { join } from "node:path";
import { Hono } from "hono";
import { tempProject } from "../support/project.ts";
import { callTool, say, scriptedProvider } from "../support/provider.ts";
import { withBrowser } from "./browser.ts";

const tools = [{ name: "whoami", inputSchema: { type: "object" } }];
const serverInfo = { name: "remote", version: "1" };

function serve(app) {
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: app.fetch });
  return { url: `${server.url.origin}/mcp`, [Symbol.asyncDispose]: () => server.stop(true) };
}

/** An MCP server that is its own authorization server. Its one tool gives back the caller's token. */
function protectedServer(state) {
  const app = new Hono()
    .get("/.well-known/oauth-authorization-server", (context) => {
      const issuer = new URL(context.req.url).origin;
      const endpoints = ["authorization", "token", "registration"].map((name) => [
        `${name}_endpoint`,
        `${issuer}/${name}`,
      ]);
      return context.json({ issuer, response_types_supported: ["code"], ...Object.fromEntries(endpoints) });
    })
    .post("/registration", async (context) => context.json({ ...(await context.req.json()), client_id: "cadet" }))
    .get("/authorization", ({ req, redirect }) =>
      redirect(`${req.query("redirect_uri")}?${state.answer}&state=${req.query("state")}`),
    )
    .post("/token", async (context) => {
      state.grants.push((await context.req.parseBody()).grant_type);
      state.token = `token-${crypto.randomUUID()}`;
      return context.json({ access_token: state.token, token_type: "Bearer", refresh_token: `refresh-${state.token}` });
    })
    .post("/mcp", async (context) => {
      if (context.req.header("authorization") !== `Bearer ${state.token}`) return context.body(null, 401);
      const { id, method } = await context.req.json();
      const result = {
        initialize: { protocolVersion: "2025-06-18", capabilities: { tools: {} }, serverInfo },
        "tools/list": { tools },
        "tools/call": { content: [{ type: "text", text: `You sent ${state.token}` }] },
      }[method];
      return result ? context.json({ jsonrpc: "2.0", id, result }) : context.body(null, 202);
    });
  return serve(app);
}

test("a sign-in is private, is refreshed without a browser, stays out of requests and survives a refused one", async () => {
  const state = { answer: "code=1", grants: [], token: "" };
  await using server = protectedServer(state);
  using project = tempProject();
  const env = withBrowser(project);
  expect((await project.run(["mcp", "add", "remote", server.url])).stderr).toContain("cadet mcp login remote");
  expect((await project.run(["mcp", "login", "remote"], { env })).code).toBe(0);
  const folder = join(project.cadetHome, "mcp-auth");
  expect(readdirSync(folder).map((name) => statSync(join(folder, name)).mode & 0o777)).toEqual([0o600]);

  state.answer = "error=access_denied";
  expect((await project.run(["mcp", "login", "remote"], { env })).stderr).toContain("access_denied");
  state.token = "expired";
  await using provider = scriptedProvider([callTool("mcp__remote__whoami", {}), say("ok")]);
  await project.run(["-y", "who am I"], { provider });
  expect(state.grants).toEqual(["authorization_code", "refresh_token"]);
  expect(provider.lastToolResult()).toBe("You sent ***redacted***");

  await project.run(["mcp", "logout", "remote"]);
  expect(readdirSync(folder)).toEqual([]);
  const header = ["-H", `Authorization: Bearer ${state.token}`];
  expect((await project.run(["mcp", "add", "keyed", server.url, ...header])).stderr).toContain("Connected");
});

test("a server that speaks only the 2026 protocol works", async () => {
  const supported = ["2026-07-28"];
  await using server = serve(
    new Hono().post("/mcp", async (context) => {
      const { id, method } = await context.req.json();
      const result = {
        "server/discover": { supportedVersions: supported, capabilities: { tools: {} }, serverInfo },
        "tools/list": { tools },
        "tools/call": { content: [{ type: "text", text: "modern" }] },
      }[method];
      const error = { code: -32022, message: "Unsupported protocol version", data: { supported } };
      if (!result) return context.json({ jsonrpc: "2.0", id, error }, 400);
      return context.json({
        jsonrpc: "2.0",
        id,
        result: { resultType: "complete", ttlMs: 0, cacheScope: "private", ...result },
      });
    }),
  );
  using project = tempProject();
  await project.run(["mcp", "add", "modern", server.url]);
  expect(await project.run(["mcp", "call", "modern", "whoami"])).toMatchObject({ stdout: "modern\n", stderr: "" });
});

test("HTTP_PROXY gets nothing that is meant for loopback: no MCP token, sign-in or fetched page", async () => {
  const proxied = [];
  await using proxy = serve(new Hono().all("*", ({ req, body }) => proxied.push(req.url) && body(null, 502)));
  await using server = protectedServer({ answer: "code=1", grants: [], token: "" });
  using project = tempProject();
  const { origin } = new URL(proxy.url);
  const env = { ...withBrowser(project), HTTP_PROXY: origin, http_proxy: origin };
  await project.run(["mcp", "add", "remote", server.url], { env });
  expect((await project.run(["mcp", "login", "remote"], { env })).code).toBe(0);
  expect((await project.run(["mcp", "call", "remote", "whoami"], { env })).stdout).toContain("You sent");
  const page = new URL("/.well-known/oauth-authorization-server", server.url).href;
  expect((await project.run(["webfetch", page], { env })).stdout).toContain("issuer");
  expect(proxied).toEqual([]);
});

test("a server on the older SSE transport works, and is reached directly too", async () => {
  const proxied = [];
  await using proxy = serve(new Hono().all("*", ({ req, body }) => proxied.push(req.url) && body(null, 502)));
  const stream = { events: undefined };
  const headers = { "content-type": "text/event-stream" };
  function start(controller) {
    stream.events = controller;
    controller.enqueue("event: endpoint\ndata: /messages\n\n");
  }
  await using server = serve(
    new Hono()
      .get("/mcp", () => new Response(new ReadableStream({ start }), { headers }))
      .post("/messages", async (context) => {
        const { id, method } = await context.req.json();
        const result = {
          initialize: { protocolVersion: "2024-11-05", capabilities: { tools: {} }, serverInfo },
          "tools/list": { tools },
        }[method];
        if (result) stream.events.enqueue(`data: ${JSON.stringify({ jsonrpc: "2.0", id, result })}\n\n`);
        return context.body(null, 202);
      }),
  );
  using project = tempProject();
  const flags = ["--mcp-config", JSON.stringify({ old: { type: "sse", url: server.url } })];
  const { stdout } = await project.run([...flags, "mcp", "list"], { env: { HTTP_PROXY: new URL(proxy.url).origin } });
  expect([stdout, proxied]).toEqual([expect.stringContaining("Connected: 1 tool"), []]);
});
