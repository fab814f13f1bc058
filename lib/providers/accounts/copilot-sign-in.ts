import { type } from "arktype";
import { Hono } from "hono";
import { html } from "hono/html";
import { stream } from "hono/streaming";
import { CadetError, describeError } from "../../support/errors.ts";
import { sleep } from "../../support/time.ts";
import { baseUrlOf, type Connection, parseAddress } from "../connectors/connection.ts";
import { credentialFor } from "../connectors/credentials.ts";
import { listModels } from "../connectors/listing.ts";
import { addressOf } from "../endpoint.ts";
import { requestJson } from "../json-request.ts";
import { browserCommand, openBrowser, outcomeText, pageStart, type SignInUi, serveOnLoopback } from "./browser.ts";
import { saveCopilotLogin } from "./copilot.ts";
import { oauthError, postForm } from "./oauth.ts";

const clientId = "Iv1.b507a08c87ecfe98";

const notice =
  "cadet has no connection with GitHub. This sign-in borrows the OAuth client id of GitHub's own editor plugins, " +
  "as other tools are not given one. GitHub's terms may forbid that, and GitHub could withdraw access or limit " +
  "your account. The risk is yours. Signing in also enables the models that your account has not yet turned on or off.";

const deviceGrant = type({
  device_code: "string",
  user_code: /^[\w-]+$/,
  verification_uri: /^https?:\/\/[!-~]+$/,
  expires_in: "number",
  "interval?": "number >= 0",
});

type DeviceGrant = typeof deviceGrant.infer;

/** GitHub's device flow. It needs no browser on this machine: the address and the code are printed. */
export async function signInToCopilot(connection: Connection, { emit, asker, signal }: SignInUi): Promise<void> {
  if (!asker) emit({ type: "notice", level: "warning", text: notice });
  else if (!(await asker.confirm("Sign in to GitHub Copilot?", { detail: notice, byDefault: true }, signal))) {
    throw new CadetError("The sign-in was called off.", "stopped");
  }
  const issuer = parseAddress(connection.options.issuer ?? "https://github.com").href;
  const fields = { client_id: clientId, scope: "read:user" };
  const started = await postForm(addressOf(issuer, "/login/device/code"), fields, signal);
  const grant = started.body;
  if (!deviceGrant.allows(grant)) {
    throw new CadetError(`GitHub did not start a sign-in (${oauthError(started)}). Try again later.`, "unreachable");
  }
  emit({ type: "notice", level: "info", text: `Open ${grant.verification_uri} and enter the code ${grant.user_code}` });

  const signingIn = awaitToken(issuer, grant, signal).then((token) => saveCopilotLogin(connection, token));
  await using _page = browserCommand() && showCode(grant, signingIn);
  await signingIn;
  const enabled = await enableModels(connection, signal).catch((error) => {
    signal.throwIfAborted();
    emit({
      type: "notice",
      level: "warning",
      text: `The account's models could not be checked: ${describeError(error)}`,
    });
  });
  if (enabled?.length)
    emit({ type: "notice", level: "info", text: `Enabled for this account: ${enabled.join(", ")}.` });
}

/** Copilot refuses a model whose policy the account has never set. This sets it, as choosing the model in an editor does. */
async function enableModels(connection: Connection, signal: AbortSignal): Promise<string[]> {
  const credential = await credentialFor(connection, () => {});
  const { headers: auth, baseUrl = baseUrlOf(connection) } = await credential.requestAuth();
  const headers = {
    ...connection.connector.headers,
    ...auth,
    "content-type": "application/json",
    "openai-intent": "chat-policy",
  };
  const enabled: string[] = [];
  for (const { id, needsConsent } of await listModels(connection, credential, signal)) {
    if (!needsConsent) continue;
    const url = addressOf(baseUrl, `/models/${encodeURIComponent(id)}/policy`);
    const { ok, status } = await requestJson(url, { method: "POST", headers, body: '{"state":"enabled"}', signal });
    if (ok) enabled.push(id);
    if (status === 429) break;
  }
  return enabled;
}

/** One page that stays loading: the code at once, then the outcome. Its path keeps other local users out. */
function showCode({ user_code, verification_uri }: DeviceGrant, signingIn: Promise<void>): AsyncDisposable {
  const path = `/${crypto.randomUUID()}`;
  const app = new Hono().get(path, (context) => {
    context.header("content-type", "text/html; charset=utf-8");
    return stream(context, async (page) => {
      const link = html`<a href="${verification_uri}" target="_blank">${verification_uri}</a>`;
      await page.write(String(html`${pageStart}<p>Enter this code at ${link}</p><p><code>${user_code}</code></p>`));
      await page.write(String(outcomeText(await signingIn.then(() => undefined, describeError))));
    });
  });
  const server = serveOnLoopback(app);
  openBrowser(server.origin + path);
  return server;
}

async function awaitToken(issuer: string, grant: DeviceGrant, signal: AbortSignal): Promise<string> {
  const deadline = Date.now() + grant.expires_in * 1000;
  const fields = {
    client_id: clientId,
    device_code: grant.device_code,
    grant_type: "urn:ietf:params:oauth:grant-type:device_code",
  };
  for (let seconds = grant.interval ?? 5; Date.now() < deadline; ) {
    await sleep(seconds * 1000, signal);
    const reply = await postForm(addressOf(issuer, "/login/oauth/access_token"), fields, signal);
    const { access_token: token, interval } = Object(reply.body);
    if (typeof token === "string") return token;
    const error = oauthError(reply);
    if (error === "expired_token") break;
    if (error === "access_denied") throw new CadetError("The sign-in was declined on GitHub.", "stopped");
    if (error === "slow_down") seconds = typeof interval === "number" ? interval : seconds + 5;
    else if (error !== "authorization_pending" && reply.status < 500) {
      throw new CadetError(`GitHub refused the sign-in (${error}). Run \`cadet copilot login\` to try again.`);
    }
  }
  throw new CadetError("The code expired before it was entered. Run `cadet copilot login` for a new one.");
}
