import { type } from "arktype";
import { withLock } from "../../support/files.ts";
import { writeVersioned } from "../../support/json.ts";
import type { Connection } from "../connectors/connection.ts";
import { addressOf } from "../endpoint.ts";
import { ProviderError } from "../model.ts";
import type { Credential, OnSecret } from "./credential.ts";
import { oauthError, postForm } from "./oauth.ts";
import { accountFile, readAccountFile } from "./store.ts";

const storedTokens = type({ access: "string", refresh: "string", expiresAt: "number" });

/** One account in one workspace. `issuer` is kept so that no later setting can send the tokens elsewhere. */
const storedAccount = type({
  clientId: "string",
  issuer: "string.url",
  subject: "string",
  label: "string",
  "tokens?": storedTokens,
});

const storedAccounts = type({ version: "1", hostId: "string", accounts: storedAccount.array() });

const tokenReply = type({ access_token: /^[!-~]+$/, "refresh_token?": "string", expires_in: "number > 0" });

export type ChatGptAccount = typeof storedAccount.infer;
type Accounts = typeof storedAccounts.infer;
type Tokens = typeof storedTokens.infer;

export const resource = "https://api.openai.com/v1";
export const usagePage = "https://chatgpt.com/settings/usage";

const renewEarlyMs = 3 * 60_000;
const credentialHint = `Run \`cadet login chatgpt\`, or see the plan's limits at ${usagePage}.`;

export function chatGptAccounts({ connector, home }: Connection): ChatGptAccount[] {
  return readAccountFile(accountFile(connector, home), storedAccounts)?.accounts ?? [];
}

/** The account that the settings refer to, else the first that is signed in. */
export function chosenAccount(
  connection: Connection,
  accounts = chatGptAccounts(connection),
): ChatGptAccount | undefined {
  const reference = connection.options.account;
  if (reference) return accounts.find(({ clientId }) => clientId === reference);
  return accounts.find(({ tokens }) => tokens) ?? accounts[0];
}

/** Changes the accounts while no other process can, and saves them even if the change then fails. */
export function updateAccounts<T>({ connector, home }: Connection, change: (stored: Accounts) => T | Promise<T>) {
  const file = accountFile(connector, home);
  return withLock(file, async () => {
    const stored: Accounts = readAccountFile(file, storedAccounts) ?? {
      version: 1,
      hostId: `urn:uuid:${crypto.randomUUID()}`,
      accounts: [],
    };
    try {
      return await change(stored);
    } finally {
      writeVersioned(file, stored);
    }
  });
}

export function tokenAddress(issuer: string): URL {
  return addressOf(issuer, "/api/accounts/oauth/token");
}

export function tokensOf(body: unknown, lastRefresh?: string): Tokens | undefined {
  if (!tokenReply.allows(body)) return undefined;
  const refresh = body.refresh_token ?? lastRefresh;
  return refresh ? { access: body.access_token, refresh, expiresAt: Date.now() + body.expires_in * 1000 } : undefined;
}

function signedIn(account: ChatGptAccount | undefined): Required<ChatGptAccount> {
  if (account?.tokens) return account as Required<ChatGptAccount>;
  throw new ProviderError("You are not signed in to ChatGPT. Run `cadet login chatgpt`.", "refused");
}

/** No signal can interrupt this: the old refresh token is spent as soon as the issuer sees it. */
async function refresh(account: ChatGptAccount, { refresh: token }: Tokens): Promise<Tokens> {
  const fields = { grant_type: "refresh_token", client_id: account.clientId, refresh_token: token, resource };
  const reply = await postForm(tokenAddress(account.issuer), fields);
  const tokens = tokensOf(reply.body, token);
  if (tokens) {
    account.tokens = tokens;
    return tokens;
  }
  const error = oauthError(reply);
  if (!/^(invalid_grant|refresh_token_)/.test(error)) {
    throw new ProviderError(`ChatGPT did not renew the sign-in (${error}). Try again later.`, "transient");
  }
  delete account.tokens;
  throw new ProviderError("The ChatGPT sign-in has expired. Run `cadet login chatgpt`.", "refused");
}

export function chatGptCredential(connection: Connection, onSecret: OnSecret): Credential {
  const first = signedIn(chosenAccount(connection));
  let { tokens } = first;
  const isFresh = ({ expiresAt }: Tokens) => expiresAt - Date.now() > renewEarlyMs;

  function renewed({ accounts }: Accounts): Tokens | Promise<Tokens> {
    const account = signedIn(accounts.find(({ clientId }) => clientId === first.clientId));
    const renewedElsewhere = account.tokens.access !== tokens.access && isFresh(account.tokens);
    return renewedElsewhere ? account.tokens : refresh(account, account.tokens);
  }

  return {
    renewable: true,
    credentialHint,
    async requestAuth(renew) {
      if (renew || !isFresh(tokens)) tokens = await updateAccounts(connection, renewed);
      onSecret(tokens.access);
      onSecret(tokens.refresh);
      return { headers: { authorization: `Bearer ${tokens.access}` } };
    },
  };
}
