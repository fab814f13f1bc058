import { join } from "node:path";
import { Hono } from "hono";
import { connectModel, findEndpoint } from "../../lib/providers/connect.ts";
import { providerKeyVariables } from "../../lib/providers/connectors/table.ts";
import { defaultSettings } from "../../lib/settings/schema.ts";
import { tempProject } from "../support/project.ts";

/** A server on loopback that keeps every request. `routes` adds its handlers to a Hono app. */
export function mockServer(routes) {
  const requests = [];
  const app = new Hono().use(async (context, next) => {
    const { pathname, search } = new URL(context.req.url);
    const text = await context.req.text();
    const headers = context.req.header();
    const body = headers["content-type"]?.includes("form")
      ? Object.fromEntries(new URLSearchParams(text))
      : text && JSON.parse(text);
    requests.push({ method: context.req.method, path: pathname + search, headers, text, body });
    context.set("body", body);
    await next();
  });
  const server = Bun.serve({ hostname: "127.0.0.1", port: 0, idleTimeout: 0, fetch: (request) => app.fetch(request) });
  const { origin } = server.url;
  routes(app, origin);
  return {
    origin,
    requests,
    to: (path) => requests.filter((request) => request.path === path),
    [Symbol.asyncDispose]: () => server.stop(true),
  };
}

/** Rejects every request, so that one test of what is sent serves all protocols. */
export const recorder = () => mockServer((app) => app.all("*", (context) => context.json({ message: "seen" }, 400)));

export const jsonServer = (answers) =>
  mockServer((app) => {
    for (const [path, answer] of Object.entries(answers)) {
      app.all(path, async (context) => {
        const value = typeof answer === "function" ? await answer(context.get("body")) : answer;
        return value instanceof Response ? value : context.json(value);
      });
    }
  });

const ambient =
  /^(AWS_|AZURE_|ANTHROPIC_|OPENAI_|GOOGLE_|GCLOUD_|OLLAMA_|CLOUDFLARE_|BROWSER$|DISPLAY$|WAYLAND_DISPLAY$|SSH_CONNECTION$)/;

/** Calls the library as a run would, with an empty home and none of this machine's credentials or screens. */
export function session(settings = {}, env = {}) {
  const project = tempProject();
  const before = { ...process.env };
  for (const name of Object.keys(before)) {
    if (ambient.test(name) || providerKeyVariables.includes(name)) delete process.env[name];
  }
  const aws = {
    AWS_EC2_METADATA_DISABLED: "true",
    METADATA_SERVER_DETECTION: "none",
    AWS_CONFIG_FILE: join(project.home, "aws-config"),
    AWS_SHARED_CREDENTIALS_FILE: join(project.home, "aws-credentials"),
  };
  Object.assign(process.env, aws, env);
  const notices = [];
  const secrets = new Set();
  const options = {
    settings: { ...defaultSettings(), "ai.localServers": [], "ai.catalogUrl": "", "ai.maxAttempts": 1, ...settings },
    home: project.cadetHome,
    settingsFile: join(project.cadetHome, "config.json"),
    emit: (event) => event.type === "notice" && notices.push(event.text),
    asker: () => undefined,
    signal: new AbortController().signal,
    onSecret: (value) => secrets.add(value),
  };
  return {
    project,
    options,
    notices,
    secrets,
    endpoint: (extra = {}) => findEndpoint({ ...options, ...extra }),
    connect: (extra = {}) => connectModel({ ...options, ...extra }),
    saved: () => JSON.parse(project.read(options.settingsFile)),
    [Symbol.dispose]() {
      for (const name of Object.keys(process.env)) if (!(name in before)) delete process.env[name];
      Object.assign(process.env, before);
      project[Symbol.dispose]();
    },
  };
}

export function ask(model, messages = [{ role: "user", text: "hello", kind: "task" }]) {
  const signal = new AbortController().signal;
  return model.complete({ system: "system", messages, tools: [], conversation: "conversation-1", signal, emit() {} });
}

export const failure = (promise) =>
  promise.then(
    () => {
      throw new Error("It was expected to fail.");
    },
    (error) => error,
  );

/** Answers questions in order. A choice is answered by its label, and a function is given the question's signal. */
export function scriptedAsker(answers) {
  const asked = [];
  async function next(question, details, signal) {
    asked.push({ question, ...details });
    if (asked.length > answers.length) throw new Error(`No answer is scripted for: ${question}`);
    const answer = answers[asked.length - 1];
    return typeof answer === "function" ? answer(signal) : answer;
  }
  return {
    asked,
    text: next,
    confirm: next,
    async choose(question, choices, signal) {
      const label = await next(question, { labels: choices.map((choice) => choice.label) }, signal);
      const choice = choices.find((offered) => offered.label === label);
      if (label !== undefined && !choice) throw new Error(`"${label}" is not offered for: ${question}`);
      return choice?.value;
    },
  };
}
