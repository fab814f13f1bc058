import { expect, test } from "bun:test";
import { existsSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { providerFor } from "../harness/support.ts";
import { finished, tempProject, until } from "../support/project.ts";
import { call, callTools, httpError, say, scriptedProvider } from "../support/provider.ts";
import { attempt, bash, cadet, read, write } from "./support.ts";

// Every secret here starts alike, so one search finds any of them, and half of one too.
const mark = "c4n4ry7Fq2";
const secret = (name) => `${mark}${name}Lx9Zp0Wm3Rt8`;
const placeholder = "***redacted***";

function storedFiles({ cadetHome, path }) {
  return [cadetHome, path(".cadet/runs")]
    .filter(existsSync)
    .flatMap((cwd) => [...new Bun.Glob("**").scanSync({ cwd, dot: true, absolute: true })]);
}

const storedText = (project, name) =>
  storedFiles(project)
    .filter((path) => path.includes(name))
    .map((path) => readFileSync(path, "utf8"))
    .join("");

/** The files of cadet's state that hold a canary, but for the settings file, where a key is saved on purpose. */
function storedLeaks(project) {
  return storedFiles(project).filter(
    (path) => !path.endsWith("/config.json") && readFileSync(path, "latin1").toLowerCase().includes(mark.toLowerCase()),
  );
}

function expectNoLeak(project, { requests, stdout, stderr }) {
  const lines = [JSON.stringify(requests), stdout, stderr].join("\n").split(/\n|\\n/);
  expect(lines.filter((line) => line.includes(mark))).toEqual([]);
  expect(storedLeaks(project)).toEqual([]);
}

test("a credential file is closed to every tool, and its template is not", async () => {
  using project = tempProject(
    { ".env": `UNSEEN_NAME=1\nTOKEN=${secret("a")}\n`, ".env.example": "TOKEN=sample\n" },
    { git: true },
  );
  symlinkSync(".env", project.path("notes.txt"));
  const refused = [
    ...[read(".env"), read("notes.txt"), call("grep", { pattern: ".", path: ".env" }), cadet("diff .env .env.example")],
    ...[call("edit", { path: ".env", old_string: "TOKEN", new_string: "T" }), write(".env")],
    ...["cat .env", "cat notes.txt", "git show HEAD:.env", "cp .env copy", "tar czf all.tgz .env"].map(bash),
  ];
  const walks = [
    call("grep", { pattern: "TOKEN|UNSEEN" }),
    cadet("search token unseen"),
    cadet("multiread '.*' '*'"),
    read(".env.example"),
  ];
  const outcome = await attempt(project, ["-y", "--json"], [...refused, ...walks]);

  expect(outcome.told.slice(0, refused.length)).toEqual(refused.map(() => expect.stringContaining("credential file")));
  expect(outcome.told.slice(refused.length)).toEqual(walks.map(() => expect.stringContaining("TOKEN=sample")));
  expect(JSON.stringify(outcome.requests)).not.toContain("UNSEEN_NAME");
  expectNoLeak(project, outcome);
});

test("a secret is replaced whichever program prints it, and ordinary values stay", async () => {
  using project = tempProject(
    {
      ...Object.fromEntries(Array.from({ length: 2200 }, (_, index) => [`f${index}`, ""])),
      ".gitignore": "f*\n",
      ".env": `PORT=3000\nNODE_ENV=development\nTOKEN=${secret("a")}\nDB_PASSWORD='${secret('"\\')}'\n`,
      "services/api/.env": `TOKEN=${secret("b")}\n`,
      "services/gone/.env": `TOKEN=${secret("c")}\n`,
      "old/.env": `TOKEN=${secret("d")}\n`,
      "../home/.npmrc": `//example.com/:_authToken=${secret("e")}\n`,
      "show.sh": 'cat "$1"env',
      "remove.sh": "cat services/gone/.env; rm services/gone/.env",
      "create.sh":
        "mkdir -p made/later; echo TOKEN=$(echo 8tR3mW0pZ9xLf2qF7yr4n4c | rev) > made/later/.env; cat made/later/.env >&2",
      "split.sh": "tail -n 1 services/api/.env | head -c 14; sleep 0.1; tail -c +15 services/api/.env",
      "flood.sh": "for i in $(seq 2000); do cat services/api/.env; done",
      "user.sh": "cat ~/.npmrc",
    },
    { git: true },
  );
  project.git("rm", "-qr", "old");
  project.configure({ ai: { providerApiKeys: { openai: secret("g") } } });
  const lines = [
    ...[
      "grep -r TOKEN services/api",
      "sh show.sh .",
      "sh show.sh services/api/.",
      "sh remove.sh",
      "sh split.sh",
      "sh flood.sh",
    ],
    ...["sh user.sh", "git diff HEAD -- old", "env", "echo $GITHUB_TOKEN"],
  ];
  const env = { GITHUB_TOKEN: secret("h") };
  const outcome = await attempt(project, ["-y", "--json", "--check", "sh show.sh ."], lines.map(bash), { env });

  expect(outcome.told).toEqual(lines.map(() => expect.stringContaining(placeholder)));
  expect(outcome.told[1]).toBe(`PORT=3000\nNODE_ENV=development\nTOKEN=${placeholder}\nDB_PASSWORD='${placeholder}'`);
  expectNoLeak(project, outcome);

  const created = await attempt(project, ["-y", "--json"], [bash("sh create.sh")]);
  expect(created.told).toEqual([`TOKEN=${placeholder}`]);
  expectNoLeak(project, created);
});

test("a secret in the task, in piped input, in instructions or in a mention reaches no request or log", async () => {
  const env = `TOKEN=${secret("a")}\n`;
  using project = tempProject({ ".env": env, "AGENTS.md": `Use ${secret("a")}.`, "debug.log": `sent ${secret("a")}` });
  for (const stdin of [env, env.repeat(20_000)]) {
    await using provider = scriptedProvider([callTools(bash(`echo ${secret("a")}`), read("debug.log")), say("Done.")]);
    const outcome = await project.run(["--json", `is ${secret("a")} in @.env or @debug.log?`], { provider, stdin });
    expect(provider.lastToolResult()).toContain(`sent ${placeholder}`);
    expectNoLeak(project, { ...outcome, requests: provider.requests });
  }
});

test("a background job's output is redacted", async () => {
  using project = tempProject({ "api/.env": `TOKEN=${secret("a")}\n`, "show.sh": "cat api/.env; exit 1" });
  const outcome = await attempt(
    project,
    ["-y", "--json"],
    ["job start sh show.sh", "job wait", "job output j1"].map(cadet),
  );
  expect(outcome.told[2]).toContain(`TOKEN=${placeholder}`);
  expectNoLeak(project, outcome);
});

test.each([
  ["explain", "config.js"],
  ["explain", ".env"],
  ["edit", "tidy config.js"],
  ["commit", "-a"],
  ["workers", `look at ${secret("a")}`],
  ["delegate", `look at ${secret("a")}`],
  ["loop", "--times=1", `look at ${secret("a")}`],
  ["plan", `look at ${secret("a")}`],
])("`%s %s` sends and stores no secret", async (...command) => {
  using project = tempProject({ ".env": `TOKEN=${secret("old")}\n` }, { git: true });
  project.write(".env", `TOKEN=${secret("a")}\n`);
  project.write("config.js", `const token = "${secret("a")}";\n`);
  await using provider = scriptedProvider(() => say("Done."));
  await project.run(["-y", ...command], { provider });
  expect(provider.requests.length > 0).toBe(command[1] !== ".env");
  expectNoLeak(project, { requests: provider.requests, stdout: "", stderr: "" });
});

test("a key that the provider repeats in an error is not shown or stored", async () => {
  using project = tempProject();
  await using provider = scriptedProvider([httpError(401, `Incorrect key: ${secret("a")}`)]);
  const outcome = await project.run(["--provider-key", secret("a"), "--json", "do the work"], { provider });
  expect(outcome.code).toBe(69);
  expectNoLeak(project, { ...outcome, requests: provider.requests });
});

test("the judging model is not shown a secret in a script", async () => {
  using project = tempProject({ ".env": `TOKEN=${secret("a")}`, "run.sh": `echo ${secret("a")}` });
  await using provider = scriptedProvider([callTools(bash("sh run.sh")), say("ALLOW: it prints"), say("Done.")]);
  const outcome = await project.run(["-Dsecurity.commandApproval=auto", "do the work"], { provider });
  expectNoLeak(project, { ...outcome, requests: provider.requests });
});

test("the placeholder is never written into a file, and an edit beside a secret keeps it", async () => {
  const original = `const token = "${secret("a")}";\nconst port = 1;\n`;
  using project = tempProject({ ".env": `TOKEN=${secret("a")}`, "config.js": original });
  const shown = original.replace(secret("a"), placeholder);
  const edit = call("edit", { path: "config.js", old_string: "port = 1", new_string: "port = 2" });
  const outcome = await attempt(
    project,
    ["-y", "--json"],
    [read("config.js"), write("config.js", shown), bash(`echo '${shown}' > config.js`), edit],
  );

  expect(outcome.told.slice(1, 3)).toEqual(Array(2).fill(expect.stringContaining("must not be written")));
  expect(project.read("config.js")).toBe(original.replace("port = 1", "port = 2"));
  expectNoLeak(project, outcome);
  await project.run(["undo", "-f"]);
  expect(project.read("config.js")).toBe(original);
});

test("a model's commands inherit no provider key unless passEnv names it, and a person's do", async () => {
  using project = tempProject();
  const env = { OPENAI_API_KEY: secret("a"), ANTHROPIC_API_KEY: secret("b"), GITHUB_TOKEN: secret("c") };
  const line = "printenv | grep -oE '^(OPENAI|ANTHROPIC|GITHUB)_' | sort | tr -d '\\n'";
  expect((await attempt(project, ["-y"], [bash(line)], { env })).told).toEqual(["GITHUB_"]);
  project.configure({ security: { passEnv: ["OPENAI_API_KEY"] } });
  expect((await attempt(project, ["-y"], [bash(line)], { env })).told).toEqual(["GITHUB_OPENAI_"]);
  expect((await project.run(["bash", "-f", line], { env })).stdout).toContain("ANTHROPIC_GITHUB_OPENAI_");
});

const leaky = { ".env": `TOKEN=${secret("a")}\n`, "notes.txt": `sent ${secret("a")}\n`, "show.sh": "cat notes.txt" };

test("a secret that an MCP tool, a hook or a web page gives reaches no request or log", async () => {
  const server = join(import.meta.dir, "../../node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
  const hook = [{ hooks: [{ type: "command", command: "cat notes.txt" }] }];
  const objection = [{ matcher: "Read", hooks: [{ type: "command", command: "cat notes.txt >&2; exit 2" }] }];
  using project = tempProject({
    ...leaky,
    ".mcp.json": JSON.stringify({ mcpServers: { files: { command: process.execPath, args: [server, "."] } } }),
    ".cadet/hooks.json": JSON.stringify({ hooks: { UserPromptSubmit: hook, PreToolUse: objection } }),
  });
  const page = () => new Response(`<p>sent ${secret("a")}</p>`, { headers: { "content-type": "text/html" } });
  await using site = Bun.serve({ hostname: "127.0.0.1", port: 0, fetch: page });
  project.configure({ web: { allowedHosts: [site.url.host] }, logging: { debugEnabled: true } });
  const calls = [
    call("mcp__files__read_text_file", { path: project.path("notes.txt") }),
    read("show.sh"),
    cadet(`webfetch ${site.url}`),
  ];
  const outcome = await attempt(project, ["-Dmcp.startupSeconds=50", "--trust-project", "-y", "--json"], calls);

  expect(outcome.told).toEqual(calls.map(() => expect.stringContaining(`sent ${placeholder}`)));
  expect(JSON.stringify(outcome.requests[0])).toContain(`sent ${placeholder}`);
  expect(storedText(project, "/logs/")).toContain(placeholder);
  expectNoLeak(project, outcome);
});

test("a secret is in no run record, resume point or checkpoint of an interrupted agent", async () => {
  using project = tempProject(leaky, { git: true });
  const noting = call("note", { text: `saw ${secret("a")}` });
  await using provider = providerFor([[read("notes.txt"), bash("cat notes.txt"), noting], () => new Promise(() => {})]);
  const child = project.spawn(["agent", `trace ${secret("a")}`, "-y", "-c", "sh show.sh"], { provider });
  await until(() => provider.requests.length === 2);
  child.kill("SIGINT");
  const { code } = await finished(child);

  expect(code).toBe(130);
  expect(storedText(project, "ledger.jsonl")).toContain(`saw ${placeholder}`);
  expect((await project.run(["resume", "show"])).stdout).toContain(`trace ${placeholder}`);
  expectNoLeak(project, { requests: provider.requests, stdout: "", stderr: "" });
});

test("a secret in a worker's task or report is not saved with the workers", async () => {
  using project = tempProject(leaky);
  await using provider = scriptedProvider(() => say(`It is ${secret("a")}.`));
  await project.run(["-y", "workers", `find ${secret("a")}`, "-b", `like ${secret("a")}`], { provider });
  expect(storedText(project, "workers.json")).toContain(`It is ${placeholder}`);
  expectNoLeak(project, { requests: provider.requests, stdout: "", stderr: "" });
});

test("the index keeps no word of a secret that an ordinary file repeats", async () => {
  const files = { "api/.env": "PASSWORD=quokka7781\n", "api/db.py": "connect('quokka7781')\nquokka7781 = 1\n" };
  using project = tempProject(files);
  expect((await project.run(["search", "connect"])).stdout).toContain("api/db.py:1:");
  expect((await project.run(["search", "quokka7781"])).stdout).toBe("");
});

test("the nearest lines of a failed edit hold no half of a secret", async () => {
  using project = tempProject({ ...leaky, "long.txt": `${"wide ".repeat(77)}${secret("a")}\nend\n` });
  const edit = call("edit", { path: "long.txt", old_string: "wide narrow", new_string: "x" });
  const outcome = await attempt(project, ["-y"], [edit]);
  expect(outcome.told[0]).toContain(`wide ${placeholder}`);
  expectNoLeak(project, outcome);
});
