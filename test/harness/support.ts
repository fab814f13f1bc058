import { readdirSync } from "node:fs";
import { tempProject } from "../support/project.ts";
import { call, callTools, scriptedProvider } from "../support/provider.ts";

export const filesRule =
  'rule("files", { on: ["edit", "write", "patch"] }, (a) => ({ ok: a.applies, changed: a.paths }));';
export const commandsRule = 'rule("commands", { on: ["bash", "job"] }, () => ({ ok: "unknown", changed: "unknown" }));';

export const model = (...rules) => call("model", { source: rules.join("\n") });
export const bash = (command) => call("bash", { command });
export const write = (path, content = "x") => call("write", { path, content });
export const read = (path) => call("read", { path });
export const cadet = (command) => call("cadet", { command });
export const proceed = (input = {}) => call("proceed", input);
export const finish = (status, summary) => call("finish", { status, summary });

/** The rules that the latest results suggest, as an agent would copy them. */
export function suggested({ messages }) {
  const latest = messages.slice(messages.findLastIndex(({ role }) => role === "assistant") + 1);
  return model(...latest.flatMap(({ content }) => content.match(/^rule\(.*$/gm) ?? []));
}

/** The waiver that the latest results offer. */
export function waiver({ messages }) {
  const offers = JSON.stringify(messages).matchAll(/waive\\": (\d+)/g);
  return call("note", { text: "It came from outside.", waive: Number([...offers].at(-1)[1]) });
}

export const runNames = (project) =>
  readdirSync(project.path(".cadet/runs"))
    .filter((name) => name !== ".gitignore")
    .sort();

export function ledgerOf(project, name = runNames(project)[0]) {
  return Bun.JSONL.parse(project.read(`.cadet/runs/${name}/ledger.jsonl`));
}

/** A script's step is a reply, a list of calls, or a function of the request that gives either. */
export function providerFor(script) {
  const asReply = (step) => (Array.isArray(step) ? callTools(...step) : step);
  return scriptedProvider(
    script.map((step) => async (body) => asReply(typeof step === "function" ? await step(body) : step)),
  );
}

/** Runs `agent -y` to its end in a project. `told(n)` is all that the agent was told after its nth reply. */
export async function runAgent(project, script, { args = ["-y"], before = [], task = "do the task", ...options } = {}) {
  await using provider = providerFor(script);
  const outcome = await project.run([...before, "agent", task, ...args], { provider, ...options });
  const { requests } = provider;
  const told = (reply) =>
    requests[reply].messages
      .slice(requests[reply - 1].messages.length + 1)
      .map(({ content }) => content)
      .join("\n");
  const entries = (type) => ledgerOf(project).filter((entry) => entry.type === type);
  return { ...outcome, requests, told, entries, certificate: () => entries("end").at(-1).certificate };
}

export const cart = {
  "cart.sh": "total() { echo $(($1 - $2)); }\n",
  "test.sh": '. ./cart.sh\n[ "$(total 3 4)" = 7 ] || { echo FAIL; exit 1; }\necho ok\n',
};

export const fixCart = call("edit", { path: "cart.sh", old_string: "$1 - $2", new_string: "$1 + $2" });

export const testsRule =
  'rule("tests", { on: "bash", match: /^sh test/ }, (a, before) => ({ ok: before.text("cart.sh").includes("+"), changed: [] }));';

export const repository = (files = cart) => tempProject(files, { git: true });
