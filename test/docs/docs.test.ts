import { expect, test } from "bun:test";
import { chmodSync, existsSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parse } from "unbash";
import { wordsToRun } from "../../cmd/cli/command-line.ts";
import { leadingOptions, runtimeOptions, withoutBareResume } from "../../cmd/cli/global-options.ts";
import { groups } from "../../cmd/registry.ts";
import { entriesOf, invocationOf, requireEntry, resolveCommand } from "../../lib/commands/lookup.ts";
import { quote } from "../../lib/commands/words.ts";
import { fromOverrides } from "../../lib/settings/load.ts";
import { settingNames } from "../../lib/settings/schema.ts";
import { findSetting } from "../../lib/settings/values.ts";
import { cadetCommand, finished, sourceRoot, tempProject } from "../support/project.ts";
import { say, scriptedProvider } from "../support/provider.ts";
import { referencePages } from "./reference.ts";

const pages = ["README.md", ...new Bun.Glob("docs/*.md").scanSync(sourceRoot)].sort();
const textOf = (page) => readFileSync(join(sourceRoot, page), "utf8");
const examplesOf = (page) => [...textOf(page).matchAll(/^```sh\n([\s\S]*?)^```/gm)].map(([, script]) => script);

/** The arguments of every call of cadet in a shell script. */
function callsIn(script) {
  const calls = [];
  JSON.stringify(parse(script), (_key, node) => {
    if (node?.name?.value === "cadet") calls.push(node.suffix.flatMap((word) => word.value ?? []));
    return node;
  });
  return calls;
}

test("the references are what the declarations give", async () => {
  for (const [page, text] of Object.entries(await referencePages())) expect(textOf(page)).toBe(text);
});

test.each(pages)("in %s, every link, setting and example call is real", async (page) => {
  const text = textOf(page);
  const broken = [...text.matchAll(/\]\((?!https?:)([^)#]*)#?([^)]*)\)/g)].filter(([, file, anchor]) => {
    const target = file ? join(dirname(page), file) : page;
    if (!existsSync(join(sourceRoot, target))) return true;
    const slug = ([, heading]) =>
      heading
        .toLowerCase()
        .replace(/[^\w -]/g, "")
        .replaceAll(" ", "-");
    return anchor && ![...textOf(target).matchAll(/^#+ (.*)/gm)].map(slug).includes(anchor);
  });
  const sections = new Set(settingNames.map((name) => name.split(".")[0]));
  const unknown = [...text.matchAll(/`((\w+)\.(?!json|md|ts|key`)[a-z]\w+)`/g)].filter(
    ([, name, section]) => sections.has(section) && !findSetting(name),
  );
  expect([...broken, ...unknown].map(([match]) => match)).toEqual([]);

  const entries = entriesOf(groups);
  for (const argv of examplesOf(page).flatMap(callsIn)) {
    const { given, rest } = leadingOptions(withoutBareResume(argv) ?? argv);
    const [name, ...words] = await wordsToRun(rest, given);
    await fromOverrides(runtimeOptions(given).overrides);
    const entry = name && entries.find((each) => each.name === name.text);
    if (entry) invocationOf(await resolveCommand(entries, requireEntry(entries, entry.name), words));
  }
});

const runnable = ["docs/scripting.md", "docs/sessions.md", "docs/settings.md", "docs/security.md"].flatMap(examplesOf);
const usage = examplesOf("README.md")
  .at(1)
  .replace(/^cadet +#.*/m, "")
  .replace("cadet undo", "cadet write a b && cadet undo -f");

test.each([usage, ...runnable])("this example runs:\n%s", async (script) => {
  using project = tempProject({ "a.py": "", "b.py": "", Makefile: "" }, { git: true });
  await using provider = scriptedProvider(({ messages }) =>
    say(/JSON Schema/.test(messages.at(-1).content) ? '{"ok": true, "why": "fine"}' : "done"),
  );
  const programs = {
    cadet: `exec ${[...cadetCommand, ...provider.flags].map(quote).join(" ")} "$@"`,
    make: "",
    npm: "",
  };
  for (const [name, body] of Object.entries(programs)) {
    project.write(join(project.tmp, name), `#!/bin/sh\n${body}\n`);
    chmodSync(join(project.tmp, name), 0o755);
  }
  const env = { ...project.env, PATH: `${project.tmp}:${project.env.PATH}` };
  const child = Bun.spawn(["bash", "-e", "-o", "pipefail", "-c", script], {
    cwd: project.root,
    env,
    stderr: "pipe",
    detached: true,
  });
  expect(await finished(child)).toMatchObject({ code: 0 });
  expect(provider.requests.length).toBeGreaterThan(0);
});
