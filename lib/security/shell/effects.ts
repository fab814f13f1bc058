// How far the effects of a program reach, when it is not proved to only read.

import { type Call, listOf, noteDanger, raise } from "./findings.ts";
import { reachesAnotherMachine } from "./network.ts";

/** Programs that act through a daemon or a service, where neither undo nor confinement reaches. */
const uncovered = new Set(
  listOf(`docker docker-compose podman nerdctl kubectl oc helm aws gcloud gsutil az doctl flyctl fly heroku vercel netlify
    ansible ansible-playbook systemctl systemd-run service launchctl crontab at osascript tmux screen
    sendmail mail semantic-release release-it np gh-pages surge`),
);

/** The same for some of a program's verbs. */
const uncoveredVerbs: [programs: string, verbs: string][] = [
  ["npm pnpm yarn bun lerna changeset deno jsr", "publish unpublish deprecate dist-tag owner"],
  ["cargo", "publish yank owner"],
  ["poetry uv hatch flit pdm vsce ovsx dart flutter mix", "publish hex.publish"],
  ["twine", "upload"],
  ["gem dotnet nuget pod hg jj", "push yank"],
  ["mkdocs", "gh-deploy"],
  ["docusaurus hexo hugo amplify eb kamal sst", "deploy"],
  ["maturin", "publish upload"],
  ["rake", "release"],
  ["eas", "submit update"],
  ["railway", "up"],
  ["svn", "commit ci"],
  ["mvn mvnw gradle gradlew sbt", "deploy publish release:perform"],
  ["terraform tofu terragrunt pulumi", "apply destroy up import"],
  ["wrangler firebase serverless sls cdk sam goreleaser", "deploy publish destroy delete remove release"],
];

/** Programs that fetch or find another program and run it. */
const launcher = /^(npx|bunx|pnpx|uvx|(npm|pnpm|yarn|bun|bundle) (exec|dlx|x)|(uv|poetry|pipx|pdm) run|python[\d.]*)$/;

/** What a nested cadet may do: the commands that leave its setup alone and start no run of their own. */
const harmlessCadet =
  /^(help|read|multiread|ls|stat|diff|grep|glob|search|runs|doctor|completions)( |$)|^(config( \S+)?|(login|copilot|ubermode|compact|session) status|models( (current|providers|context))?|)$/;

/** Their forms that only report, matched against the program and its arguments. */
const reportingForm =
  /^(service (\S+ status|--status-all)|systemctl (--(user|no-pager) )*(status|is-\w+|list-[\w-]+|show|cat)( .*)?|launchctl list|crontab -l|tmux (ls|list-sessions)|screen -(ls|list))$/;

/** Forms that work only on local files, matched in the same way. */
const localForm =
  /^(helm (lint|template|version|create|package)( .*)?|(kubectl|oc) (version --client( -o ?\w+| --output=\w+)?|kustomize .*))$/;

/** These publishers send nothing under `--dry-run`. To a script that they start, the option may mean nothing. */
const honoursDryRun = /^((npm|pnpm|bun|cargo|poetry|uv|deno|jsr) publish|semantic-release|wrangler deploy)( |$)/;

function isDryRun({ args }: Call, command: string): boolean {
  const texts = args.map(({ text }) => text);
  // A later word could take the option back, as `--no-dry-run` and `--dry-run false` do, or make it an operand.
  const mentions = texts.filter((text) => /dry|^(--|false)$/i.test(text));
  return honoursDryRun.test(command) && args.every(({ known }) => known) && mentions.join(" ") === "--dry-run";
}

/** Whether an option makes the program push what it would otherwise only build. */
function pushesByOption(program: string, texts: string[]): boolean {
  return (
    (program === "mike" || program === "ghp-import") && texts.some((text) => /^(--push|-[a-z]*p[a-z]*)$/.test(text))
  );
}

function isUncovered(program: string, words: string[]): boolean {
  if (uncovered.has(program)) return true;
  if (program === "gh" || program === "glab")
    return !/^(\S+ (view|list|diff|status|checks)|search|status)\b/.test(words.join(" "));
  // What follows `test` names a test, except to a build tool, which takes several goals.
  if (words[0] === "test" && !/^(mvn|gradle|sbt)/.test(program)) return false;
  return uncoveredVerbs.some(
    ([programs, verbs]) =>
      ` ${programs} `.includes(` ${program} `) && listOf(verbs).some((verb) => words.includes(verb)),
  );
}

/** Judges a program that is not proved to only read, by how far its effects reach. */
export function judgeReach(call: Call): void {
  raise(call, "change");
  const texts = call.args.map(({ text }) => text);
  let words = [call.program, ...texts.filter((text) => !text.startsWith("-"))];
  const skipped = [2, 1].find((count) => launcher.test(words.slice(0, count).join(" ")));
  if (skipped) words = words.slice(skipped);
  const [name = "", ...rest] = words;
  const program = name.replace(/(?<=.)@.*/, "");

  if (program === "kill" && texts.slice(1).includes("-1"))
    noteDanger(call.findings, "kill -1 is dangerous: it ends every process.");
  if (program === "pkill" || program === "killall") raise(call, "signal");
  const setsValue = rest[0] === "config" && texts.some((text) => text.startsWith("--") && text !== "--json");
  if (program === "cadet" && (setsValue || !harmlessCadet.test(rest.join(" ")))) {
    noteDanger(call.findings, `cadet ${rest[0]} could change cadet's own setup or start a run inside this one.`);
  }
  const onlyAsks = texts.length === 1 && /^(--version|--help|-V)$/.test(texts[0] ?? "");
  const line = [call.program, ...texts].join(" ");
  if (onlyAsks || reportingForm.test(line) || localForm.test(line)) return;
  if (isDryRun(call, [program, ...rest].join(" "))) return;
  if (reachesAnotherMachine(call, program)) raise(call, "remote");
  if (isUncovered(program, rest) || pushesByOption(program, texts)) raise(call, "uncovered");
}
