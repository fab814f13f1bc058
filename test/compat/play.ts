// Plays a scenario under cadet or under Claude Code, against a scripted provider on loopback, and gives its outcome.
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { encode } from "../bench/provider.ts";
import { cadetCommand, finished, tempProject } from "../support/project.ts";

export const cadet = {
  calls: {
    bash: (command) => ({ name: "bash", input: { command } }),
    read: (path) => ({ name: "read", input: { path } }),
    write: (path) => ({ name: "write", input: { path, content: "new\n" } }),
    edit: (path) => ({ name: "edit", input: { path, old_string: "old", new_string: "new" } }),
    grep: (pattern) => ({ name: "grep", input: { pattern } }),
    agent: (name) => ({ name: "cadet", input: { command: `delegate -a ${name} SUBTASK` } }),
    skill: (name) => ({ name: "cadet", input: { command: `skills show ${name}` } }),
    mcp: (name) => ({ name, input: { text: "hello" } }),
  },
  launch: ({ url, task, approves }) => ({
    argv: [
      ...cadetCommand,
      ...["--provider", "anthropic", "--ai-endpoint", `${url}/v1`, "--model", "claude-sonnet-4-6", "--trust-project"],
      ...(approves ? ["-y"] : []),
      ...(task.startsWith("/") ? task.split(" ") : [task]),
    ],
    env: {},
  }),
};

export const claudeCode = (program) => ({
  calls: {
    bash: (command) => ({ name: "Bash", input: { command } }),
    read: (file_path) => ({ name: "Read", input: { file_path } }),
    write: (file_path) => ({ name: "Write", input: { file_path, content: "new\n" } }),
    edit: (file_path) => ({ name: "Edit", input: { file_path, old_string: "old", new_string: "new" } }),
    grep: (pattern) => ({ name: "Grep", input: { pattern, output_mode: "content" } }),
    agent: (subagent_type) => ({
      name: "Agent",
      input: { subagent_type, description: "A part", prompt: "SUBTASK", run_in_background: false },
    }),
    skill: (skill) => ({ name: "Skill", input: { skill } }),
    mcp: (name) => ({ name, input: { text: "hello" } }),
  },
  launch({ url, task, approves, project, cwd }) {
    const trusted = { hasTrustDialogAccepted: true };
    const projects = { [project.root]: trusted, [cwd]: trusted };
    project.write(join(project.home, ".claude.json"), JSON.stringify({ hasCompletedOnboarding: true, projects }));
    const allowed = approves ? ["--allowedTools", "Bash,Read,Edit,Write,Grep,Agent,Skill,mcp__stub"] : [];
    return {
      argv: [program, "-p", task, "--model", "claude-sonnet-4-6", ...allowed],
      env: { ANTHROPIC_BASE_URL: url, CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1" },
    };
  },
});

/** Plays `steps` to the main agent and `subSteps` to a sub-agent. A hook's question to the model gets `judgement`. */
function serve({ steps = [], subSteps = [], judgement = undefined }, callOf) {
  const scripts = { main: [...steps], sub: [...subSteps] };
  const requests = [];
  function replyTo(body) {
    const opening = JSON.stringify(body.messages[0]);
    if (judgement && JSON.stringify(body.messages.at(-1)).includes("QUESTION_FOR_MODEL")) {
      const isFeedback = body.tools?.length > 0 && !JSON.stringify(body.messages.at(-1)).includes("hook_event_name");
      if (!isFeedback) return { text: JSON.stringify(judgement) };
    }
    if (!body.tools?.length) return { text: "Aside." };
    const who = opening.includes("SUBTASK") ? "sub" : "main";
    requests.push({ who, body });
    const step = scripts[who].shift();
    return step ? { call: callOf(step) } : { text: who === "sub" ? "Part done." : "All done." };
  }
  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 0,
    async fetch(request) {
      const { pathname } = new URL(request.url);
      if (pathname === "/hook") return Response.json(judgement);
      if (pathname !== "/v1/messages") return new Response(null, { status: 404 });
      const reply = encode("messages", replyTo(await request.json()));
      return new Response(reply, { headers: { "content-type": "text/event-stream" } });
    },
  });
  return { url: server.url.origin, requests, [Symbol.asyncDispose]: () => server.stop(true) };
}

const marksIn = (requests) => [...new Set(JSON.stringify(requests).match(/(?<=MARK_)[a-z\d]+/g))].sort();

/**
 * An outcome is what a user could tell the agents apart by: the files in `out/`, and which of the scenario's marks
 * (`MARK_name`) reached the model. `save` changes each setup file's text, as an editor might.
 */
export async function play(scenario, agent, save = (text) => text) {
  const { files, home = {}, task = "do the work", approves = true, env = {} } = scenario;
  using project = tempProject({ "out/.keep": "" }, { git: true });
  const cwd = project.path(scenario.cwd ?? ".");
  const takesPath = (kind) => ["read", "write", "edit"].includes(kind);
  const callOf = ([kind, subject]) => agent.calls[kind](takesPath(kind) ? project.path(subject) : subject);
  await using provider = serve(scenario, callOf);
  const inHome = Object.entries(home).map(([name, content]) => [join(project.home, name), content]);
  for (const [name, content] of [...Object.entries(files), ...inHome]) {
    const text = typeof content === "string" ? content : JSON.stringify(content, null, 2);
    const filled = text.replaceAll("$PROVIDER", provider.url).replaceAll("$ROOT", project.root);
    project.write(name, /\.(json|md|toml)$/.test(name) ? save(filled) : filled);
  }
  const launch = agent.launch({ url: provider.url, task, approves, project, cwd });
  const child = Bun.spawn(launch.argv, {
    cwd,
    env: { ...project.env, ...launch.env, ...env, ANTHROPIC_API_KEY: "placeholder", OUT: project.path("out") },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  const printed = await finished(child);
  const left = readdirSync(project.path("out")).filter((name) => name !== ".keep");
  const content = (name) => project.read(`out/${name}`).replaceAll(project.root, "$ROOT").trim();
  const by = (who) => provider.requests.filter((request) => request.who === who);
  const outcome = {
    out: Object.fromEntries(left.sort().map((name) => [name, content(name)])),
    told: marksIn(by("main")),
    requests: by("main").length,
    ...(by("sub").length > 0 && { subTold: marksIn(by("sub")) }),
  };
  return { outcome, printed, requests: provider.requests };
}
