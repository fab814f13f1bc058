import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import type {
  OAuthClientProvider,
  OAuthDiscoveryState,
  SdkLogger,
  StoredOAuthClientInformation,
  StoredOAuthTokens,
} from "@modelcontextprotocol/client";
import type { Runtime } from "../../runtime/context.ts";
import { sha256 } from "../../support/files.ts";
import { readVersioned, writeVersioned } from "../../support/json.ts";
import type { RemoteAddress } from "./address.ts";

export interface SignIn {
  redirectUrl: string;
  client?: StoredOAuthClientInformation;
  tokens?: StoredOAuthTokens;
  discovery?: OAuthDiscoveryState;
  /** What the server last asked for while nobody could sign in. The next sign-in asks for it too. */
  wantedScope?: string;
}

export interface SignInStore {
  read(): SignIn;
  write(signIn: SignIn): void;
}

/** The client would otherwise print to the console. Its failures still arrive as errors. */
export const silentLogger: SdkLogger = { debug() {}, warn() {} };

/** Tokens belong to an address, never to a name, which a project could give to another server. */
const signInPath = ({ workspace }: Runtime, { url }: RemoteAddress): string =>
  join(workspace.home, "mcp-auth", `${sha256(url).slice(0, 32)}.json`);

export function loadSignIn(runtime: Runtime, address: RemoteAddress): SignIn | undefined {
  return readVersioned(signInPath(runtime, address));
}

export function saveSignIn(runtime: Runtime, address: RemoteAddress, signIn: SignIn): void {
  writeVersioned(signInPath(runtime, address), signIn);
}

/** Whether there was one to forget. */
export function forgetSignIn(runtime: Runtime, address: RemoteAddress): boolean {
  const existed = existsSync(signInPath(runtime, address));
  rmSync(signInPath(runtime, address), { force: true });
  return existed;
}

/** The client runs the OAuth flow. This gives it storage, and `authorize` for when a person is needed. */
export function oauthProvider(
  { secrets }: Runtime,
  { oauth }: RemoteAddress,
  store: SignInStore,
  authorize: (url: URL) => void,
): OAuthClientProvider {
  const { redirectUrl } = store.read();
  const update = (change: Partial<SignIn>) => store.write({ ...store.read(), ...change });
  const registered = oauth.clientId ? { client_id: oauth.clientId, client_secret: oauth.clientSecret } : undefined;
  let verifier = "";
  return {
    redirectUrl,
    sdkLogger: silentLogger,
    clientMetadataUrl: oauth.clientMetadataUrl,
    clientMetadata: {
      client_name: "cadet",
      redirect_uris: [redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: "none",
    },
    clientInformation: () => store.read().client ?? registered,
    saveClientInformation: (client) => update({ client }),
    tokens() {
      const { tokens } = store.read();
      for (const value of [tokens?.access_token, tokens?.refresh_token]) if (value) secrets.add(value);
      return tokens;
    },
    saveTokens: (tokens) => update({ tokens }),
    discoveryState: () => store.read().discovery,
    saveDiscoveryState: (discovery) => update({ discovery }),
    codeVerifier: () => verifier,
    saveCodeVerifier(value) {
      verifier = value;
    },
    invalidateCredentials(part) {
      if (part === "all") store.write({ redirectUrl });
      else if (part !== "verifier") update({ [part]: undefined });
    },
    redirectToAuthorization: authorize,
  };
}

/** Uses and refreshes the tokens of an earlier sign-in. It never opens a browser in the middle of a task. */
export function storedSignIn(runtime: Runtime, address: RemoteAddress): OAuthClientProvider | undefined {
  const first = loadSignIn(runtime, address);
  if (!first?.tokens) return undefined;
  // Read each time, because another process may have refreshed the tokens.
  const store: SignInStore = {
    read: () => loadSignIn(runtime, address) ?? { redirectUrl: first.redirectUrl },
    write: (signIn) => saveSignIn(runtime, address, signIn),
  };
  return oauthProvider(runtime, address, store, (url) =>
    store.write({ ...store.read(), wantedScope: url.searchParams.get("scope") ?? undefined }),
  );
}
