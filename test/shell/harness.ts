import { createTestRenderer } from "@opentui/core/testing";
import { groups } from "../../cmd/registry.ts";
import { openDispatcher } from "../../cmd/shell/dispatcher.ts";
import { noUsage } from "../../lib/events.ts";
import { openRuntime } from "../../lib/runtime/runtime.ts";
import { defaultSettings } from "../../lib/settings/schema.ts";
import { Screen } from "../../tui/screen/screen.ts";
import { openShell } from "../../tui/shell.ts";
import { tempProject, until } from "../support/project.ts";

export const keys = {
  enter: "\r",
  altEnter: "\x1b\r",
  delete: "\x1b[3~",
  escape: "\x1b[27u",
  tab: "\t",
  shiftTab: "\x1b[Z",
  backspace: "\x7f",
  up: "\x1b[A",
  down: "\x1b[B",
  right: "\x1b[C",
  left: "\x1b[D",
  pageUp: "\x1b[5~",
  pageDown: "\x1b[6~",
  ctrlHome: "\x1b[1;5H",
  ctrlEnd: "\x1b[1;5F",
  ctrlLeft: "\x1b[1;5D",
  f1: "\x1bOP",
  f2: "\x1bOQ",
  f3: "\x1b[13~",
  f4: "\x1bOS",
  ctrl: (letter) => String.fromCharCode(letter.charCodeAt(0) & 31),
  paste: (text) => `\x1b[200~${text}\x1b[201~`,
};

export const pixel = Buffer.from(
  "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==",
  "base64",
);

export const step = (id, label, end = {}) => [
  { type: "step_start", id: String(id), index: id, command: label.split(" ")[0], label },
  { type: "step_end", id: String(id), index: id, ok: true, text: "", changes: [], durationMs: 1, ...end },
];

/** The shell on OpenTUI's test renderer. The test plays the agent: a sent line runs until `finish` or an interrupt. */
export async function testShell({
  width = 80,
  height = 24,
  files = {},
  settings = {},
  unicode = true,
  color = true,
  project = undefined,
} = {}) {
  const place = project ?? tempProject(files);
  const setup = await createTestRenderer({
    width,
    height,
    exitOnCtrlC: false,
    exitSignals: [],
    kittyKeyboard: true,
    maxFps: 1000,
  });
  const sent = [];
  let front = null;
  let pending = Promise.withResolvers();
  function finish(result = {}) {
    const event = { type: "result", status: "done", text: "", changedFiles: [], usage: noUsage(), ...result };
    front.emit(event);
    pending.resolve(event);
  }
  let runtime = null;
  async function openScripted(given) {
    const chosen = { "ai.provider": "local", "ai.model": "m", ...settings };
    const overrides = Object.entries(chosen).map(([name, value]) => ({ name, value, origin: "the test" }));
    front = given;
    runtime = await openRuntime({ front, groups, cwd: place.root, configDir: place.cadetHome, overrides });
    return runtime;
  }
  function submit(line, { signal, images, inbox }) {
    sent.push({ line, images, signal, inbox });
    pending = Promise.withResolvers();
    signal.addEventListener("abort", () => finish({ status: "stopped", text: "Interrupted." }));
    return pending.promise;
  }
  const { shell, ended, close } = openShell(new Screen(setup.renderer, unicode), {
    open: async (listener) => ({ ...(await openDispatcher(openScripted, listener)), submit }),
    settings: defaultSettings(),
    home: place.cadetHome,
    color,
  });
  await shell.opened;

  async function screen() {
    await Bun.sleep(1);
    await setup.renderOnce();
    return setup.captureCharFrame().replace(/ *┃?$/gm, "");
  }
  /** Each argument arrives as one read, as it does when a person types. */
  async function type(...reads) {
    for (const read of reads) {
      setup.renderer.stdin.emit("data", Buffer.from(read));
      await screen();
    }
  }
  async function see(wanted) {
    let last = "";
    const shows = async () => {
      last = await screen();
      return wanted instanceof RegExp ? wanted.test(last) : last.includes(wanted);
    };
    await until(shows, () => `${wanted} on this screen:\n${last}`);
    return last;
  }
  return {
    ...setup,
    shell,
    runtime,
    ended,
    project: place,
    sent,
    lines: () => sent.map(({ line }) => line),
    asker: front.asker(),
    emit: (...events) => events.flat().forEach(front.emit),
    finish,
    screen,
    type,
    see,
    send: (line) => type(line, keys.enter),
    /** The cell where some text starts. */
    async find(text) {
      const rows = (await see(text)).split("\n");
      const y = rows.findIndex((row) => row.includes(text));
      return [rows[y].indexOf(text), y];
    },
    async [Symbol.asyncDispose]() {
      await close();
      await setup.dispose();
      if (!project) place[Symbol.dispose]();
    },
  };
}
