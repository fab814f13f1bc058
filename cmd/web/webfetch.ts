import { type } from "arktype";
import { roomFor } from "../../lib/actions/files.ts";
import { inlineOrFile } from "../../lib/agent/input.ts";
import { defineCommand } from "../../lib/commands/command.ts";
import type { Context } from "../../lib/runtime/context.ts";
import { denial } from "../../lib/security/policy.ts";
import { CadetError } from "../../lib/support/errors.ts";
import { download, parseWebAddress } from "../../lib/web/download.ts";
import { pageText } from "../../lib/web/page.ts";
import { answerFrom } from "./answer.ts";

function mustBePublic(context: Context, url: URL): boolean {
  const refusal = denial({ ...context, tools: ["webfetch"] }, [], [url.href]);
  if (refusal) throw new CadetError(`Refused: ${refusal}`);
  const allowed = context.settings["web.allowedHosts"].map((host) => host.toLowerCase());
  return context.caller === "model" && !allowed.includes(url.host) && !allowed.includes(url.hostname);
}

export default defineCommand({
  input: type({ url: "string > 0", "prompt?": "string", "force?": "boolean", "timeout?": "0 < number <= 300" }),
  args: {
    url: { help: "The address", positional: true },
    prompt: { help: "A question for the model to answer from the page, in place of the page", positional: "rest" },
    force: { help: "Ask caches on the way for a fresh copy", alias: "f" },
    timeout: { help: "Seconds: 30 by default, 300 at most", alias: "t" },
  },
  about: "HTML comes back as Markdown. The limits are 5 MB and five redirects.",
  access: ({ url }) => [{ kind: "fetch", url: parseWebAddress(url).href }],
  async run({ url, prompt, force, timeout = 30 }, context) {
    const headers = {
      accept: "text/markdown, text/html;q=0.9, text/*;q=0.8, */*;q=0.5",
      ...(force && { "cache-control": "no-cache" }),
    };
    const { signal } = context;
    const page = await download(parseWebAddress(url), {
      headers,
      signal,
      timeoutMs: timeout * 1000,
      mustBePublic: (hop) => mustBePublic(context, hop),
    });
    const { text, isMarkdown } = await pageText(page);
    if (prompt) return answerFrom(context, "webfetch", text, prompt);
    return {
      text: inlineOrFile(text, roomFor(context), context),
      format: isMarkdown ? "markdown" : "plain",
      data: { url: page.url, contentType: page.contentType },
    };
  },
});
