import { rmSync } from "node:fs";
import { type } from "arktype";
import { withLock } from "../../support/files.ts";
import { writeVersioned } from "../../support/json.ts";
import type { Connection } from "../connectors/connection.ts";
import { addressOf } from "../endpoint.ts";
import { requestJson } from "../json-request.ts";
import { ProviderError } from "../model.ts";
import type { Credential, OnSecret } from "./credential.ts";
import { accountFile, readAccountFile } from "./store.ts";

const sessionToken = type({ token: /^[!-~]+$/, expires_at: "number" });

/** `api` is kept with the GitHub token, so that no later setting can send that token elsewhere. */
const storedLogin = type({ version: "1", api: "string.url", githubToken: "string", "session?": sessionToken });

type Login = typeof storedLogin.infer;
type SessionToken = typeof sessionToken.infer;

const renewEarlyMs = 5 * 60_000;
const credentialHint = "Run `cadet copilot login`.";

const fileOf = ({ connector, home }: Connection): string => accountFile(connector, home);

export function copilotLogin(connection: Connection): Login | undefined {
  return readAccountFile(fileOf(connection), storedLogin);
}

/** Trades the long-lived GitHub token for one that Copilot takes for about 25 minutes. */
async function exchange({ api, githubToken }: Login): Promise<SessionToken> {
  const headers = { authorization: `token ${githubToken}` };
  const { status, body } = await requestJson(addressOf(api, "/copilot_internal/v2/token"), { headers });
  if (sessionToken.allows(body)) return { token: body.token, expires_at: body.expires_at };
  if (status === 401) throw new ProviderError(`GitHub no longer accepts this sign-in. ${credentialHint}`, "refused");
  if (status === 403 || status === 404) {
    throw new ProviderError("This GitHub account has no Copilot access. Check its Copilot subscription.", "refused");
  }
  throw new ProviderError(`GitHub gave no Copilot token (HTTP ${status}). Try again later.`, "transient");
}

/** Saves a sign-in once it is known to give Copilot access. */
export async function saveCopilotLogin(connection: Connection, githubToken: string): Promise<void> {
  const login: Login = { version: 1, api: connection.options.apiURL ?? "https://api.github.com", githubToken };
  login.session = await exchange(login);
  await withLock(fileOf(connection), () => writeVersioned(fileOf(connection), login));
}

export function forgetCopilotLogin(connection: Connection): Promise<void> {
  return withLock(fileOf(connection), () => rmSync(fileOf(connection), { force: true }));
}

/** The token names a proxy for the account's plan, and the API is beside it. */
export function copilotAddress(token: string): string | undefined {
  const host = /(?:^|;)proxy-ep=proxy\.([\w.-]+)(?:;|$)/.exec(token)?.[1];
  return host && `https://api.${host}`;
}

export function copilotCredential(connection: Connection, onSecret: OnSecret): Credential {
  function currentLogin(): Login {
    const login = copilotLogin(connection);
    if (!login) throw new ProviderError(`You are not signed in to GitHub Copilot. ${credentialHint}`, "refused");
    onSecret(login.githubToken);
    return login;
  }
  const isFresh = (token?: SessionToken): token is SessionToken =>
    token !== undefined && token.expires_at * 1000 - Date.now() > renewEarlyMs;
  let { session } = currentLogin();

  async function renewed(): Promise<SessionToken> {
    const login = currentLogin();
    if (isFresh(login.session) && login.session.token !== session?.token) return login.session;
    login.session = await exchange(login);
    writeVersioned(fileOf(connection), login);
    return login.session;
  }

  return {
    renewable: true,
    credentialHint,
    async requestAuth(renew) {
      if (renew || !isFresh(session)) session = await withLock(fileOf(connection), renewed);
      onSecret(session.token);
      const baseUrl = connection.options.baseURL ? undefined : copilotAddress(session.token);
      return { headers: { authorization: `Bearer ${session.token}` }, baseUrl };
    },
    authorize({ headers, request: { messages } }) {
      // Copilot counts a request against the plan only when a person started it.
      const last = messages.at(-1);
      headers.set(
        "x-initiator",
        last?.role === "user" && (last.kind === "task" || messages.length === 1) ? "user" : "agent",
      );
      if (messages.some((message) => message.role !== "assistant" && message.images?.length)) {
        headers.set("copilot-vision-request", "true");
      }
    },
  };
}
