import { Hono } from "hono";
import { html } from "hono/html";
import { CadetError, describeError } from "../../support/errors.ts";
import { within } from "../../support/time.ts";
import { openBrowser, outcomeText, pageStart, type SignInUi, serveOnLoopback } from "./browser.ts";

const callbackPath = "/auth/callback";
const patienceMs = 10 * 60_000;

export interface Authorization<T> {
  /** Whom the person signs in to, and the command that starts over. */
  service: string;
  retry: string;
  /** Any free port is used if this one is taken. */
  port?: number;
  state: string;
  /** The page where the person signs in. */
  address(redirectUri: string): string | Promise<string>;
  /** Completes the sign-in from the redirect's query. The browser is shown how it went. */
  finish(query: URLSearchParams, redirectUri: string): Promise<T>;
}

/** Sends a person to sign in, and takes the redirect from the browser or, on a remote machine, as pasted. */
export async function authorizeInBrowser<T>(authorization: Authorization<T>, ui: SignInUi): Promise<T> {
  const { service, retry, port, state } = authorization;
  const redirect = Promise.withResolvers<URLSearchParams>();
  const app = new Hono().get(callbackPath, async (context) => {
    const query = new URL(context.req.url).searchParams;
    const page = (failure?: string) => context.html(html`${pageStart}${outcomeText(failure)}`, failure ? 400 : 200);
    // Any web page can call this port, so a stray request neither ends nor spoils the sign-in.
    if (query.get("state") !== state) return page("This page belongs to another sign-in. Use the latest address.");
    redirect.resolve(query);
    return page(await outcome.then(() => undefined, describeError));
  });
  await using server = serveOnLoopback(app, port);
  const redirectUri = server.origin + callbackPath;
  const address = await authorization.address(redirectUri);
  ui.emit({ type: "notice", level: "info", text: `Sign in to ${service} at this address:\n${address}` });
  openBrowser(address);

  const waiting = new AbortController();
  const signal = AbortSignal.any([ui.signal, waiting.signal]);
  askForRedirect(address, state, { ...ui, signal }).then((query) => query && redirect.resolve(query), redirect.reject);
  const outcome: Promise<T> = within(patienceMs, redirect.promise, ui.signal)
    .finally(() => waiting.abort())
    .then((query) => {
      if (query) return authorization.finish(query, redirectUri);
      throw new CadetError(`The sign-in was not finished in 10 minutes. Run \`${retry}\` to try again.`);
    });
  return await outcome;
}

async function askForRedirect(
  link: string,
  state: string,
  { asker, signal }: SignInUi,
): Promise<URLSearchParams | undefined> {
  if (!asker) return undefined;
  // Masked, because the pasted address holds a one-time code.
  const options = { masked: true, link };
  let question = "Waiting for the browser. If it is on another machine, paste the address that it ends on";
  for (;;) {
    const pasted = await asker.text(question, options, signal);
    if (pasted === undefined) throw new CadetError("The sign-in was called off.", "stopped");
    const query = URL.parse(pasted.trim())?.searchParams;
    if (query?.get("state") === state) return query;
    question = "That is not this sign-in's address. Paste all of the one that starts with http://127.0.0.1";
  }
}
