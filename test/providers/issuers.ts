import { exportJWK, generateKeyPair, SignJWT } from "jose";
import { chatStream, say } from "../support/provider.ts";
import { mockServer } from "./support.ts";

/** GitHub and Copilot in one. `polls` are the answers before the token, and `state` can be changed midway. */
export function mockGitHub(polls = []) {
  const state = { issued: 0, lifetime: 1500, exchangeStatus: 200, approved: Promise.resolve() };
  const server = mockServer((app, origin) => {
    const grant = {
      device_code: "device",
      user_code: "ABCD-1234",
      verification_uri: `${origin}/login/device`,
      expires_in: 900,
      interval: 0,
    };
    app.post("/login/device/code", (context) => context.json(grant));
    app.post("/login/oauth/access_token", async (context) => {
      await state.approved;
      return context.json(polls.shift() ?? { access_token: "ghu_long_lived" });
    });
    app.get("/copilot_internal/v2/token", (context) => {
      if (state.exchangeStatus !== 200) return context.json({ message: "no" }, state.exchangeStatus);
      return context.json({ token: `tid=${++state.issued}`, expires_at: Date.now() / 1000 + state.lifetime });
    });
    const unlisted = {
      id: "brand-new",
      supported_endpoints: ["/responses"],
      capabilities: { limits: { max_prompt_tokens: 64_000 } },
    };
    app.get("/models", (context) => context.json({ data: [{ id: "gemini-helium", policy: state.policy }, unlisted] }));
    app.post("/models/gemini-helium/policy", (context) => {
      state.policy = context.get("body");
      return context.json({});
    });
    app.post("/chat/completions", (context) => {
      return context.req.header("authorization") === `Bearer tid=${state.issued}`
        ? chatStream(say("hi"))
        : context.json({}, 401);
    });
    app.post("*", (context) => context.json({ message: "seen" }, 400));
  });
  const { origin } = server;
  return { ...server, state, options: { "github-copilot": { issuer: origin, apiURL: origin, baseURL: origin } } };
}

const keys = await generateKeyPair("RS256");
export const otherKeys = await generateKeyPair("RS256");

function responseStream(text) {
  const item = { type: "message", role: "assistant", content: [{ type: "output_text", text }] };
  const events = [
    { type: "response.output_text.delta", output_index: 0, delta: text },
    { type: "response.output_item.done", output_index: 0, item },
    { type: "response.completed", response: { status: "completed", output: [] } },
  ];
  return new Response(events.map((event) => `data: ${JSON.stringify(event)}\n\n`).join(""));
}

/** OpenAI's issuer and API in one. It checks PKCE, and accepts each refresh token once. */
export function mockOpenAi(overrides = {}) {
  const state = {
    issued: 0,
    clients: 0,
    lifetime: 3600,
    claims: {},
    signWith: keys.privateKey,
    revokeStatus: 200,
    ...overrides,
  };
  let authorization = {};
  const server = mockServer((app, origin) => {
    const tokens = () => ({
      access_token: `access-${++state.issued}`,
      refresh_token: `refresh-${state.issued}`,
      expires_in: state.lifetime,
    });
    app.get("/.well-known/openid-configuration", (context) =>
      context.json({ issuer: origin, jwks_uri: `${origin}/jwks`, revocation_endpoint: `${origin}/revoke` }),
    );
    app.get("/jwks", async (context) => context.json({ keys: [await exportJWK(keys.publicKey)] }));
    app.get("/api/accounts/authorize", (context) => {
      authorization = context.req.query();
      if (authorization.client_id === "dynamic_agent_client") authorization.client_id = `oaiapp_${++state.clients}`;
      const answer = state.error ? { error: state.error } : { code: "code", client_id: authorization.client_id };
      return context.redirect(
        `${authorization.redirect_uri}?${new URLSearchParams({ ...answer, state: authorization.state })}`,
      );
    });
    app.post("/api/accounts/oauth/token", async (context) => {
      const form = context.get("body");
      if (form.grant_type === "refresh_token") {
        if (state.refreshStatus) return context.json({}, state.refreshStatus);
        if (form.refresh_token === `refresh-${state.issued}`) return context.json(tokens());
        return context.json({ error: { code: "refresh_token_reused" } }, 401);
      }
      const { code_challenge, client_id, redirect_uri, nonce, scope } = authorization;
      const challenge = Bun.CryptoHasher.hash("sha256", form.code_verifier, "base64url");
      if (challenge !== code_challenge || form.client_id !== client_id || form.redirect_uri !== redirect_uri) {
        return context.json({ error: "invalid_grant" }, 400);
      }
      const claims = {
        iss: origin,
        aud: client_id,
        sub: "user-1",
        email: "user@example.com",
        exp: Date.now() / 1000 + 600,
        nonce,
      };
      const id_token = await new SignJWT({ ...claims, ...state.claims })
        .setProtectedHeader({ alg: "RS256" })
        .sign(state.signWith);
      return context.json({ ...tokens(), id_token, scope: state.scope ?? scope });
    });
    app.post("/revoke", (context) => context.body(null, state.revokeStatus));
    app.get("/v1/models", (context) => context.json({ models: [{ slug: "gpt-plan", visibility: "list" }] }));
    app.post("/v1/responses", (context) =>
      context.req.header("authorization") === `Bearer access-${state.issued}`
        ? responseStream("hi")
        : context.json({}, 401),
    );
  });
  return { ...server, state, options: { chatgpt: { issuer: server.origin, baseURL: `${server.origin}/v1` } } };
}

export const signInAddress = (text) => /http:\/\/127\.0\.0\.1:\d+\/api\/accounts\/authorize\S+/.exec(text)?.[0];
