import { type } from "arktype";
import { createLocalJWKSet, type JSONWebKeySet, jwtVerify } from "jose";
import { CadetError, describeError } from "../../support/errors.ts";
import { headline } from "../../support/text.ts";
import { sleep } from "../../support/time.ts";
import { type Connection, parseAddress } from "../connectors/connection.ts";
import { addressOf } from "../endpoint.ts";
import { requestJson } from "../json-request.ts";
import type { SignInUi } from "./browser.ts";
import { authorizeInBrowser } from "./callback.ts";
import { type ChatGptAccount, resource, tokenAddress, tokensOf, updateAccounts } from "./chatgpt.ts";
import { oauthError, postForm } from "./oauth.ts";

const planScopes = ["resource.invoke", "chatgpt.tokens.use.direct"];
const scope = ["openid", "profile", "email", "offline_access", ...planScopes].join(" ");

const issuerMetadata = type({ issuer: "string", jwks_uri: "string.url", "revocation_endpoint?": "string.url" });
const grantedIdentity = type({ id_token: "string", scope: "string" });

const randomText = (): string => Buffer.from(crypto.getRandomValues(new Uint8Array(32))).toString("base64url");

async function discover(issuer: string, signal: AbortSignal): Promise<typeof issuerMetadata.infer> {
  const { body, status } = await requestJson(addressOf(issuer, "/.well-known/openid-configuration"), { signal });
  if (issuerMetadata.allows(body) && body.issuer.replace(/\/$/, "") === issuer) return body;
  throw new CadetError(
    `${issuer} did not describe itself as an issuer (HTTP ${status}). Try again later.`,
    "unreachable",
  );
}

async function verifyIdentity(
  idToken: string,
  expected: { issuer: string; clientId: string; nonce: string },
  signal: AbortSignal,
) {
  const { issuer, jwks_uri } = await discover(expected.issuer, signal);
  const keys = await requestJson(jwks_uri, { signal, secret: true });
  try {
    const { payload } = await jwtVerify(idToken, createLocalJWKSet(keys.body as JSONWebKeySet), {
      issuer,
      audience: expected.clientId,
      requiredClaims: ["sub", "exp"],
      clockTolerance: 60,
    });
    if (payload.nonce !== expected.nonce) throw new Error("it answers another sign-in");
    return { subject: String(payload.sub), label: headline(String(payload.email ?? payload.sub)) };
  } catch (error) {
    throw new CadetError(`ChatGPT's proof of identity is not valid (${describeError(error)}). Nothing was saved.`);
  }
}

/** Registers a new account and workspace, or authorizes a `known` one again. */
export async function signInToChatGpt(
  connection: Connection,
  ui: SignInUi,
  known?: ChatGptAccount,
): Promise<ChatGptAccount> {
  const issuer = known?.issuer ?? parseAddress(connection.options.issuer ?? "https://auth.openai.com").origin;
  const hostId = await updateAccounts(connection, (stored) => stored.hostId);
  const [state, nonce, verifier] = [randomText(), randomText(), randomText()];

  function address(redirectUri: string): string {
    const query = new URLSearchParams({
      ...(known ? { client_id: known.clientId } : { client_id: "dynamic_agent_client", agent_name_hint: "cadet" }),
      ext_agent_host_id: hostId,
      response_type: "code",
      redirect_uri: redirectUri,
      code_challenge: Bun.CryptoHasher.hash("sha256", verifier, "base64url"),
      code_challenge_method: "S256",
      ...{ resource, scope, state, nonce },
    });
    return addressOf(issuer, `/api/accounts/authorize?${query}`).href;
  }

  async function finish(query: URLSearchParams, redirectUri: string): Promise<ChatGptAccount> {
    const [error, code, clientId] = [query.get("error"), query.get("code"), known?.clientId ?? query.get("client_id")];
    if (error === "access_denied") throw new CadetError("The sign-in was declined.", "stopped");
    if (error || !code || !clientId) throw refusal(headline(error ?? "the redirect is incomplete"));
    const fields = { client_id: clientId, code, code_verifier: verifier, redirect_uri: redirectUri, resource };
    const reply = await postForm(tokenAddress(issuer), { grant_type: "authorization_code", ...fields }, ui.signal);
    const { body } = reply;
    const tokens = tokensOf(body);
    if (!tokens || !grantedIdentity.allows(body)) throw refusal(oauthError(reply));
    const identity = await verifyIdentity(body.id_token, { issuer, clientId, nonce }, ui.signal);
    if (!planScopes.every((needed) => body.scope.split(" ").includes(needed))) {
      throw new CadetError("This account did not let cadet use its plan. Allow that when asked, or use an API key.");
    }
    const account = { clientId, issuer, ...identity, tokens };
    await updateAccounts(connection, ({ accounts }) => {
      const saved = accounts.find((other) => other.clientId === clientId);
      if (!saved) accounts.push(account);
      else if (saved.subject === account.subject) Object.assign(saved, account);
      else throw new CadetError(`That account is not ${saved.label}. Add it as another account in \`cadet auth\`.`);
    });
    return account;
  }

  return authorizeInBrowser(
    { service: "ChatGPT", retry: "cadet login chatgpt", port: 1455, state, address, finish },
    ui,
  );
}

function refusal(cause: string): CadetError {
  return new CadetError(`ChatGPT refused the sign-in (${cause}). Run \`cadet login chatgpt\` to try again.`);
}

/** Clears an account's tokens here, then asks the issuer to revoke them. Warns if that was not confirmed. */
export async function signOutOfChatGpt(connection: Connection, { clientId }: ChatGptAccount, ui: SignInUi) {
  const cleared = await updateAccounts(connection, ({ accounts }) => {
    const account = accounts.find((saved) => saved.clientId === clientId);
    const before = account && { ...account };
    delete account?.tokens;
    return before;
  });
  if (!cleared?.tokens || (await revoke(cleared, cleared.tokens.refresh, ui.signal).catch(() => false))) return;
  const text =
    "OpenAI did not confirm that the tokens are revoked. To be sure, disconnect cadet in ChatGPT's settings.";
  ui.emit({ type: "notice", level: "warning", text });
}

async function revoke({ issuer, clientId }: ChatGptAccount, token: string, signal: AbortSignal): Promise<boolean> {
  const { revocation_endpoint: endpoint } = await discover(issuer, signal);
  if (!endpoint) return false;
  for (const waitMs of [0, 250, 1000]) {
    await sleep(waitMs, signal);
    const { status } = await postForm(
      endpoint,
      { token, token_type_hint: "refresh_token", client_id: clientId },
      signal,
    );
    if (status < 500) return status === 200;
  }
  return false;
}
