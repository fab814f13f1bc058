// Copies text, and says only what is known to have happened: a terminal never confirms that it took a copy.

import { createHostClipboard } from "@opentui/core";
import { once } from "../lib/support/scoped.ts";
import { countLines, plural } from "../lib/support/text.ts";
import { type Shell, showHint } from "./state.ts";

const hostClipboard = once(createHostClipboard);

async function copiedToDesktop(text: string): Promise<boolean> {
  const { DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  const hasDesktop = !SSH_CONNECTION && (process.platform !== "linux" || Boolean(DISPLAY || WAYLAND_DISPLAY));
  return hasDesktop && (await hostClipboard().writeText(text)).status === "written";
}

/** By default tmux ignores a program's request to copy. Its own command works, and `-w` passes the text on outward. */
async function copiedToTmux(text: string): Promise<boolean> {
  if (!process.env.TMUX || !Bun.which("tmux")) return false;
  const load = (...flags: string[]) =>
    Bun.spawn(["tmux", "load-buffer", ...flags, "-"], { stdin: Buffer.from(text), stderr: "ignore", timeout: 2000 })
      .exited;
  // Before 3.2 it has no `-w`.
  return (await load("-w")) === 0 || (await load()) === 0;
}

/** Gives a sentence that says where the text went. */
export async function copy({ screen: { renderer } }: Pick<Shell, "screen">, text: string): Promise<string> {
  const size = text.includes("\n") ? plural(countLines(text), "line") : plural([...text].length, "character");
  const sent = renderer.copyToClipboardOSC52(text);
  const [onDesktop, inTmux] = await Promise.all([copiedToDesktop(text).catch(() => false), copiedToTmux(text)]);
  if (onDesktop) return `Copied ${size}`;
  if (inTmux) return `Copied ${size} to tmux's paste buffer`;
  return sent
    ? `Asked the terminal to copy ${size}. If it did not, Shift and drag`
    : "This terminal takes no copies. Hold Shift and drag instead";
}

export async function copyLastAnswer(shell: Shell): Promise<void> {
  const { lastAnswer } = shell.conversation.main.feed;
  showHint(shell, lastAnswer ? await copy(shell, lastAnswer) : "There is no answer to copy yet");
}
