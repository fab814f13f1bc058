import { auth, type OAuthClientProvider } from "@modelcontextprotocol/client";
import { authorizeInBrowser } from "../../providers/accounts/callback.ts";
import { askerOf, type Context, type Runtime } from "../../runtime/context.ts";
import { CadetError, describeError } from "../../support/errors.ts";
import { httpFetch } from "../../support/http.ts";
import { headline, stripControlCharacters } from "../../support/text.ts";
import { within } from "../../support/time.ts";
import type { RemoteAddress } from "./address.ts";
import { disconnect, openConnection } from "./connection.ts";
import type { Server } from "./definition.ts";
import { callTimeoutMs } from "./definition.ts";
import { loadSignIn, oauthProvider, type SignIn, type SignInStore, saveSignIn } from "./oauth.ts";

/** Uses the server without a token. Its refusal says where to sign in, and for which scope. */
async function provokeChallenge(runtime: Runtime, server: Server, provider: OAuthClientProvider): Promise<void> {
  const { client, ready, close } = openConnection(runtime, server, provider);
  try {
    await ready;
    await client.listTools(undefined, { timeout: callTimeoutMs(runtime, server) });
  } finally {
    await close();
  }
}

/** The OAuth code flow. Nothing is saved, and so no earlier sign-in is lost, until it has succeeded. */
export async function signIn(server: Server, address: RemoteAddress, context: Context): Promise<void> {
  const { runtime, emit, signal } = context;
  const state = crypto.randomUUID();
  const serverUrl = address.url;
  const earlier = loadSignIn(runtime, address);
  const failed = (cause: unknown) =>
    new CadetError(
      `Could not sign in to ${server.name}: ${headline(stripControlCharacters(describeError(cause)), 300)}`,
    );
  let current: SignIn;
  let provider: OAuthClientProvider;
  const store: SignInStore = {
    read: () => current,
    write(changed) {
      current = changed;
    },
  };

  async function findPage(redirectUrl: string): Promise<string> {
    let page: URL | undefined;
    current = { redirectUrl };
    provider = oauthProvider(runtime, address, store, (url) => {
      page = url;
    });
    const ask = async () => {
      await provokeChallenge(runtime, server, provider);
      // It lists its tools to anyone, but may still want a token for a call.
      if (!page) await auth(provider, { serverUrl, fetchFn: httpFetch });
    };
    const cause = await within(callTimeoutMs(runtime, server), ask(), signal).catch((error: unknown) => error);
    signal.throwIfAborted();
    if (!page) throw failed(cause ?? "it did not answer.");
    // The server chose this address, and a browser would open any kind.
    if (!/^https?:$/.test(page.protocol)) throw failed(`${page.protocol} is not a kind of web page.`);
    const scopes = new Set(
      `${page.searchParams.get("scope") ?? ""} ${earlier?.wantedScope ?? ""} ${address.oauth.scope ?? ""}`.match(
        /\S+/g,
      ),
    );
    if (scopes.size > 0) page.searchParams.set("scope", [...scopes].join(" "));
    page.searchParams.set("state", state);
    return page.href;
  }

  async function finish(query: URLSearchParams): Promise<void> {
    const authorizationCode = query.get("code");
    if (!authorizationCode) throw failed(query.get("error_description") ?? query.get("error") ?? "no code came back.");
    const iss = query.get("iss") ?? undefined;
    await auth(provider, { serverUrl, authorizationCode, iss, fetchFn: httpFetch }).catch((error) => {
      throw failed(error);
    });
    saveSignIn(runtime, address, { ...current, wantedScope: earlier?.wantedScope });
  }

  const port = Number(address.oauth.callbackPort) || undefined;
  await authorizeInBrowser(
    { service: server.name, retry: `cadet mcp login ${server.name}`, port, state, address: findPage, finish },
    { emit, signal, asker: askerOf(context) },
  );
  await disconnect(runtime, server);
}
