import type { Hono } from "hono";
import { html } from "hono/html";
import type { Asker, Emit } from "../../events.ts";
import { within } from "../../support/time.ts";

/** How a sign-in talks to the person. */
export interface SignInUi {
  emit: Emit;
  asker?: Asker;
  signal: AbortSignal;
}

/** The program that opens a page, if this machine has a screen in front of the person. */
export function browserCommand(): string[] | undefined {
  const { BROWSER, SSH_CONNECTION, DISPLAY, WAYLAND_DISPLAY } = process.env;
  if (BROWSER) return Bun.which(BROWSER) ? [BROWSER] : undefined;
  if (SSH_CONNECTION) return undefined;
  if (process.platform === "darwin") return ["open"];
  if (process.platform === "win32") return ["rundll32", "url.dll,FileProtocolHandler"];
  return (DISPLAY || WAYLAND_DISPLAY) && Bun.which("xdg-open") ? ["xdg-open"] : undefined;
}

export function openBrowser(address: string): void {
  const command = browserCommand();
  if (command) Bun.spawn([...command, address], { stdio: ["ignore", "ignore", "ignore"], detached: true }).unref();
}

/** Serves an app to this machine only, on any free port if the preferred one is taken. */
export function serveOnLoopback(app: Hono, preferredPort = 0): { origin: string } & AsyncDisposable {
  const listen = (port: number) => Bun.serve({ hostname: "127.0.0.1", port, idleTimeout: 0, fetch: app.fetch });
  let server: ReturnType<typeof listen>;
  try {
    server = listen(preferredPort);
  } catch {
    server = listen(0);
  }
  return {
    origin: server.url.origin,
    async [Symbol.asyncDispose]() {
      // The page with the outcome gets a moment to arrive. A browser's spare connections are then cut.
      await within(1000, server.stop());
      await server.stop(true);
    },
  };
}

export const pageStart = html`<!doctype html><meta charset="utf-8"><meta name="referrer" content="no-referrer">
<title>cadet sign-in</title>
<style>:root{color-scheme:light dark}body{font:18px/1.5 system-ui;max-width:32em;margin:15vh auto}code{font-size:2em}</style>
<h1>cadet</h1>`;

export function outcomeText(failure?: string) {
  return failure === undefined
    ? html`<p><strong>You are signed in.</strong> Close this page and go back to the terminal.</p>`
    : html`<p><strong>You are not signed in.</strong> ${failure}</p>`;
}
