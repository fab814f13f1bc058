import { expect, test } from "bun:test";
import { symlinkSync } from "node:fs";
import { join } from "node:path";
import { tempProject } from "../support/project.ts";
import { call, callCadet, callTool, callTools, say, scriptedProvider } from "../support/provider.ts";

const system = (provider, index = 0) => provider.requests[index].messages[0].content;
const skill = (name, description, body = "Body") => `---\nname: ${name}\ndescription: ${description}\n---\n${body}`;

test("instructions come from the home folder, then from the root down, with CLAUDE.md only where there is no other", async () => {
  using project = tempProject(
    {
      "CADET.md": "\ufeffROOT-CADET\r\nSee @docs/style.md.\r\n",
      "AGENTS.md": "ROOT-AGENTS",
      "CLAUDE.md": "HIDDEN",
      "docs/style.md": "IMPORTED @../CADET.md",
      "app/CLAUDE.md": "APP-CLAUDE",
      "app/web/agents.md": "WEB-AGENTS",
      "other/AGENTS.md": "HIDDEN",
      ".cadet/rules/always.md": "ALWAYS-RULE",
      ".cursor/rules/optional.mdc": "---\ndescription: For releases\nglobs:\nalwaysApply: false\n---\nHIDDEN",
    },
    { git: true },
  );
  project.write(join(project.cadetHome, "AGENTS.md"), "PERSONAL");
  await using provider = scriptedProvider([say("ok")]);
  await project.run(["hello there"], { provider, cwd: "app/web" });

  const order = ["PERSONAL", "ROOT-CADET", "IMPORTED", "ROOT-AGENTS", "APP-CLAUDE", "WEB-AGENTS", "ALWAYS-RULE"];
  expect(system(provider).match(new RegExp([...order, "HIDDEN", "\r", "\ufeff"].join("|"), "g"))).toEqual(order);
  expect(system(provider)).toContain("optional.mdc: For releases");
});

test("no link, import or mention brings in a credential, a denied file or a file outside the project", async () => {
  using project = tempProject({
    ".env": "WORD=leak-env\nPASSWORD=swordfish",
    "private/plan.md": "leak-denied",
    "CADET.md": "@.env @../outside/SKILL.md @private/plan.md",
    ".cadet/skills/good/SKILL.md": skill("good", "Fine"),
    "../outside/SKILL.md": skill("outside", "leak-outside"),
  });
  project.configure({ security: { deny: ["read(private/*)"] } });
  symlinkSync(".env", project.path("AGENTS.md"));
  symlinkSync("../../../outside", project.path(".cadet/skills/linked"));
  symlinkSync("../../../.env", project.path(".cadet/skills/good/notes.md"));
  await using provider = scriptedProvider([
    callTools(
      call("cadet", { command: "skills show good notes.md" }),
      call("cadet", { command: "skills show good ../../../../outside/SKILL.md" }),
    ),
    say("ok"),
  ]);
  const { code, stderr } = await project.run(["read @.env @../outside/SKILL.md @private/plan.md"], { provider });

  // The read outside the project needed approval.
  expect(code).toBe(77);
  expect(JSON.stringify(provider.requests)).not.toContain("leak-");
  expect(stderr).toContain("Skipped AGENTS.md");
  expect(stderr).toContain("@.env is not attached");
});

test("a read brings nested instructions and path rules once, and a write waits until they were seen", async () => {
  using project = tempProject({
    "api/AGENTS.md": "API-RULES",
    "api/a.py": "a",
    ".cadet/rules/sql.md": "---\npaths: *.sql\n---\nSQL-RULES",
  });
  const writes = (content) =>
    callTools(...["one", "two"].map((name) => call("write", { path: `db/${name}.sql`, content })));
  await using provider = scriptedProvider([
    callTool("read", { path: "api/a.py" }),
    callTool("read", { path: "api/a.py", limit: 1 }),
    writes("careless"),
    () => (project.exists("db") ? say("written too early") : writes("careful")),
    say("ok"),
  ]);
  await project.run(["-y", "add the tables"], { provider });

  expect(system(provider)).not.toMatch(/API-RULES|SQL-RULES/);
  expect(provider.toolResults().map((text) => text.match(/\w+-RULES/)?.[0])).toEqual([
    ...["API-RULES", undefined, "SQL-RULES"],
    ...[undefined, undefined, undefined],
  ]);
  expect(project.read("db/two.sql")).toBe("careful");
});

test("mentions attach files and folders, also in a piped task", async () => {
  using project = tempProject({ "my notes.md": "NOTE-TEXT", "src/a.ts": "A-TEXT", "lib/listed.ts": "" });
  await using provider = scriptedProvider([say("ok")]);
  await project.run([], { provider, stdin: 'Compare @src/a.ts, @"my notes.md" and @lib for @someone' });
  expect(provider.lastMessage()).toMatch(/A-TEXT.*NOTE-TEXT.*listed\.ts/s);
  expect(provider.lastMessage()).not.toContain('path="someone"');
});

test("skills are listed in the prompt, and a body and its files are read on demand, also from the home folder", async () => {
  using project = tempProject({
    ".claude/skills/pdf/SKILL.md": `\ufeff${skill("pdf", "Use when: a PDF is named", "PDF-BODY").replaceAll("\n", "\r\n")}`,
    ".agents/skills/deploy/SKILL.md": "---\ndescription: Ship it\ndisable-model-invocation: true\n---\nDEPLOY-BODY",
  });
  project.write(join(project.home, ".agents/skills/mine/SKILL.md"), skill("mine", "Personal", "MINE-BODY"));
  project.write(join(project.home, ".agents/skills/mine/references/more.md"), "MORE-TEXT");
  project.write(join(project.home, ".claude/skills/pdf/SKILL.md"), skill("pdf", "Shadowed"));
  await using provider = scriptedProvider([
    callCadet("skills show mine"),
    callCadet("skills show mine references/more.md"),
    callCadet("skills show deploy"),
    say("ok"),
  ]);
  expect((await project.run(["hello there"], { provider })).code).toBe(0);

  expect(system(provider)).toContain("- pdf: Use when: a PDF is named\n- mine: Personal");
  expect(system(provider)).not.toMatch(/-BODY|Ship it|Shadowed/);
  const [body, file, manual] = provider.toolResults();
  expect(body).toMatch(/MINE-BODY.*references\/more.md/s);
  expect(file).toBe("MORE-TEXT");
  expect(manual).toContain('There is no skill "deploy"');
  expect((await project.runJson(["skills"])).result.data.map(({ name }) => name)).toEqual(["deploy", "pdf", "mine"]);
});

test("the list of skills follows an edit and a new deny rule at once", async () => {
  using project = tempProject({ ".cadet/skills/a/SKILL.md": skill("a", "FIRST") });
  await using provider = scriptedProvider(() => say("ok"));
  await project.run(["hello there"], { provider });
  project.write(".cadet/skills/a/SKILL.md", skill("a", "LATER"));
  await project.run(["hello there"], { provider });
  await project.run(["-Dsecurity.deny=read(.cadet/*)", "hello there"], { provider });
  expect([0, 1, 2].map((index) => system(provider, index).match(/FIRST|LATER/)?.[0])).toEqual([
    "FIRST",
    "LATER",
    undefined,
  ]);
});

test("a workflow runs as /name with its arguments and mentions, and never replaces a built-in command", async () => {
  using project = tempProject({
    ".claude/commands/git/Fix.md": "---\nargument-hint: [issue] [why]\n---\nFix issue $1 because $2. See @a.txt",
    ".cadet/workflows/read.md": "Summarise $ARGUMENTS",
    "a.txt": "A-TEXT",
  });
  await using provider = scriptedProvider([say("one"), say("two")]);
  await project.run(["/git:fix 12 it isn't $HOME"], { provider });
  expect(provider.lastMessage()).toMatch(/^Fix issue 12 because it isn't \$HOME\..*A-TEXT/s);

  expect((await project.run(["/read a.txt"])).stdout).toContain("A-TEXT");
  await project.run(["/my:read", "the book"], { provider });
  expect(provider.lastMessage()).toBe("Summarise the book");
});

test("a model's note needs approval, leaves the running prompt as it was, and reaches the next session", async () => {
  using project = tempProject();
  const remember = [callCadet("memory add Tests run with make check"), say("ok")];
  await using provider = scriptedProvider([...remember, ...remember, say("ok")]);
  expect((await project.run(["remember it"], { provider })).code).toBe(77);
  await project.run(["-y", "remember it"], { provider });
  expect(system(provider, 3)).toBe(system(provider, 0));

  await project.run(["memory", "add", "Use tabs"]);
  await project.run(["hello there"], { provider });
  expect(system(provider, 4)).toContain("- Tests run with make check\n- Use tabs");
  await project.run(["memory", "remove", "1"]);
  expect((await project.run(["memory"])).stdout).toBe("1  Use tabs\n");
  expect((await project.run(["memory", "remove", "7"])).stderr).toContain("There is no note 7");
});

test("a new session in the same process reads the instructions again", async () => {
  using project = tempProject({
    "AGENTS.md": "FIRST",
    "steps.txt": "/chat a\n/write AGENTS.md SECOND -f\n/session new -f\n/chat b",
  });
  await using provider = scriptedProvider([say("ok"), say("ok")]);
  await project.run(["-s", "steps.txt"], { provider });
  expect(system(provider, 1)).toContain("SECOND");
});

test("context create keeps what CLAUDE.md said, and never overwrites", async () => {
  using project = tempProject({ "CLAUDE.md": "OLD-RULES", "package.json": '{"scripts":{"x":"a}","test":"jest"}}' });
  expect((await project.run(["context", "create"])).code).toBe(0);
  const { stdout } = await project.run(["context", "show", "-v"]);
  expect(stdout).toMatch(/npm run test.*OLD-RULES/s);
  expect((await project.run(["context", "create"])).stderr).toContain("already exists");
});

test("context create keeps every instruction file that a CADET.md would displace", async () => {
  using project = tempProject({ ".claude/CLAUDE.md": "SHARED", "CLAUDE.local.md": "PERSONAL" });
  await project.run(["context", "create"]);
  expect((await project.run(["context", "show", "-v"])).stdout).toMatch(/SHARED.*PERSONAL/s);
});

test("instructions stay fixed until context reload, and context clear stops them", async () => {
  using project = tempProject({
    "AGENTS.md": "FIRST",
    "steps.txt": [
      "/chat a",
      "/write AGENTS.md SECOND -f",
      "/chat b",
      "/context reload",
      "/chat c",
      "/context clear",
      "/chat d",
    ].join("\n"),
  });
  await using provider = scriptedProvider(() => say("ok"));
  await project.run(["-s", "steps.txt"], { provider });
  const sent = provider.requests.map((_, index) => system(provider, index).match(/FIRST|SECOND/)?.[0]);
  expect(sent).toEqual(["FIRST", "FIRST", "SECOND", undefined]);
});
